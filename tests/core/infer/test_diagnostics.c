#include "core/base/arena.h"
#include "core/infer/diagnostics.h"
#include "tests/support/check.h"

/* Autoregressive chains, each shifted from the last, and cut to a grid if there is one. The noise
 * is Lehmer's generator, which R can repeat exactly. */
typedef struct {
    size_t chains, length;
    double correlation, shift, grid;
    struct {
        double mean, sd, q05, q50, q95, ess_bulk, ess_tail, rhat;
    } expected;
} example;

/* From mean, sd, quantile, ess_bulk, ess_tail and rhat, in R with posterior 1.4.0. */
static const example examples[] = {
    {4,
     1000,
     0,
     0,
     0,
     {0.00577750243073, 0.289841203485, -0.453527521251, 0.0126594163071, 0.449112890637,
      4188.10728847, 4097.56180288, 1.00065129432}},
    {4,
     1000,
     0.95,
     0,
     0,
     {0.121167805133, 0.897536394633, -1.26530226229, 0.102425432797, 1.67325362138, 113.474177714,
      189.597873642, 1.06978305258}},
    {4,
     501,
     0.5,
     0.1,
     0,
     {0.148671242361, 0.352759314456, -0.410688084796, 0.149351569518, 0.720392498803,
      49.8117188942, 235.072785234, 1.06909247442}},
    {3,
     333,
     -0.9,
     0,
     0,
     {0.000836342289705, 0.660248022115, -1.09076463677, -0.00453144985886, 1.10363562629,
      2986.26630107, 287.780408887, 1.00280312426}},
    {2,
     400,
     0.8,
     0,
     4,
     {-0.49375, 1.98239079878, -4, -1, 3, 86.4447111171, 262.790127622, 1.00377644236}},
    {1,
     101,
     0.3,
     0,
     0,
     {0.0100041617898, 0.31117932357, -0.47721498067, -0.0120065183751, 0.579306877769,
      25.6498085093, 49.9196464444, 1.042483848}},
    {4,
     200,
     0.5,
     5,
     0,
     {7.49625219944, 5.60680022206, -0.298221887631, 7.49770756061, 15.2937321387, 4.79398237719,
      41.5115274299, 2.8503747287}},
    {4,
     9,
     0,
     0,
     0,
     {0.0857420580525, 0.296818218937, -0.411581060459, 0.0870742400117, 0.466947447726, 16, 16,
      1.01744936511}},
    {4,
     14,
     0.2,
     0,
     0,
     {0.0547135619045, 0.293293180125, -0.386499830509, 0.0516760620408, 0.537591827042,
      44.1582898733, 37.4789391576, 1.03008869534}},
};

static bc_draw_summary summary_of(const double *values, size_t chains, size_t length) {
    bc_runtime runtime = {0};
    bc_draw_summary summary;
    bc_error error;
    assert_ok(bc_summarize(values, 1, chains, length, 0.5, &runtime, &summary, &error), error);
    return summary;
}

static bc_draw_summary summary_of_example(const example *e) {
    BC_SCRATCH(arena);
    double *values = bc_arena_alloc(&arena, e->chains * e->length, sizeof(double));
    uint64_t state = 1;
    for (size_t c = 0; c < e->chains; c++) {
        double x = 0;
        for (size_t t = 0; t < e->length; t++) {
            state = state * 48271 % 2147483647;
            x = e->correlation * x + state / 2147483647.0 - 0.5;
            double y = x + e->shift * c;
            values[c * e->length + t] = e->grid > 0 ? floor(y * e->grid) : y;
        }
    }
    return summary_of(values, e->chains, e->length);
}

static void matches_r(void **state) {
    (void)state;
    for (const example *e = examples; e < examples + BC_COUNT(examples); e++) {
        bc_draw_summary found = summary_of_example(e);
        assert_close(found.mean, e->expected.mean, 1e-10);
        assert_close(found.sd, e->expected.sd, 1e-10);
        assert_close(found.q05, e->expected.q05, 1e-10);
        assert_close(found.q50, e->expected.q50, 1e-10);
        assert_close(found.q95, e->expected.q95, 1e-10);
        assert_close(found.ess_bulk, e->expected.ess_bulk, 1e-10);
        assert_close(found.ess_tail, e->expected.ess_tail, 1e-10);
        assert_close(found.rhat, e->expected.rhat, 1e-10);
    }
}

static void finds_the_effective_size_of_a_long_autoregression(void **state) {
    (void)state;
    bc_draw_summary found = summary_of_example(&(example){4, 20000, .correlation = 0.9});
    assert_close(found.ess_bulk, 80000 * (1 - 0.9) / (1 + 0.9), 0.1);
}

/* Its autocorrelations last for thousands of lags, most of which are skipped. R sums them all. */
static void finds_the_effective_size_of_chains_that_barely_move(void **state) {
    (void)state;
    bc_draw_summary found = summary_of_example(&(example){4, 20000, .correlation = 0.9995});
    assert_close(found.ess_bulk, 12.25925, 0.02);
}

static void summarises_each_of_many_quantities(void **state) {
    (void)state;
    enum { COUNT = 19, DRAWS = 101 };
    double values[DRAWS * COUNT];
    for (size_t s = 0; s < DRAWS; s++) {
        for (size_t j = 0; j < COUNT; j++) {
            values[s * COUNT + j] = (double)(s * 37 % DRAWS) - (double)j;
        }
    }
    bc_draw_summary found[COUNT];
    bc_error error;
    assert_ok(bc_summarize(values, COUNT, 1, DRAWS, 0.5, &(bc_runtime){0}, found, &error), error);
    for (size_t j = 0; j < COUNT; j++) {
        assert_close(found[j].lower, 25.0 - j, 1e-12);
        assert_close(found[j].upper, 75.0 - j, 1e-12);
        assert_close(found[j].p_positive, (100.0 - j) / DRAWS, 1e-12);
    }
}

static void says_nan_where_nothing_can_be_estimated(void **state) {
    (void)state;
    double values[40] = {0};
    bc_draw_summary constant = summary_of(values, 2, 20);
    assert_true(constant.sd == 0 && isnan(constant.rhat) && isnan(constant.ess_bulk));
    values[0] = 3;
    bc_draw_summary single = summary_of(values, 1, 1);
    assert_true(single.mean == 3 && single.q95 == 3 && isnan(single.sd) && isnan(single.rhat));
    assert_true(isnan(summary_of(values, 2, 5).ess_bulk));
    values[7] = INFINITY;
    assert_true(isnan(summary_of(values, 2, 20).mean));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_r),
        cmocka_unit_test(finds_the_effective_size_of_a_long_autoregression),
        cmocka_unit_test(finds_the_effective_size_of_chains_that_barely_move),
        cmocka_unit_test(summarises_each_of_many_quantities),
        cmocka_unit_test(says_nan_where_nothing_can_be_estimated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
