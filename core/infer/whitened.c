#include "core/infer/whitened.h"

#include <cblas.h>
#include <math.h>

bc_whitened bc_whitened_new(const bc_data *data, const bc_laplace *laplace, bc_arena *arena) {
    return (bc_whitened){data, laplace, BC_NEW(arena, double, laplace->dimension),
                         BC_NEW(arena, double, bc_log_posterior_work(data->model))};
}

double bc_whitened_height(const bc_whitened *w, const double *z, double *pull) {
    const bc_laplace *own = w->laplace;
    double log_volume = 0;
    if (own->transport) {
        log_volume = bc_transport_forward(own->transport, z, w->theta);
    } else {
        bc_laplace_point(own, z, w->theta);
    }
    double height = bc_log_posterior(w->data->model, w->data->rows, w->theta, pull, w->work);
    if (own->transport) {
        bc_transport_pull_back(own->transport, z, w->theta, pull, w->work);
    } else {
        bc_factor_solve_lower(&own->factor, pull);
    }
    cblas_daxpy((int)own->dimension, 1, z, 1, pull, 1);
    return fmax(height + log_volume, -INFINITY);
}
