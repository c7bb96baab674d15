#include "server/ingest/summary.h"

#include "server/ingest/tally.h"

enum { LISTED_LEVELS = 100, LISTED_BYTES = 8 << 10 };

static bool comes_before(const store_column *column, const uint32_t *places, size_t a, size_t b) {
    return places ? places[a] < places[b] : strcmp(column->levels[a], column->levels[b]) < 0;
}

/* The first in their declared order, or else by bytes. */
static json_t *first_levels(const store_column *column, const uint32_t *places) {
    size_t first[LISTED_LEVELS + 1], count = 0;
    for (size_t level = 0; level < column->entry.level_count; level++) {
        size_t at = count;
        for (; at > 0 && comes_before(column, places, level, first[at - 1]); at--) {
            first[at] = first[at - 1];
        }
        first[at] = level;
        count += count < LISTED_LEVELS;
    }
    json_t *list = json_array();
    for (size_t i = 0, bytes = 0; i < count && bytes < LISTED_BYTES; i++) {
        api_append(&list, json_string(column->levels[first[i]]));
        bytes += strlen(column->levels[first[i]]);
    }
    return list;
}

static json_t *column_summary(const store_column *column, const ingest_tally *tally) {
    static const char *const types[] = {[BC_COLUMN_NUMBER] = "number",
                                        [BC_COLUMN_CATEGORY] = "category",
                                        [BC_COLUMN_MIXED] = "mixed"};
    const store_column_entry *entry = &column->entry;
    const uint32_t *places = column->places ? column->places : tally->inherited_places;
    bool has_levels = entry->level_count > 0 && !entry->too_many_levels;
    json_t *summary = json_object();
    api_set(&summary, "name", json_string(column->name));
    api_set(&summary, "type", json_string(types[entry->type]));
    api_set(&summary, "missing", json_integer(entry->missing));
    api_set(&summary, "levels", has_levels ? first_levels(column, places) : json_null());
    api_set(&summary, "level_count",
            has_levels ? json_integer((json_int_t)entry->level_count) : json_null());
    if (entry->type == BC_COLUMN_NUMBER && entry->least <= entry->most) {
        api_set(&summary, "range",
                json_pack("{s:f, s:f, s:b}", "min", entry->least, "max", entry->most, "whole",
                          (int)entry->whole));
    }
    return summary;
}

json_t *ingest_summary(const ingest_draft *draft) {
    json_t *columns = json_array(), *summary = json_object();
    for (size_t c = 0; c < draft->column_count; c++) {
        const store_column *column = &draft->columns[c];
        api_append(&columns, column_summary(column, &draft->tallies[column->entry.field]));
    }
    const store_manifest *facts = &draft->writer.facts;
    api_set(&summary, "rows", json_integer((json_int_t)facts->first_row + (json_int_t)facts->rows));
    api_set(&summary, "columns", columns);
    api_set(&summary, "warnings", api_strings(&draft->warnings));
    return summary;
}
