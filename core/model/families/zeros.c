/* With π the chance of an added zero, and p the other family's density:
 *
 *     inflated   P(0) = π + (1 - π) p(0)    P(y) = (1 - π) p(y)
 *     hurdle     P(0) = π                   P(y) = (1 - π) p(y) / (1 - p(0))
 *
 * The other family's predictors come first, so it reads and fills the same arrays. */
#include "core/model/families/zeros.h"

#include "core/base/products.h"
#include "core/model/elementary.h"
#include "core/model/families/regression.h"
#include "core/model/families/tails.h"

/* Beyond this chance of 0, a count above it is drawn from its masses, not by trying again. */
static const double likely_zero = 0.8;
enum { MOST_WALKED = 100000 };

static const bc_distribution *rest_of(const bc_model *model) {
    return model->family->distribution->rest->distribution;
}

static bool is_hurdle(const bc_model *model) {
    return model->family->distribution->hurdle;
}

static bool is_cut_off(const bc_model *model) {
    return is_hurdle(model) && model->family->response == BC_RESPONSE_COUNT;
}

/* The rows as the other family sees them, in `model`: with a positive response in place of each 0
 * that it cannot have, or with 0 in every row. `y` is room for those. */
static bc_outcomes view_of(const bc_outcomes *outcomes, bool at_zero, bc_model *model, double *y) {
    bc_outcomes view = *outcomes;
    *model = *outcomes->model;
    model->family = model->family->distribution->rest;
    model->predictor_count--;
    view.model = model;
    if (at_zero || is_hurdle(outcomes->model)) {
        for (size_t i = 0; i < outcomes->count; i++) {
            y[i] = at_zero ? 0 : (outcomes->y[i] == 0 ? 1 : outcomes->y[i]);
        }
        view.y = y;
    }
    return view;
}

/* The log odds z of an added zero in each row, and log(1 - π). */
BC_KERNEL static const double *find_odds(const bc_outcomes *outcomes, size_t draw,
                                         double *log_rest) {
    size_t k = outcomes->model->predictor_count - 1, distinct = bc_distinct_count(outcomes, k);
    double *z = bc_eta(outcomes, k, draw);
#pragma omp simd
    for (size_t i = 0; i < distinct; i++) {
        log_rest[i] = bc_log_chance(-z[i]);
    }
    bc_repeat_first(z, distinct == 1 ? outcomes->count : 0);
    bc_repeat_first(log_rest, distinct == 1 ? outcomes->count : 0);
    return z;
}

/* From the other family's log density, and in a hurdle of counts, its log chance of 0. */
BC_KERNEL static void add_zeros(const bc_outcomes *outcomes, size_t draw, const double *of_zero,
                                double *out) {
    const double *y = outcomes->y;
    size_t count = outcomes->count;
    double log_rest[BC_CHUNK_ROWS];
    const double *z = find_odds(outcomes, draw, log_rest);
#pragma omp simd
    for (size_t i = 0; i < (of_zero ? count : 0); i++) {
        out[i] -= bc_log1m_exp(of_zero[i]);
    }
    if (is_hurdle(outcomes->model)) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = log_rest[i] + (y[i] == 0 ? z[i] : out[i]);
        }
        return;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double either = (z[i] > out[i] ? z[i] : out[i]) +
                        bc_log1p_fraction(bc_exp_fraction(-fabs(z[i] - out[i])));
        out[i] = log_rest[i] + (y[i] == 0 ? either : out[i]);
    }
}

void bc_zeros_values(const bc_outcomes *outcomes, double *out) {
    const bc_distribution *rest = rest_of(outcomes->model);
    double y[BC_CHUNK_ROWS], *of_zero = is_cut_off(outcomes->model) ? outcomes->spare : NULL;
    bc_model model;
    if (of_zero) {
        bc_outcomes zeros = view_of(outcomes, true, &model, y);
        rest->values(&zeros, of_zero);
    }
    bc_outcomes view = view_of(outcomes, false, &model, y);
    rest->values(&view, out);
    for (size_t s = 0, at = 0; s < outcomes->draws; s++, at += outcomes->count) {
        add_zeros(outcomes, s, of_zero ? of_zero + at : NULL, out + at);
    }
}

/* The rows that are 0, or those that are not, with their predictors copied to `eta`. */
typedef struct {
    bc_outcomes outcomes;
    double y[BC_CHUNK_ROWS], weights[BC_CHUNK_ROWS];
} subset;

static void choose_rows(const bc_outcomes *all, bool zeros, double *eta, subset *out) {
    int32_t rows[BC_CHUNK_ROWS] = {0};
    size_t n = 0;
    for (size_t i = 0; i < all->count; i++) {
        rows[n] = (int32_t)i;
        n += (all->y[i] == 0) == zeros;
    }
    for (size_t i = 0; i < n; i++) {
        out->y[i] = all->y[rows[i]];
        out->weights[i] = all->weights[rows[i]];
    }
    bc_outcomes *chosen = &out->outcomes;
    *chosen = *all;
    chosen->count = n, chosen->y = out->y, chosen->weights = out->weights, chosen->eta = eta;
    for (size_t k = 0, last = all->model->predictor_count - 1; k <= last && n > 0; k++) {
        bool unread = zeros && k < last && is_hurdle(all->model);
        for (size_t s = 0; s < all->draws && !unread; s++) {
            const double *from = bc_eta(all, k, s);
            double *to = bc_eta(chosen, k, s);
            *to = *from;
            for (size_t i = 0, copied = bc_varies(all, k) ? n : 0; i < copied; i++) {
                to[i] = from[rows[i]];
            }
        }
    }
}

/* Σ w log(1 - π), or with `sign` -1, Σ w log π. */
BC_KERNEL static double sum_log_chances(const bc_outcomes *outcomes, size_t draw, double sign) {
    size_t k = outcomes->model->predictor_count - 1, count = outcomes->count;
    const double *z = bc_eta(outcomes, k, draw), *w = outcomes->weights;
    if (!bc_varies(outcomes, k)) {
        return bc_sum(w, count) * bc_log_chance(-sign * *z);
    }
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++) {
        sum += w[i] * bc_log_chance(-sign * z[i]);
    }
    return sum;
}

BC_KERNEL static void add_sums_at_zero(const bc_outcomes *zeros, double *sums) {
    size_t k = zeros->model->predictor_count - 1, count = zeros->count;
    if (is_hurdle(zeros->model)) {
        for (size_t s = 0; s < zeros->draws; s++) {
            sums[s] += sum_log_chances(zeros, s, -1);
        }
        return;
    }
    bc_model model;
    bc_outcomes view = view_of(zeros, false, &model, NULL);
    rest_of(zeros->model)->values(&view, zeros->eta);
    for (size_t s = 0; s < zeros->draws; s++) {
        double *rest = bc_eta(zeros, 0, s), *z = bc_eta(zeros, k, s), larger = 0;
        bc_repeat_first(z, bc_varies(zeros, k) ? 0 : count);
#pragma omp simd reduction(+ : larger)
        for (size_t i = 0; i < count; i++) {
            larger += zeros->weights[i] * (z[i] > rest[i] ? z[i] : rest[i]);
            rest[i] = 1 + bc_exp(-fabs(z[i] - rest[i]));
        }
        sums[s] +=
            sum_log_chances(zeros, s, 1) + larger + bc_weighted_logs(zeros->weights, rest, count);
    }
}

/* `room` is for one predictor. */
BC_KERNEL static void add_positive_sums(const bc_outcomes *positive, double *room, double *sums) {
    size_t count = positive->count;
    double y[BC_CHUNK_ROWS];
    bc_model model;
    bool cut = is_cut_off(positive->model);
    bc_outcomes view = view_of(positive, true, &model, y);
    if (cut) {
        rest_of(positive->model)->values(&view, room);
    }
    for (size_t s = 0; s < positive->draws; s++, room += count) {
#pragma omp simd
        for (size_t i = 0; i < (cut ? count : 0); i++) {
            room[i] = bc_one_less_exp(room[i]);
        }
        sums[s] += sum_log_chances(positive, s, 1) -
                   (cut ? bc_weighted_logs(positive->weights, room, count) : 0);
    }
    view.y = positive->y;
    bc_add_outcome_sums(&view, sums);
}

void bc_zeros_add_sums(const bc_outcomes *outcomes, double *sums) {
    subset chosen;
    choose_rows(outcomes, true, outcomes->spare, &chosen);
    if (chosen.outcomes.count > 0) {
        add_sums_at_zero(&chosen.outcomes, sums);
    }
    choose_rows(outcomes, false, outcomes->spare, &chosen);
    if (chosen.outcomes.count > 0) {
        add_positive_sums(&chosen.outcomes, outcomes->eta, sums);
    }
}

/* Adds -log(1 - p(0)) to the derivatives in the first k predictors. */
BC_KERNEL static void cut_off(const bc_row_derivatives *zero, size_t k, size_t n,
                              const bc_row_derivatives *out) {
    double odds[BC_CHUNK_ROWS];
    const double *of_zero = zero->value;
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        odds[i] = bc_odds_of_log(of_zero[i]);
    }
    for (size_t a = 0, pair = 0; a < k; a++) {
        const double *by_a = zero->slopes + a * n;
        double *slope = out->slopes + a * n;
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            slope[i] += odds[i] * by_a[i];
        }
        for (size_t b = 0; b <= a && out->curvatures; b++, pair++) {
            const double *by_b = zero->slopes + b * n, *own = zero->curvatures + pair * n;
            double *curvature = out->curvatures + pair * n;
#pragma omp simd
            for (size_t i = 0; i < n; i++) {
                curvature[i] += odds[i] * own[i] - (odds[i] * by_a[i]) * ((1 + odds[i]) * by_b[i]);
            }
        }
    }
}

/* A row is an added zero with the chance `added`, given its response, and else it is `kept`. */
BC_KERNEL static void mix_derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    size_t n = outcomes->count, k = outcomes->model->predictor_count - 1;
    double added[BC_CHUNK_ROWS], kept[BC_CHUNK_ROWS], prior_variance[BC_CHUNK_ROWS];
    const double *y = outcomes->y, *value = out->value, *z = find_odds(outcomes, 0, added);
    double *slopes = out->slopes, *curvature = out->curvatures;
    double inflated = !is_hurdle(outcomes->model);
#pragma omp simd
    for (size_t i = 0; i < n; i++) {
        double odds = y[i] == 0 ? (inflated != 0 ? z[i] - value[i] : INFINITY) : -INFINITY;
        added[i] = bc_chance(odds);
        kept[i] = bc_chance(-odds);
        slopes[k * n + i] = added[i] - bc_chance(z[i]);
        prior_variance[i] = bc_chance(z[i]) * bc_chance(-z[i]);
    }
    for (size_t a = 0; a <= k && curvature; a++) {
        for (size_t b = 0; b <= a; b++, curvature += n) {
            const double *by_a = slopes + a * n, *by_b = slopes + b * n;
            for (size_t i = 0; i < n; i++) {
                double doubt = added[i] * kept[i];
                if (b == k) {
                    curvature[i] = prior_variance[i] - doubt;
                } else if (kept[i] == 0) {
                    curvature[i] = 0;
                } else {
                    curvature[i] = a == k ? doubt * by_b[i]
                                          : kept[i] * curvature[i] - doubt * by_a[i] * by_b[i];
                }
            }
        }
    }
    for (size_t a = 0; a < k; a++, slopes += n) {
#pragma omp simd
        for (size_t i = 0; i < n; i++) {
            slopes[i] = kept[i] == 0 ? 0 : kept[i] * slopes[i];
        }
    }
}

void bc_zeros_derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    const bc_distribution *rest = rest_of(outcomes->model);
    size_t n = outcomes->count, k = outcomes->model->predictor_count - 1;
    double y[BC_CHUNK_ROWS], *spare = outcomes->spare;
    bc_model model;
    bc_outcomes view = view_of(outcomes, false, &model, y);
    rest->derivatives(&view, out);
    if (is_cut_off(outcomes->model)) {
        bc_row_derivatives zero = {spare, spare + n, out->curvatures ? spare + (1 + k) * n : NULL};
        view = view_of(outcomes, true, &model, y);
        rest->derivatives(&view, &zero);
        cut_off(&zero, k, n, out);
    }
    mix_derivatives(outcomes, out);
    add_zeros(outcomes, 0, is_cut_off(outcomes->model) ? spare : NULL, out->value);
}

BC_KERNEL void bc_zeros_mean(const bc_outcomes *outcomes, double *mean) {
    size_t count = outcomes->count;
    double y[BC_CHUNK_ROWS], log_rest[BC_CHUNK_ROWS], *of_zero = outcomes->spare;
    bc_model model;
    bc_outcomes view = view_of(outcomes, true, &model, y);
    rest_of(outcomes->model)->mean(&view, mean);
    if (is_cut_off(outcomes->model)) {
        rest_of(outcomes->model)->values(&view, of_zero);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double positive = bc_one_less_exp(of_zero[i]);
            mean[i] = positive == 0 ? 1 : mean[i] / positive;
        }
    }
    find_odds(outcomes, 0, log_rest);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        mean[i] *= bc_exp(log_rest[i]);
    }
}

void bc_zeros_start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *y = bc_rows_column(sample, model->response_at);
    double zeros = 0;
    for (size_t i = 0; i < sample->count; i++) {
        zeros += y[i] == 0 ? sample->weights[i] : 0;
    }
    double share = (zeros + 0.5) / (bc_rows_total_weight(sample) + 1) / (is_hurdle(model) ? 1 : 2);
    rest_of(model)->start(model, sample, constants);
    constants[0] -= model->family->response == BC_RESPONSE_COUNT ? log1p(-share) : 0;
    constants[model->predictor_count - 1] = log(share / (1 - share));
}

/* The other family's log density at y, for one row whose predictors are `eta`. */
static double log_mass(const bc_model *model, const double *eta, double y) {
    double predictors[] = {eta[0], eta[1]}, work[2 * BC_COUNT(predictors)], value;
    bc_outcomes row = {.model = model,
                       .count = 1,
                       .draws = 1,
                       .y = &y,
                       .log_factorials = model->family_state,
                       .eta = predictors,
                       .work = work};
    rest_of(model)->values(&row, &value);
    return value;
}

double bc_zeros_simulate(const bc_model *model, const bc_rows *rows, size_t index,
                         const double *theta, double mean, bc_random *random) {
    const bc_family *rest = model->family->distribution->rest;
    size_t k = model->predictor_count - 1;
    double kept = bc_inv_logit(-bc_regression_eta(model, k, rows, index, theta));
    if (bc_random_uniform(random) >= kept) {
        return 0;
    }
    if (!is_cut_off(model)) {
        return rest->simulate(model, rows, index, theta, mean / kept, random);
    }
    double eta[] = {bc_regression_eta(model, 0, rows, index, theta),
                    bc_regression_eta(model, 1, rows, index, theta)};
    double positive = exp(eta[0]) * kept / mean, y = 0;
    if (!(positive < 1 - likely_zero)) {
        while (y == 0) {
            y = isfinite(positive) ? rest->simulate(model, rows, index, theta, exp(eta[0]), random)
                                   : NAN;
        }
        return y;
    }
    double left = positive * bc_random_uniform(random);
    do {
        left -= exp(log_mass(model, eta, ++y));
    } while (left > 0 && y < MOST_WALKED);
    return y;
}

void bc_zeros_write_density(const bc_model *model, bc_density_writer *writer) {
    const bc_distribution *rest = rest_of(model);
    size_t k = model->predictor_count - 1;
    bc_row_condition zero = {model->response_at, .value = 0};
    bc_row_condition positive = {model->response_at, .above = true};
    bc_density_add(writer, BC_EVERY_ROW, "-log1p_exp(eta%zu)", k);
    bc_density_add(writer, positive, "%s", rest->density);
    if (!is_hurdle(model)) {
        bc_density_add(writer, zero, "log_sum_exp(eta%zu, %s)", k, rest->log_zero);
        return;
    }
    bc_density_add(writer, zero, "eta%zu", k);
    if (is_cut_off(model)) {
        bc_density_add(writer, positive, "-log(-expm1(%s))", rest->log_zero);
    }
}
