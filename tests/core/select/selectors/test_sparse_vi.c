#include "tests/core/select/trial.h"

/* The posterior of a mean is N(Σ w x / (1 + Σ w), 1 / (1 + Σ w)) in each column. */
static double posterior_mean(const bc_rows *rows, size_t column) {
    double sum = 0;
    for (size_t i = 0; i < rows->count; i++) {
        sum += rows->weights[i] * bc_rows_column(rows, column)[i];
    }
    return sum / (1 + bc_rows_total_weight(rows));
}

static double closed_form_kl(const bc_rows *coreset, const bc_rows *all) {
    double precision = 1 + bc_rows_total_weight(all), kl = 0;
    double ratio = precision / (1 + bc_rows_total_weight(coreset));
    for (size_t column = 0; column < 2; column++) {
        double shift = posterior_mean(coreset, column) - posterior_mean(all, column);
        kl += (ratio - 1 - log(ratio) + precision * shift * shift) / 2;
    }
    return kl;
}

static void lowers_the_closed_form_kl(void **state) {
    (void)state;
    TRIAL(t);
    trial_gaussian(&t, 500, 64);
    bc_rows none = {0};
    double before = closed_form_kl(&none, &t.rows);
    for (size_t iterations = 1; iterations <= 12; iterations++) {
        bc_selection selection = trial_select(&t, "sparse_vi", 12, iterations);
        double kl = closed_form_kl(&selection.rows, &t.rows);
        assert_at_most(kl, before + 1e-10);
        assert_at_most(selection.rows.count, iterations);
        before = kl;
    }
    assert_at_most(before, 1e-6);
}

static void draws_from_the_coreset_and_not_from_the_full_posterior(void **state) {
    (void)state;
    TRIAL(t);
    trial_gaussian(&t, 500, 64);
    bc_selection usual = trial_select(&t, "sparse_vi", 5, 5);
    t.projection.thetas = trial_noise(&t, 128);
    bc_selection misled = trial_select(&t, "sparse_vi", 5, 5);
    assert_same_coreset(&misled.rows, &usual.rows, 0);
}

static void fits_a_logistic_posterior(void **state) {
    (void)state;
    TRIAL(t);
    trial_logistic(&t, 600, 128);
    bc_selection selection = trial_select(&t, "sparse_vi", 30, 300);
    assert_at_most(trial_error(&t, &selection.rows), 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lowers_the_closed_form_kl),
        cmocka_unit_test(draws_from_the_coreset_and_not_from_the_full_posterior),
        cmocka_unit_test(fits_a_logistic_posterior),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
