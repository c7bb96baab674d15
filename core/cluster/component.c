#include "core/cluster/component.h"

#include "core/model/special.h"

#include <lapacke.h>
#include <string.h>

/* Keeps Ψ positive definite after rounding, when an outlier makes it nearly singular. */
static const double RIDGE = 1e-12;

/* The variance of a uniform interval. */
static double rounding(const bc_cluster_prior *prior, size_t j) {
    return prior->resolution[j] * prior->resolution[j] / 12;
}

double bc_wishart_sum(bc_shape shape, double (*f)(double), double degrees) {
    if (shape.covariance != BC_COVARIANCE_FULL) {
        return shape.dimension * f(degrees / 2);
    }
    double sum = 0;
    for (size_t j = 0; j < shape.dimension; j++) {
        sum += f((degrees - j) / 2);
    }
    return sum;
}

double bc_kernel_precision(bc_shape shape, const double *kernel, size_t j) {
    const double *column = kernel + bc_diagonal_at(shape, j);
    size_t length = shape.covariance == BC_COVARIANCE_FULL ? shape.dimension - j : 1;
    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        sum += column[i] * column[i];
    }
    return sum;
}

double bc_kernel_distance(bc_shape shape, const double *kernel, const double *point) {
    double sum = 0;
    for (size_t i = 0; i < shape.dimension; i++) {
        double y = 0;
        for (size_t j = shape.covariance == BC_COVARIANCE_FULL ? 0 : i; j <= i; j++) {
            y += kernel[bc_diagonal_at(shape, j) + i - j] * (point[j] - kernel[1 + j]);
        }
        sum += y * y;
    }
    return sum;
}

void bc_component_posterior(const bc_cluster_prior *prior, const double *moments, double *record) {
    bc_shape shape = prior->shape;
    double n = moments[0];
    memcpy(record, moments, bc_record_size(shape) * sizeof *record);
    record[0] = prior->degrees + n;
    if (shape.covariance == BC_COVARIANCE_FULL) {
        double strength = prior->strength[0];
        bc_record_add_outer(shape, record, strength * n / (strength + n), moments + 1, prior->mean);
    }
    for (size_t j = 0; j < shape.dimension; j++) {
        double pull = prior->strength[j] / (prior->strength[j] + n);
        double gap = prior->mean[j] - moments[1 + j], *square = record + bc_diagonal_at(shape, j);
        record[1 + j] += pull * gap;
        *square += prior->degrees * prior->variance[j] + n * rounding(prior, j);
        *square = shape.covariance == BC_COVARIANCE_FULL ? *square * (1 + RIDGE)
                                                         : *square + pull * n * gap * gap;
    }
}

/* Replaces the record's Ψ by W with WᵀW = scale · Ψ⁻¹, and returns log |Ψ|. */
static double whiten(bc_shape shape, double *record, double scale) {
    lapack_int d = (lapack_int)shape.dimension;
    double *matrix = record + 1 + d;
    if (shape.covariance != BC_COVARIANCE_FULL) {
        for (lapack_int j = 0; j < d; j++) {
            matrix[j] = 1 / sqrt(matrix[j]);
        }
    } else if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', d, matrix, d) != 0 ||
               LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'L', 'N', d, matrix, d) != 0) {
        return NAN;
    }
    double log_determinant = 0, root = sqrt(scale);
    for (size_t j = 0; j < shape.dimension; j++) {
        log_determinant -= 2 * log(record[bc_diagonal_at(shape, j)]);
    }
    for (size_t i = 0; i < bc_matrix_size(shape); i++) {
        matrix[i] *= root;
    }
    return log_determinant;
}

/* The terms of a known precision. `kernel` holds the posterior's record. */
static bc_component fit_fixed(const bc_cluster_prior *prior, double n, double *kernel) {
    bc_component fit = {0};
    for (size_t j = 0; j < prior->shape.dimension; j++) {
        double variance = prior->variance[j], gap = kernel[1 + j] - prior->mean[j];
        double *entry = kernel + bc_diagonal_at(prior->shape, j);
        fit.log_precision -= log(variance);
        fit.evidence -= (n * (BC_LOG_2PI + log(variance)) + *entry / variance - prior->degrees) / 2;
        fit.divergence += prior->strength[j] * gap * gap / variance / 2;
        *entry = 1 / sqrt(variance);
    }
    return fit;
}

/* The terms of a Wishart precision. */
static bc_component fit_wishart(const bc_cluster_prior *prior, double n, double *kernel) {
    bc_shape shape = prior->shape;
    double d = shape.dimension, degrees = kernel[0];
    double log_scale = whiten(shape, kernel, degrees), log_prior_scale = 0, trace = 0, pull = 0;
    bc_component fit = {0};
    for (size_t j = 0; j < shape.dimension; j++) {
        double precision = bc_kernel_precision(shape, kernel, j);
        double gap = kernel[1 + j] - prior->mean[j];
        log_prior_scale += log(prior->degrees * prior->variance[j]);
        trace += prior->degrees * prior->variance[j] * precision;
        pull += prior->strength[j] * precision * gap * gap;
        fit.offset -= precision * rounding(prior, j) / 2;
    }
    if (shape.covariance == BC_COVARIANCE_FULL) {
        pull = prior->strength[0] * bc_kernel_distance(shape, kernel, prior->mean);
    }
    double digammas = bc_wishart_sum(shape, bc_digamma, degrees);
    double normaliser = bc_wishart_sum(shape, bc_log_gamma, degrees) -
                        bc_wishart_sum(shape, bc_log_gamma, prior->degrees) -
                        prior->degrees * (log_scale - log_prior_scale) / 2;
    fit.log_precision = digammas + d * M_LN2 - log_scale;
    fit.evidence = normaliser - n * (d * log(M_PI) + log_scale) / 2;
    fit.divergence = (n * digammas + trace + pull - d * degrees) / 2 - normaliser;
    return fit;
}

bc_component bc_component_fit(const bc_cluster_prior *prior, const double *moments,
                              double *kernel) {
    bc_shape shape = prior->shape;
    double n = moments[0];
    bc_component_posterior(prior, moments, kernel);
    bc_component fit = shape.covariance == BC_COVARIANCE_FIXED ? fit_fixed(prior, n, kernel)
                                                               : fit_wishart(prior, n, kernel);
    fit.remoteness = bc_kernel_distance(shape, kernel, prior->mean);
    fit.offset += (fit.log_precision - shape.dimension * BC_LOG_2PI) / 2;
    for (size_t j = 0; j < shape.dimension; j++) {
        double strength = prior->strength[j] + n, ratio = prior->strength[j] / strength;
        fit.evidence += log(ratio) / 2;
        fit.divergence += (ratio - 1 - log(ratio)) / 2;
        fit.remoteness += 1 / strength;
        fit.offset -= 0.5 / strength;
    }
    kernel[0] = fit.offset;
    return fit;
}

void bc_component_summary(const bc_cluster_prior *prior, const double *moments, double *record) {
    bc_shape shape = prior->shape;
    size_t d = shape.dimension, order = bc_wishart_order(shape);
    double *matrix = record + 1 + d;
    bc_component_posterior(prior, moments, record);
    for (size_t i = 0; i < bc_matrix_size(shape); i++) {
        matrix[i] = shape.covariance == BC_COVARIANCE_FIXED ? prior->variance[i]
                                                            : matrix[i] / (record[0] - order - 1);
    }
    for (size_t j = 1; j < order; j++) {
        for (size_t i = 0; i < j; i++) {
            matrix[j * d + i] = matrix[i * d + j];
        }
    }
    record[0] = moments[0];
}

double bc_component_predictive(const bc_cluster_prior *prior, const double *moments,
                               double *kernel) {
    bc_shape shape = prior->shape;
    bool full = shape.covariance == BC_COVARIANCE_FULL;
    bool fixed = shape.covariance == BC_COVARIANCE_FIXED;
    double d = shape.dimension, n = moments[0];
    bc_component_posterior(prior, moments, kernel);
    /* The mean's own doubt widens the density by 1 + 1 / κ. */
    for (size_t i = 0; i < bc_matrix_size(shape); i++) {
        double *entry = kernel + 1 + shape.dimension + i;
        *entry =
            (fixed ? prior->variance[i] : *entry) * (1 + 1 / (prior->strength[full ? 0 : i] + n));
    }
    double degrees = kernel[0], log_scale = whiten(shape, kernel, 1);
    kernel[0] = fixed ? -(d * BC_LOG_2PI + log_scale) / 2
                      : bc_wishart_sum(shape, bc_log_gamma, degrees + 1) -
                            bc_wishart_sum(shape, bc_log_gamma, degrees) -
                            (d * log(M_PI) + log_scale) / 2;
    return (degrees + 1) / 2;
}
