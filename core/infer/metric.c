#include "core/infer/metric.h"

#include "core/base/simd.h"

#include <cblas.h>
#include <lapacke.h>

/* Less agreement than the first is taken for noise. The second keeps the metric invertible. */
static const double least_trust = 0.3, most_trust = 0.99;

/* These two run at every step, where a call to BLAS would cost more than the arithmetic. */
BC_KERNEL void bc_metric_move(const double *root, size_t dimension, double scale, const double *z,
                              double *theta) {
    for (size_t i = 0; i < dimension; i++) {
        const double *row = root + i * dimension;
        double sum = 0;
        if (dimension - i < 16) {
            for (size_t j = i; j < dimension; j++) {
                sum += row[j] * z[j];
            }
        } else {
#pragma omp simd reduction(+ : sum)
            for (size_t j = i; j < dimension; j++) {
                sum += row[j] * z[j];
            }
        }
        theta[i] += scale * sum;
    }
}

BC_KERNEL void bc_metric_force(const double *root, size_t dimension, const double *gradient,
                               double *force) {
    for (size_t j = 0; j < dimension; j++) {
        force[j] = 0;
    }
    for (size_t i = 0; i < dimension; i++) {
        const double *row = root + i * dimension;
        double slope = gradient[i];
        /* Starting among the zeros keeps each vector where the last row stored it. */
#pragma omp simd
        for (size_t j = i - i % 8; j < dimension; j++) {
            force[j] += slope * row[j];
        }
    }
}

size_t bc_metric_work(size_t dimension) {
    return 2 * dimension * dimension + dimension;
}

/* Below the diagonal, the correlations of the `count` rows of `z`. On it, their log standard
 * deviations, less the mean of those unless `with_volume`. */
static void describe_shape(double *z, size_t count, size_t d, bool with_volume, double *shape) {
    for (size_t j = 0; j < d; j++) {
        double mean = 0;
        for (size_t s = 0; s < count; s++) {
            mean += z[s * d + j] / count;
        }
        for (size_t s = 0; s < count; s++) {
            z[s * d + j] -= mean;
        }
    }
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, d, count, 1, z, d, 0, shape, d);
    double mean_log_sd = 0;
    for (size_t i = d; i-- > 0;) {
        for (size_t j = 0; j < i; j++) {
            shape[i * d + j] /= sqrt(shape[i * d + i] * shape[j * d + j]);
        }
        shape[i * d + i] = 0.5 * log(shape[i * d + i]);
        mean_log_sd += shape[i * d + i] / d;
    }
    for (size_t i = 0; i < d; i++) {
        shape[i * d + i] -= with_volume ? log((double)count) / 2 : mean_log_sd;
    }
}

/* With two independent estimates a and b of one vector, the multiple of their mean with the least
 * squared error is a · b / ‖(a + b) / 2‖². */
typedef struct {
    double product, square;
} agreement;

static double trust(agreement halves) {
    double share = halves.product / halves.square;
    return share >= least_trust ? fmin(share, most_trust) : 0;
}

bool bc_metric_adapt(double *root, size_t dimension, bool with_volume, double *thetas, size_t count,
                     double *work) {
    size_t d = dimension, half = count / 2;
    double *first = work, *second = first + d * d, *sd = second + d * d;
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, CblasTrans, CblasNonUnit, 2 * half, d, 1,
                root, d, thetas, d);
    describe_shape(thetas, half, d, with_volume, first);
    describe_shape(thetas + half * d, half, d, with_volume, second);

    agreement scales = {0}, correlations = {0};
    for (size_t i = 0; i < d; i++) {
        for (size_t j = 0; j <= i; j++) {
            double a = first[i * d + j], b = second[i * d + j], mean = (a + b) / 2;
            agreement *sums = i == j ? &scales : &correlations;
            sums->product += a * b;
            sums->square += mean * mean;
            first[i * d + j] = mean;
        }
    }
    double scale_trust = trust(scales), correlation_trust = trust(correlations);
    if (!isfinite(scales.square) || scale_trust + correlation_trust == 0) {
        return false;
    }

    /* An upper triangular U with U · Uᵀ = C is Cholesky's factor of C with its order reversed. */
    size_t last = d * d - 1;
    for (size_t i = 0; i < d; i++) {
        sd[i] = exp(scale_trust * first[i * d + i]);
        for (size_t j = 0; j <= i; j++) {
            second[last - (j * d + i)] = i == j ? 1 : correlation_trust * first[i * d + j];
        }
    }
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', d, second, d) != 0) {
        return false;
    }
    for (size_t i = 0; i < d; i++) {
        for (size_t j = i; j < d; j++) {
            first[i * d + j] = sd[i] * second[last - (i * d + j)];
        }
    }
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasUpper, CblasNoTrans, CblasNonUnit, d, d, 1, first,
                d, root, d);
    return true;
}
