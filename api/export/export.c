#include "api/export/export.h"

#include "api/export/stan_data.h"
#include "api/export/statements.h"
#include "api/export/template.h"
#include "api/export/templates.h"
#include "api/files.h"
#include "core/model/design/design.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *file, *template;
    const char *comment; /* what starts one */
    const char *arrays;  /* Python's module for them */
    api_dialect dialect;
    bool regressions_and_means_only;
} script;

static const script scripts[] = {
    {"model.stan", api_stan_template, "//", NULL, API_STAN, false},
    {"brms.R", api_brms_template, "#", NULL, API_STAN, true},
    {"model_pymc.py", api_pymc_template, "#", "pt", API_PYMC, false},
    {"model_numpyro.py", api_numpyro_template, "#", "jnp", API_NUMPYRO, false},
};

static const char *flag(bool holds) {
    return holds ? "yes" : NULL;
}

/* Fills a template that is itself the value of a blank. */
static const char *filled(const char *template, const api_blank *blanks, bc_buffer *out) {
    api_template_fill(template, blanks, out);
    if (out->failed) {
        return NULL;
    }
    out->bytes[--out->size] = '\0';
    return out->bytes;
}

static bc_status write_script(api_job *job, const script *own, const api_saved_coreset *coreset,
                              const char *verdict, bc_error *error) {
    const bc_model *model = coreset->model;
    bc_input input = model->family->input;
    BC_SCRATCH(scratch);
    api_statements code;
    BC_TRY(api_statements_of(own->dialect, coreset, &scratch, &code, error));
    api_blank blanks[] = {
        {"caveat", NULL},
        {"shared", NULL},
        {"comment", own->comment},
        {"xp", own->arrays},
        {"size", bc_arena_printf(&scratch, "%zu", coreset->rows.count)},
        {"rows", bc_arena_printf(&scratch, "%" PRId64, model->rows_used)},
        {"dimension", bc_arena_printf(&scratch, "%zu", model->dimension)},
        {"verdict", verdict},
        {"doubtful", flag(strcmp(verdict, "good") != 0)},
        {"family", model->family->name},
        {model->family->name, flag(true)},
        {"regression", flag(input == BC_INPUT_REGRESSION)},
        {"one_predictor", flag(model->family->takes_offset && input == BC_INPUT_REGRESSION)},
        {"intercept", flag(model->has_intercept)},
        {"offset", flag(model->offset_at >= 0)},
        {"known_variance", flag(model->spec->variance > 0)},
        {"dispersion", flag(input != BC_INPUT_EXPRESSION &&
                            model->parameters[model->dimension - 1].link == BC_LOG)},
        {"definitions", code.definitions},
        {"log_prior", code.log_prior},
        {"log_likelihood", code.log_likelihood},
        {"columns", code.columns},
        {"parameters", code.parameters},
        {"parameter_list", code.parameter_list},
        {NULL, NULL},
    };
    BC_TRY(bc_arena_status(&scratch, error));
    BC_SCRATCH_BUFFER(caveat);
    BC_SCRATCH_BUFFER(shared);
    BC_SCRATCH_BUFFER(text);
    blanks[0].value = filled(api_caveat_template, blanks, &caveat);
    blanks[1].value = own->arrays ? filled(api_python_template, blanks, &shared) : NULL;
    api_template_fill(own->template, blanks, &text);
    text.failed |= caveat.failed || shared.failed;
    BC_TRY(bc_buffer_status(&text, error));
    return api_write_bytes(job, own->file, API_FILE_LISTED, text.bytes, text.size, error);
}

static bool counts_fit_stan(const bc_model *model, const bc_rows *rows) {
    ptrdiff_t largest =
        model->family->response == BC_RESPONSE_COUNT ? model->response_at : model->trials_at;
    return largest < 0 || api_holds_stan_integers(rows, largest);
}

/* One formula, whose terms are their columns, shifted and scaled, and rows that suffice alone. */
static bool is_exportable(const api_saved_coreset *coreset) {
    const bc_model *model = coreset->model;
    return model->list_count == 1 && !coreset->rows.remainder && !model->design->reduced_count &&
           model->has_intercept == (model->lists->constant >= 0);
}

bc_status api_write_exports(api_job *job, const api_saved_coreset *coreset, const char *verdict,
                            bc_error *error) {
    const bc_family *family = coreset->model->family;
    if (!coreset->mode || coreset->rows.count == 0 || !is_exportable(coreset)) {
        return BC_OK;
    }
    bool fits_stan = counts_fit_stan(coreset->model, &coreset->rows);
    if (!fits_stan) {
        bc_strings_add(&job->warnings, &job->arena,
                       "model.stan and brms.R are left out, because a count is above 2147483647, "
                       "Stan's largest integer. Use the PyMC or NumPyro script.");
    }
    BC_TRY(api_write_stan_data(job, coreset, error));
    bool general = family->multimodal || family->input == BC_INPUT_EXPRESSION;
    for (const script *own = scripts; own < scripts + BC_COUNT(scripts); own++) {
        if ((fits_stan || own->dialect != API_STAN) &&
            !(general && own->regressions_and_means_only)) {
            BC_TRY(write_script(job, own, coreset, verdict, error));
        }
    }
    return BC_OK;
}
