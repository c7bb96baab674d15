#include "core/select/partition.h"

#include "tests/core/select/trial.h"

enum { FEW = 4, SEEDS = 6000 };

/* With one row to a part, the parts are the order. Checks how often each pair comes first. */
static void assert_order_follows(trial *t, const char *name, const double *rates) {
    double seen[FEW][FEW] = {{0}}, total = rates[0] + rates[1] + rates[2] + rates[3];
    for (t->problem.seed = 0; t->problem.seed < SEEDS; t->problem.seed++) {
        BC_SCRATCH(arena);
        bc_rows parts[FEW];
        bc_error error;
        assert_ok(
            bc_partition_rows(bc_partitioner_named(name), &t->problem, FEW, &arena, parts, &error),
            error);
        seen[parts[0].ids[0]][parts[1].ids[0]] += 1.0 / SEEDS;
    }
    for (size_t i = 0; i < FEW; i++) {
        for (size_t j = 0; j < FEW; j++) {
            double chance = i == j ? 0 : rates[i] / total * rates[j] / (total - rates[i]);
            assert_close(seen[i][j], chance, 4 * sqrt(chance * (1 - chance) / SEEDS));
        }
    }
}

static void ml_draws_rows_by_their_absolute_log_likelihood(void **state) {
    (void)state;
    TRIAL(t);
    trial_gaussian(&t, FEW, 8);
    t.posterior.mode[0] = t.posterior.mode[1] = 0;
    double rates[FEW];
    for (size_t i = 0; i < FEW; i++) {
        bc_rows_column(&t.rows, 0)[i] = 1.5 * (double)i;
        bc_rows_column(&t.rows, 1)[i] = 0;
        rates[i] = log(2 * M_PI) + pow(1.5 * (double)i, 2) / 2;
    }
    t.data = bc_data_of_rows(&t.data, &t.rows);
    assert_order_follows(&t, "ml", rates);
    assert_order_follows(&t, "random", (double[]){1, 1, 1, 1});
}

static void every_row_is_in_one_part(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 1110, 8);
    bc_rows parts[7];
    bc_error error;
    assert_ok(bc_partition_rows(bc_partitioner_named("ml"), &t.problem, 7, &t.arena, parts, &error),
              error);
    int times[1110] = {0};
    for (size_t p = 0; p < 7; p++) {
        assert_int_equal(parts[p].count, p < 5 ? 143 : 142);
        for (size_t i = 0; i < parts[p].count; i++) {
            times[parts[p].ids[i]]++;
        }
    }
    for (size_t row = 0; row < 1110; row++) {
        assert_int_equal(times[row], row % 10 != 3);
    }
}

static bc_selection partitioned(trial *t, const char *selector, size_t size, size_t count,
                                bc_merge merge) {
    bc_partitioning partitioning = {bc_partitioner_named("random"), count, merge};
    t->problem.size = size;
    t->problem.max_iterations = 10 * size;
    t->problem.progress_to = 1;
    bc_selection selection;
    bc_error error;
    assert_ok(bc_select_partitioned(bc_selector_named(selector), &partitioning, &t->problem,
                                    &t->arena, &selection, &error),
              error);
    assert_valid_coreset(&selection.rows, size);
    return selection;
}

static void a_size_is_shared_out(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 1000, 64);
    bc_selection selection = partitioned(&t, "frank_wolfe", 31, 7, BC_MERGE_UNION);
    assert_int_equal(selection.rows.count, 31);
    assert_int_equal(selection.stop_reason, BC_STOP_SIZE);
    /* Each part is on its own polytope, so the union is on the whole one. */
    assert_close(trial_total_norm(&t, &selection.rows), trial_total_norm(&t, &t.rows), 1e-11);
}

static void one_partition_is_the_selector_itself(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 500, 32);
    bc_selection actual = partitioned(&t, "giga", 12, 1, BC_MERGE_UNION);
    bc_selection expected = trial_select(&t, "giga", 12, 120);
    assert_same_coreset(&actual.rows, &expected.rows, 1e-9);
}

static void a_part_no_larger_than_its_size_is_kept_whole(void **state) {
    (void)state;
    TRIAL(t);
    trial_gaussian(&t, 7, 16);
    bc_selection selection = partitioned(&t, "uniform", 6, 6, BC_MERGE_UNION);
    assert_int_equal(selection.rows.count, 6);
    assert_close(bc_rows_total_weight(&selection.rows), 7, 1e-12);
}

static void refit_improves_on_the_union_of_every_selector(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 1000, 64);
    for (const bc_selector *const *selector = bc_selectors; *selector; selector++) {
        bc_selection joined = partitioned(&t, (*selector)->name, 40, 5, BC_MERGE_UNION);
        bc_selection refitted = partitioned(&t, (*selector)->name, 40, 5, BC_MERGE_REFIT);
        assert_at_most(trial_error(&t, &refitted.rows), 0.9 * trial_error(&t, &joined.rows));
    }
}

/* An executor that notes the most tasks that it was given at once. */
typedef struct {
    bc_executor executor;
    size_t most;
} counting_executor;

static void run_counted(bc_executor *self, size_t count, void (*work)(void *, size_t),
                        void *context) {
    counting_executor *counting = (counting_executor *)self;
    counting->most = bc_max(counting->most, count);
    for (size_t index = 0; index < count; index++) {
        work(context, index);
    }
}

static void a_small_budget_runs_fewer_at_once(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 2000, 32);
    counting_executor counting = {.executor = {.for_each = run_counted, .threads = 4}};
    t.runtime.executor = &counting.executor;
    bc_selection expected = partitioned(&t, "giga", 24, 6, BC_MERGE_UNION);
    assert_int_equal(counting.most, 6);

    bc_partitioning partitioning = {bc_partitioner_named("random"), 6, BC_MERGE_UNION};
    size_t wanted;
    bc_partitioned_memory(bc_selector_named("giga"), &partitioning, t.data.model, 24, 32, 4,
                          &t.runtime.memory_budget, &wanted);
    counting.most = 1;
    bc_selection actual = partitioned(&t, "giga", 24, 6, BC_MERGE_UNION);
    assert_int_equal(counting.most, 1);
    assert_same_coreset(&actual.rows, &expected.rows, 0);
}

typedef struct {
    bc_monitor monitor;
    double last;
    bool quarters[5];
} progress_log;

static bool always(bc_monitor *self) {
    return self != NULL;
}

static void note_progress(bc_monitor *self, const char *stage, double fraction) {
    progress_log *log = (progress_log *)self;
    assert_string_equal(stage, "select");
    assert_at_most(log->last, fraction);
    log->last = fraction;
    log->quarters[(size_t)(4 * fraction)] |= 4 * fraction == floor(4 * fraction);
}

static void progress_counts_partitions(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 500, 32);
    progress_log log = {.monitor = {always, note_progress}};
    t.runtime.monitor = &log.monitor;
    partitioned(&t, "importance", 20, 4, BC_MERGE_UNION);
    assert_memory_equal(log.quarters, ((bool[]){true, true, true, true, true}), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ml_draws_rows_by_their_absolute_log_likelihood),
        cmocka_unit_test(every_row_is_in_one_part),
        cmocka_unit_test(a_size_is_shared_out),
        cmocka_unit_test(one_partition_is_the_selector_itself),
        cmocka_unit_test(a_part_no_larger_than_its_size_is_kept_whole),
        cmocka_unit_test(refit_improves_on_the_union_of_every_selector),
        cmocka_unit_test(a_small_budget_runs_fewer_at_once),
        cmocka_unit_test(progress_counts_partitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
