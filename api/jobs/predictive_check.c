/* The `predictive_check` job: the observed response beside replicates from a fit. */
#include "api/jobs/common_fields.h"
#include "api/jobs/fit_rows.h"
#include "api/jobs/predictive_findings.h"
#include "api/jobs/summaries.h"
#include "api/plots/plot_file.h"
#include "core/assess/replicates.h"

#include <math.h>

/* Unless "draws" says otherwise, rows × draws stays within WANTED_WORK. Weights may add MOST_COPIES
 * to it. */
enum { WANTED_WORK = 10000000, FEWEST_USUAL_DRAWS = 200, MOST_USUAL_DRAWS = 1000 };
enum { MOST_COPIES = 100000000, PLOTTED_REPLICATES = 30 };

typedef struct {
    const char *type;
    api_fit_request on;
    double interval;
    size_t seed;
    api_fit_rows rows;
} check_job;

static const api_field fields[] = {
    API_TYPE_FIELD(check_job),     API_FIT_FIELDS(check_job), API_BY_FIELD(check_job),
    API_INTERVAL_FIELD(check_job), API_SEED_FIELD(check_job),
};

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    check_job *state = job->state = BC_NEW(&job->arena, check_job, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    state->interval = API_DEFAULT_INTERVAL;
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), state, &job->arena, error));
    api_fit_rows *rows = &state->rows;
    BC_TRY(api_fit_rows_open(job, &state->on, API_NEEDS_RESPONSE, rows, error));
    const bc_model *model = rows->data.model;
    size_t strata = rows->census.strata.count;
    double usual = WANTED_WORK / fmax(rows->census.weight, rows->census.rows);
    usual = fmin(fmax(usual, FEWEST_USUAL_DRAWS), MOST_USUAL_DRAWS);
    job->least_memory =
        api_fit_rows_count_draws(job, rows, (size_t)usual, bc_replicate_width(model, strata));
    job->least_memory +=
        bc_replicate_memory(model, strata, rows->draws.count, bc_runtime_threads(job->runtime));
    job->memory_advice = "fewer draws";
    if (model->censoring_at >= 0) {
        bc_strings_add(&job->warnings, &job->arena,
                       "In the observed statistics, each censored response is drawn from the model "
                       "within its bounds. The more rows are censored, the less a check can find.");
    }
    job->spec = api_fields_write(fields, BC_COUNT(fields), state);
    return BC_OK;
}

/* A tie counts half, so a statistic that every replicate matches has p = 1/2. */
static double exceeds(double replicated, double observed) {
    bool tied = fabs(replicated - observed) <= 1e-11 * fabs(observed);
    return tied ? 0.5 : isnan(replicated + observed) ? NAN : replicated > observed;
}

/* Of values[draw × count], in which the observed ones follow the last draw. */
static bc_status summarize(api_job *job, const double *values, size_t count, bc_arena *arena,
                           bc_draw_summary **summaries, bc_error *error) {
    const check_job *state = job->state;
    *summaries = BC_NEW(arena, bc_draw_summary, count);
    BC_TRY(bc_arena_status(arena, error));
    return bc_summarize(values, count, 1, state->rows.draws.count, state->interval, job->runtime,
                        *summaries, error);
}

static bc_status add_statistics(api_job *job, const double *values, json_t **result,
                                bc_error *error) {
    static const char *const names[] = {"mean", "sd", "min", "max", "zeros"};
    const api_fit_rows *rows = &((check_job *)job->state)->rows;
    size_t each = bc_statistic_count(rows->data.model), draws = rows->draws.count;
    size_t width = rows->census.strata.count * each;
    bool shares = bc_outcome_count(rows->data.model) > 1;
    BC_SCRATCH(scratch);
    bc_draw_summary *summaries = NULL;
    BC_TRY(summarize(job, values, width, &scratch, &summaries, error));
    json_t *list = json_array();
    for (size_t j = 0; j < width; j++) {
        size_t stratum = rows->stratum_order[j / each], at = stratum * each + j % each;
        double observed = values[draws * width + at], above = 0;
        for (size_t s = 0; s < draws; s++) {
            above += exceeds(values[s * width + at], observed);
        }
        json_t *entry = api_fit_rows_entry(rows, stratum, j % each);
        api_set(&entry, "name", json_string(shares ? "share" : names[j % each]));
        api_set(&entry, "observed", api_number(observed));
        api_set_summary(&entry, &summaries[at]);
        api_set(&entry, "p", api_number(above / draws));
        api_append(&list, entry);
    }
    api_set(result, "statistics", list);
    return api_built(*result, error);
}

static bc_status add_distribution(api_job *job, const bc_replicates *found, json_t **result,
                                  bc_error *error) {
    size_t draws = ((check_job *)job->state)->rows.draws.count, bins = found->bins;
    BC_SCRATCH(scratch);
    bc_draw_summary *summaries = NULL;
    BC_TRY(summarize(job, found->histograms, bins, &scratch, &summaries, error));
    json_t *list = json_array();
    for (size_t b = 0; b < bins; b++) {
        json_t *entry = json_object();
        api_set(&entry, "from", api_number(b > 0 ? found->edges[b - 1] : NAN));
        api_set(&entry, "to", api_number(b + 1 < bins ? found->edges[b] : NAN));
        api_set(&entry, "observed", api_number(found->histograms[draws * bins + b]));
        api_set_summary(&entry, &summaries[b]);
        api_append(&list, entry);
    }
    api_set(result, "distribution", list);
    return api_built(*result, error);
}

/* One bin, over the draws that put rows in it. `shares` has room for a number a draw. */
static bc_status add_bin(api_job *job, const bc_calibration_bin *bin, size_t stride,
                         const char *class, double *shares, json_t **list, bc_error *error) {
    const check_job *state = job->state;
    size_t draws = state->rows.draws.count, filled = 0;
    double weight = 0, expected = 0, observed = 0, above = 0;
    for (size_t s = 0; s < draws; s++, bin += stride) {
        if (bin->weight > 0) {
            shares[filled++] = bin->replicated / bin->weight;
            weight += bin->weight;
            expected += bin->expected / bin->weight;
            observed += bin->observed / bin->weight;
            above += exceeds(bin->replicated, bin->observed);
        }
    }
    if (2 * filled < draws) {
        return BC_OK;
    }
    bc_draw_summary summary;
    BC_TRY(bc_summarize(shares, 1, 1, filled, state->interval, job->runtime, &summary, error));
    json_t *entry = json_pack("{s:s}", "class", class);
    api_set(&entry, "weight", api_number(weight / filled));
    api_set(&entry, "predicted", api_number(expected / filled));
    api_set(&entry, "observed", api_number(observed / filled));
    api_set_summary(&entry, &summary);
    api_set(&entry, "p", api_number(above / filled));
    api_append(list, entry);
    return BC_OK;
}

/* The share of draws at which the replicate is further than the data from what the bins expect, by
 * Pearson's χ². One bin's own p is weak where many equal rows move between bins from draw to draw.
 */
static double calibration_p(const bc_calibration_bin *bin, size_t bins, size_t draws) {
    double above = 0;
    for (size_t s = 0; s < draws; s++) {
        double observed = 0, replicated = 0;
        for (size_t b = 0; b < bins; b++, bin++) {
            double variance =
                bin->weight > 0 ? bin->expected * (1 - bin->expected / bin->weight) : 0;
            if (variance > 0) {
                observed += pow(bin->observed - bin->expected, 2) / variance;
                replicated += pow(bin->replicated - bin->expected, 2) / variance;
            }
        }
        above += exceeds(replicated, observed);
    }
    return above / draws;
}

static bc_status add_calibration(api_job *job, const bc_replicates *found, json_t **result,
                                 bc_error *error) {
    const api_fit_rows *rows = &((check_job *)job->state)->rows;
    const bc_model *model = rows->data.model;
    size_t stride = bc_outcome_count(model) * found->bins;
    BC_SCRATCH(scratch);
    double *shares = BC_NEW(&scratch, double, rows->draws.count);
    BC_TRY(bc_arena_status(&scratch, error));
    json_auto_t *list = json_array();
    for (size_t b = 0; b < stride; b++) {
        const char *class = model->classes.items[bc_first_outcome(model) + b / found->bins];
        BC_TRY(add_bin(job, found->calibration + b, stride, class, shares, &list, error));
    }
    api_set(result, "calibration", json_incref(list));
    api_set(result, "calibration_p",
            api_number(calibration_p(found->calibration, stride, rows->draws.count)));
    return api_built(*result, error);
}

static bc_status plot(api_job *job, const bc_replicates *found, size_t draws, bc_error *error) {
    size_t count = found->histograms ? bc_min(draws, PLOTTED_REPLICATES) : 0;
    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, job->dataset->name);
    api_plot_key(&text, "replicates");
    api_plot_open(&text, '[');
    for (size_t r = 0; r < count; r++) {
        api_plot_open(&text, '[');
        for (size_t b = 0; b < found->bins; b++) {
            api_plot_number(&text, found->histograms[r * draws / count * found->bins + b]);
        }
        api_plot_close(&text, ']');
    }
    api_plot_close(&text, ']');
    return api_plot_finish(job, &text, error);
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    check_job *state = job->state;
    api_fit_rows *rows = &state->rows;
    BC_TRY(api_fit_rows_start(job, rows, result, error));
    double unit = fmax(rows->census.weight * rows->draws.count / MOST_COPIES, 1);
    if (unit > 1 && rows->census.heaviest > 1) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The weights add up to too many rows to replicate each, so one replicate "
                       "stands for up to %.3g. The intervals are then too wide, and \"min\" and "
                       "\"max\" not extreme enough.",
                       fmin(unit, rows->census.heaviest));
    }
    BC_SCRATCH(scratch);
    bc_replicate_plan plan = {state->seed, unit, &rows->census, rows->draws};
    bc_replicates found;
    BC_TRY(bc_replicate(&rows->data, &plan, &scratch, &found, error));
    api_set(result, "interval", api_number(state->interval));
    BC_TRY(add_statistics(job, found.statistics, result, error));
    BC_TRY((found.histograms ? add_distribution : add_calibration)(job, &found, result, error));
    api_set(result, "findings", api_predictive_findings(*result, rows->data.model));
    BC_TRY(api_built(*result, error));
    return plot(job, &found, rows->draws.count, error);
}

const api_job_type api_predictive_check_job = {
    .name = "predictive_check", .prepare = prepare, .run = run};
