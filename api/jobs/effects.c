/* The `effects` job: what a column does to the mean response, in the response's units. */
#include "api/jobs/common_fields.h"
#include "api/jobs/effects_values.h"
#include "api/jobs/summaries.h"
#include "api/plots/plot_file.h"
#include "core/model/walk.h"

#include <math.h>

/* Unless "draws" says otherwise, rows × draws × values stays within WANTED_WORK. A row's cost grows
 * with its width, so past USUAL_WIDTH both that and the fewest draws shrink in proportion. */
enum { WANTED_WORK = 500000000, FEWEST_USUAL_DRAWS = 250, FEWEST_WIDE_DRAWS = 100 };
enum { USUAL_WIDTH = 16, MOST_SUMMARIES = 20000 };

typedef struct {
    const char *type, *variable;
    api_fit_request on;
    const json_t *values;
    double interval;
    api_fit_rows rows;
    bc_effects_plan plan;
} effects_job;

static const api_field fields[] = {
    API_TYPE_FIELD(effects_job),
    API_FIT_FIELDS(effects_job),
    {"variable", API_TEXT, offsetof(effects_job, variable), .required = true},
    {"values", API_ARRAY, .offset = offsetof(effects_job, values)},
    API_BY_FIELD(effects_job),
    API_INTERVAL_FIELD(effects_job),
};

static size_t usual_draws(const bc_model *model, size_t work) {
    size_t narrow = bc_max(WANTED_WORK / work, FEWEST_USUAL_DRAWS);
    return bc_max(narrow * USUAL_WIDTH / bc_max(model->width, USUAL_WIDTH), FEWEST_WIDE_DRAWS);
}

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    effects_job *state = job->state = BC_NEW(&job->arena, effects_job, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    state->interval = API_DEFAULT_INTERVAL;
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), state, &job->arena, error));
    api_fit_rows *rows = &state->rows;
    bc_effects_plan *plan = &state->plan;
    BC_TRY(api_fit_rows_open(job, &state->on, API_NEEDS_MEANS, rows, error));
    BC_TRY(api_plan_effects(job, rows, state->variable, state->values, plan, error));
    const bc_model *model = rows->data.model;
    size_t width = bc_effects_width(model, plan);
    if (width > MOST_SUMMARIES) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, state->on.by ? "/by" : "/values",
                             "Values × levels of \"by\" × classes is %zu, and can be %d. Give "
                             "fewer \"values\".",
                             width, MOST_SUMMARIES);
    }
    size_t work = (size_t)rows->census.rows * width / plan->strata.count;
    job->least_memory = api_fit_rows_count_draws(job, rows, usual_draws(model, work), width);
    plan->draws = rows->draws;
    job->least_memory += bc_effects_memory(model, plan, bc_runtime_threads(job->runtime)) +
                         width * (plan->draws.count * sizeof(double) + sizeof(bc_draw_summary));
    job->memory_advice = "fewer draws or values";
    job->spec = api_fields_write(fields, BC_COUNT(fields), state);
    return BC_OK;
}

typedef enum { PREDICTIONS, CONTRASTS, RATIOS, SLOPES } listing;

/* Each mean against that at the first value. A ratio needs a positive reference. */
static void set_against_first(const bc_effects *effects, size_t draws, size_t per_value,
                              listing kind, double *out) {
    for (size_t s = 0; s < draws; s++) {
        const double *means = effects->means + s * effects->width;
        for (size_t k = 0, place = 0; k < effects->width; k++) {
            double first = means[place],
                   ratio = first > 0 && means[k] >= 0 ? means[k] / first : NAN;
            *out++ = kind == CONTRASTS ? means[k] - first : ratio;
            place = place + 1 < per_value ? place + 1 : 0;
        }
    }
}

static json_t *list_summaries(const effects_job *state, listing kind,
                              const bc_draw_summary *summaries) {
    const bc_effects_plan *plan = &state->plan;
    size_t strata = plan->strata.count, outcomes = bc_outcome_count(state->rows.data.model);
    size_t first = kind == SLOPES ? plan->value_count : kind != PREDICTIONS;
    json_t *list = json_array();
    for (size_t g = 0; g < strata; g++) {
        size_t stratum = state->rows.stratum_order[g];
        for (size_t k = 0; k < outcomes; k++) {
            for (size_t v = first; v < plan->value_count + (kind == SLOPES); v++) {
                json_t *entry = api_fit_rows_entry(&state->rows, stratum, k);
                if (kind != SLOPES) {
                    api_set(&entry, "value", api_column_value(plan->column, plan->values[v]));
                }
                api_set_summary(&entry, &summaries[(v * strata + stratum) * outcomes + k]);
                api_append(&list, entry);
            }
        }
    }
    return list;
}

static bc_status add_summaries(api_job *job, const bc_effects *effects, json_t **result,
                               bc_error *error) {
    static const char *const names[] = {"predictions", "contrasts", "ratios", "slopes"};
    const effects_job *state = job->state;
    const bc_effects_plan *plan = &state->plan;
    size_t draws = plan->draws.count, width = effects->width;
    size_t per_value = plan->strata.count * bc_outcome_count(state->rows.data.model);
    bool sloped = plan->slope_scale > 0;
    BC_SCRATCH(scratch);
    double *relative = BC_NEW(&scratch, double, sloped ? 0 : draws *width);
    bc_draw_summary *summaries = BC_NEW(&scratch, bc_draw_summary, width);
    BC_TRY(bc_arena_status(&scratch, error));
    for (listing kind = PREDICTIONS; kind <= (sloped ? PREDICTIONS : RATIOS); kind++) {
        if (kind != PREDICTIONS) {
            set_against_first(effects, draws, per_value, kind, relative);
        }
        BC_TRY(bc_summarize(kind == PREDICTIONS ? effects->means : relative, width, 1, draws,
                            state->interval, job->runtime, summaries, error));
        api_set(result, names[kind], list_summaries(state, kind, summaries));
    }
    if (sloped) {
        api_set(result, names[SLOPES], list_summaries(state, SLOPES, summaries));
    }
    return api_built(*result, error);
}

static bc_status judge_values(api_job *job, const bc_effects *effects, bc_error *error) {
    const effects_job *state = job->state;
    const bc_effects_plan *plan = &state->plan;
    for (size_t v = 0; v < plan->value_count; v++) {
        if (effects->impossible[v] > 0 && state->values) {
            char pointer[32];
            snprintf(pointer, sizeof pointer, "/values/%zu", v);
            return BC_FAIL_FIELD(error, BC_ERR_DATA, pointer,
                                 "With \"%.100s\" at this value, a term is not finite, or has a "
                                 "level that the fit never saw, in %.0f rows. Give other values.",
                                 plan->column->name, effects->impossible[v]);
        }
        if (effects->impossible[v] > 0) {
            bc_strings_add(&job->warnings, &job->arena,
                           "At some values of \"%s\", a term is not finite or has a level that the "
                           "fit never saw, so their predictions are null.",
                           plan->column->name);
            break;
        }
    }
    return BC_OK;
}

static void warn_of_steps(api_job *job, const bc_effects *effects) {
    const effects_job *state = job->state;
    const bc_effects_plan *plan = &state->plan;
    const bc_column *column = plan->column;
    if (plan->slope_scale > 0 &&
        (effects->abrupt > 0 || bc_role_of_column(&state->rows.data, column).stepwise)) {
        bc_strings_add(&job->warnings, &job->arena,
                       "The mean has steps in \"%s\", or ends at the edge of a term's range, and "
                       "the slope leaves those out. Give \"values\" for the whole difference.",
                       column->name);
    }
}

typedef struct {
    const bc_column *column;
    double least, most;
} column_range;

static void widen_range(void *context, const bc_rows *chunk, const int64_t *rows, double *work) {
    (void)work;
    column_range *range = context;
    for (size_t i = 0; i < chunk->count; i++) {
        range->least = fmin(range->least, range->column->values[rows[i]]);
        range->most = fmax(range->most, range->column->values[rows[i]]);
    }
}

static bc_status warn_of_extrapolation(api_job *job, bc_error *error) {
    const effects_job *state = job->state;
    const bc_effects_plan *plan = &state->plan;
    column_range range = {plan->column, INFINITY, -INFINITY};
    if (!state->values || state->rows.foreign || plan->column->type != BC_COLUMN_NUMBER) {
        return BC_OK;
    }
    BC_TRY(bc_data_walk(&state->rows.data, widen_range, &range, error));
    for (size_t v = 0; v < plan->value_count; v++) {
        if (plan->values[v] < range.least || plan->values[v] > range.most) {
            bc_strings_add(&job->warnings, &job->arena,
                           "\"%s\" runs from %.6g to %.6g in the data, so the prediction at %.6g "
                           "rests on the model's form alone.",
                           plan->column->name, range.least, range.most, plan->values[v]);
            break;
        }
    }
    return BC_OK;
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    effects_job *state = job->state;
    BC_TRY(api_fit_rows_start(job, &state->rows, result, error));
    state->plan.draws = state->rows.draws;
    BC_SCRATCH(scratch);
    bc_effects effects;
    BC_TRY(bc_find_effects(&state->rows.data, &state->plan, &scratch, &effects, error));
    BC_TRY(judge_values(job, &effects, error));
    warn_of_steps(job, &effects);
    BC_TRY(warn_of_extrapolation(job, error));
    api_set(result, "variable", json_string(state->plan.column->name));
    api_set(result, "interval", api_number(state->interval));
    BC_TRY(add_summaries(job, &effects, result, error));
    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, job->dataset->name);
    return api_plot_finish(job, &text, error);
}

const api_job_type api_effects_job = {.name = "effects", .prepare = prepare, .run = run};
