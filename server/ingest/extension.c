#include "server/ingest/extension.h"

#include "server/ingest/levels.h"
#include "server/store/dataset_lineage.h"

bc_status ingest_open_base(ingest_draft *draft, const char *folder, const char *base,
                           bc_error *error) {
    const char *base_folder = store_folder_beside(folder, base, &draft->arena);
    BC_TRY(bc_arena_status(&draft->arena, error));
    BC_TRY(store_dataset_inherit(folder, base, error));
    BC_TRY(store_segments_read(base_folder, STORE_SEGMENTS_WITH_LEVELS, &draft->arena,
                               &draft->earlier, error));
    draft->base = &draft->earlier.items[draft->earlier.count - 1];
    return BC_OK;
}

/* A level of the base can be this upload's word for a missing value. */
static ingest_kind kind_of_level(const ingest_draft *draft, ingest_field text) {
    double value;
    const ingest_settings *settings = &draft->settings;
    bool missing =
        (ingest_is_missing(text, &settings->missing_words) &&
         !ingest_is_among(text, &settings->kept_words)) ||
        (settings->missing_number_count > 0 && ingest_read_number(text, draft->notation, &value) &&
         ingest_is_missing_number(settings, value));
    return missing ? INGEST_MISSING : ingest_kind_of(text, draft->notation);
}

static bc_status inherit_levels(ingest_draft *draft, ingest_tally *tally, size_t column,
                                bc_error *error) {
    const store_column_entry *entry = &tally->inherited->entry;
    tally->coded = entry->type != BC_COLUMN_NUMBER;
    tally->dropped = entry->too_many_levels;
    if (!tally->coded || tally->dropped) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    const char **levels = BC_NEW(&scratch, const char *, entry->level_count);
    uint32_t *places = entry->ordered ? BC_NEW(&draft->arena, uint32_t, entry->level_count) : NULL;
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(&draft->arena, error));
    BC_TRY(store_segments_levels(draft->earlier, column, &scratch, levels, places, error));
    tally->inherited_places = places;
    for (size_t level = 0, number; level < entry->level_count; level++) {
        ingest_field text = {levels[level], strlen(levels[level])};
        BC_TRY(ingest_add_level(draft, tally, text, kind_of_level(draft, text), 0, &number, error));
    }
    return BC_OK;
}

bc_status ingest_inherit_columns(ingest_draft *draft, bc_error *error) {
    STORE_DICTIONARY(names);
    for (size_t field = 0; field < draft->names.count; field++) {
        const char *name = draft->column_names[field];
        if (store_dictionary_add(&names, name, strlen(name), 0) < 0) {
            return BC_FAIL_MEMORY(error);
        }
    }
    for (size_t c = 0; c < draft->base->facts.columns; c++) {
        const store_column *column = &draft->base->columns[c];
        ptrdiff_t field = store_dictionary_find(&names, column->name, strlen(column->name));
        if (field < 0) {
            return INGEST_FAIL(error, BC_ERR_DATA, draft->names_line, column->name,
                               "The upload lacks the column '%s' of the dataset that it extends. "
                               "Its nearest is '%s'. Add the column, also if it is empty.",
                               column->name,
                               bc_nearest_name(column->name, draft->column_names, names.count));
        }
        draft->tallies[field].inherited = column;
        BC_TRY(inherit_levels(draft, &draft->tallies[field], c, error));
    }
    return BC_OK;
}

bc_status ingest_check_against_base(const ingest_draft *draft, const ingest_tally *tally,
                                    const char *name, bc_error *error) {
    if (!tally->inherited) {
        return INGEST_FAIL(error, BC_ERR_DATA, draft->names_line, name,
                           "The upload has an extra column, '%s', which the dataset that it "
                           "extends lacks. Leave it out.",
                           name);
    }
    const store_column_entry *before = &tally->inherited->entry;
    if (tally->missing == (int64_t)draft->writer.rows) {
        return BC_OK;
    }
    if (before->type == BC_COLUMN_NUMBER && tally->coded &&
        before->missing < (int64_t)draft->writer.facts.first_row) {
        const ingest_example *example = &tally->first_text;
        char place[32];
        snprintf(place, sizeof place, example->line ? "on line %lld" : "in row %lld",
                 (long long)(example->line ? example->line : example->row));
        return INGEST_FAIL(error, BC_ERR_DATA, example->line, name,
                           "Column '%s' would change its type: it holds numbers, and '%s' %s of "
                           "the upload is %s.",
                           name, example->text, place,
                           tally->textual ? "text. Upload the column as numbers"
                           : tally->typed ? "not finite. Correct it"
                                          : "none. Correct it or, if it means missing, name it in "
                                            "the option 'na'");
    }
    bool unusable = before->type == BC_COLUMN_MIXED && before->too_many_levels;
    if (before->type != BC_COLUMN_NUMBER && tally->typed && !tally->textual && !unusable) {
        return INGEST_FAIL(error, BC_ERR_DATA, 0, name,
                           "Column '%s' would change its type: it holds text, and the upload has "
                           "numbers. Upload the column as text.",
                           name);
    }
    return BC_OK;
}

bc_status ingest_check_type(ingest_draft *draft, const ingest_tally *tally,
                            const store_column *column, bc_error *error) {
    const store_column_entry *before = &tally->inherited->entry;
    if (before->type != BC_COLUMN_CATEGORY) {
        return BC_OK;
    }
    if (column->entry.type != BC_COLUMN_CATEGORY) {
        return INGEST_FAIL(error, BC_ERR_DATA, 0, column->name,
                           "Column '%s' would change its type: it holds text, and the upload has "
                           "so many numbers that it would be mixed. Check the upload's columns.",
                           column->name);
    }
    if (!before->typed && before->numeric_count == 0 && column->entry.numeric_count > 0 &&
        tally->counts[INGEST_TEXT] == 0) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Column '%s' held only text, and the upload has only numbers for it. They "
                       "are taken as levels.",
                       column->name);
    }
    return BC_OK;
}
