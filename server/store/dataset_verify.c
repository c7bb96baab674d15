/* Checking every byte of a dataset. Nothing is mapped but a large index, and nothing is trusted. */
#include "server/store/dataset_files.h"
#include "server/store/dataset_runs.h"
#include "server/store/dataset_text.h"

#include <string.h>

static bc_status verify_column(const store_part *part, const store_manifest *facts,
                               const store_column_entry *entry, bc_error *error) {
    BC_SCRATCH(scratch);
    const void *bytes = NULL;
    BC_TRY(store_section_read(part, entry->levels, &scratch, &bytes, error));
    BC_TRY(store_section_read(part, entry->places, &scratch, &bytes, error));
    BC_TRY(store_section_read(part, entry->runs, &scratch, &bytes, error));
    bc_reader runs = {bytes, entry->runs.size, false};
    double *values = BC_RESERVE(&scratch, double, bc_min(BC_RUN_ROWS, facts->rows));
    BC_TRY(bc_arena_status(&scratch, error));
    for (uint64_t done = 0, count; done < facts->rows; done += count) {
        count = store_run_length(facts->first_row + done, facts->first_row + facts->rows);
        BC_TRY(store_part_read(part,
                               store_field_offset(facts, entry->field) + done * sizeof *values,
                               values, count * sizeof *values, error));
        const store_run *run = BC_TAKE(&runs, store_run, 1);
        bc_digest digest = store_digest(values, count);
        if (!run || memcmp(&digest, &run->digest, sizeof digest) != 0) {
            return store_part_damaged(part, error);
        }
    }
    return BC_OK;
}

static bc_status verify_values(const store_segment *segment, bc_error *error) {
    const store_manifest *facts = &segment->facts;
    STORE_PART(values);
    BC_TRY(store_segment_open_values(segment, &values, error));
    uint64_t checksum = 0;
    if (facts->version == 1) {
        BC_TRY(store_part_add_checksum(&values, 0, values.size, &checksum, error));
    } else {
        BC_TRY(store_gaps_checksum(&values, facts, segment->columns, &checksum, error));
        for (size_t c = 0; c < facts->columns; c++) {
            BC_TRY(verify_column(&values, facts, &segment->columns[c].entry, error));
        }
    }
    return checksum == facts->values_checksum ? BC_OK : store_part_damaged(&values, error);
}

static bc_status pass_row(void *context, int64_t number, store_row row, bc_error *error) {
    (void)context, (void)number, (void)row, (void)error;
    return BC_OK;
}

static bc_status verify_text(const store_segment *segment, bc_error *error) {
    BC_SCRATCH(scratch);
    STORE_PART(index_map);
    STORE_PART(text);
    store_text_index index;
    BC_TRY(store_text_read_index(segment, &scratch, &index_map, &index, error));
    BC_TRY(store_segment_open_text(segment, &text, error));
    return store_text_visit(&text, index, pass_row, NULL, error);
}

bc_status store_dataset_verify(const char *folder, store_dictionary *whole, bc_error *error) {
    BC_SCRATCH(scratch);
    store_segments segments;
    BC_TRY(store_segments_read(folder, STORE_EVERY_SEGMENT, &scratch, &segments, error));
    for (size_t s = 0; s < segments.count; s++) {
        const char *id = segments.items[s].id.text;
        if (store_dictionary_find(whole, id, strlen(id)) < 0) {
            BC_TRY(verify_values(&segments.items[s], error));
            BC_TRY(verify_text(&segments.items[s], error));
            (void)store_dictionary_add(whole, id, strlen(id), 0); /* or else it is checked again */
        }
    }
    return BC_OK;
}
