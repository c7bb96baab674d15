/* Loading a column: its values are verified, and its levels, digests and summary are read. */
#include "server/store/dataset_runs.h"
#include "server/store/dataset_state.h"
#include "server/store/dataset_trust.h"

#include <math.h>
#include <string.h>

/* 2 MiB, so that two threads do not wait for the lock of one page table. */
enum { PIECES_A_TASK = 32 };

static const store_part values_part = {.name = "values"};

/* The rows that one segment has of one run. */
typedef struct {
    uint64_t first_row, rows;
    const store_run *stored; /* NULL in version 1 */
    bool trusted;
} piece;

typedef struct {
    const double *values;
    piece *pieces;
    size_t count;
} piece_list;

static bc_status verify_pieces(void *context, size_t task, bc_error *error) {
    const piece_list *list = context;
    const piece *first = list->pieces + task * PIECES_A_TASK;
    const piece *last = list->pieces + bc_min((task + 1) * PIECES_A_TASK, list->count) - 1;
    bool fetched = false;
    for (const piece *own = first; own <= last; own++) {
        if (own->trusted) {
            continue;
        }
        const double *values = list->values + own->first_row;
        size_t left = (last->first_row + last->rows - own->first_row) * sizeof *values;
        if (!fetched && !store_fetch(values, left)) {
            return store_part_damaged(&values_part, error);
        }
        fetched = true;
        bc_digest digest = store_digest(values, own->rows);
        if (memcmp(&digest, &own->stored->digest, sizeof digest) != 0) {
            return store_part_damaged(&values_part, error);
        }
    }
    return BC_OK;
}

/* Version 1 has one checksum for all its columns. */
static bc_status verify_whole(stored_dataset *self, size_t s, store_part *values,
                              const bc_runtime *runtime, bc_error *error) {
    if (!self->segment_states[s].verified) {
        BC_TRY(values->map ? BC_OK : store_part_map(values, error));
        BC_TRY(store_part_verify(values, self->segments.items[s].facts.values_checksum, runtime,
                                 error));
        self->segment_states[s].verified = true;
    }
    return BC_OK;
}

/* Sets `key` if the segment's field is to be trusted once it has been verified. */
static bc_status list_pieces(stored_dataset *self, size_t s, size_t column,
                             const bc_runtime *runtime, bc_arena *scratch, piece_list *list,
                             uint64_t *key, bc_error *error) {
    const store_segment *segment = &self->segments.items[s];
    const store_manifest *facts = &segment->facts;
    const store_column_entry *entry = &segment->columns[column].entry;
    STORE_PART(own);
    store_part *values = self->space ? &own : &self->values;
    BC_TRY(self->space ? store_segment_open_values(segment, &own, error) : BC_OK);
    const void *runs = NULL;
    bool trusted = true;
    if (facts->version == 1) {
        BC_TRY(verify_whole(self, s, values, runtime, error));
    } else if (entry->runs.size !=
               store_run_count(facts->first_row, facts->rows) * sizeof(store_run)) {
        return store_part_damaged(values, error);
    } else {
        BC_TRY(store_section_read(values, entry->runs, scratch, &runs, error));
        uint64_t now = store_trust_key(values, entry->field, facts->rows * sizeof(double));
        trusted = store_is_trusted(now);
        *key = trusted ? 0 : now;
    }
    uint64_t end = facts->first_row + facts->rows;
    for (uint64_t row = facts->first_row, r = 0; row < end; r++) {
        size_t rows = store_run_length(row, end);
        list->pieces[list->count++] =
            (piece){row, rows, runs ? (const store_run *)runs + r : NULL, trusted};
        row += rows;
    }
    return BC_OK;
}

/* A run that two segments share is measured again, so that the pieces of an upload do not matter.
 */
static void summarise(stored_dataset *self, size_t column, const piece_list *list) {
    store_column_state *state = &self->column_states[column];
    store_run all = {0};
    for (const piece *own = list->pieces; own < list->pieces + list->count; own++) {
        if (own->first_row % BC_RUN_ROWS == 0) {
            size_t rows = store_run_length(own->first_row, (uint64_t)self->base.table.rows);
            store_run run = own->stored && own->rows == rows
                                ? *own->stored
                                : store_measure_run(list->values + own->first_row, rows);
            state->digests[own->first_row / BC_RUN_ROWS] = run.digest;
            all = store_join_runs(all, run);
        }
    }
    const store_column_entry *entry = &store_last_segment(self)->columns[column].entry;
    state->summary = (bc_column_summary){entry->least, entry->most, all.mean,
                                         sqrt(all.squares / all.count), entry->whole};
}

static bc_status load(stored_dataset *self, size_t column, const bc_runtime *runtime,
                      bc_error *error) {
    BC_SCRATCH(scratch);
    store_column_state *state = &self->column_states[column];
    size_t segments = self->segments.count;
    piece_list list = {
        self->base.table.columns[column].values,
        .pieces = BC_RESERVE(&scratch, piece,
                             store_run_count(0, (uint64_t)self->base.table.rows) + segments)};
    uint64_t *keys = BC_NEW(&scratch, uint64_t, segments);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t s = 0; s < segments; s++) {
        BC_TRY(list_pieces(self, s, column, runtime, &scratch, &list, &keys[s], error));
    }
    BC_TRY(store_space_fill(self, column, error));
    BC_TRY(bc_for_each(runtime, (list.count + PIECES_A_TASK - 1) / PIECES_A_TASK, verify_pieces,
                       &list, error));
    for (size_t s = 0; s < segments; s++) {
        store_trust(keys[s]);
    }
    if (state->digests) {
        summarise(self, column, &list);
    }
    return store_segments_levels(self->segments, column, &self->arena, state->levels, state->places,
                                 error);
}

bc_status store_load_column(bc_table_source *source, size_t column, const bc_runtime *runtime,
                            bc_error *error) {
    stored_dataset *self = store_dataset_of(source);
    atomic_bool *loaded = &self->column_states[column].loaded;
    if (*loaded) {
        return BC_OK;
    }
    pthread_mutex_lock(&self->mutex);
    bc_status status = *loaded ? BC_OK : load(self, column, runtime, error);
    *loaded = status == BC_OK;
    pthread_mutex_unlock(&self->mutex);
    return status;
}
