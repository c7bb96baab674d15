#include "core/infer/chain.h"

#include "core/infer/flow.h"
#include "core/infer/metric.h"
#include "core/linalg/small.h"
#include "core/model/tiles.h"

#include <math.h>
#include <string.h>

enum {
    WINDOW_ROOM = 2000, /* a longer window is thinned to this many draws */
    VALUES_PER_CHECKPOINT = 500000,
    PROGRESS_REPORTS = 50,
    SAMPLER_VECTORS = 6 * (BC_MAX_TREE_DEPTH + 4)
};

typedef struct {
    uint64_t method, seed, index, warmup, draws, max_depth;
    double target_accept;
} chain_header;

void bc_chain_pack(const bc_data *data, const bc_sample_settings *settings, size_t index,
                   const double *start, const bc_laplace *laplace, bc_buffer *packed) {
    chain_header header = {.method = settings->method,
                           .seed = settings->seed,
                           .index = index,
                           .warmup = settings->warmup,
                           .draws = settings->draws,
                           .max_depth = settings->max_depth,
                           .target_accept = settings->target_accept};
    bc_buffer_append(packed, &header, sizeof header);
    bc_buffer_append(packed, start, laplace->dimension * sizeof *start);
    bc_laplace_pack(data->model, laplace, packed);
    bc_remainder_pack(data->rows->remainder, packed);
}

size_t bc_chain_input_memory(const bc_model *model) {
    size_t entries = bc_curvature_entries(model, (size_t)model->rows_used);
    size_t matrices =
        model->pivots ? 4 * entries + 2 * bc_tiles_factor_entries(model) : 2 * entries;
    return (matrices + 16 * (model->dimension + 8)) * sizeof(double);
}

static size_t adapted_in(const bc_model *model) {
    return model->pivots ? bc_marginal_count(model) : model->dimension;
}

size_t bc_chain_memory(const bc_model *model, const bc_sample_settings *settings) {
    size_t adapted = adapted_in(model),
           kept = adapted + (size_t)2 * BC_FLOW_DRAWS + bc_min(settings->warmup, WINDOW_ROOM);
    size_t values = kept * adapted + SAMPLER_VECTORS * model->dimension + bc_metric_work(adapted) +
                    bc_log_posterior_work(model);
    return values * sizeof(double) + 2 * bc_chain_input_memory(model);
}

double bc_chain_evaluate(bc_chain *chain, const double *position, double *gradient) {
    if (chain->status == BC_OK && ++chain->evaluations >= chain->evaluations_per_checkpoint) {
        chain->evaluations = 0;
        chain->status = bc_checkpoint(chain->data->runtime, chain->error);
    }
    if (chain->status != BC_OK) {
        return -INFINITY;
    }
    const bc_data *data = chain->data;
    if (!chain->transport) {
        return bc_log_posterior(data->model, data->rows, position, gradient, chain->work);
    }
    double value = bc_transport_forward(chain->transport, position, chain->theta);
    value += bc_log_posterior(data->model, data->rows, chain->theta, gradient, chain->work);
    if (gradient) {
        bc_transport_pull_back(chain->transport, position, chain->theta, gradient, chain->work);
    }
    return value;
}

/* Dual averaging of the log step (Hoffman and Gelman 2014, section 3.2). The first step is already
 * a good guess, so the iterates shrink towards it and are damped more than in the paper. */
typedef struct {
    double target, anchor;
    double count, shortfall, mean_log_step;
} step_tuner;

static step_tuner restart_tuning(bc_chain *chain, const bc_sampler *sampler) {
    double target = sampler->restart(chain);
    return (step_tuner){
        .target = target, .anchor = log(chain->step), .mean_log_step = log(chain->step)};
}

static double tuned_step(step_tuner *tuner, double acceptance, double longest) {
    const double gamma = 0.15, delay = 10, kappa = 0.75;
    double t = ++tuner->count;
    tuner->shortfall += (tuner->target - acceptance - tuner->shortfall) / (t + delay);
    tuner->shortfall = fmax(tuner->shortfall, (tuner->anchor - log(longest)) * gamma / sqrt(t));
    double log_step = tuner->anchor - tuner->shortfall * sqrt(t) / gamma;
    tuner->mean_log_step += pow(t, -kappa) * (log_step - tuner->mean_log_step);
    return exp(log_step);
}

static void report_progress(const bc_chain *chain, size_t done) {
    size_t total = chain->settings->warmup + chain->settings->draws;
    if (done % (total / PROGRESS_REPORTS + 1) == 0) {
        bc_progress(chain->data->runtime, "sampling", (double)done / total);
    }
}

/* The iterations from `first` up to `end`, of which every `thin`th is kept. */
typedef struct {
    size_t first, end, thin;
} window;

/* A window takes all that is left before `limit` if the next, twice as long, would not fit. */
static window window_at(size_t first, size_t length, size_t limit) {
    if (first + length > limit) {
        return (window){.first = SIZE_MAX, .end = SIZE_MAX, .thin = 1};
    }
    size_t end = first + 3 * length > limit ? limit : first + length;
    return (window){.first = first, .end = end, .thin = (end - first - 1) / WINDOW_ROOM + 1};
}

/* The step is tuned throughout, and the metric in doubling windows between the first 5% of the
 * warm-up and the last 15%. */
static bc_status warm_up(bc_chain *chain, const bc_sampler *sampler) {
    size_t d = chain->adapted, warmup = chain->settings->warmup;
    BC_SCRATCH(scratch);
    double *kept = BC_RESERVE(&scratch, double, (bc_min(warmup, WINDOW_ROOM) * d));
    double *work = BC_RESERVE(&scratch, double, bc_metric_work(d));
    BC_TRY(bc_arena_status(&scratch, chain->error));

    /* A step cannot make up for the metric's scale where other coordinates, or a flow, fix it. */
    bool with_volume = d < chain->dimension || sampler->observe;
    size_t limit = warmup - warmup * 3 / 20, kept_count = 0;
    window now = window_at(warmup / 20, sampler->shortest_window(d), limit);
    step_tuner tuner = restart_tuning(chain, sampler);
    for (size_t t = 0; t < warmup && chain->status == BC_OK; t++) {
        report_progress(chain, t);
        chain->step = tuned_step(&tuner, sampler->advance(chain).acceptance, chain->longest_step);
        if (t >= now.first && (t - now.first) % now.thin == 0) {
            memcpy(kept + kept_count++ * d, chain->position, d * sizeof *kept);
        }
        if (sampler->observe && t + BC_FLOW_DRAWS >= now.end) {
            sampler->observe(chain);
        }
        if (t + 1 == now.end) {
            bool changed =
                d > 0 && bc_metric_adapt(chain->root, d, with_volume, kept, kept_count, work);
            if (changed || (d > 0 && sampler->observe)) {
                tuner = restart_tuning(chain, sampler);
            }
            now = window_at(now.end, 2 * (now.end - now.first), limit);
            kept_count = 0;
        }
    }
    chain->step = exp(tuner.mean_log_step);
    return chain->status;
}

static bc_status keep_draws(bc_chain *chain, const bc_sampler *sampler, bc_buffer *output) {
    size_t d = chain->dimension, draws = chain->settings->draws;
    bc_draw_stats *stats = bc_buffer_extend(output, draws * (sizeof *stats + d * sizeof(double)));
    BC_TRY(bc_buffer_status(output, chain->error));
    double *thetas = (double *)(stats + draws);
    for (size_t t = 0; t < draws && chain->status == BC_OK; t++) {
        report_progress(chain, chain->settings->warmup + t);
        stats[t] = sampler->advance(chain);
        memcpy(thetas + t * d, chain->position, d * sizeof *thetas);
        if (chain->transport) {
            stats[t].log_density -=
                bc_transport_forward(chain->transport, chain->position, thetas + t * d);
        }
    }
    return chain->status;
}

/* Multiplications in one evaluation, roughly. */
static size_t evaluation_cost(const bc_chain *chain) {
    const bc_rows *rows = chain->data->rows;
    return (rows->count + 1) * (chain->data->model->predictor_count + 1) * (rows->width + 8) +
           chain->adapted * chain->adapted +
           (chain->transport ? bc_transport_cost(chain->transport) : 0) +
           (rows->remainder ? bc_symmetric_cost(&rows->remainder->at_center.curvature) : 0);
}

static bc_status run_chain(const bc_data *data, bc_reader input, bc_buffer *output,
                           bc_error *error) {
    const bc_model *model = data->model;
    size_t d = model->dimension, adapted = adapted_in(model);
    BC_SCRATCH(scratch);
    const chain_header *header = BC_TAKE(&input, chain_header, 1);
    const double *start = BC_TAKE(&input, double, d);
    bc_laplace laplace;
    bc_rows rows = *data->rows;
    bc_data own = bc_data_of_rows(data, &rows);
    BC_TRY(bc_laplace_unpack(model, &input, &scratch, &laplace, error));
    BC_TRY(bc_remainder_unpack(&input, d, &scratch, &rows.remainder, error));
    bc_sample_settings settings = {.warmup = header->warmup,
                                   .draws = header->draws,
                                   .target_accept = header->target_accept,
                                   .max_depth = bc_min(header->max_depth, BC_MAX_TREE_DEPTH)};
    const bc_sampler *sampler =
        header->method == BC_METHOD_NUTS ? &bc_nuts_sampler : &bc_rwmh_sampler;
    bc_chain chain = {.data = &own,
                      .settings = &settings,
                      .dimension = d,
                      .adapted = adapted,
                      .transport = laplace.transport,
                      .random = bc_random_stream(header->seed, "chain", header->index),
                      .root = BC_NEW(&scratch, double, (adapted * adapted)),
                      .longest_step = INFINITY,
                      .position = BC_COPY(&scratch, double, start, d),
                      .theta = BC_NEW(&scratch, double, d),
                      .work = BC_NEW(&scratch, double, bc_log_posterior_work(model)),
                      .error = error};
    chain.evaluations_per_checkpoint = VALUES_PER_CHECKPOINT / evaluation_cost(&chain);
    sampler->begin(&chain, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    if (laplace.transport) {
        bc_small_identity(adapted, chain.root);
        bc_transport_inverse(laplace.transport, start, chain.position);
    } else {
        bc_factor_inverse_root(&laplace.factor, chain.root);
    }
    BC_TRY(warm_up(&chain, sampler));
    return keep_draws(&chain, sampler, output);
}

const bc_task_kind bc_chain_task = {.name = "chain", .run = run_chain};
