/* The `loo` job: how well a fit predicts each row when that row is left out. */
#include "api/files.h"
#include "api/jobs/common_fields.h"
#include "api/jobs/fit_rows.h"
#include "api/jobs/saved_loo.h"
#include "api/jobs/summaries.h"
#include "api/plots/plot_file.h"

#include <math.h>

/* Unless "draws" says otherwise, rows × draws stays within WANTED_WORK. */
enum { WANTED_WORK = 400000000, FEWEST_USUAL_DRAWS = 1000 };
enum { LISTED_ROWS = 100, NAMED_ROWS = 5, PLOTTED_ROWS = 2000 };
enum { GOOD, BAD, VERY_BAD, GRADES };

typedef struct {
    const char *type;
    api_fit_request on;
    api_fit_rows rows;
} loo_job;

static const api_field fields[] = {API_TYPE_FIELD(loo_job), API_FIT_FIELDS(loo_job)};

static bc_status prepare(api_job *job, const json_t *request, bc_error *error) {
    loo_job *state = job->state = BC_NEW(&job->arena, loo_job, 1);
    BC_TRY(bc_arena_status(&job->arena, error));
    BC_TRY(api_fields_read(request, "", fields, BC_COUNT(fields), state, &job->arena, error));
    api_fit_rows *rows = &state->rows;
    BC_TRY(api_fit_rows_open(job, &state->on, API_NEEDS_DENSITY, rows, error));
    size_t usual = bc_max(WANTED_WORK / (size_t)rows->census.rows, FEWEST_USUAL_DRAWS);
    job->least_memory = api_fit_rows_count_draws(job, rows, usual, 1);
    if (rows->draws.count < 25) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/fit",
                             "Job %s kept %zu draws, and leaving rows out needs at least 25. Fit "
                             "again with more draws.",
                             state->on.fit, rows->draws.count);
    }
    job->least_memory += bc_loo_memory(rows->data.model, rows->draws.count,
                                       job->dataset->table.rows, bc_runtime_threads(job->runtime));
    job->memory_advice = "fewer draws";
    job->spec = api_fields_write(fields, BC_COUNT(fields), state);
    return BC_OK;
}

typedef struct {
    const api_fit_rows *rows;
    api_csv *csv;
    api_loo_writer *saved;
    double threshold, grades[GRADES];
    bc_row_total elpd, lpd;
    int64_t taken, doubtful;
    bc_loo_row highest[LISTED_ROWS + 1]; /* by descending k */
    /* The row with the highest k in each of the plot's stretches of rows. */
    int64_t plotted_rows[PLOTTED_ROWS];
    double plotted_k[PLOTTED_ROWS];
    size_t plotted;
} tally;

static void note_doubtful(tally *all, const bc_loo_row *row) {
    size_t at = bc_min((size_t)all->doubtful++, LISTED_ROWS);
    for (; at > 0 && all->highest[at - 1].left_out.pareto_k < row->left_out.pareto_k; at--) {
        all->highest[at] = all->highest[at - 1];
    }
    all->highest[at] = *row;
}

static void note_for_plot(tally *all, const bc_loo_row *row) {
    int64_t rows = all->rows->census.rows;
    size_t at = (size_t)(rows > PLOTTED_ROWS ? all->taken * PLOTTED_ROWS / rows : all->taken);
    double k = row->left_out.pareto_k;
    if (at == all->plotted || k > all->plotted_k[at] || isnan(all->plotted_k[at])) {
        all->plotted_rows[at] = (int64_t)row->row;
        all->plotted_k[at] = k;
    }
    all->plotted = at + 1;
    all->taken++;
}

static void take_row(void *context, const bc_loo_row *row) {
    tally *all = context;
    double k = row->left_out.pareto_k;
    api_csv_number(all->csv, row->row);
    api_csv_number(all->csv, row->left_out.elpd);
    api_csv_number(all->csv, k);
    api_csv_end_row(all->csv);
    api_loo_writer_add(all->saved, row);
    bc_row_total_add(&all->elpd, row->left_out.elpd, row->weight);
    bc_row_total_add(&all->lpd, row->left_out.lpd, row->weight);
    all->grades[k > 1 ? VERY_BAD : k > all->threshold ? BAD : GOOD] += row->weight;
    if (k > all->threshold) {
        note_doubtful(all, row);
    }
    if (all->taken < all->rows->census.rows) {
        note_for_plot(all, row);
    }
}

static bc_status write_pointwise(api_csv *csv, void *context, bc_error *error) {
    tally *all = context;
    all->csv = csv;
    api_csv_line(csv, ".row,elpd_loo,pareto_k");
    return bc_loo(&all->rows->data, all->rows->draws, take_row, all, error);
}

static bc_status list_doubtful(const api_job *job, const tally *all, json_t **result,
                               bc_error *error) {
    json_auto_t *list = json_array();
    for (size_t i = 0; i < bc_min((size_t)all->doubtful, LISTED_ROWS); i++) {
        const bc_loo_row *row = &all->highest[i];
        int64_t line = 0;
        BC_TRY(job->dataset->line_of(job->dataset, (int64_t)row->row, &line, error));
        json_t *entry = json_pack("{s:I}", "row", (json_int_t)row->row);
        api_set(&entry, "line", line ? json_integer(line) : json_null());
        api_set(&entry, "pareto_k", api_number(row->left_out.pareto_k));
        api_set(&entry, "elpd_loo", api_number(row->left_out.elpd));
        api_append(&list, entry);
    }
    api_set(result, "high_k", json_incref(list));
    return BC_OK;
}

static void warn_of_doubtful(api_job *job, const tally *all) {
    BC_SCRATCH_BUFFER(named);
    for (size_t i = 0; i < bc_min((size_t)all->doubtful, NAMED_ROWS); i++) {
        bc_buffer_printf(&named, "%s%.0f", i ? ", " : "", all->highest[i].row);
    }
    job->arena.failed |= named.failed;
    bc_strings_add(&job->warnings, &job->arena,
                   "Pareto k is above %.2f in %lld of %lld rows, highest at .row %s. Leaving such "
                   "a row out moves the fit too far for these draws to follow, so elpd_loo is "
                   "probably too high. %s",
                   all->threshold, (long long)all->doubtful, (long long)all->rows->census.rows,
                   named.failed ? "" : named.bytes,
                   all->highest[0].left_out.pareto_k <= 0.7
                       ? "More draws would cure it."
                       : "Check those rows for errors, and try a family with heavier tails, or "
                         "fewer parameters that rest on single rows.");
}

static void warn(api_job *job, const tally *all) {
    const api_fit_rows *rows = all->rows;
    if (!isfinite(all->elpd.sum)) {
        bc_strings_add(&job->warnings, &job->arena,
                       "Some draws give a row no chance at all, so \"elpd_loo\" is null. Those "
                       "rows have -Inf in pointwise.csv.");
    }
    if (all->doubtful > 0) {
        warn_of_doubtful(job, all);
    }
    if (rows->foreign) {
        bc_strings_add(&job->warnings, &job->arena,
                       "\"elpd_loo\" holds only for rows that were fitted%s. For held-out rows, "
                       "read \"lpd\".",
                       rows->census.rows == rows->data.model->rows_used
                           ? ""
                           : ", and this dataset has another number of rows than the fit");
    }
}

static bc_status plot(api_job *job, const tally *all, bc_error *error) {
    BC_SCRATCH_BUFFER(text);
    api_plot_begin(&text, job->dataset->name);
    api_plot_rows(&text, all->plotted_rows, all->plotted);
    api_plot_numbers(&text, "pareto_k", all->plotted_k, all->plotted);
    return api_plot_finish(job, &text, error);
}

static bc_status run(api_job *job, json_t **result, bc_error *error) {
    api_fit_rows *rows = &((loo_job *)job->state)->rows;
    BC_TRY(api_fit_rows_start(job, rows, result, error));
    tally all = {.rows = rows, .threshold = bc_psis_threshold(rows->draws.count)};
    BC_TRY(api_loo_writer_open(job, rows->data.model, &all.saved, error));
    bc_status written = api_write_csv(job, "pointwise.csv", write_pointwise, &all, error);
    BC_TRY(api_loo_writer_close(all.saved, written, error));
    warn(job, &all);

    json_t *grades = json_object();
    api_set(&grades, "good", api_count(all.grades[GOOD]));
    api_set(&grades, "bad", api_count(all.grades[BAD]));
    api_set(&grades, "very_bad", api_count(all.grades[VERY_BAD]));
    api_set(result, "elpd_loo", api_number(all.elpd.sum));
    api_set(result, "se", api_number(bc_row_total_error(&all.elpd)));
    api_set(result, "p_loo", api_number(all.lpd.sum - all.elpd.sum));
    api_set(result, "lpd", api_number(all.lpd.sum));
    api_set(result, "pareto_k", grades);
    api_set(result, "k_threshold", api_number(all.threshold));
    BC_TRY(list_doubtful(job, &all, result, error));
    BC_TRY(api_built(*result, error));
    return plot(job, &all, error);
}

const api_job_type api_loo_job = {.name = "loo", .prepare = prepare, .run = run};
