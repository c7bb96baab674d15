/* Passes, tasks and samples: what makes results independent of who runs the work. */
#include "core/model/pass.h"
#include "core/model/task.h"
#include "tests/support/check.h"
#include "tests/support/tables.h"

enum { ROWS = 5000, MISSING_EVERY = 10 };

/* x is 1 / (row + 1), whose sum depends on the order. Every tenth row is missing. */
static bc_data harmonic_data(bc_table *table, int64_t rows, bc_arena *arena) {
    double *x = BC_NEW(arena, double, (size_t)rows);
    for (int64_t i = 0; i < rows; i++) {
        x[i] = i % MISSING_EVERY == 0 ? NAN : 1.0 / (double)(i + 1);
    }
    *table = (bc_table){.rows = rows};
    table_add_numbers(table, arena, "x", x);
    bc_model_spec spec = default_spec("points");
    spec.standardize = false;
    return fit_data(&spec, table, arena);
}

static void run_backwards(bc_executor *self, size_t count, void (*work)(void *, size_t),
                          void *context) {
    (void)self;
    while (count > 0) {
        work(context, --count);
    }
}

static bc_status add_values(bc_block *block, const bc_rows *chunk, bc_error *error) {
    for (size_t i = 0; i < chunk->count; i++) {
        block->sums[0] += chunk->values[i];
    }
    bc_buffer_append(block->records, chunk->ids, chunk->count * sizeof *chunk->ids);
    return bc_buffer_status(block->records, error);
}

static bc_status sum_and_list(const bc_data *data, double *sum, bc_buffer *ids, bc_error *error) {
    static const bc_pass_kind kind = {.name = "sum and list", .add = add_values};
    bc_pass pass = {.kind = &kind, .data = data, .sums = sum, .sum_count = 1, .records = ids};
    return bc_pass_run(&pass, error);
}

static void blocks_are_joined_in_order_whenever_they_ran(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    BC_SCRATCH_BUFFER(ids);
    bc_table table;
    bc_error error;
    bc_data data = harmonic_data(&table, ROWS, &arena);
    double alone = 0, shared = 0, expected = 0;
    assert_ok(sum_and_list(&data, &alone, NULL, &error), error);
    bc_executor backwards = {.for_each = run_backwards, .threads = 3};
    data.runtime = &(bc_runtime){.executor = &backwards};
    assert_ok(sum_and_list(&data, &shared, &ids, &error), error);
    assert_true(alone == shared);

    const int64_t *id = (const int64_t *)ids.bytes;
    assert_int_equal(ids.size / sizeof *id, ROWS - ROWS / MISSING_EVERY);
    for (int64_t i = 0; i < ROWS; i++) {
        if (i % MISSING_EVERY != 0) {
            assert_int_equal(*id++, i);
            expected += 1.0 / (double)(i + 1);
        }
    }
    assert_close(shared, expected, 1e-13);
}

static bc_status add_weights(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    block->sums[0] += bc_rows_total_weight(chunk);
    block->sums[1 + chunk->ids[0] / BC_CHUNK_ROWS % 4]++;
    return BC_OK;
}

static void a_thinned_pass_has_the_whole_weight_and_follows_no_period(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table;
    bc_error error;
    bc_data data = harmonic_data(&table, (int64_t)400 * BC_CHUNK_ROWS, &arena);
    data.thinning = 4;
    double sums[5];
    bc_pass pass = {.kind = &(bc_pass_kind){.name = "weights", .add = add_weights},
                    .data = &data,
                    .sums = sums,
                    .sum_count = BC_COUNT(sums)};
    assert_ok(bc_pass_run(&pass, &error), error);
    assert_close(sums[0], bc_data_weight(&data), 1e-3);
    assert_true(bc_sum(sums + 1, 4) == 100);
    for (size_t place = 1; place <= 4; place++) {
        assert_in_range((int)sums[place], 12, 38);
    }
}

typedef struct {
    bc_monitor monitor;
    int calls_left;
    double fraction;
} counting_monitor;

static bool proceed_while_calls_last(bc_monitor *self) {
    return ((counting_monitor *)self)->calls_left-- > 0;
}

static void expect_rising_progress(bc_monitor *self, const char *stage, double fraction) {
    counting_monitor *monitor = (counting_monitor *)self;
    assert_string_equal(stage, "count");
    assert_at_most(monitor->fraction, fraction);
    monitor->fraction = fraction;
}

static void a_cancelled_pass_reads_no_further(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    BC_SCRATCH_BUFFER(ids);
    bc_table table;
    bc_error error;
    bc_data data = harmonic_data(&table, ROWS, &arena);
    counting_monitor monitor = {{.proceed = proceed_while_calls_last}, 4, 0};
    data.runtime = &(bc_runtime){.monitor = &monitor.monitor};
    double sum = 0;
    assert_int_equal(sum_and_list(&data, &sum, &ids, &error), BC_ERR_CANCELLED);
    assert_at_most((double)ids.size, 4.0 * BC_CHUNK_ROWS * sizeof(int64_t));
}

static bc_status count_rows(const bc_data *data, bc_reader input, bc_buffer *output,
                            bc_error *error) {
    (void)input;
    assert_null(data->runtime->executor);
    bc_progress(data->runtime, "inner", 0.5);
    bc_buffer_append(output, &data->rows->count, sizeof data->rows->count);
    return bc_buffer_status(output, error);
}

static void tasks_run_inline_and_share_the_progress(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table;
    bc_error error;
    bc_data data = harmonic_data(&table, ROWS, &arena);
    bc_rows all = all_rows(&data, &arena);
    bc_rows parts[] = {bc_rows_slice(&all, 0, 7), bc_rows_slice(&all, 7, 11)};
    bc_task tasks[] = {{.rows = &parts[0]}, {.rows = &parts[1]}};
    counting_monitor monitor = {{proceed_while_calls_last, expect_rising_progress}, 100, 0};
    bc_executor backwards = {.for_each = run_backwards, .threads = 2};
    bc_task_batch batch = {.kind = &(bc_task_kind){"count rows", count_rows},
                           .model = data.model,
                           .runtime = &(bc_runtime){&backwards, &monitor.monitor, 0},
                           .tasks = tasks,
                           .count = 2,
                           .stage = "count",
                           .progress_from = 0.2,
                           .progress_to = 0.6};
    assert_ok(bc_tasks_run(&batch, &error), error);
    assert_close(monitor.fraction, 0.6, 1e-12);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(*(const size_t *)tasks[i].output.bytes, parts[i].count);
        bc_buffer_free(&tasks[i].output);
    }
}

static void a_sample_gives_every_used_row_the_same_chance(void **state) {
    (void)state;
    enum { SPAN = 100, USED = 90, SIZE = 9, SAMPLES = 4000 };
    BC_SCRATCH(arena);
    bc_table table;
    bc_error error;
    bc_data data = harmonic_data(&table, SPAN, &arena);
    bc_random random = bc_random_stream(1, "test", 0);
    double times[SPAN] = {0};
    for (int repeat = 0; repeat < SAMPLES; repeat++) {
        BC_SCRATCH(scratch);
        bc_rows sample;
        assert_ok(bc_data_sample(&data, SIZE, &random, &scratch, &sample, &error), error);
        assert_int_equal(sample.count, SIZE);
        assert_close(bc_rows_total_weight(&sample), USED, 1e-12);
        for (size_t i = 0; i < SIZE; i++) {
            assert_true(i == 0 || sample.ids[i] > sample.ids[i - 1]);
            times[sample.ids[i]]++;
        }
    }
    /* Each count is Binomial(4000, 0.1): 400, with a standard deviation of 19. */
    for (size_t row = 0; row < SPAN; row++) {
        assert_close(times[row], row % MISSING_EVERY == 0 ? 0 : 400, 0.2);
    }
}

static void a_long_sample_keeps_each_row_whole_where_others_are_left_out(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_table table;
    bc_error error;
    bc_data data = harmonic_data(&table, 9000, &arena);
    data.runtime = &(bc_runtime){.executor = &(bc_executor){.for_each = run_backwards}};
    bc_random random = bc_random_stream(1, "test", 0);
    bc_rows sample;
    assert_ok(bc_data_sample(&data, 3000, &random, &arena, &sample, &error), error);
    assert_int_equal(sample.count, 3000);
    for (size_t i = 0; i < sample.count; i++) {
        assert_true(i == 0 || sample.ids[i] > sample.ids[i - 1]);
        assert_true(sample.values[i] == 1.0 / (double)(sample.ids[i] + 1));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_joined_in_order_whenever_they_ran),
        cmocka_unit_test(a_thinned_pass_has_the_whole_weight_and_follows_no_period),
        cmocka_unit_test(a_cancelled_pass_reads_no_further),
        cmocka_unit_test(tasks_run_inline_and_share_the_progress),
        cmocka_unit_test(a_sample_gives_every_used_row_the_same_chance),
        cmocka_unit_test(a_long_sample_keeps_each_row_whole_where_others_are_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
