#include "api/export/export.h"

#include "api/export/stan_data.h"
#include "api/export/statements.h"
#include "api/export/structure.h"
#include "api/export/templates.h"
#include "api/files.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const char *file, *template;
    const char *comment; /* what starts one */
    const char *arrays;  /* Python's module for them */
    api_dialect dialect;
    bool brms;
} script;

static const script scripts[] = {
    {"model.stan", api_stan_template, "//", "", API_STAN, false},
    {"brms.R", api_brms_template, "#", "", API_STAN, true},
    {"model_pymc.py", api_pymc_template, "#", "pt", API_PYMC, false},
    {"model_numpyro.py", api_numpyro_template, "#", "jnp", API_NUMPYRO, false},
};

static bc_status write_script(api_job *job, const script *own, const api_outline *outline,
                              const api_blanks *common, bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(text);
    api_blanks blanks = {.arena = &scratch, .outer = common};
    api_blank_set(&blanks, "comment", "%s", own->comment);
    api_blank_set(&blanks, "xp", "%s", own->arrays);
    api_blank_flag(&blanks, "pymc", own->dialect == API_PYMC);
    api_set_structure(outline, &blanks);
    api_set_statements(outline, own->dialect, own->brms, &blanks);
    BC_TRY(bc_arena_status(&scratch, error));
    api_template_fill(own->template, &blanks, &text);
    BC_TRY(bc_buffer_status(&text, error));
    return api_write_bytes(job, own->file, API_FILE_LISTED, text.bytes, text.size, error);
}

static void set_common(const api_outline *outline, const char *verdict, api_blanks *blanks) {
    api_set_partials(blanks);
    api_blank_set(blanks, "family", "%s", outline->model->family->name);
    api_blank_count(blanks, "size", outline->rows->count);
    api_blank_set(blanks, "rows", "%" PRId64, outline->model->rows_used);
    api_blank_set(blanks, "verdict", "%s", verdict);
    api_blank_flag(blanks, "doubtful", strcmp(verdict, "good") != 0);
}

static bool counts_fit_stan(const bc_model *model, const bc_rows *rows) {
    ptrdiff_t largest =
        model->family->response == BC_RESPONSE_COUNT ? model->response_at : model->trials_at;
    return largest < 0 || api_holds_stan_integers(rows, largest);
}

bc_status api_write_exports(api_job *job, const api_saved_coreset *coreset, const char *verdict,
                            bc_error *error) {
    const bc_family *family = coreset->model->family;
    if (!coreset->mode || coreset->rows.count == 0) {
        return BC_OK;
    }
    bool fits_stan = counts_fit_stan(coreset->model, &coreset->rows);
    if (!fits_stan) {
        bc_strings_add(&job->warnings, &job->arena,
                       "model.stan and brms.R are left out, because a count is above 2147483647, "
                       "Stan's largest integer. Use the PyMC or NumPyro script.");
    }
    BC_SCRATCH(scratch);
    api_outline outline;
    api_blanks common = {.arena = &scratch};
    BC_TRY(api_outline_of(coreset, &scratch, &outline, error));
    set_common(&outline, verdict, &common);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(api_write_stan_data(job, &outline, error));
    for (const script *own = scripts; own < scripts + BC_COUNT(scripts); own++) {
        if ((fits_stan || own->dialect != API_STAN) && !(own->brms && family->report)) {
            BC_TRY(write_script(job, own, &outline, &common, error));
        }
    }
    return BC_OK;
}
