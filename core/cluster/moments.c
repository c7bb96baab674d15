#include "core/cluster/moments.h"

#include <math.h>

void bc_record_add_outer(bc_shape shape, double *record, double scale, const double *a,
                         const double *b) {
    size_t d = shape.dimension;
    for (size_t j = 0; j < d; j++) {
        double *column = record + bc_diagonal_at(shape, j);
        double factor = scale * (a[j] - (b ? b[j] : 0));
        size_t end = shape.covariance == BC_COVARIANCE_FULL ? d : j + 1;
        for (size_t i = j; i < end; i++) {
            column[i - j] += factor * (a[i] - (b ? b[i] : 0));
        }
    }
}

void bc_moments_centre(bc_shape shape, double *sums, const double *origin) {
    double weight = sums[0], *mean = sums + 1;
    for (size_t j = 0; j < shape.dimension; j++) {
        mean[j] = weight > 0 ? mean[j] / weight : 0;
    }
    bc_record_add_outer(shape, sums, -weight, mean, NULL);
    for (size_t j = 0; j < shape.dimension; j++) {
        mean[j] += origin[j];
        double *square = sums + bc_diagonal_at(shape, j);
        *square = *square < 0 ? 0 : *square;
    }
}

void bc_moments_blend(bc_shape shape, double *moments, double keep, const double *other,
                      double add) {
    double kept = keep * moments[0], added = add * other[0];
    double share = added > 0 ? added / (kept + added) : 0;
    for (size_t i = 1 + shape.dimension; i < bc_record_size(shape); i++) {
        moments[i] = keep * moments[i] + add * other[i];
    }
    bc_record_add_outer(shape, moments, kept * share, moments + 1, other + 1);
    for (size_t j = 1; j <= shape.dimension; j++) {
        moments[j] = kept > 0 ? moments[j] + share * (other[j] - moments[j]) : other[j];
    }
    moments[0] = kept + added;
}
