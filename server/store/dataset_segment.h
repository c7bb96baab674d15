/* Reading the manifests of a dataset's segments, and their levels. Version 1 is read as a first
 * segment. */
#pragma once

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "server/store/dataset_format.h"
#include "server/store/dataset_part.h"

typedef struct {
    store_column_entry entry;
    const char *name, *first_text;
    const char *const *levels; /* all that `entry` counts, where they have been read */
    const uint32_t *places;
} store_column;

typedef struct {
    const char *folder;
    store_dataset_id id;
    store_manifest facts;
    store_column *columns;
    const char *missing_words, *kept_words; /* the options `na` and `keep` */
} store_segment;

/* Oldest first. */
typedef struct {
    store_segment *items;
    size_t count;
} store_segments;

typedef enum { STORE_EVERY_SEGMENT, STORE_SEGMENTS_WITH_LEVELS } store_segment_choice;

/* The last is always the folder's own. */
bc_status store_segments_read(const char *folder, store_segment_choice choice, bc_arena *arena,
                              store_segments *segments, bc_error *error);
/* Fills the column's levels, and its places if it is ordered. Both have room for the last segment's
 * `level_count`. */
bc_status store_segments_levels(store_segments segments, size_t column, bc_arena *arena,
                                const char **levels, uint32_t *places, bc_error *error);

/* Each refuses a file whose size is not the manifest's. */
bc_status store_segment_open_values(const store_segment *segment, store_part *part,
                                    bc_error *error);
bc_status store_segment_open_text(const store_segment *segment, store_part *part, bc_error *error);
bc_status store_segment_open_index(const store_segment *segment, store_part *part, bc_error *error);

/* The section's bytes, verified. */
bc_status store_section_read(const store_part *values, store_section section, bc_arena *arena,
                             const void **bytes, bc_error *error);
/* What the manifest's `values_checksum` should be, from version 2 on. */
bc_status store_gaps_checksum(const store_part *values, const store_manifest *facts,
                              const store_column *columns, uint64_t *checksum, bc_error *error);

static inline uint64_t store_field_offset(const store_manifest *facts, uint64_t field) {
    return facts->values_start + field * facts->values_stride;
}

/* The folder of the dataset `id`, which lies beside `folder`. A failure marks the arena. */
const char *store_folder_beside(const char *folder, const char *id, bc_arena *arena);
store_dataset_id store_dataset_id_of(const char *folder);
