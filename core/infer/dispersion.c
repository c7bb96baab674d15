#include "core/infer/dispersion.h"

#include <math.h>

static bc_status add_pearson(bc_block *block, const bc_rows *chunk, bc_error *error) {
    const bc_model *model = block->model;
    bc_reader input = block->input;
    const double *theta = BC_TAKE(&input, double, model->dimension);
    BC_TRY(bc_reader_status(&input, error));
    block->sums[0] += model->family->pearson(model, chunk, theta, block->work);
    return BC_OK;
}

const bc_pass_kind bc_dispersion_pass = {.name = "dispersion", .add = add_pearson};

bc_status bc_dispersion(const bc_data *data, const double *theta, double *dispersion,
                        bc_error *error) {
    bc_pass pass = {.kind = &bc_dispersion_pass,
                    .data = data,
                    .input = theta,
                    .input_size = data->model->dimension * sizeof *theta,
                    .sums = dispersion,
                    .sum_count = 1};
    BC_TRY(bc_pass_run(&pass, error));
    double freedom = bc_data_weight(data) - (data->model->dimension - data->model->effect_count);
    *dispersion = freedom > 0 ? *dispersion / freedom : NAN;
    return BC_OK;
}
