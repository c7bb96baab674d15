#include "api/export/stan_data.h"

#include "api/export/first_version.h"
#include "api/export/group_data.h"
#include "api/export/translate.h"
#include "api/files.h"
#include "core/model/remainder.h"

#include <math.h>
#include <string.h>

enum { FORMAT_VERSION = 2 };

static const bc_term *term_at(const bc_model *model, ptrdiff_t column) {
    const bc_term *term = model->terms;
    while (term->column != column) {
        term++;
    }
    return term;
}

static void put_block(api_data_writer *out, const api_outline *outline, const bc_row_block *block,
                      bool *written) {
    if (block->values_at >= 0 && !written[block->values_at]) {
        const char *key = outline->keys[block->values_at];
        written[block->values_at] = true;
        api_data_key(out, "%s", key);
        api_data_columns(out, outline->rows, (size_t)block->values_at, block->width);
        api_data_key(out, "_%s", key);
        api_data_open(out);
        const bc_term *terms = term_at(outline->model, block->values_at);
        for (size_t t = 0; t < block->width; t++) {
            api_data_text(out, terms[t].name);
        }
        api_data_close(out);
    }
    if (block->level_at >= 0 && !written[block->level_at]) {
        written[block->level_at] = true;
        /* A factor's reference level is 1. */
        api_data_column(out, outline->keys[block->level_at], outline->rows, block->level_at,
                        block->group ? 1 : 1 - BC_NO_LEVEL);
    }
}

static void put_parts(api_data_writer *out, const api_outline *outline) {
    for (size_t p = 0; p < outline->density.count; p++) {
        bc_row_condition condition = outline->density.parts[p].rows;
        if (condition.column < 0) {
            continue;
        }
        size_t count = 0;
        api_data_key(out, "rows_%zu", p + 1);
        api_data_open(out);
        for (size_t i = 0; i < outline->rows->count; i++) {
            if (bc_row_meets(condition, outline->rows, i)) {
                api_data_number(out, (double)i + 1);
                count++;
            }
        }
        api_data_close(out);
        api_data_key(out, "N_%zu", p + 1);
        api_data_number(out, (double)count);
    }
}

static bc_status put_regression(api_data_writer *out, const api_outline *outline) {
    const bc_model *model = outline->model;
    BC_SCRATCH(scratch);
    bool *written = BC_NEW(&scratch, bool, model->width);
    BC_TRY(bc_arena_status(&scratch, out->error));
    for (size_t k = 0; k < model->predictor_count; k++) {
        const bc_predictor *predictor = &model->predictors[k];
        for (size_t b = 0; b < predictor->block_count; b++) {
            put_block(out, outline, &predictor->blocks[b], written);
        }
        const char *offsets = api_offsets_key(model, k, &scratch);
        if (offsets) {
            api_data_column(out, offsets, outline->rows, predictor->offset_at, predictor->shift);
        }
    }
    for (size_t c = 0; c < model->width; c++) {
        if (outline->keys[c] && !written[c]) {
            api_data_column(out, outline->keys[c], outline->rows, (ptrdiff_t)c, 0);
        }
    }
    if (model->family->distribution && model->family->distribution->predictor_a_class) {
        api_data_scalar(out, "C", (double)model->classes.count);
        api_data_column(out, "y", outline->rows, model->response_at, 1);
    }
    if (model->classes.count > 0) {
        api_data_names(out, "_classes", &model->classes);
    }
    if (!model->family->distribution->predictor_a_class) {
        put_parts(out, outline);
    }
    return bc_arena_status(&scratch, out->error);
}

static void put_normal_columns(api_data_writer *out, const api_outline *outline) {
    const bc_model *model = outline->model;
    api_data_key(out, "X");
    api_data_columns(out, outline->rows, 0, model->term_count);
    if (model->family->multimodal) {
        api_data_scalar(out, "C", (double)model->spec->components);
    } else if (model->spec->variance > 0) {
        api_data_key(out, "sigma");
        api_data_open(out);
        for (size_t j = 0; j < model->term_count; j++) {
            api_data_number(out, sqrt(model->spec->variance) / model->terms[j].scale);
        }
        api_data_close(out);
    }
}

static bc_status put_custom(api_data_writer *out, const api_outline *outline) {
    const bc_model *model = outline->model;
    BC_SCRATCH(scratch);
    double *mode = BC_NEW(&scratch, double, model->dimension);
    BC_TRY(bc_arena_status(&scratch, out->error));
    for (size_t j = 0; j < model->term_count; j++) {
        api_data_key(out, "x%zu", j + 1);
        api_data_array(out, bc_rows_column(outline->rows, j), outline->rows->count, 1);
    }
    bc_model_report(model, outline->mode, mode);
    for (size_t j = 0; j < model->dimension; j++) {
        /* A mode can round to its bound, where no sampler can start. */
        const bc_custom_parameter *parameter = &model->spec->parameters[j];
        double start = fmax(mode[j], nextafter(parameter->lower, INFINITY));
        api_data_scalar(out, api_parameter_identifier(model, j, &scratch),
                        fmin(start, nextafter(parameter->upper, -INFINITY)));
    }
    return bc_arena_status(&scratch, out->error);
}

static void add_mix(api_sparse_pass *pass, bc_mix mix) {
    for (size_t k = 0; k < mix.count; k++) {
        api_data_entry(pass, mix.at[k], mix.weights[k]);
    }
}

static void centring_row(const void *context, size_t row, api_sparse_pass *pass) {
    const bc_model *model = context;
    add_mix(pass, model->parameters[row].prior_mix);
}

static void report_row(const void *context, size_t row, api_sparse_pass *pass) {
    const bc_model *model = context;
    for (const bc_parameter *p = &model->parameters[row]; p; p = p->base) {
        api_data_entry(pass, (size_t)(p - model->parameters), p->scale);
        add_mix(pass, p->mix);
    }
}

static bc_status put_parameters(api_data_writer *out, const api_outline *outline) {
    const bc_model *model = outline->model;
    BC_SCRATCH(scratch);
    double *beta = BC_NEW(&scratch, double, outline->beta_count);
    BC_TRY(bc_arena_status(&scratch, out->error));
    for (size_t j = 0; j < outline->beta_count; j++) {
        beta[j] = outline->mode[j] + bc_mix_of(model->parameters[j].prior_mix, outline->mode);
    }
    api_data_scalar(out, "B", (double)outline->beta_count);
    api_data_vector(out, "mode", outline->mode, model->dimension);
    api_data_vector(out, "beta", beta, outline->beta_count);
    if (api_centres_factors(outline)) {
        api_data_sparse(out, "centring", outline->beta_count, centring_row, model);
    }
    api_data_sparse(out, "report", model->dimension, report_row, model);
    api_data_key(out, "report_shift");
    api_data_open(out);
    for (const bc_parameter *p = model->parameters; p < model->parameters + model->dimension; p++) {
        api_data_number(out, p->shift + (p->base ? p->base->shift : 0));
    }
    api_data_close(out);
    return model->group_count ? api_put_groups(out, outline, beta) : BC_OK;
}

static void add_above_diagonal(api_sparse_pass *pass, size_t row, size_t column, double value) {
    if (value != 0) {
        api_data_entry(pass, column, row == column ? value / 2 : value);
    }
}

/* The upper triangle T with half the diagonal, so that δᵀ T δ = δᵀ curvature δ / 2. */
static void curvature_row(const void *context, size_t row, api_sparse_pass *pass) {
    const bc_symmetric *matrix = context;
    if (matrix->dense) {
        for (size_t j = row; j < matrix->order; j++) {
            add_above_diagonal(pass, row, j, matrix->dense[row * matrix->order + j]);
        }
        return;
    }
    size_t at = 0;
    for (size_t end = matrix->count; at < end;) {
        size_t middle = (at + end) / 2;
        if (matrix->entries[middle].column < row) {
            at = middle + 1;
        } else {
            end = middle;
        }
    }
    for (; at < matrix->count && matrix->entries[at].column == row; at++) {
        add_above_diagonal(pass, row, matrix->entries[at].row, matrix->entries[at].value);
    }
}

static void put_remainder(api_data_writer *out, const bc_remainder *remainder, size_t dimension) {
    api_data_vector(out, "remainder_center", remainder->center, dimension);
    api_data_vector(out, "remainder_gradient", remainder->at_center.gradient, dimension);
    api_data_sparse(out, "remainder", dimension, curvature_row, &remainder->at_center.curvature);
    if (remainder->sigma >= 0) {
        api_data_scalar(out, "remainder_weight", remainder->weight);
        api_data_scalar(out, "remainder_squares", remainder->squares);
    }
}

static bc_status put_model(api_data_writer *out, const api_outline *outline) {
    const bc_family *family = outline->model->family;
    if (family->input == BC_INPUT_EXPRESSION) {
        return put_custom(out, outline);
    }
    if (family->distribution) {
        BC_TRY(put_regression(out, outline));
    } else {
        put_normal_columns(out, outline);
    }
    return family->report ? BC_OK : put_parameters(out, outline);
}

typedef struct {
    const api_outline *outline;
    const bc_runtime *runtime;
} contents;

static bc_status write_members(FILE *file, void *context, bc_error *error) {
    const contents *own = context;
    const api_outline *outline = own->outline;
    const bc_rows *rows = outline->rows;
    api_data_writer out = {.file = file, .runtime = own->runtime, .error = error};
    fprintf(file, "{\"_version\": %d", FORMAT_VERSION);
    api_data_names(&out, "_names", &outline->model->names);
    api_data_key(&out, "_rows");
    api_data_open(&out);
    for (size_t i = 0; i < rows->count; i++) {
        api_data_number(&out, (double)rows->ids[i]);
    }
    api_data_close(&out);
    api_data_scalar(&out, "N", (double)rows->count);
    api_data_vector(&out, outline->weights, rows->weights, rows->count);
    api_data_scalar(&out, "P", (double)outline->model->dimension);
    BC_TRY(put_model(&out, outline));
    if (rows->remainder) {
        put_remainder(&out, rows->remainder, outline->model->dimension);
    }
    BC_TRY(out.status);
    if (outline->first_version || !outline->model->family->distribution) {
        BC_TRY(api_put_first_version(&out, outline));
    }
    fputs("}\n", file);
    return out.status;
}

bc_status api_write_stan_data(api_job *job, const api_outline *outline, bc_error *error) {
    contents own = {outline, job->runtime};
    return api_write_file(job, "stan.json", API_FILE_LISTED, write_members, &own, error);
}
