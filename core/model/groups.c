#include "core/model/groups.h"

#include "core/linalg/small.h"

#include <math.h>
#include <string.h>

/* The inverse tanh of the partial correlation of terms i and j < i. */
static size_t correlation_at(const bc_group *group, size_t i, size_t j) {
    return group->first_correlation + i * (i - 1) / 2 + j;
}

/* Row i of the correlations' Cholesky factor, times `length`. */
static void set_row(const bc_group *group, const double *theta, size_t i, double length,
                    double *row) {
    memset(row, 0, group->width * sizeof *row);
    for (size_t j = 0; j < i && group->correlation_count > 0; j++) {
        double angle = theta[correlation_at(group, i, j)];
        row[j] = length * tanh(angle);
        length /= cosh(angle);
    }
    row[i] = length;
}

void bc_group_root(const bc_group *group, const double *theta, double *root) {
    for (size_t i = 0; i < group->width; i++) {
        set_row(group, theta, i, exp(theta[group->first_sd + i]), root + i * group->width);
    }
}

static void precision_of_root(size_t q, const double *root, double *precision) {
    bc_small_identity(q, precision);
    for (size_t i = 0; i < q; i++) {
        bc_small_solve_lower(q, root, precision + i * q);
        bc_small_solve_upper(q, root, precision + i * q);
    }
}

void bc_group_precision(const bc_group *group, const double *theta, double *precision) {
    double root[BC_GROUP_SQUARE];
    bc_group_root(group, theta, root);
    precision_of_root(group->width, root, precision);
}

/* With P = (Λ Λᵀ)⁻¹ and B the derivatives by P, those by Λ are -P (B + Bᵀ) P Λ. */
void bc_group_pull_back(const bc_group *group, const double *theta, const double *by_precision,
                        double *gradient) {
    size_t q = group->width;
    double root[BC_GROUP_SQUARE], precision[BC_GROUP_SQUARE];
    double one[BC_GROUP_SQUARE], other[BC_GROUP_SQUARE], by_root[BC_GROUP_SQUARE];
    bc_group_root(group, theta, root);
    precision_of_root(q, root, precision);
    for (size_t k = 0; k < q * q; k++) {
        by_root[k] = -by_precision[k] - by_precision[k % q * q + k / q];
    }
    bc_small_product(q, precision, root, one);
    bc_small_product(q, by_root, one, other);
    bc_small_product(q, precision, other, by_root);
    for (size_t i = 0; i < q; i++) {
        const double *row = root + i * q, *by_row = by_root + i * q;
        double later = by_row[i] * row[i], length = row[i];
        for (size_t j = i; j-- > 0 && group->correlation_count > 0;) {
            double angle = theta[correlation_at(group, i, j)];
            gradient[correlation_at(group, i, j)] +=
                by_row[j] * length / cosh(angle) - tanh(angle) * later;
            later += by_row[j] * row[j];
            length *= cosh(angle);
        }
        gradient[group->first_sd + i] += later;
    }
}

/* Under LKJ(η), a partial correlation in column j is Beta(b, b) on (-1, 1), with b = η + (q - 2 -
 * j) / 2. With its Jacobian, the density is sech^2b. */
static void add_correlation_prior(const bc_group *group, const double *theta,
                                  bc_derivatives *sums) {
    for (size_t i = 1; i < group->width && group->correlation_count > 0; i++) {
        for (size_t j = 0; j < i; j++) {
            size_t at = correlation_at(group, i, j);
            double power = 2 * group->lkj + (double)(group->width - 2 - j);
            sums->value -= power * log(cosh(theta[at]));
            if (sums->gradient) {
                sums->gradient[at] -= power * tanh(theta[at]);
            }
        }
    }
}

static void add_effect_curvature(const bc_model *model, const bc_group *group,
                                 const double *precision, bc_derivatives *sums) {
    size_t q = group->width;
    for (size_t at = group->first_effect; at < group->first_effect + group->levels * q; at += q) {
        for (size_t i = 0; i < q; i++) {
            for (size_t j = 0; j <= i; j++) {
                bc_add_curvature(model, sums, at + i, at + j, precision[i * q + j]);
            }
        }
    }
}

/* With S = Σ r rᵀ over L levels, the effects' log density is -tr(P S) / 2 - L log det Λ. */
void bc_group_add_log_prior(const bc_model *model, const bc_group *group, const double *theta,
                            bc_derivatives *sums) {
    size_t q = group->width, levels = group->levels;
    double root[BC_GROUP_SQUARE], precision[BC_GROUP_SQUARE], by_precision[BC_GROUP_SQUARE];
    const double *effects = theta + group->first_effect;
    bc_group_root(group, theta, root);
    precision_of_root(q, root, precision);
    for (size_t i = 0; i < q; i++) {
        for (size_t j = 0; j < q; j++) {
            size_t k = i * q + j;
            double squares = 0, covariance = 0;
#pragma omp simd reduction(+ : squares)
            for (size_t l = 0; l < levels; l++) {
                squares += effects[l * q + i] * effects[l * q + j];
            }
            for (size_t m = 0; m < q; m++) {
                covariance += root[i * q + m] * root[j * q + m];
            }
            sums->value -= precision[k] * squares / 2 + (i == j ? levels * log(root[k]) : 0);
            by_precision[k] = (levels * covariance - squares) / 2;
            for (size_t l = 0; sums->gradient && l < levels; l++) {
                sums->gradient[group->first_effect + l * q + i] -=
                    precision[k] * effects[l * q + j];
            }
        }
    }
    add_correlation_prior(group, theta, sums);
    if (sums->gradient) {
        bc_group_pull_back(group, theta, by_precision, sums->gradient);
    }
    if (sums->gradient && sums->curvature) {
        add_effect_curvature(model, group, precision, sums);
    }
}

void bc_group_report(const bc_group *group, const double *theta, double *reported) {
    size_t q = group->width;
    double rows[BC_GROUP_SQUARE];
    for (size_t i = 0; i < q && group->correlation_count > 0; i++) {
        set_row(group, theta, i, 1, rows + i * q);
        for (size_t j = 0; j < i; j++) {
            double correlation = 0;
            for (size_t m = 0; m <= j; m++) {
                correlation += rows[i * q + m] * rows[j * q + m];
            }
            reported[correlation_at(group, i, j)] = correlation;
        }
    }
}

void bc_group_draw_level(const bc_group *group, const double *theta, uint64_t key,
                         double *effects) {
    size_t q = group->width;
    double root[BC_GROUP_SQUARE], z[BC_MAX_GROUP_TERMS];
    uint64_t draw;
    memcpy(&draw, &theta[group->first_effect], sizeof draw);
    bc_random random = bc_random_stream(draw, "unseen level", key);
    bc_group_root(group, theta, root);
    for (size_t i = 0; i < q; i++) {
        z[i] = bc_random_normal(&random);
        effects[i] = 0;
        for (size_t j = 0; j <= i; j++) {
            effects[i] += root[i * q + j] * z[j];
        }
    }
}
