#include "server/ingest/column_warnings.h"

#include "server/ingest/lookalikes.h"

#include <math.h>

enum { FEWEST_SUMMED_ROWS = 10, FEWEST_COUNTRY_CODES = 3 };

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

static bool are_country_codes(const bc_strings *levels) {
    for (size_t l = 0; l < levels->count; l++) {
        const char *level = levels->items[l];
        if (strspn(level, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") != 2 || level[2]) {
            return false;
        }
    }
    return levels->count >= FEWEST_COUNTRY_CODES;
}

static void warn_about_values(ingest_draft *draft, const store_column *column, bc_strings levels,
                              const ingest_tally *tally) {
    bc_strings *warnings = &draft->warnings;
    bc_arena *arena = &draft->arena;
    const store_column_entry *entry = &column->entry;
    const char *missing_word = tally->typed ? NULL : find_missing_word(&levels);
    if (entry->type == BC_COLUMN_MIXED && !tally->first_text.text) {
        bc_strings_add(warnings, arena,
                       "Column '%s' looks numeric, but '%s' in row %lld is not a finite number.",
                       column->name, column->first_text, (long long)entry->first_text_row);
    } else if (entry->type == BC_COLUMN_MIXED && tally->typed) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has '%s' in row %lld, which is not a finite number. To use the "
                       "column, correct such values or make them missing.",
                       column->name, tally->first_text.text, (long long)tally->first_text.row);
    } else if (entry->type == BC_COLUMN_MIXED) {
        bc_strings_add(warnings, arena,
                       "Column '%s' looks numeric, but '%s' on line %lld is not a finite number. "
                       "To use the column, correct such values, name them in the option 'na' if "
                       "they mean missing, or list the column in 'categorical'.",
                       column->name, tally->first_text.text, (long long)tally->first_text.line);
    } else if (entry->too_many_levels && !entry->row_names) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has too many different texts (over %d, or more than fit in "
                       "memory) for a model to use. It is kept for exports.",
                       column->name, BC_MAX_LEVELS);
    } else if (tally->rounded) {
        bc_strings_add(warnings, arena,
                       "Column '%s' has whole numbers of 16 digits or more, which a model sees "
                       "rounded. Levels and exports keep every digit.",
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
    } else if (tally->has_na && are_country_codes(&levels)) {
        bc_strings_add(
            warnings, arena,
            "Column '%s' has codes of two letters, and 'NA' in it is read as missing. If "
            "that is a code too, as for Namibia, give keep=NA.",
            column->name);
    }
}

bc_status ingest_warn_about_column(ingest_draft *draft, const store_column *column,
                                   const ingest_tally *tally, bc_error *error) {
    bc_strings levels = {.items = (const char **)column->levels,
                         .count = column->levels ? column->entry.level_count : 0};
    warn_about_values(draft, column, levels, tally);
    const char *pair[2] = {NULL, NULL};
    if (column->entry.type == BC_COLUMN_CATEGORY && levels.count <= INGEST_SURE_LEVELS) {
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

void ingest_warn_about_rows(ingest_draft *draft) {
    warn_about_totals(draft, draft->tallies);
    warn_about_second_header(draft, draft->tallies);
}
