#include "server/ingest/draft.h"

#include "api/unicode.h"
#include "server/ingest/limits.h"

bc_status ingest_refuse_columns(int64_t line, bc_error *error) {
    return INGEST_FAIL(error, BC_ERR_LIMIT, line, "",
                       "The table has more than %d columns, which is the limit. Each observation "
                       "must be a row.",
                       INGEST_MAX_COLUMNS);
}

bc_status ingest_refuse_long_field(int64_t line, const char *column, bc_error *error) {
    return INGEST_FAIL(error, BC_ERR_LIMIT, line, column,
                       "A field on line %lld is longer than the limit of %d MiB. Look for a quote "
                       "that is not closed, or leave the column out.",
                       (long long)line, INGEST_MAX_FIELD_BYTES >> 20);
}

bc_status ingest_refuse_long_row(int64_t line, bc_error *error) {
    return INGEST_FAIL(error, BC_ERR_LIMIT, line, "",
                       "The row on line %lld is longer than the limit of %d MiB. Leave out the "
                       "columns of long text.",
                       (long long)line, INGEST_MAX_ROW_BYTES >> 20);
}

bc_status ingest_check_shape(const ingest_draft *draft, uint64_t rows, uint64_t columns,
                             bc_error *error) {
    if (rows == 0 || columns == 0) {
        return BC_FAIL(error, BC_ERR_DATA, "The table is empty: it has no %s. Upload some data.",
                       rows == 0 ? "rows" : "columns");
    }
    if (rows > draft->settings.max_bytes / columns) {
        return BC_FAIL(error, BC_ERR_TOO_LARGE,
                       "The table has more than %llu cells. Upload less, or raise --max-upload.",
                       (unsigned long long)draft->settings.max_bytes);
    }
    return BC_OK;
}

bc_status ingest_add_name(ingest_draft *draft, ingest_field name, int64_t line, bc_error *error) {
    if (draft->names.count == INGEST_MAX_COLUMNS) {
        return ingest_refuse_columns(line, error);
    }
    name = ingest_is_text(draft->settings.type) ? ingest_trim(name) : name;
    if (name.size > INGEST_MAX_NAME_BYTES) {
        return INGEST_FAIL(error, BC_ERR_LIMIT, line, ingest_excerpt_of(name).text,
                           "The name of column %zu is longer than the limit of %d bytes. Shorten "
                           "it.",
                           draft->names.count + 1, INGEST_MAX_NAME_BYTES);
    }
    BC_SCRATCH(scratch);
    const char *composed = api_composed(name.text, name.size, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    bc_strings_add(&draft->names, &draft->arena, "%s", composed);
    draft->names_line = line;
    return bc_arena_status(&draft->arena, error);
}

bc_status ingest_number_names(ingest_draft *draft, size_t count, bc_error *error) {
    for (size_t field = draft->names.count; field < count; field++) {
        bc_strings_add(&draft->names, &draft->arena, "x%zu", field + 1);
    }
    return bc_arena_status(&draft->arena, error);
}

bc_status ingest_settle_names(ingest_draft *draft, bc_error *error) {
    json_auto_t *seen = json_object();
    BC_TRY(api_built(seen, error));
    for (size_t field = 0; field < draft->names.count; field++) {
        const char **name = &draft->names.items[field];
        while (**name && json_object_get(seen, *name)) {
            if (draft->settings.header != INGEST_HEADER_UNIQUE) {
                return INGEST_FAIL(
                    error, BC_ERR_AMBIGUOUS, draft->names_line, *name,
                    "The column name '%s' is repeated. Rename one%s.",
                    ingest_excerpt_of((ingest_field){*name, strlen(*name)}).text,
                    draft->settings.type == INGEST_CSV
                        ? ", or give header=unique to add its position to each repeat, or "
                          "header=false if the file has no header"
                        : "");
            }
            *name = bc_arena_printf(&draft->arena, "%s_%zu", *name, field + 1);
            BC_TRY(bc_arena_status(&draft->arena, error));
        }
        if (json_object_set_new_nocheck(seen, *name, json_null()) != 0) {
            return BC_FAIL_MEMORY(error);
        }
    }
    return BC_OK;
}
