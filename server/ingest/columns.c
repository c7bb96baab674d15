#include "server/ingest/columns.h"

#include "server/ingest/column_type.h"
#include "server/ingest/column_warnings.h"
#include "server/ingest/extension.h"
#include "server/ingest/levels.h"

enum { MOST_WARNINGS = 20 };

/* column3 for the third, and longer if a column has that name. */
static const char *name_by_position(ingest_draft *draft, const json_t *taken, size_t field) {
    const char *name = bc_arena_printf(&draft->arena, "column%zu", field + 1);
    while (name && json_object_get(taken, name)) {
        name = bc_arena_printf(&draft->arena, "%s_", name);
    }
    return name;
}

static bc_status name_columns(ingest_draft *draft, bc_error *error) {
    json_auto_t *taken = json_object();
    for (size_t field = 0; field < draft->names.count; field++) {
        api_set(&taken, draft->names.items[field], json_null());
    }
    BC_TRY(api_built(taken, error));
    for (size_t field = 0; field < draft->names.count; field++) {
        const char *given = draft->names.items[field];
        draft->column_names[field] = *given ? given : name_by_position(draft, taken, field);
    }
    return bc_arena_status(&draft->arena, error);
}

bc_status ingest_begin_columns(ingest_draft *draft, uint64_t rows, bc_error *error) {
    size_t fields = draft->names.count;
    BC_TRY(ingest_check_shape(draft, rows, fields, error));
    store_dataset_set_shape(&draft->writer, rows, fields);
    draft->tallies = BC_NEW(&draft->arena, ingest_tally, fields);
    draft->column_names = BC_NEW(&draft->arena, const char *, fields);
    draft->columns = BC_NEW(&draft->arena, store_column, fields);
    BC_TRY(bc_arena_status(&draft->arena, error));
    BC_TRY(name_columns(draft, error));
    return draft->base ? ingest_inherit_columns(draft, error) : BC_OK;
}

static bc_status check_notation(const ingest_draft *draft, const ingest_tally *tally,
                                const char *name, bc_error *error) {
    const ingest_example *example = &tally->first_other_notation;
    bool was_text = tally->inherited && tally->inherited->entry.type != BC_COLUMN_NUMBER;
    if (!example->text || tally->counts[INGEST_TEXT] > 0 || was_text || draft->settings.decimal ||
        draft->settings.type != INGEST_CSV) {
        return BC_OK;
    }
    return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, example->line, name,
                       "The meaning of '%s' on line %lld, in column '%s', depends on the decimal "
                       "mark. Give decimal=point if 1,234.5 is how the file writes numbers, or "
                       "decimal=comma if it is 1.234,5.",
                       example->text, (long long)example->line, name);
}

/* The base's column, or an empty one, with the field's rows counted in. */
static store_column counted(const ingest_draft *draft, size_t field) {
    const ingest_tally *tally = &draft->tallies[field];
    const char *given = draft->names.items[field];
    store_column column = {
        .entry = {.row_names = !*given || strcmp(given, "Unnamed: 0") == 0, .first_text_row = -1},
        .name = draft->column_names[field],
        .first_text = ""};
    if (tally->inherited) {
        column.entry = tally->inherited->entry;
        column.first_text = tally->inherited->first_text;
    }
    column.entry.field = field;
    column.entry.form = tally->form;
    column.entry.missing += tally->missing;
    column.entry.spellings |= tally->spellings;
    return column;
}

/* Text with no value and no level does not change a number column's type. */
static bool has_text(const ingest_draft *draft, const ingest_tally *tally,
                     const store_column_entry *entry) {
    int64_t rows = (int64_t)draft->writer.rows;
    bool all_missing = entry->missing == (int64_t)draft->writer.facts.first_row + rows;
    return tally->coded && (entry->type != BC_COLUMN_NUMBER || tally->missing < rows ||
                            (all_missing && tally->levels.count > 0));
}

static bc_status settle_text(ingest_draft *draft, ingest_tally *tally, store_column *column,
                             bc_error *error) {
    store_column_entry *entry = &column->entry;
    const int64_t *counts = tally->counts;
    entry->typed |= tally->textual && entry->type != BC_COLUMN_MIXED;
    entry->text_count += counts[INGEST_TEXT];
    entry->numeric_count +=
        counts[INGEST_NUMBER] + counts[INGEST_OTHER_NOTATION] + counts[INGEST_NEAR_NUMBER];
    entry->type = ingest_type_of_text(entry, &tally->levels);
    BC_TRY(tally->inherited ? ingest_check_type(draft, tally, column, error) : BC_OK);
    if (entry->type != BC_COLUMN_MIXED) {
        column->first_text = "";
        entry->first_text_row = -1;
    } else if (!*column->first_text && tally->first_text.text) {
        column->first_text = tally->first_text.text;
        entry->first_text_row = (int64_t)draft->writer.facts.first_row + tally->first_text.row;
    }
    return ingest_settle_levels(draft, tally, column, error);
}

static bc_status make_column(ingest_draft *draft, size_t field, store_column *column,
                             bc_error *error) {
    ingest_tally *tally = &draft->tallies[field];
    *column = counted(draft, field);
    BC_TRY(check_notation(draft, tally, column->name, error));
    BC_TRY(draft->base ? ingest_check_against_base(draft, tally, column->name, error) : BC_OK);
    return has_text(draft, tally, &column->entry) ? settle_text(draft, tally, column, error)
                                                  : BC_OK;
}

bc_status ingest_finish_columns(ingest_draft *draft, bc_error *error) {
    size_t unwarned = 0;
    ingest_warn_about_rows(draft);
    for (size_t field = 0; field < draft->writer.fields; field++) {
        const ingest_tally *tally = &draft->tallies[field];
        bool named = *draft->names.items[field];
        if (!named && !tally->inherited && tally->missing == (int64_t)draft->writer.rows) {
            continue;
        }
        store_column column;
        BC_TRY(make_column(draft, field, &column, error));
        draft->columns[tally->inherited ? (size_t)(tally->inherited - draft->base->columns)
                                        : draft->column_count] = column;
        draft->column_count++;
        if (draft->warnings.count >= MOST_WARNINGS) {
            unwarned += column.entry.type == BC_COLUMN_MIXED;
        } else if (!named && field > 0) {
            bc_strings_add(&draft->warnings, &draft->arena,
                           "Column %zu has no name. It is called '%s', and used only where a model "
                           "names it.",
                           field + 1, column.name);
        } else {
            BC_TRY(ingest_warn_about_column(draft, &column, tally, error));
        }
    }
    if (unwarned > 0) {
        bc_strings_add(&draft->warnings, &draft->arena, "%zu more columns are mixed.", unwarned);
    }
    BC_TRY(bc_arena_status(&draft->arena, error));
    return ingest_check_shape(draft, draft->writer.rows, draft->column_count, error);
}
