#include "core/infer/laplace.h"

#include "core/linalg/probes.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { KL_DRAWS = 64, REPORT_PROBES = 1024 };

static double squared_length(const bc_laplace *laplace, const double *z) {
    return cblas_ddot((int)laplace->dimension, z, 1, z, 1);
}

double bc_laplace_point(const bc_laplace *laplace, const double *z, double *theta) {
    double fall = squared_length(laplace, z) / 2;
    const bc_bulk *bulk = &laplace->bulk;
    memmove(theta, z, laplace->dimension * sizeof *theta);
    for (size_t j = laplace->marginal.count; bulk->center && j < laplace->dimension; j++) {
        theta[j] = bulk->center[j] + bulk->spread * theta[j];
    }
    if (laplace->transport) {
        return -fall - bc_transport_forward(laplace->transport, theta, theta);
    }
    bc_factor_solve_upper(&laplace->factor, theta);
    cblas_daxpy((int)laplace->dimension, 1, laplace->mode, 1, theta, 1);
    return -fall;
}

double bc_laplace_distance(const bc_laplace *laplace, const double *theta, double *z) {
    if (laplace->transport) {
        double log_volume = bc_transport_inverse(laplace->transport, theta, z);
        return squared_length(laplace, z) + 2 * log_volume;
    }
    for (size_t j = 0; j < laplace->dimension; j++) {
        z[j] = theta[j] - laplace->mode[j];
    }
    bc_factor_multiply_upper(&laplace->factor, z);
    return squared_length(laplace, z);
}

double bc_laplace_draw_one(const bc_laplace *laplace, bc_random *random, double *theta) {
    for (size_t j = 0; j < laplace->dimension; j++) {
        theta[j] = bc_random_normal(random);
    }
    return bc_laplace_point(laplace, theta, theta);
}

void bc_laplace_draw(const bc_laplace *laplace, bc_random *random, size_t count, double *thetas) {
    for (size_t s = 0; s < count; s++) {
        bc_laplace_draw_one(laplace, random, thetas + s * laplace->dimension);
    }
}

/* Half the variance of the log ratio, which is the KL to second order. */
static double sampled_kl(const bc_laplace *from, const bc_laplace *to, double *theta) {
    bc_random random = bc_random_stream(0, "laplace kl", 0);
    double mean = 0, squares = 0;
    for (size_t s = 0; s < KL_DRAWS; s++) {
        double ratio = bc_laplace_draw_one(from, &random, theta);
        ratio += bc_laplace_distance(to, theta, theta) / 2;
        double step = ratio - mean;
        mean += step / (double)(s + 1);
        squares += step * (ratio - mean);
    }
    return squares / (KL_DRAWS - 1) / 2;
}

/* With M = L_toᵀ L_from⁻ᵀ, it is (‖M‖² - dimension + ‖L_toᵀ Δmode‖²) / 2 - log det M. */
bc_status bc_laplace_kl(const bc_laplace *from, const bc_laplace *to, double *kl, bc_error *error) {
    size_t d = from->dimension;
    BC_SCRATCH(scratch);
    double *z = BC_NEW(&scratch, double, d);
    BC_TRY(bc_arena_status(&scratch, error));
    if (from->transport) {
        *kl = sampled_kl(from, to, z);
        return BC_OK;
    }
    *kl = bc_laplace_distance(to, from->mode, z) / 2 + bc_factor_log_determinant(&from->factor) -
          bc_factor_log_determinant(&to->factor);
    for (size_t k = 0; k < d; k++) {
        bc_probe(d, d, k, z);
        bc_factor_solve_upper(&from->factor, z);
        bc_factor_multiply_upper(&to->factor, z);
        *kl += (squared_length(to, z) - 1) / 2;
    }
    return BC_OK;
}

bc_status bc_laplace_report(const bc_model *model, const bc_laplace *laplace, double *means,
                            double *sds, bc_error *error) {
    const double step = 0.01; /* in standard deviations */
    size_t d = laplace->dimension, count = model->names.count;
    size_t most = laplace->transport ? REPORT_PROBES / 4 : REPORT_PROBES;
    BC_SCRATCH(scratch);
    double *theta = BC_NEW(&scratch, double, d), *sides = BC_NEW(&scratch, double, 2 * count);
    BC_TRY(bc_arena_status(&scratch, error));
    if (laplace->bulk.center) {
        bc_laplace_point(laplace, theta, theta);
    }
    bc_model_report(model, laplace->bulk.center ? theta : laplace->mode, means);
    memset(sds, 0, count * sizeof *sds);
    for (size_t k = 0; k < bc_probe_count(d, most); k++) {
        for (size_t side = 0; side < 2; side++) {
            bc_probe(d, most, k, theta);
            cblas_dscal((int)d, side ? step : -step, theta, 1);
            bc_laplace_point(laplace, theta, theta);
            bc_model_report(model, theta, sides + side * count);
        }
        for (size_t j = 0; j < count; j++) {
            sds[j] = hypot(sds[j], (sides[count + j] - sides[j]) / (2 * step));
        }
    }
    return BC_OK;
}

typedef struct {
    uint64_t proper, marginal_count;
    double log_posterior;
} packed_laplace;

void bc_laplace_pack(const bc_model *model, const bc_laplace *laplace, bc_buffer *packed) {
    size_t k = laplace->marginal.count, fixed = model->dimension - model->effect_count;
    packed_laplace head = {laplace->proper, k, laplace->log_posterior};
    bc_buffer_append(packed, &head, sizeof head);
    bc_buffer_append(packed, laplace->mode, laplace->dimension * sizeof(double));
    if (k > 0) {
        bc_buffer_append(packed, laplace->marginal.factor, k * k * sizeof(double));
        bc_buffer_append(packed, laplace->marginal.shares, fixed * k * sizeof(double));
    }
    bc_factor_pack(&laplace->factor, packed);
}

bc_status bc_laplace_unpack(const bc_model *model, bc_reader *packed, bc_arena *arena,
                            bc_laplace *laplace, bc_error *error) {
    const packed_laplace *head = BC_TAKE(packed, packed_laplace, 1);
    BC_TRY(bc_reader_status(packed, error));
    size_t d = model->dimension, k = head->marginal_count;
    size_t count = d + k * (k + d - model->effect_count);
    const double *values = BC_TAKE(packed, double, count);
    *laplace = (bc_laplace){
        .dimension = d, .log_posterior = head->log_posterior, .proper = head->proper != 0};
    BC_TRY(bc_factor_unpack(packed, arena, &laplace->factor, error));
    laplace->mode = BC_COPY(arena, double, values, count);
    BC_TRY(bc_arena_status(arena, error));
    laplace->marginal = (bc_marginal){k, laplace->mode + d, laplace->mode + d + k * k};
    return model->pivots ? bc_transport_of(model, laplace->mode, &laplace->factor,
                                           &laplace->marginal, arena, &laplace->transport, error)
                         : BC_OK;
}
