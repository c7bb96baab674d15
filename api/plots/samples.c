/* Plot data that is a sample of a dataset's rows. */
#include "api/plots/plot_file.h"
#include "api/plots/plots.h"
#include "core/base/random.h"
#include "core/model/families/survival.h"

#include <math.h>

/* A sample has fewer rows where it would otherwise hold more than MOST_VALUES. */
enum { MOST_ROWS = 1500, MOST_VALUES = 100000, MOST_CHOSEN_ROWS = 2000 };
enum { MOST_CORESET_COLUMNS = 24, MOST_CLUSTER_COLUMNS = 500, MOST_LEVELS = 100 };

typedef struct {
    const bc_column **items;
    size_t count;
} column_list;

/* One position from each of `count` equal stretches: distinct, ascending, and not in step with any
 * period in the data. */
static void spread_positions(size_t from, size_t span, size_t count, bc_random *random,
                             int64_t *positions) {
    for (size_t i = 0; i < count; i++) {
        size_t first = i * span / count, end = (i + 1) * span / count;
        positions[i] = (int64_t)(from + first + bc_random_below(random, end - first));
    }
}

/* In a large table each row would cost a page fault a column, and perhaps a seek. So a few rows
 * share each page's worth. */
static void choose_positions(size_t rows, size_t count, int64_t *positions) {
    enum { LARGE_ROWS = 1 << 21, PAGE_ROWS = 512, ROWS_A_PAGE = 6 };
    bc_random random = bc_random_stream(0, "plots", 0);
    if (rows < LARGE_ROWS) {
        spread_positions(0, rows, count, &random, positions);
        return;
    }
    size_t pages = (count + ROWS_A_PAGE - 1) / ROWS_A_PAGE;
    int64_t chosen[MOST_ROWS];
    spread_positions(0, rows / PAGE_ROWS, pages, &random, chosen);
    for (size_t p = 0, at = 0; p < pages; p++, at += ROWS_A_PAGE) {
        spread_positions((size_t)chosen[p] * PAGE_ROWS, PAGE_ROWS, bc_min(ROWS_A_PAGE, count - at),
                         &random, positions + at);
    }
}

/* The same for every job on the table. */
static bc_status sample_rows(const bc_data *data, size_t columns, bc_arena *arena, bc_rows *sample,
                             bc_error *error) {
    size_t rows = (size_t)bc_data_span(data);
    size_t count = bc_min(rows, bc_min(MOST_ROWS, MOST_VALUES / bc_max(columns, 1)));
    count = bc_min(count, bc_max((size_t)10 * MOST_VALUES / bc_max(data->model->width, 1), 1));
    int64_t *positions = BC_NEW(arena, int64_t, count);
    BC_TRY(bc_arena_status(arena, error));
    choose_positions(rows, count, positions);
    return bc_data_gather(data, positions, count, arena, sample, error);
}

/* Where there are more than `most`, the last is kept too, because it is often the response. */
static column_list used_columns(const bc_binding *binding, size_t most, bc_arena *arena) {
    const bc_table *table = bc_binding_table(binding);
    column_list used = {BC_NEW(arena, const bc_column *, most), 0};
    for (size_t c = 0; c < table->column_count && used.items; c++) {
        const bc_column *column = &table->columns[c];
        if (bc_binding_uses(binding, c) && column->level_count <= MOST_LEVELS) {
            used.count = bc_min(used.count + 1, most);
            used.items[used.count - 1] = column;
        }
    }
    return used;
}

/* Opens the member `key`, and leaves it open. `count` is at most MOST_CHOSEN_ROWS. */
static void open_table(bc_buffer *text, const char *key, column_list columns, const int64_t *rows,
                       size_t count) {
    api_plot_key(text, key);
    api_plot_open(text, '{');
    api_plot_rows(text, rows, count);
    api_plot_key(text, "columns");
    api_plot_open(text, '[');
    for (size_t c = 0; c < columns.count; c++) {
        const bc_column *column = columns.items[c];
        api_plot_open(text, '{');
        api_plot_key(text, "name");
        api_plot_string(text, column->name);
        if (column->type != BC_COLUMN_NUMBER) {
            api_plot_key(text, "levels");
            api_plot_open(text, '[');
            for (size_t l = 0; l < column->level_count; l++) {
                api_plot_string(text, column->levels[l]);
            }
            api_plot_close(text, ']');
        }
        /* Each is a cache miss, and in a loop of their own those overlap. */
        double values[MOST_CHOSEN_ROWS];
        for (size_t i = 0; i < count; i++) {
            values[i] = column->values[rows[i]];
        }
        api_plot_numbers(text, "values", values, count);
        api_plot_close(text, '}');
    }
    api_plot_close(text, ']');
}

bc_status api_plot_coreset(api_job *job, const bc_data *data, const bc_rows *chosen,
                           bc_error *error) {
    BC_SCRATCH(scratch);
    column_list columns = used_columns(data->binding, MOST_CORESET_COLUMNS, &scratch);
    size_t count = bc_min(chosen->count, MOST_CHOSEN_ROWS);
    int64_t *rows = BC_NEW(&scratch, int64_t, count);
    double *weights = BC_NEW(&scratch, double, count);
    bc_rows sample;
    BC_TRY(sample_rows(data, columns.count, &scratch, &sample, error));
    for (size_t i = 0; i < count; i++) {
        rows[i] = chosen->ids[i * chosen->count / count];
        weights[i] = chosen->weights[i * chosen->count / count];
    }

    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, job->dataset->name);
    open_table(&text, "sample", columns, sample.ids, sample.count);
    api_plot_close(&text, '}');
    open_table(&text, "chosen", columns, rows, count);
    api_plot_numbers(&text, "weight", weights, count);
    api_plot_close(&text, '}');
    return api_plot_finish(job, &text, error);
}

typedef struct {
    double *clusters, *log_densities;
    size_t count;
} kept_labels;

static bc_status keep_label(void *context, const bc_label *label, bc_error *error) {
    (void)error;
    kept_labels *kept = context;
    kept->clusters[kept->count] = (double)label->cluster;
    kept->log_densities[kept->count++] = label->log_density;
    return BC_OK;
}

bc_status api_plot_clusters(api_job *job, const api_dpmm_state *fit, const bc_binding *binding,
                            bc_error *error) {
    BC_SCRATCH(scratch);
    column_list columns = used_columns(binding, MOST_CLUSTER_COLUMNS, &scratch);
    bc_data data = {.model = fit->model, .runtime = job->runtime, .binding = binding};
    bc_rows sample;
    BC_TRY(sample_rows(&data, columns.count, &scratch, &sample, error));
    kept_labels kept = {BC_NEW(&scratch, double, sample.count),
                        BC_NEW(&scratch, double, sample.count), 0};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_data sampled = bc_data_of_rows(&data, &sample);
    bc_label_sink sink = {.take = keep_label, .context = &kept};
    BC_TRY(bc_label_rows(&sampled, &fit->mixture, &fit->listing, &sink, error));

    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, job->dataset->name);
    open_table(&text, "sample", columns, sample.ids, sample.count);
    api_plot_numbers(&text, "cluster", kept.clusters, kept.count);
    api_plot_numbers(&text, "log_density", kept.log_densities, kept.count);
    api_plot_close(&text, '}');
    return api_plot_finish(job, &text, error);
}

/* For classes, the second value is the likeliest one's probability. */
enum { MOST_KEPT_VALUES = 5, MOST_KEPT_TIMES = 6 };
/* A mean and its bounds. */
enum { VALUES_A_TAIL = 3 };
static const char *const kept_names[][MOST_KEPT_VALUES + 1] = {
    [BC_PREDICT_NUMBER] = {"prediction", "mean_q05", "mean_q95", "q05", "q95"},
    [BC_PREDICT_CLASS] = {"prediction", "probability"},
    [BC_PREDICT_DENSITY] = {"log_density"}};

struct api_plot_predictions {
    const bc_model *model;
    bc_rows sample;
    size_t taken;
    double values[MOST_KEPT_VALUES][MOST_ROWS];
    /* The median, and then the chance of outlasting each time. A family with no tails has none. */
    size_t tail_count, first_tail;
    const double *times;
    double tails[1 + MOST_KEPT_TIMES][MOST_ROWS];
};

bc_status api_plot_predictions_begin(api_job *job, const bc_data *data,
                                     const bc_prediction *prediction, api_plot_predictions **kept,
                                     bc_error *error) {
    *kept = BC_NEW(&job->arena, api_plot_predictions, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    (*kept)->model = data->model;
    if (bc_has_tails(data->model)) {
        (*kept)->tail_count = 1 + bc_min(prediction->time_count, MOST_KEPT_TIMES);
        (*kept)->first_tail = bc_prediction_width(data->model, 0) - VALUES_A_TAIL;
        (*kept)->times = prediction->times;
    }
    return sample_rows(data, MOST_KEPT_VALUES, &job->arena, &(*kept)->sample, error);
}

void api_plot_predictions_take(api_plot_predictions *kept, int64_t row, const double *values) {
    if (kept->taken == kept->sample.count || kept->sample.ids[kept->taken] != row) {
        return;
    }
    bc_prediction_kind kind = bc_prediction_kind_of(kept->model);
    for (size_t k = 0; kept_names[kind][k]; k++) {
        size_t from = kind == BC_PREDICT_CLASS && k == 1 ? 1 + (size_t)values[0] : k;
        kept->values[k][kept->taken] = values[from];
    }
    for (size_t k = 0; k < kept->tail_count; k++) {
        kept->tails[k][kept->taken] = values[kept->first_tail + k * VALUES_A_TAIL];
    }
    kept->taken++;
}

static void write_tails(bc_buffer *text, const api_plot_predictions *kept) {
    api_plot_numbers(text, "median", kept->tails[0], kept->taken);
    api_plot_key(text, "survival");
    api_plot_open(text, '[');
    for (size_t k = 1; k < kept->tail_count; k++) {
        api_plot_open(text, '{');
        api_plot_key(text, "time");
        api_plot_number(text, kept->times[k - 1]);
        api_plot_numbers(text, "values", kept->tails[k], kept->taken);
        api_plot_close(text, '}');
    }
    api_plot_close(text, ']');
}

bc_status api_plot_predictions_finish(api_job *job, const api_plot_predictions *kept,
                                      bc_error *error) {
    const bc_model *model = kept->model;
    bc_prediction_kind kind = bc_prediction_kind_of(model);
    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, job->dataset->name);
    open_table(&text, "sample", (column_list){0}, kept->sample.ids, kept->taken);
    for (size_t k = 0; kept_names[kind][k]; k++) {
        api_plot_numbers(&text, kept_names[kind][k], kept->values[k], kept->taken);
    }
    if (kept->tail_count > 0) {
        write_tails(&text, kept);
    }
    if (kind != BC_PREDICT_DENSITY) {
        const double *responses = bc_rows_column(&kept->sample, (size_t)model->response_at);
        api_plot_key(&text, "observed");
        api_plot_open(&text, '[');
        for (size_t i = 0; i < kept->taken; i++) {
            bool bound =
                model->censoring_at >= 0 &&
                bc_rows_column(&kept->sample, (size_t)model->censoring_at)[i] != BC_UNCENSORED;
            api_plot_number(
                &text, bound ? NAN : model->response_center + model->response_scale * responses[i]);
        }
        api_plot_close(&text, ']');
    }
    api_plot_close(&text, '}');
    return api_plot_finish(job, &text, error);
}
