#include "server/ingest/columns.h"

#include "server/ingest/limits.h"
#include "server/ingest/lookalikes.h"
#include "server/ingest/tally.h"

#include <math.h>

enum {
    MOST_WARNINGS = 20,
    /* With more distinct numbers than this a column measures something, however often a word
     * stands in for one. */
    MOST_NUMERIC_CODES = 20,
    FEWEST_SUMMED_ROWS = 10,
};

static bool is_mixed(const ingest_tally *tally) {
    const int64_t *counts = tally->counts;
    int64_t numeric =
        counts[INGEST_NUMBER] + counts[INGEST_OTHER_NOTATION] + counts[INGEST_NEAR_NUMBER];
    size_t words = 0;
    for (size_t number = 0; number < tally->levels.count; number++) {
        words += ingest_level_at(&tally->levels, number)->kind == INGEST_TEXT;
    }
    return numeric >= counts[INGEST_TEXT] ||
           tally->levels.count - words > bc_max(words, MOST_NUMERIC_CODES);
}

static bc_status check_notation(const ingest_draft *draft, const ingest_tally *tally,
                                const char *name, bc_error *error) {
    const ingest_example *example = &tally->first_other_notation;
    if (!example->text || tally->counts[INGEST_TEXT] > 0 || draft->settings.decimal ||
        draft->settings.type != INGEST_CSV) {
        return BC_OK;
    }
    return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, example->line, name,
                       "The meaning of '%s' on line %lld, in column '%s', depends on the decimal "
                       "mark. Give decimal=point if 1,234.5 is how the file writes numbers, or "
                       "decimal=comma if it is 1.234,5.",
                       example->text, (long long)example->line, name);
}

static bc_status settle_levels(ingest_draft *draft, size_t field, ingest_tally *tally,
                               bc_column *column, bc_error *error) {
    column->type = is_mixed(tally) ? BC_COLUMN_MIXED : BC_COLUMN_CATEGORY;
    if (column->type == BC_COLUMN_MIXED) {
        column->first_text = tally->first_text.text;
        column->first_text_row = tally->first_text.row;
    }
    column->too_many_levels = tally->dropped;
    if (tally->dropped) {
        return store_dataset_recode(&draft->writer, field, NULL, error);
    }
    BC_SCRATCH(scratch);
    double *codes = BC_NEW(&scratch, double, tally->levels.count);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_strings sorted;
    BC_TRY(ingest_levels_sort(&tally->levels, &draft->arena, &sorted, codes, error));
    ingest_levels_free(&tally->levels);
    column->levels = sorted.items;
    column->level_count = sorted.count;
    return store_dataset_recode(&draft->writer, field, codes, error);
}

/* A level that is some program's word for a missing value, or NULL. */
static const char *find_missing_word(const bc_strings *levels) {
    static const char *const words[] = {"N/A", "n/a", "#N/A", "<NA>", "\\N", "."};
    for (size_t i = 0; i < BC_COUNT(words); i++) {
        if (bc_strings_find(levels, words[i]) >= 0) {
            return words[i];
        }
    }
    return NULL;
}

static void warn_about(ingest_draft *draft, const bc_column *column, const ingest_tally *tally) {
    bc_strings *warnings = &draft->warnings;
    bc_arena *arena = &draft->arena;
    bc_strings levels = {.items = (const char **)column->levels, .count = column->level_count};
    const char *missing_word = find_missing_word(&levels);
    if (column->type == BC_COLUMN_MIXED) {
        bc_strings_add(warnings, arena,
                       "Column '%s' looks numeric, but '%s' on line %lld is not a finite number. "
                       "To use the column, correct such values, name them in the option 'na' if "
                       "they mean missing, or list the column in 'categorical'.",
                       column->name, column->first_text, (long long)tally->first_text.line);
    } else if (column->too_many_levels && !column->row_names) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has too many different texts (over %d, or %d MiB of them) for "
                       "a model to use. It is kept for exports.",
                       column->name, INGEST_MAX_LEVELS, INGEST_MAX_LEVEL_BYTES >> 20);
    } else if (tally->rounded) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has whole numbers of 16 digits or more, which a model sees "
                       "rounded. Exports keep every digit.",
                       column->name);
    } else if (draft->settings.type == INGEST_CSV &&
               draft->settings.header == INGEST_HEADER_UNSTATED &&
               bc_strings_find(&levels, column->name) >= 0) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has its own name as a value. If the file has no header, give "
                       "header=false. If the header is repeated, remove the repeats.",
                       column->name);
    } else if (missing_word) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has the level '%s'. If that means missing, name it in the "
                       "option 'na'.",
                       column->name, missing_word);
    }
}

static bc_status warn_about_lookalikes(ingest_draft *draft, const bc_column *column,
                                       bc_error *error) {
    bc_strings levels = {.items = (const char **)column->levels, .count = column->level_count};
    const char *pair[2] = {NULL, NULL};
    if (column->type == BC_COLUMN_CATEGORY) {
        BC_TRY(ingest_find_lookalikes(&levels, pair, error));
    }
    if (pair[0]) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Column '%s' has the levels '%s' and '%s', which look alike. If they are "
                       "one level, write them the same way.",
                       column->name,
                       ingest_excerpt_of((ingest_field){pair[0], strlen(pair[0])}).text,
                       ingest_excerpt_of((ingest_field){pair[1], strlen(pair[1])}).text);
    }
    return BC_OK;
}

/* Catches a row of totals that has no label, or one in any language. */
static void warn_about_totals(ingest_draft *draft, const ingest_tally *tallies) {
    size_t numeric = 0, summed = 0;
    for (size_t field = 0; field < draft->writer.fields; field++) {
        const ingest_tally *tally = &tallies[field];
        if (!tally->coded && tally->counts[INGEST_NUMBER] >= FEWEST_SUMMED_ROWS) {
            numeric++;
            summed += fabs(tally->last) > 1 &&
                      fabs(tally->sum - 2 * tally->last) <= 1e-6 * fabs(tally->last);
        }
    }
    int64_t footer = draft->settings.footer;
    if (draft->settings.type == INGEST_CSV && footer != 0 && summed > 0 && 4 * summed >= numeric) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "The last row holds the sums of the rows above it. If it is a row of "
                       "totals, give footer=%lld to leave it out.",
                       (long long)(footer < 0 ? 1 : footer + 1));
    }
}

static void warn_about_second_header(ingest_draft *draft, const ingest_tally *tallies) {
    int64_t line = 0;
    for (size_t field = 0; field < draft->writer.fields; field++) {
        const ingest_tally *tally = &tallies[field];
        if (tally->counts[INGEST_NUMBER] < 2) {
            continue;
        }
        if (!tally->coded && tally->missing == 0) {
            return;
        }
        line = tally->coded && tally->first_text.row == 0 ? tally->first_text.line : line;
    }
    if (draft->settings.type == INGEST_CSV && line > 0) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Line %lld has words above the numbers. If these are the columns' names, "
                       "give skip=%lld. If they are units, remove the line.",
                       (long long)line, (long long)line - 1);
    }
}

/* column3 for the third, and longer if a column has that name. */
static const char *name_by_position(ingest_draft *draft, const json_t *taken, size_t field) {
    const char *name = bc_arena_printf(&draft->arena, "column%zu", field + 1);
    while (name && json_object_get(taken, name)) {
        name = bc_arena_printf(&draft->arena, "%s_", name);
    }
    return name;
}

static bc_status make_table(ingest_draft *draft, ingest_tally *tallies, bc_error *error) {
    size_t fields = draft->writer.fields, count = 0, unwarned = 0;
    int64_t rows = (int64_t)draft->writer.rows;
    bc_column *columns = BC_NEW(&draft->arena, bc_column, fields);
    draft->fields = BC_NEW(&draft->arena, size_t, fields);
    json_auto_t *taken = json_object();
    for (size_t field = 0; field < fields; field++) {
        api_set(&taken, draft->names.items[field], json_null());
    }
    BC_TRY(api_built(taken, error));
    warn_about_totals(draft, tallies);
    warn_about_second_header(draft, tallies);
    for (size_t field = 0; field < fields; field++) {
        ingest_tally *tally = &tallies[field];
        const char *given = draft->names.items[field];
        if (!*given && tally->missing == rows) {
            continue;
        }
        const char *name = *given ? given : name_by_position(draft, taken, field);
        BC_TRY(bc_arena_status(&draft->arena, error));
        bc_column *column = &columns[count];
        draft->fields[count++] = field;
        *column = (bc_column){.name = name,
                              .missing = tally->missing,
                              .row_names = !*given || strcmp(given, "Unnamed: 0") == 0,
                              .first_text_row = -1};
        if (tally->coded) {
            BC_TRY(check_notation(draft, tally, name, error));
            BC_TRY(settle_levels(draft, field, tally, column, error));
        }
        if (draft->warnings.count >= MOST_WARNINGS) {
            unwarned += column->type == BC_COLUMN_MIXED;
        } else if (!*given && field > 0) {
            bc_strings_add(&draft->warnings, &draft->arena,
                           "Column %zu has no name. It is called '%s', and used only where a model "
                           "names it.",
                           field + 1, name);
        } else {
            warn_about(draft, column, tally);
            BC_TRY(warn_about_lookalikes(draft, column, error));
        }
    }
    if (unwarned > 0) {
        bc_strings_add(&draft->warnings, &draft->arena, "%zu more columns are mixed.", unwarned);
    }
    draft->table = (bc_table){.rows = rows, .column_count = count, .columns = columns};
    BC_TRY(bc_arena_status(&draft->arena, error));
    return ingest_check_shape(draft, (uint64_t)rows, count, error);
}

bc_status ingest_build_columns(ingest_draft *draft, int64_t rows, bc_error *error) {
    size_t fields = draft->names.count;
    BC_TRY(ingest_check_shape(draft, rows > 0 ? (uint64_t)rows : 0, fields, error));
    BC_TRY(store_text_flush(&draft->writer.text, error));
    draft->writer.rows = (size_t)rows;
    draft->writer.fields = fields;
    BC_SCRATCH(scratch);
    ingest_tally *tallies = BC_NEW(&scratch, ingest_tally, fields);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_status status = ingest_tally_text(draft, tallies, error);
    if (status == BC_OK) {
        status = make_table(draft, tallies, error);
    }
    for (size_t field = 0; field < fields; field++) {
        ingest_levels_free(&tallies[field].levels);
    }
    return status;
}
