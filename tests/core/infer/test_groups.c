/* Group terms: their derivatives and transport against differences, and the sampler by
 * simulation-based calibration (Talts and others 2018). */
#include "core/infer/sample.h"
#include "tests/core/infer/known_posteriors.h"
#include "tests/core/model/log_density.h"
#include "tests/support/check.h"

#include <math.h>
#include <string.h>

enum { MOST = DENSITY_MOST_PARAMETERS };

static const struct {
    const char *family, *formula;
} models[] = {
    {"logistic", "hit ~ x + (1 | g) + (1 | h)"},
    {"linear", "y ~ x + (1 + x + z | g)"},
    {"poisson", "hit ~ factor(h) + (x || g) + (0 + z | g:h)"},
    /* Two runs of four dense columns and one more, beside each of a level's effects. */
    {"logistic", "hit ~ poly(x, 4) + poly(z, 4) + (1 + x | g)"},
};

static bc_data crossed(size_t index, bc_table *table, bc_arena *arena) {
    bc_random random = bc_random_stream(1, "test", 0);
    *table = (bc_table){.rows = 303};
    double *x = table_add_column(table, arena, "x"), *z = table_add_column(table, arena, "z");
    double *g = table_add_column(table, arena, "g"), *h = table_add_column(table, arena, "h");
    double *y = table_add_column(table, arena, "y"), *hit = table_add_column(table, arena, "hit");
    for (int64_t i = 0; i < table->rows; i++) {
        x[i] = 2 + bc_random_normal(&random);
        z[i] = bc_random_normal(&random);
        g[i] = floor(7 * pow(bc_random_uniform(&random), 2));
        h[i] = (double)(i % 4);
        y[i] = sin(g[i]) * x[i] + cos(h[i]) + bc_random_normal(&random);
        hit[i] = y[i] > 0.5;
    }
    bc_model_spec spec = default_spec(models[index].family);
    spec.formula = models[index].formula;
    return fit_data(&spec, table, arena);
}

static void derivatives_match_differences(void **state) {
    (void)state;
    for (size_t m = 0; m < BC_COUNT(models); m++) {
        BC_SCRATCH(arena);
        bc_table table;
        bc_data data = crossed(m, &table, &arena);
        double theta[MOST];
        for (size_t j = 0; j < MOST; j++) {
            theta[j] = 0.3 * sin((double)(j + m));
        }
        assert_density_derivatives(&data, theta, models[m].formula);
    }
}

static double transported(const bc_data *data, const bc_laplace *laplace, const double *z,
                          double *gradient) {
    double theta[MOST], work[MOST];
    double log_volume = bc_transport_forward(laplace->transport, z, theta);
    log_density at = log_density_at(data, theta);
    memcpy(gradient, at.gradient, sizeof at.gradient);
    bc_transport_pull_back(laplace->transport, z, theta, gradient, work);
    return at.value + log_volume;
}

static void the_transport_has_its_gradient_and_its_inverse(void **state) {
    (void)state;
    for (size_t m = 0; m < BC_COUNT(models); m++) {
        BC_SCRATCH(arena);
        bc_table table;
        bc_data data = crossed(m, &table, &arena);
        bc_laplace laplace = fitted_laplace(&data, &arena);
        double z[MOST], back[MOST], gradient[MOST], unused[MOST];
        for (size_t j = 0; j < MOST; j++) {
            z[j] = cos((double)(3 * j));
        }
        double log_volume = bc_transport_forward(laplace.transport, z, back);
        assert_close(bc_transport_inverse(laplace.transport, back, back), log_volume, 1e-9);
        transported(&data, &laplace, z, gradient);
        for (size_t j = 0; j < laplace.dimension; j++) {
            assert_close(back[j], z[j], 1e-8);
            z[j] += 1e-5;
            double ahead = transported(&data, &laplace, z, unused);
            z[j] -= 2e-5;
            double behind = transported(&data, &laplace, z, unused);
            z[j] += 1e-5;
            assert_close(gradient[j], (ahead - behind) / 2e-5, 1e-5);
        }
    }
}

/* Level l has 1 + l % 6 rows, so there are enough levels for trajectories of a fixed length. */
enum { LEVELS = 54, ROWS = LEVELS * 7 / 2, WATCHED = 3, FITS = 100, BINS = 5, THIN = 4 };

/* Draws the intercept, log standard deviation and effects from the default priors, and a table. */
static bc_data simulated(bc_random *random, double *truth, bc_table *table, bc_arena *arena) {
    double squares = 0;
    for (size_t k = 0; k < 3; k++) {
        squares += pow(bc_random_normal(random), 2) / 3;
    }
    truth[0] = bc_random_normal(random);
    truth[1] = log(2.5 * fabs(bc_random_normal(random)) / sqrt(squares));
    *table = (bc_table){.rows = ROWS};
    double *g = table_add_column(table, arena, "g"), *y = table_add_column(table, arena, "y");
    for (size_t l = 0, i = 0; l < LEVELS; l++) {
        double effect = exp(truth[1]) * bc_random_normal(random);
        truth[2] = effect;
        for (size_t k = 0; k <= l % 6; k++, i++) {
            g[i] = (double)l;
            y[i] = bc_random_uniform(random) < 1 / (1 + exp(-truth[0] - effect));
        }
    }
    bc_model_spec spec = default_spec("logistic");
    spec.formula = "y ~ 1 + (1 | g)";
    static const bc_named_prior intercept = {"Intercept", "normal(0, 1)"};
    spec.priors = &intercept;
    spec.prior_count = 1;
    return fit_data(&spec, table, arena);
}

static void the_sampler_is_calibrated(void **state) {
    (void)state;
    bc_random random = bc_random_stream(1, "test", 0);
    bc_sample_settings settings = default_settings(BC_METHOD_NUTS);
    settings.chains = 1;
    settings.warmup = 80;
    settings.draws = (size_t)THIN * (4 * BINS - 1);
    double counts[WATCHED][BINS] = {{0}}, truth[WATCHED];
    for (settings.seed = 0; settings.seed < FITS; settings.seed++) {
        BC_SCRATCH(arena);
        bc_table table;
        bc_data data = simulated(&random, truth, &table, &arena);
        bc_rows rows = all_rows(&data, &arena);
        bc_data held = bc_data_of_rows(&data, &rows);
        bc_laplace laplace = fitted_laplace(&held, &arena);
        bc_chains draws = sampled(&held, &laplace, &settings, &arena);
        size_t d = laplace.dimension, places[WATCHED] = {0, 1, d - 1};
        for (size_t w = 0; w < WATCHED; w++) {
            size_t rank = 0;
            for (size_t s = 0; s < draws.length; s += THIN) {
                rank += draws.thetas[s * d + places[w]] < truth[w];
            }
            counts[w][rank / 4]++;
        }
    }
    for (size_t w = 0; w < WATCHED; w++) {
        double chi_square = 0, expected = (double)FITS / BINS;
        for (size_t b = 0; b < BINS; b++) {
            chi_square += pow(counts[w][b] - expected, 2) / expected;
        }
        assert_at_most(chi_square, 18.5); /* the 99.9% point, with 4 degrees of freedom */
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(derivatives_match_differences),
        cmocka_unit_test(the_transport_has_its_gradient_and_its_inverse),
        cmocka_unit_test(the_sampler_is_calibrated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
