/* Plot data that is a posterior's draws, thinned. */
#include "api/files.h"
#include "api/plots/plot_file.h"
#include "api/plots/plots.h"

#include <math.h>

enum { MOST_VALUES = 200000, MOST_PARAMETERS = 500, MOST_CHAINS = 8, MOST_DRAWS = 4000 };

/* To about a thousandth of `sd`, which no plot can show, and which keeps the text short. */
static double rounded(double value, double sd) {
    double digits = 3 - floor(log10(sd));
    if (!(digits >= 0 && digits <= 22)) { /* beyond, a power of ten is not exact */
        return value;
    }
    double power = pow(10, digits);
    return round(value * power) / power;
}

static void put_draws(bc_buffer *text, const api_posterior_report *report) {
    const bc_strings *names = &report->model->names;
    size_t parameters = bc_min(names->count - report->model->effect_count, MOST_PARAMETERS);
    size_t chains = bc_min(report->draws.chains, MOST_CHAINS), length = report->draws.length;
    size_t most = bc_min(MOST_DRAWS, MOST_VALUES / parameters) / chains;
    size_t thin = (length + most - 1) / most;
    api_plot_key(text, "thin");
    api_plot_number(text, (double)thin);
    api_plot_key(text, "draws");
    api_plot_open(text, '[');
    for (size_t j = 0; j < parameters; j++) {
        api_plot_open(text, '[');
        for (size_t chain = 0; chain < chains; chain++) {
            api_plot_open(text, '[');
            for (size_t s = chain * length; s < (chain + 1) * length; s += thin) {
                double value = report->values[s * names->count + j];
                api_plot_number(text, rounded(value, report->summaries[j].sd));
            }
            api_plot_close(text, ']');
        }
        api_plot_close(text, ']');
    }
    api_plot_close(text, ']');
}

bc_status api_plot_posterior(api_job *job, const api_posterior_report *report, const char *coreset,
                             bc_error *error) {
    json_auto_t *parent = NULL;
    BC_TRY(coreset ? api_read_json(job, coreset, API_PLOTS_FILE, &parent, error) : BC_OK);
    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, coreset ? json_string_value(json_object_get(parent, "dataset_name"))
                                  : job->dataset->name);
    put_draws(&text, report);
    return api_plot_finish(job, &text, error);
}
