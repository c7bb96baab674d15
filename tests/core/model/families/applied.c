/* The examples of links, ordered classes, continuous responses, added zeros and censoring. */
#include "core/model/special.h"
#include "tests/core/model/families/examples.h"
#include "tests/support/check.h"

#include <stdio.h>

static bool is(const char *text, const char *part) {
    return text && strstr(text, part);
}

static double named(const example *self, const double *reported, const char *name) {
    ptrdiff_t at = bc_strings_find(&self->model->names, name);
    return at < 0 ? 0 : reported[at];
}

static double predictor(const example *self, const double *reported, size_t row) {
    static const char *const levels[] = {"group[0]", "group[1]", "group[2]"};
    return named(self, reported, "Intercept") + named(self, reported, "a") * self->a[row] +
           named(self, reported, "b") * self->b[row] +
           named(self, reported, levels[(size_t)self->group[row]]) + self->offset[row];
}

static double own(const example *self, const double *reported, size_t row, const char *name) {
    if (!self->kind->varies) {
        return named(self, reported, name);
    }
    char intercept[32], slope[32];
    snprintf(intercept, sizeof intercept, "%s/Intercept", name);
    snprintf(slope, sizeof slope, "%s/c", name);
    double odds = exp(named(self, reported, intercept) +
                      named(self, reported, slope) * self->c[row] - self->offset[row]);
    return is("zi hu", name) ? odds / (1 + odds) : odds;
}

/* P(Z ≤ z) and P(Z > z). */
static long double tail(const char *link, long double z, bool above) {
    if (is(link, "cloglog")) {
        return above ? expl(-expl(z)) : -expm1l(-expl(z));
    }
    z = above ? -z : z;
    return is(link, "probit") ? erfcl(-z / sqrtl(2)) / 2 : 1 / (1 + expl(-z));
}

static double successes(const example *self, const double *reported, size_t row) {
    double y = self->y[row], n = is(self->kind->family, "binomial") ? self->trials[row] : 1;
    double eta = predictor(self, reported, row);
    return bc_log_gamma(n + 1) - bc_log_gamma(y + 1) - bc_log_gamma(n - y + 1) +
           y * (double)logl(tail(self->kind->link, eta, false)) +
           (n - y) * (double)logl(tail(self->kind->link, eta, true));
}

static double ordinal(const example *self, const double *reported, size_t row) {
    size_t k = (size_t)self->y[row];
    double eta = predictor(self, reported, row);
    double lower = k == 0 ? -INFINITY : reported[k - 1] - eta;
    double upper = k + 1 == self->model->classes.count ? INFINITY : reported[k] - eta;
    bool above = lower > 0;
    return (double)logl(
        fabsl(tail(self->kind->link, upper, above) - tail(self->kind->link, lower, above)));
}

/* The family's own part, with no zeros added. */
static double plain(const example *self, const double *reported, size_t row, double y) {
    const char *family = self->kind->family;
    double eta = predictor(self, reported, row), mean = exp(eta);
    double shape = own(self, reported, row, "shape"), sigma = own(self, reported, row, "sigma");
    if (is(family, "poisson")) {
        return y * eta - mean - bc_log_gamma(y + 1);
    }
    if (is(family, "negative_binomial")) {
        return bc_log_gamma(y + shape) - bc_log_gamma(shape) - bc_log_gamma(y + 1) +
               y * log(mean / (mean + shape)) + shape * log(shape / (mean + shape));
    }
    if (is(family, "gamma")) {
        return shape * log(shape / mean) + (shape - 1) * log(y) - shape * y / mean -
               bc_log_gamma(shape);
    }
    if (is(family, "weibull")) {
        return log(shape / mean) + (shape - 1) * log(y / mean) - pow(y / mean, shape);
    }
    if (is(family, "beta")) {
        double n = own(self, reported, row, "precision"), a = n * mean / (1 + mean),
               b = n / (1 + mean);
        return bc_log_gamma(n) - bc_log_gamma(a) - bc_log_gamma(b) + (a - 1) * log(y) +
               (b - 1) * log1p(-y);
    }
    double z = ((is(family, "lognormal") ? log(y) : y) - eta) / sigma;
    if (is(family, "student_t")) {
        double nu = own(self, reported, row, "nu");
        return bc_log_gamma((nu + 1) / 2) - bc_log_gamma(nu / 2) - log(sigma * sqrt(nu * M_PI)) -
               (nu + 1) / 2 * log1p(z * z / nu);
    }
    return -z * z / 2 - log(sigma * sqrt(2 * M_PI) * (is(family, "lognormal") ? y : 1));
}

double example_density_at(const example *self, const double *reported, size_t row, double y) {
    const char *family = self->kind->family;
    if (is(family, "inflated")) {
        double zi = own(self, reported, row, "zi"), rest = plain(self, reported, row, y);
        return y == 0 ? log(zi + (1 - zi) * exp(rest)) : log1p(-zi) + rest;
    }
    if (!is(family, "hurdle")) {
        return plain(self, reported, row, y);
    }
    double hu = own(self, reported, row, "hu");
    double lost =
        is(self->kind->response, "count") ? log(-expm1(plain(self, reported, row, 0))) : 0;
    return y == 0 ? log(hu) : log1p(-hu) + plain(self, reported, row, y) - lost;
}

static double uncensored(const example *self, const double *reported, size_t row) {
    return example_density_at(self, reported, row, self->y[row]);
}

/* The lower tail's series, or the upper one's continued fraction from its far end. */
static long double gamma_tail(long double a, long double x, bool above) {
    long double sum = 0, term = 1 / a, front = expl(a * logl(x) - x - bc_log_gamma((double)a));
    for (int n = 1; x < a + 1 && term > 1e-22L * sum; n++) {
        sum += term;
        term *= x / (a + n);
    }
    for (int n = 120; x >= a + 1 && n > 0; n--) {
        sum = n * (n - a) / (x + 2 * n + 1 - a - sum);
    }
    long double near = x < a + 1 ? front * sum : front / (x + 1 - a - sum);
    return above == (x >= a + 1) ? near : 1 - near;
}

long double example_tail(const example *self, const double *reported, size_t row, double y,
                         bool above) {
    const char *family = self->kind->family;
    double eta = predictor(self, reported, row), shape = own(self, reported, row, "shape");
    if (is(family, "gamma")) {
        return gamma_tail(shape, shape * y / exp(eta), above);
    }
    if (is(family, "weibull")) {
        return tail("cloglog", shape * (log(y) - eta), above);
    }
    double point = is(family, "lognormal") ? log(y) : y;
    return tail("probit", (point - eta) / own(self, reported, row, "sigma"), above);
}

static double coded(const example *self, const double *reported, size_t row) {
    double y = self->y[row], code = self->code[row];
    if (code != 2) {
        return code == 0 ? uncensored(self, reported, row)
                         : (double)logl(example_tail(self, reported, row, y, code == 1));
    }
    bool above = example_tail(self, reported, row, y, true) < 0.5;
    return (double)logl(fabsl(example_tail(self, reported, row, self->upper[row], above) -
                              example_tail(self, reported, row, y, above)));
}

static double entered(const example *self, const double *reported, size_t row) {
    bool from_zero = self->start[row] == 0 && !is(self->kind->family, "linear");
    return (self->code[row] == 0
                ? uncensored(self, reported, row)
                : (double)logl(example_tail(self, reported, row, self->y[row], true))) -
           (from_zero ? 0
                      : (double)logl(example_tail(self, reported, row, self->start[row], true)));
}

#define LINKED(name, kind, density)                                                                \
    {name, kind, .log_density = (density), .link = "probit"}, {                                    \
        name, kind, .log_density = (density), .link = "cloglog"                                    \
    }
#define BOTH_WAYS(name, kind)                                                                      \
    {name, kind, .log_density = uncensored}, {                                                     \
        name, kind, .log_density = uncensored, .varies = true                                      \
    }
#define CENSORED(name, kind)                                                                       \
    {name, kind, .log_density = coded, .left = "y | cens(code, upper)"},                           \
        {name, kind, .log_density = coded, .left = "y | cens(code, upper)", .varies = true}, {     \
        name, kind, .log_density = entered, .left = "Surv(start, y, code == 0)"                    \
    }

const example_kind applied_kinds[] = {
    LINKED("logistic", "binary", successes),
    LINKED("binomial", "count", successes),
    LINKED("ordinal", "class", ordinal),
    {"ordinal", "class", .log_density = ordinal},
    {"ordinal", "binary", .log_density = ordinal},
    BOTH_WAYS("gamma", "positive"),
    BOTH_WAYS("lognormal", "positive"),
    BOTH_WAYS("weibull", "positive"),
    BOTH_WAYS("student_t", "real"),
    BOTH_WAYS("beta", "share"),
    BOTH_WAYS("zero_inflated_poisson", "count"),
    BOTH_WAYS("zero_inflated_negative_binomial", "count"),
    BOTH_WAYS("hurdle_poisson", "count"),
    BOTH_WAYS("hurdle_negative_binomial", "count"),
    BOTH_WAYS("hurdle_gamma", "amount"),
    BOTH_WAYS("hurdle_lognormal", "amount"),
    CENSORED("linear", "real"),
    CENSORED("lognormal", "positive"),
    CENSORED("weibull", "positive"),
    CENSORED("gamma", "positive"),
    {0},
};
