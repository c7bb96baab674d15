/* The first sweep of a fit: which rows are used, whether the model can take them, and which levels
 * they have. */
#include "core/model/design/levels.h"
#include "core/model/design/names.h"
#include "core/model/design/notices.h"
#include "core/model/design/sweep.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SURVEY_MEAN_WEIGHT = 100, NAMED_IN_ERROR = 6 };
/* Every block may meet every level. A factor with more than this is counted again, in one tally. */
enum { MOST_BLOCK_LEVELS = 8000 };

typedef struct {
    bc_arena arena;
    int64_t rows, weightless, unwanted, undecided;
    double weight;
    bc_tally *tallies; /* one a variable */
} block_counts;

typedef struct {
    const bc_model *model;
    bc_table_reader reader;
    block_counts blocks[BC_MAX_SWEEP_BLOCKS];
} survey;

static void free_survey(survey *s) {
    for (size_t b = 0; b < BC_MAX_SWEEP_BLOCKS; b++) {
        bc_arena_free(&s->blocks[b].arena);
    }
}

/* Its summary, if that shows it to have zeros and ones alone. */
static const bc_column_summary *known_flags(const bc_table_reader *reader, size_t variable) {
    const bc_column_summary *known = bc_known_summary(reader, variable);
    return known && known->whole && known->least == 0 && known->most == 1 ? known : NULL;
}

static bc_status add_rows(void *context, size_t block, const bc_row_subset *rows, double *work,
                          bc_error *error) {
    survey *s = context;
    const bc_design *design = s->reader.design;
    block_counts *counts = &s->blocks[block];
    BC_TRY(bc_check_rows(s->model->family, &s->reader, rows, work, error));
    counts->rows += (int64_t)rows->count;
    counts->weightless += (int64_t)rows->weightless;
    counts->unwanted += (int64_t)rows->unwanted;
    counts->undecided += (int64_t)rows->undecided;
    double weight = (double)rows->count;
    if (design->weights >= 0) {
        const double *weights = bc_read_values(&s->reader, (size_t)design->weights, rows, work);
        weight = 0;
        for (size_t i = 0; i < rows->count; i++) {
            weight += weights[i];
        }
    }
    counts->weight += weight;
    for (size_t v = 0; v < design->variable_count; v++) {
        if (design->variables[v].factor && counts->tallies[v].count <= MOST_BLOCK_LEVELS &&
            !known_flags(&s->reader, v)) {
            bc_tally_add(&counts->tallies[v], bc_read_values(&s->reader, v, rows, work), rows,
                         MOST_BLOCK_LEVELS, &counts->arena);
        }
    }
    return bc_arena_status(&counts->arena, error);
}

static int by_most_missing(const void *a, const void *b) {
    const bc_column *first = *(const bc_column *const *)a, *second = *(const bc_column *const *)b;
    int order = (first->missing < second->missing) - (first->missing > second->missing);
    return order ? order : (first > second) - (first < second);
}

/* Puts copies in place of the incomplete columns, which count only the rows that `where` keeps. */
static bc_status recount_missing(bc_table_reader *reader, const bc_runtime *runtime,
                                 bc_arena *arena, bc_error *error) {
    const bc_table *table = reader->table;
    size_t count = reader->incomplete_count;
    bc_column *copies = BC_NEW(arena, bc_column, count);
    double *work = BC_RESERVE(arena, double, reader->design->work_size);
    BC_TRY(bc_arena_status(arena, error));
    for (int64_t first = 0; first < table->rows; first += BC_CHUNK_ROWS) {
        BC_TRY(bc_checkpoint(runtime, error));
        int64_t ids[BC_CHUNK_ROWS];
        bc_row_subset all = {.first = table->first_row + first,
                             .count = bc_min(BC_CHUNK_ROWS, (size_t)(table->rows - first))};
        bc_row_subset kept = bc_filter(reader, all, ids, work);
        for (size_t c = 0; c < count; c++) {
            const double *values = reader->incomplete[c]->values;
            for (size_t i = 0; i < kept.count; i++) {
                copies[c].missing +=
                    isnan(values[bc_selected_row(&kept, i) - table->first_row]) != 0;
            }
        }
    }
    reader->incomplete_count = 0;
    for (size_t c = 0; c < count; c++) {
        copies[c].name = reader->incomplete[c]->name;
        reader->incomplete[reader->incomplete_count] = &copies[c];
        reader->incomplete_count += copies[c].missing > 0;
    }
    return BC_OK;
}

static bc_status report_where(const survey *s, bc_arena *arena, bc_strings *warnings,
                              bc_error *error) {
    const block_counts *all = &s->blocks[0];
    if (all->unwanted == s->reader.table->rows) {
        return BC_FAIL_FIELD(error, BC_ERR_DATA, "/where",
                             "`where` holds in none of the %" PRId64 " rows. Change it.",
                             all->unwanted);
    }
    if (all->undecided) {
        bc_strings_add(warnings, arena,
                       "Left out %" PRId64 " row%s in which `where` turns on a missing value. To "
                       "keep such rows, add \"| is.na(column)\".",
                       all->undecided, all->undecided == 1 ? "" : "s");
    }
    return BC_OK;
}

static bc_status report_missing(const survey *s, int64_t lost, const bc_runtime *runtime,
                                bc_arena *arena, bc_strings *warnings, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_table_reader copy = s->reader, *reader = &copy;
    int64_t rows = reader->table->rows - s->blocks[0].unwanted;
    copy.incomplete = BC_COPY(&scratch, const bc_column *, copy.incomplete, copy.incomplete_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(s->blocks[0].unwanted ? recount_missing(reader, runtime, &scratch, error) : BC_OK);
    bool refused = lost == rows || (2 * lost > rows && !s->model->spec->drop_missing);
    size_t count = reader->incomplete_count;
    size_t named = refused ? bc_min(count, NAMED_IN_ERROR) : count;
    qsort(reader->incomplete, count, sizeof(const bc_column *), by_most_missing);
    BC_SCRATCH_BUFFER(list);
    for (size_t c = 0; c < named; c++) {
        bc_buffer_printf(&list, "%s%" PRId64 " in \"%s\"", c ? ", " : "",
                         reader->incomplete[c]->missing, reader->incomplete[c]->name);
    }
    bc_buffer_printf(&list, "%s", named < count ? ", and more" : "");
    BC_TRY(bc_buffer_status(&list, error));
    if (refused) {
        return BC_FAIL_ROW(error, BC_ERR_MISSING, -1, reader->incomplete[0]->name,
                           "%" PRId64 " of %" PRId64 " rows miss a value: %s. Leave such columns "
                           "out%s.",
                           lost, rows, list.bytes,
                           lost < rows ? ", or say \"missing\": \"drop\" to use the other rows"
                                       : "");
    }
    bc_strings_add(warnings, arena,
                   "Left out %" PRId64 " of %" PRId64 " rows for missing values: %s.", lost, rows,
                   list.bytes);
    return BC_OK;
}

static bc_status report_weights(const survey *s, const block_counts *all, bc_arena *arena,
                                bc_strings *warnings, bc_error *error) {
    const bc_design *design = s->reader.design;
    const char *column = design->variables[design->weights].label;
    if (!all->rows || !isnormal(all->weight)) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, "/weights", -1, column,
                            all->rows ? "The weights in \"%.100s\" are too large or small to add "
                                        "up. Rescale them."
                                      : "Every weight in \"%.100s\" is zero, so no row is left. "
                                        "At least one must be positive.",
                            column);
    }
    if (all->weightless) {
        bc_strings_add(warnings, arena, "Left out %" PRId64 " row%s with a weight of 0 in \"%s\".",
                       all->weightless, all->weightless == 1 ? "" : "s", column);
    }
    double mean = all->weight / (double)all->rows;
    if (mean > SURVEY_MEAN_WEIGHT && !s->model->spec->normalize_weights &&
        strcmp(column, BC_CORESET_WEIGHTS) != 0) {
        bc_strings_add(warnings, arena,
                       "The mean weight in \"%s\" is %.4g, and each row counts as that many "
                       "observations. Survey weights need \"normalize_weights\": true, or the "
                       "intervals are far too narrow.",
                       column, mean);
    }
    return BC_OK;
}

/* Text that no row has is most likely misspelt. */
static bc_status check_comparisons(const bc_table_reader *reader, size_t index, bc_error *error) {
    const bc_variable *variable = &reader->design->variables[index];
    for (size_t s = 0; s < variable->source_count; s++) {
        const bc_source *source = &variable->sources[s];
        const bc_bound_source *bound = &reader->variables[index].sources[s];
        const bc_column *column = bound->column;
        bool found = !source->equals || source->relation;
        for (size_t l = 0; l < column->level_count && !found; l++) {
            found = bound->map[l] != 0;
        }
        if (!found) {
            return BC_FAIL_DATA(
                error, BC_ERR_EXPRESSION, source->pointer, -1, column->name,
                "Column \"%.100s\" never has the text \"%.100s\". Did you mean \"%.100s\"?",
                column->name, source->equals,
                bc_nearest_name(source->equals, column->levels, column->level_count));
        }
    }
    return BC_OK;
}

static bc_status count_rows(survey *s, const bc_runtime *runtime, bc_error *error) {
    const bc_design *design = s->reader.design;
    size_t blocks = bc_sweep_blocks(s->reader.table);
    for (size_t b = 0; b < blocks; b++) {
        s->blocks[b].tallies = BC_NEW(&s->blocks[b].arena, bc_tally, design->variable_count);
        BC_TRY(bc_arena_status(&s->blocks[b].arena, error));
    }
    BC_TRY(bc_sweep_run(&(bc_sweep){&s->reader, design->work_size, add_rows, s}, runtime, error));
    block_counts *all = &s->blocks[0];
    for (size_t b = 1; b < blocks; b++) {
        all->rows += s->blocks[b].rows;
        all->weightless += s->blocks[b].weightless;
        all->unwanted += s->blocks[b].unwanted;
        all->undecided += s->blocks[b].undecided;
        all->weight += s->blocks[b].weight;
        for (size_t v = 0; v < design->variable_count; v++) {
            bc_tally_join(&all->tallies[v], &s->blocks[b].tallies[v], MOST_BLOCK_LEVELS,
                          &all->arena);
        }
    }
    return bc_arena_status(&all->arena, error);
}

static bc_status recount_levels(const bc_table_reader *reader, size_t variable,
                                const bc_runtime *runtime, bc_arena *arena, bc_tally *tally,
                                bc_error *error) {
    const bc_table *table = reader->table;
    double *work = BC_RESERVE(arena, double, reader->design->work_size);
    *tally = (bc_tally){0};
    for (int64_t first = 0; first < table->rows && tally->count <= BC_MAX_LEVELS;
         first += BC_CHUNK_ROWS) {
        BC_TRY(bc_arena_status(arena, error));
        BC_TRY(bc_checkpoint(runtime, error));
        int64_t ids[BC_CHUNK_ROWS];
        bc_row_subset all = {.first = table->first_row + first,
                             .count = bc_min(BC_CHUNK_ROWS, (size_t)(table->rows - first))};
        bc_row_subset used = bc_select(reader, all, ids, work);
        bc_tally_add(tally, bc_read_values(reader, variable, &used, work), &used, BC_MAX_LEVELS,
                     arena);
    }
    return bc_arena_status(arena, error);
}

bc_status bc_design_survey(const bc_model *model, bc_design *design, const bc_table *table,
                           const bc_runtime *runtime, bc_arena *arena, bc_strings *warnings,
                           bc_error *error) {
    BC_SCRATCH(scratch);
    survey s __attribute__((cleanup(free_survey))) = {.model = model};
    if (!table->rows) {
        return BC_FAIL(error, BC_ERR_DATA, "The dataset has no rows.");
    }
    BC_TRY(bc_reader_open(design, table, BC_BIND_FIT, runtime, &scratch, &s.reader, error));
    for (size_t v = 0; v < design->variable_count; v++) {
        BC_TRY(check_comparisons(&s.reader, v, error));
    }
    BC_TRY(count_rows(&s, runtime, error));
    const block_counts *all = &s.blocks[0];
    BC_TRY(report_where(&s, arena, warnings, error));
    int64_t lost = table->rows - all->unwanted - all->rows - all->weightless;
    if (lost) {
        BC_TRY(report_missing(&s, lost, runtime, arena, warnings, error));
    }
    if (design->weights >= 0) {
        BC_TRY(report_weights(&s, all, arena, warnings, error));
    }
    bc_notice_columns(&s.reader, arena, warnings);
    bc_table_summary *summary = &design->summary;
    summary->rows = all->rows;
    summary->weight = all->weight;
    summary->variable_count = design->variable_count;
    summary->levels = BC_NEW(arena, bc_strings, design->variable_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t v = 0; v < design->variable_count; v++) {
        if (design->variables[v].factor) {
            BC_SCRATCH(recounted);
            bc_tally tally = all->tallies[v];
            const bc_column_summary *flags = known_flags(&s.reader, v);
            if (flags) {
                const double *values = s.reader.variables[v].sources->column->values;
                tally = bc_tally_of_flags(table, values, flags->mean, &recounted);
                BC_TRY(bc_arena_status(&recounted, error));
            } else if (tally.count > MOST_BLOCK_LEVELS) {
                BC_TRY(recount_levels(&s.reader, v, runtime, &recounted, &tally, error));
            }
            BC_TRY(bc_settle_levels(model, &s.reader, v, &tally, arena, &summary->levels[v],
                                    warnings, error));
            if (design->variables[v].reference) {
                BC_TRY(bc_put_reference_first(model, v, &summary->levels[v], error));
            }
            design->variables[v].levels = summary->levels[v];
        }
    }
    return BC_OK;
}
