#include "tests/core/model/families/examples.h"

#include "core/model/families/distribution.h"
#include "core/model/special.h"
#include "tests/support/check.h"

enum { TERMS = 5, CLASSES = 4 };

double example_predictor(const example *self, const double *coefficients, size_t row) {
    size_t group = (size_t)self->group[row];
    return coefficients[0] + coefficients[1] * self->a[row] + coefficients[2] * self->b[row] +
           (group > 0 ? coefficients[2 + group] : 0);
}

static double eta(const example *self, const double *reported, size_t row) {
    return example_predictor(self, reported, row) + self->offset[row];
}

static double normal(double x, double mean, double sd) {
    return -pow((x - mean) / sd, 2) / 2 - log(sd * sqrt(2 * M_PI));
}

static double log_factorial(double count) {
    return bc_log_gamma(count + 1);
}

static double linear(const example *self, const double *reported, size_t row) {
    return normal(self->y[row], eta(self, reported, row), reported[TERMS]);
}

static double logistic(const example *self, const double *reported, size_t row) {
    return self->y[row] * eta(self, reported, row) - log1p(exp(eta(self, reported, row)));
}

static double poisson(const example *self, const double *reported, size_t row) {
    double mean = exp(eta(self, reported, row)), y = self->y[row];
    return y * log(mean) - mean - log_factorial(y);
}

static double negative_binomial(const example *self, const double *reported, size_t row) {
    double mean = exp(eta(self, reported, row)), y = self->y[row], shape = reported[TERMS];
    return bc_log_gamma(y + shape) - bc_log_gamma(shape) - log_factorial(y) +
           y * log(mean / (mean + shape)) + shape * log(shape / (mean + shape));
}

static double binomial(const example *self, const double *reported, size_t row) {
    double odds = exp(eta(self, reported, row)), y = self->y[row], n = self->trials[row];
    return log_factorial(n) - log_factorial(y) - log_factorial(n - y) + y * log(odds) -
           n * log1p(odds);
}

static double softmax(const example *self, const double *reported, size_t row) {
    double odds[CLASSES] = {1}, total = 1;
    for (size_t k = 1; k < CLASSES; k++) {
        odds[k] = exp(example_predictor(self, reported + (k - 1) * TERMS, row));
        total += odds[k];
    }
    return log(odds[(size_t)self->y[row]] / total);
}

static double gaussian(const example *self, const double *reported, size_t row) {
    const double x[] = {self->a[row], self->b[row], self->c[row]}, known = self->kind->variance;
    double sum = 0;
    for (size_t j = 0; j < 3; j++) {
        sum += normal(x[j], reported[j], known > 0 ? sqrt(known) : reported[3 + j]);
    }
    return sum;
}

/* Each component's inverse covariance is written out by cofactors. */
static double mixture(const example *self, const double *reported, size_t row) {
    size_t components = self->kind->components;
    double terms[3];
    for (size_t k = 0; k < components; k++) {
        const double *mean = reported + components + 3 * k, *s = reported + 4 * components + 6 * k;
        double x = self->a[row] - mean[0], y = self->b[row] - mean[1], z = self->c[row] - mean[2];
        double xx = s[3] * s[5] - s[4] * s[4], xy = s[2] * s[4] - s[1] * s[5];
        double xz = s[1] * s[4] - s[2] * s[3], yy = s[0] * s[5] - s[2] * s[2];
        double yz = s[1] * s[2] - s[0] * s[4], zz = s[0] * s[3] - s[1] * s[1];
        double determinant = s[0] * xx + s[1] * xy + s[2] * xz;
        double form =
            xx * x * x + yy * y * y + zz * z * z + 2 * (xy * x * y + xz * x * z + yz * y * z);
        terms[k] =
            log(reported[k]) - (form / determinant + log(pow(2 * M_PI, 3) * determinant)) / 2;
    }
    return bc_log_sum_exp(terms, components);
}

const example_kind basic_kinds[] = {
    {"linear", "real", 0, 0, .log_density = linear},
    {"logistic", "binary", 0, 0, .log_density = logistic},
    {"poisson", "count", 0, 0, .log_density = poisson},
    {"poisson", "large", 0, 0, .log_density = poisson},
    {"negative_binomial", "count", 0, 0, .log_density = negative_binomial},
    {"negative_binomial", "large", 0, 0, .log_density = negative_binomial},
    {"binomial", "count", 0, 0, .log_density = binomial},
    {"binomial", "large", 0, 0, .log_density = binomial},
    {"softmax", "class", 0, 0, .log_density = softmax},
    {"gaussian", NULL, 0, 0, .log_density = gaussian},
    {"gaussian", NULL, 1.7, 0, .log_density = gaussian},
    {"gaussian_mixture", NULL, 0, 1, .log_density = mixture},
    {"gaussian_mixture", NULL, 0, 3, .log_density = mixture},
    {0},
};

static double draw_response(const char *kind, size_t row, bc_random *random) {
    if (!kind || strcmp(kind, "real") == 0) {
        return 4 + 3 * bc_random_normal(random);
    }
    if (strcmp(kind, "large") == 0 && row % 50 == 7) {
        return 1000.0 + row;
    }
    if (strcmp(kind, "positive") == 0 || strcmp(kind, "amount") == 0) {
        return *kind == 'a' && row % 3 == 2 ? 0 : exp(0.5 + 0.7 * bc_random_normal(random));
    }
    if (strcmp(kind, "share") == 0) {
        return bc_random_uniform(random);
    }
    bool binary = strcmp(kind, "binary") == 0, class = strcmp(kind, "class") == 0;
    return bc_random_below(random, binary ? 2 : class ? CLASSES : 15);
}

static void fill_table(example *self, bc_random *random) {
    const char *names[] = {"a", "b", "c",    "group", "offset", "trials",
                           "y", "w", "code", "upper", "start"};
    double *columns[BC_COUNT(names)];
    self->table.rows = EXAMPLE_ROWS;
    for (size_t j = 0; j < BC_COUNT(names); j++) {
        columns[j] = table_add_column(&self->table, &self->arena, names[j]);
    }
    for (size_t i = 0; i < EXAMPLE_ROWS; i++) {
        columns[0][i] = 1 + 2 * bc_random_normal(random);
        columns[1][i] = -0.5 + 0.7 * bc_random_normal(random);
        columns[2][i] = columns[1][i] + bc_random_normal(random);
        columns[3][i] = bc_random_below(random, 3);
        columns[4][i] = bc_random_uniform(random);
        columns[6][i] = draw_response(self->kind->response, i, random);
        columns[5][i] = columns[6][i] + bc_random_below(random, 9);
        columns[7][i] = 0.25 + 2 * bc_random_uniform(random);
        columns[8][i] = (double)(i % 4) - 1;
        columns[9][i] = i % 4 == 3 ? columns[6][i] + 0.1 + columns[4][i] : -1;
        columns[10][i] =
            i % 3 == 0 && columns[6][i] > 0 ? 0 : columns[6][i] - fabs(columns[6][i]) * 0.6;
    }
    self->code = columns[8], self->upper = columns[9], self->start = columns[10];
    self->a = columns[0], self->b = columns[1], self->c = columns[2], self->group = columns[3];
    self->offset = columns[4], self->trials = columns[5], self->y = columns[6];
}

static bc_model_spec spec_of(example *self) {
    const example_kind *kind = self->kind;
    bc_model_spec spec = default_spec(kind->family);
    spec.weights = "w";
    if (kind->response) {
        spec.response = "y";
        spec.predictors = name_list(&self->arena, "a", "b", "group", NULL);
        spec.categorical = name_list(&self->arena, "group", NULL);
        spec.offset = kind->log_density == softmax ? NULL : "offset";
        spec.trials = strcmp(kind->family, "binomial") == 0 ? "trials" : NULL;
        spec.link = kind->link;
    } else {
        spec.columns = name_list(&self->arena, "a", "b", "c", NULL);
        spec.variance = kind->variance;
        spec.components = kind->components;
    }
    if (kind->left) {
        spec.formula = bc_arena_printf(&self->arena, "%s ~ a + b + group", kind->left);
        spec.response = NULL;
        spec.predictors = (bc_strings){0};
    }
    const bc_distribution *distribution = bc_family_named(kind->family)->distribution;
    bc_own_formula *formulas = BC_NEW(&self->arena, bc_own_formula, 2);
    for (size_t k = 0; kind->varies && k < distribution->own_count; k++) {
        formulas[spec.formula_count++] =
            (bc_own_formula){distribution->own[k].name, "~ c + offset(-offset)"};
    }
    spec.formulas = formulas;
    return spec;
}

void for_each_of(const example_kind *kinds, void (*check)(example *self)) {
    for (size_t at = 0; kinds[at / 2].family; at++) {
        bc_random random = bc_random_stream(1, "family examples", at);
        example self = {.kind = &kinds[at / 2]};
        fill_table(&self, &random);
        bc_model_spec spec = spec_of(&self);
        spec.standardize = at % 2 == 0;
        bc_data data = fit_data(&spec, &self.table, &self.arena);
        self.model = data.model;
        self.rows = all_rows(&data, &self.arena);
        size_t values = BC_CHUNK_DRAWS * self.model->dimension;
        self.thetas = BC_NEW(&self.arena, double, values);
        self.work = BC_NEW(&self.arena, double, self.model->work_size);
        for (size_t j = 0; j < values; j++) {
            self.thetas[j] = (kinds == basic_kinds ? 0.4 : 0.15) * bc_random_normal(&random);
        }
        check(&self);
        bc_arena_free(&self.arena);
    }
}

void for_each_example(void (*check)(example *self)) {
    for_each_of(basic_kinds, check);
    for_each_of(applied_kinds, check);
}
