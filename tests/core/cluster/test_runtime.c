/* A fit under its host's threads, workers, cancellation and memory. */
#include "core/cluster/passes.h"
#include "core/kinds.h"
#include "tests/core/cluster/blobs.h"
#include "tests/support/check.h"

static void in_reverse(bc_executor *self, size_t count, void (*work)(void *, size_t),
                       void *context) {
    (void)self;
    while (count > 0) {
        work(context, --count);
    }
}

static const bc_pass_kind *const KINDS[] = {&bc_cluster_sweep_pass,   &bc_cluster_members_pass,
                                            &bc_cluster_split_pass,   &bc_cluster_cells_pass,
                                            &bc_cluster_coreset_pass, &bc_cluster_count_pass,
                                            &bc_cluster_label_pass};

typedef struct {
    bc_executor executor;
    unsigned kinds_run; /* a bit for each of KINDS */
} worker;

/* As another machine would: by name, on a copy of the input, and sharing nothing between blocks. */
static bc_status run_elsewhere(bc_executor *self, const bc_pass *pass, bc_error *error) {
    const bc_pass_kind *kind = bc_pass_kind_named(pass->kind->name);
    assert_non_null(kind);
    for (size_t k = 0; k < BC_COUNT(KINDS); k++) {
        ((worker *)self)->kinds_run |= (unsigned)(KINDS[k] == kind) << k;
    }
    int64_t span = bc_data_span(pass->data), rows = bc_block_rows(span);
    for (int64_t first = 0; first < span; first += rows) {
        BC_SCRATCH(scratch);
        BC_SCRATCH_BUFFER(records);
        double *sums = BC_NEW(&scratch, double, pass->sum_count);
        bc_pass sent = {.kind = kind,
                        .data = pass->data,
                        .input = BC_COPY(&scratch, char, pass->input, pass->input_size),
                        .input_size = pass->input_size,
                        .sum_count = pass->sum_count};
        int64_t count = span - first < rows ? span - first : rows;
        BC_TRY(bc_pass_run_block(&sent, first, count, sums, &records, error));
        BC_TRY(bc_pass_join(pass, sums, records.bytes, records.size, error));
    }
    return BC_OK;
}

static void threads_and_workers_change_nothing(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    blob_plan plan = {2500, 3, 5, 3, 1};
    bc_table table = blob_table(plan, &arena);
    bc_data alone = blob_data(&table, &arena), hosted = alone;
    worker host = {.executor = {.for_each = in_reverse, .threads = 7}};
    hosted.runtime = &(bc_runtime){.executor = &host.executor};
    for (int run = 0; run < 4; run++) {
        bc_dpmm_settings settings = bc_dpmm_defaults();
        settings.coreset_size = run % 2 ? 200 : 0;
        host.executor.send_pass = run / 2 ? run_elsewhere : NULL;
        bc_dpmm a = fit_mixture(&alone, &settings, &arena);
        bc_dpmm b = fit_mixture(&hosted, &settings, &arena);
        assert_true(last_elbo(&a) == last_elbo(&b));
        assert_memory_equal(label_all(&alone, &a.mixture, &arena).log_densities,
                            label_all(&hosted, &b.mixture, &arena).log_densities,
                            plan.rows * sizeof(double));
    }
    for (size_t k = 0; k < BC_COUNT(KINDS); k++) {
        assert_true(host.kinds_run & 1U << k);
    }
}

typedef struct {
    bc_monitor monitor;
    size_t calls, allowed;
    double fraction;
} countdown;

static bool proceed(bc_monitor *self) {
    countdown *count = (countdown *)self;
    return count->calls++ < count->allowed;
}

static void progress(bc_monitor *self, const char *stage, double fraction) {
    (void)stage;
    countdown *count = (countdown *)self;
    assert_at_most(count->fraction, fraction);
    assert_at_most(fraction, 0.9);
    count->fraction = fraction;
}

/* A fixed covariance and a coreset, so that the fit has every stage. */
static void a_fit_stops_wherever_it_is_cancelled(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){120, 2, 3, 6, 2}, &arena);
    bc_data data = blob_data(&table, &arena);
    bc_dpmm_settings settings = settings_with(BC_COVARIANCE_FIXED);
    settings.coreset_size = 50;
    settings.batch_size = 20;
    countdown count = {{proceed, progress}, .allowed = SIZE_MAX};
    data.runtime = &(bc_runtime){.monitor = &count.monitor};
    fit_mixture(&data, &settings, &arena);
    size_t checkpoints = count.calls;
    assert_at_most(0.4, count.fraction);
    for (size_t allowed = 0; allowed < checkpoints; allowed += 1 + checkpoints / 60) {
        count = (countdown){{proceed, progress}, .allowed = allowed};
        bc_dpmm fit;
        bc_error error;
        assert_int_equal(bc_dpmm_fit(&data, &settings, &arena, &fit, &error), BC_ERR_CANCELLED);
        assert_int_equal(count.calls, allowed + 1);
    }
}

static void the_memory_asked_for_does_not_grow_with_the_rows(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table = blob_table((blob_plan){10, 8, 1, 0, 3}, &arena);
    bc_data data = blob_data(&table, &arena);
    bc_data many = bc_data_of_rows(&data, &(bc_rows){.count = 100000});
    bc_data more = bc_data_of_rows(&data, &(bc_rows){.count = 1000000000});
    bc_dpmm_settings settings = bc_dpmm_defaults();
    settings.truncation = 1000;
    assert_int_equal(bc_dpmm_memory(&more, &settings), bc_dpmm_memory(&many, &settings));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_workers_change_nothing),
        cmocka_unit_test(a_fit_stops_wherever_it_is_cancelled),
        cmocka_unit_test(the_memory_asked_for_does_not_grow_with_the_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
