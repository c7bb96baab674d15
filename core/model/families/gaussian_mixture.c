/* A mixture of normals with full covariances. mixture_components.h has the order of θ. */
#include "core/model/binding.h"
#include "core/model/families/layout.h"
#include "core/model/families/mixture_components.h"
#include "core/model/families/mixture_derivatives.h"

#include <math.h>
#include <string.h>

#define PRIOR_SD 10.0

static void name_values(bc_model *model, bc_arena *arena) {
    size_t components = model->spec->components, d = model->term_count;
    for (size_t k = 1; k <= components; k++) {
        bc_strings_add(&model->names, arena, "weight[%zu]", k);
    }
    for (size_t k = 1; k <= components; k++) {
        for (size_t a = 0; a < d; a++) {
            bc_strings_add(&model->names, arena, "mean[%zu,%s]", k, model->terms[a].name);
        }
    }
    for (size_t k = 1; k <= components; k++) {
        for (size_t a = 0; a < d; a++) {
            for (size_t b = a; b < d; b++) {
                bc_strings_add(&model->names, arena, "cov[%zu,%s,%s]", k, model->terms[a].name,
                               model->terms[b].name);
            }
        }
    }
}

static bc_status layout(bc_model *model, bc_arena *arena, bc_error *error) {
    size_t components = model->spec->components;
    if (components < 1 || components > BC_MAX_PARAMETERS) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/components",
                             "Give `components`: at least 1, and few enough for %d parameters.",
                             BC_MAX_PARAMETERS);
    }
    BC_TRY(bc_allocate_parameters(model, bc_component_at(model, components),
                                  "Use fewer components or columns.", arena, error));
    for (size_t j = 0; j < model->dimension; j++) {
        model->parameters[j] = (bc_parameter){.prior_sd = PRIOR_SD, .scale = 1};
    }
    name_values(model, arena);
    model->work_size = bc_mixture_derivatives_work(model);
    return bc_arena_status(arena, error);
}

static bool is_among(const bc_rows *seen, const bc_rows *rows, size_t index) {
    for (size_t k = 0; k < seen->count; k++) {
        size_t a = 0;
        while (a < rows->width && bc_rows_column(seen, a)[k] == bc_rows_column(rows, a)[index]) {
            a++;
        }
        if (a == rows->width) {
            return true;
        }
    }
    return false;
}

/* Reads until it has seen a distinct row for each component. */
static bc_status check_rows(const bc_model *model, const bc_binding *binding,
                            const bc_runtime *runtime, bc_error *error) {
    size_t components = model->spec->components;
    const bc_table *table = bc_binding_table(binding);
    BC_SCRATCH(scratch);
    bc_rows seen = bc_rows_new(&scratch, components, model->width);
    bc_rows chunk = bc_rows_new(&scratch, BC_CHUNK_ROWS, model->width);
    double *work = BC_RESERVE(&scratch, double, model->work_size);
    BC_TRY(bc_arena_status(&scratch, error));
    for (int64_t done = 0; done < table->rows; done += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(runtime, error));
        bc_binding_load(binding, table->first_row + done, bc_min(BC_CHUNK_ROWS, table->rows - done),
                        &chunk, work);
        for (size_t i = 0; i < chunk.count; i++) {
            if (!is_among(&seen, &chunk, i)) {
                bc_rows_append(&seen, &chunk, i, 1);
            }
            if (seen.count == components) {
                return BC_OK;
            }
        }
    }
    return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/components",
                         "%zu components need as many distinct rows, and these columns have only "
                         "%zu. Lower `components`.",
                         components, seen.count);
}

static void log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                           size_t draws, double *out, double *work) {
    for (size_t s = 0; s < draws; s++) {
        bc_mixture_chunk chunk =
            bc_mixture_evaluate(model, rows, thetas + s * model->dimension, false, work);
        memcpy(out + s * rows->count, chunk.log_density, rows->count * sizeof *out);
    }
}

/* (L Lᵀ)[a][b], for a ≤ b. */
static double covariance(const double *component, size_t columns, size_t a, size_t b) {
    const double *row_a = component + bc_factor_at(columns, a, 0);
    const double *row_b = component + bc_factor_at(columns, b, 0);
    double sum = exp(row_a[a]) * (a == b ? exp(row_a[a]) : row_b[a]);
    for (size_t c = 0; c < a; c++) {
        sum += row_a[c] * row_b[c];
    }
    return sum;
}

static void report(const bc_model *model, const double *theta, double *reported) {
    size_t components = model->spec->components, d = model->term_count;
    const bc_term *terms = model->terms;
    double log_total = bc_mixture_log_total(model, theta);
    double *means = reported + components, *covariances = means + components * d;
    for (size_t k = 0; k < components; k++) {
        const double *component = theta + bc_component_at(model, k);
        reported[k] = exp((k > 0 ? theta[k - 1] : 0) - log_total);
        for (size_t a = 0; a < d; a++) {
            *means++ = terms[a].center + terms[a].scale * component[a];
            for (size_t b = a; b < d; b++) {
                *covariances++ = terms[a].scale * terms[b].scale * covariance(component, d, a, b);
            }
        }
    }
}

const bc_family bc_gaussian_mixture_family = {
    .name = "gaussian_mixture",
    .input = BC_INPUT_COLUMNS,
    .multimodal = true,
    .layout = layout,
    .check_rows = check_rows,
    .start = bc_mixture_start,
    .log_likelihood = log_likelihood,
    .add_derivatives = bc_mixture_add_derivatives,
    .partial = bc_mixture_partial,
    .report = report,
};
