#include "server/store/dataset_runs.h"
#include "server/store/dataset_state.h"

#include <math.h>
#include <stdlib.h>

static bc_status check_sizes(const store_segment *segment, bc_error *error) {
    STORE_PART(values);
    STORE_PART(text);
    STORE_PART(index);
    BC_TRY(store_segment_open_values(segment, &values, error));
    BC_TRY(store_segment_open_text(segment, &text, error));
    return store_segment_open_index(segment, &index, error);
}

/* What it points to is filled in when it is loaded. */
static bc_column describe_column(stored_dataset *self, size_t c) {
    const store_segment *last = store_last_segment(self);
    const store_column *stored = &last->columns[c];
    const store_column_entry *entry = &stored->entry;
    store_column_state *state = &self->column_states[c];
    if (entry->level_count > 0) {
        state->levels = BC_NEW(&self->arena, const char *, entry->level_count);
    }
    if (entry->ordered) {
        state->places = BC_NEW(&self->arena, uint32_t, entry->level_count);
    }
    if (last->facts.version > 1) {
        state->digests =
            BC_NEW(&self->arena, bc_digest, store_run_count(0, (uint64_t)self->base.table.rows));
    }
    bool usable = !entry->too_many_levels;
    return (bc_column){
        .name = stored->name,
        .type = (bc_column_type)entry->type,
        .missing = entry->missing,
        .levels = usable ? state->levels : NULL,
        .level_count = usable ? entry->level_count : 0,
        .places = usable ? state->places : NULL,
        .too_many_levels = !usable,
        .row_names = entry->row_names,
        .first_text_row = entry->first_text_row,
        .first_text = *stored->first_text ? stored->first_text : NULL,
        .digests = state->digests,
        .summary =
            entry->type == BC_COLUMN_NUMBER && entry->least <= entry->most ? &state->summary : NULL,
    };
}

static bc_status open_segments(stored_dataset *self, const char *folder, bc_error *error) {
    bc_arena *arena = &self->arena;
    BC_TRY(store_segments_read(folder, STORE_EVERY_SEGMENT, arena, &self->segments, error));
    for (size_t s = 0; s < self->segments.count; s++) {
        BC_TRY(check_sizes(&self->segments.items[s], error));
        bc_strings_add(&self->ids, arena, "%s", self->segments.items[s].id.text);
    }
    const store_manifest *facts = &store_last_segment(self)->facts;
    bc_column *columns = BC_NEW(arena, bc_column, facts->columns);
    self->segment_states = BC_NEW(arena, store_segment_state, self->segments.count);
    self->column_states = BC_NEW(arena, store_column_state, facts->columns);
    BC_TRY(bc_arena_status(arena, error));
    self->base.table = (bc_table){.rows = (int64_t)(facts->first_row + facts->rows),
                                  .column_count = facts->columns,
                                  .columns = columns,
                                  .source = &self->source};
    for (size_t c = 0; c < facts->columns; c++) {
        columns[c] = describe_column(self, c);
    }
    BC_TRY(bc_arena_status(arena, error));
    return store_space_open(self, columns, error);
}

bc_status store_dataset_open(const char *folder, api_dataset **dataset, bc_error *error) {
    *dataset = NULL;
    stored_dataset *self = malloc(sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    *self = (stored_dataset){.base = {.row_text = store_row_text, .line_of = store_line_of},
                             .source = {store_load_column, store_spell_column},
                             .mutex = PTHREAD_MUTEX_INITIALIZER};
    bc_status status = open_segments(self, folder, error);
    if (status == BC_OK) {
        *dataset = &self->base;
    } else {
        store_dataset_close(&self->base);
    }
    return status;
}

void store_dataset_close(api_dataset *dataset) {
    stored_dataset *self = (stored_dataset *)dataset;
    if (!self) {
        return;
    }
    store_space_close(self);
    for (size_t s = 0; self->segment_states && s < self->segments.count; s++) {
        store_part_close(&self->segment_states[s].index_map);
    }
    bc_arena_free(&self->arena);
    free(self);
}

const bc_strings *store_dataset_ids(const api_dataset *dataset) {
    return &((const stored_dataset *)dataset)->ids;
}

bc_status store_dataset_recheck(const api_dataset *dataset, const bc_runtime *runtime,
                                bc_error *error) {
    const stored_dataset *self = (const stored_dataset *)dataset;
    api_dataset *again = NULL;
    BC_TRY(store_dataset_open(store_last_segment(self)->folder, &again, error));
    bc_status status = BC_OK;
    size_t count = bc_min(dataset->table.column_count, again->table.column_count);
    for (size_t c = 0; status == BC_OK && c < count; c++) {
        if (self->column_states[c].loaded) {
            status = bc_table_load(&again->table, c, runtime, error);
        }
    }
    store_dataset_close(again);
    return status;
}
