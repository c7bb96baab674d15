#include "server/store/dataset_segment.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const store_part manifest_part = {.name = "manifest"};

static const char *last_name(const char *folder) {
    const char *slash = strrchr(folder, '/');
    return slash ? slash + 1 : folder;
}

const char *store_folder_beside(const char *folder, const char *id, bc_arena *arena) {
    return bc_arena_printf(arena, "%.*s%s", (int)(last_name(folder) - folder), folder, id);
}

store_dataset_id store_dataset_id_of(const char *folder) {
    store_dataset_id id = {0};
    memcpy(id.text, last_name(folder), strnlen(last_name(folder), sizeof id.text - 1));
    return id;
}

static const char *take_string(bc_reader *reader) {
    const char *text = reader->bytes, *end = memchr(text, '\0', reader->size);
    if (!end) {
        reader->failed = true;
        return "";
    }
    reader->bytes = end + 1;
    reader->size -= (size_t)(end + 1 - text);
    return text;
}

static void take_struct(bc_reader *reader, void *item, size_t size) {
    const char *bytes = BC_TAKE(reader, char, size);
    if (bytes) {
        memcpy(item, bytes, size);
    }
}

static bc_status read_checked(const char *folder, bc_arena *arena, bc_reader *reader,
                              uint64_t *version, bc_error *error) {
    STORE_PART(part);
    BC_TRY(store_part_open(&part, folder, manifest_part.name, error));
    char *bytes = BC_RESERVE(arena, char, part.size);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(store_part_read(&part, 0, bytes, part.size, error));
    store_manifest head = {0};
    size_t start = offsetof(store_manifest, version);
    memcpy(&head, bytes, bc_min(part.size, sizeof head));
    if (part.size < start + sizeof head.version ||
        memcmp(head.magic, STORE_DATASET_MAGIC, sizeof head.magic) != 0 ||
        head.checksum != store_checksum(bytes + start, part.size - start)) {
        return store_part_damaged(&part, error);
    }
    if (head.version > STORE_DATASET_VERSION) {
        return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                       "The dataset is stored in format %llu, and this bcored reads up to format "
                       "%d. Use a newer bcored.",
                       (unsigned long long)head.version, STORE_DATASET_VERSION);
    }
    *version = head.version;
    *reader = (bc_reader){bytes, part.size, false};
    return BC_OK;
}

/* Takes the column's levels, and fills in what later versions store. */
static void upgrade_column(const store_manifest *facts, bc_reader *reader, bc_arena *arena,
                           store_column *column) {
    store_column_entry *entry = &column->entry;
    int64_t present = (int64_t)facts->rows - entry->missing;
    entry->form = facts->text_size > 0 ? STORE_IN_TEXT : STORE_AS_NUMBERS;
    entry->spellings = facts->text_size > 0 ? STORE_ANY_SPELLING : STORE_SHORTEST;
    entry->text_count = entry->type == BC_COLUMN_CATEGORY ? present : 0;
    entry->numeric_count = entry->type == BC_COLUMN_MIXED ? present : 0;
    entry->least = entry->most = NAN;
    const char **levels = BC_NEW(arena, const char *, entry->level_count);
    for (size_t level = 0; levels && level < entry->level_count; level++) {
        levels[level] = take_string(reader);
    }
    column->levels = levels;
}

static bool is_id(store_dataset_id id) {
    return !id.text[sizeof id.text - 1] && !strchr(id.text, '/');
}

static bool has_sound_shape(const store_manifest *facts) {
    uint64_t bytes, end;
    return facts->rows > 0 && facts->first_row <= INT64_MAX / 16 && is_id(facts->base) &&
           is_id(facts->levels_base) && !facts->first_row == !*facts->base.text &&
           facts->columns > 0 && facts->rows <= facts->values_stride / sizeof(double) &&
           !__builtin_mul_overflow(facts->fields, facts->values_stride, &bytes) &&
           !__builtin_add_overflow(facts->values_start, bytes, &end) && end <= facts->values_size;
}

static bc_status read_segment(const char *folder, bc_arena *arena, store_segment *segment,
                              bc_error *error) {
    bc_reader reader = {0};
    uint64_t version = 0;
    BC_TRY(read_checked(folder, arena, &reader, &version, error));
    bool old = version == 1;
    *segment = (store_segment){folder, .id = store_dataset_id_of(folder)};
    store_manifest *facts = &segment->facts;
    take_struct(&reader, facts, old ? offsetof(store_manifest, first_row) : sizeof *facts);
    if (old) {
        facts->values_stride = facts->rows * sizeof(double);
        facts->values_size = facts->fields * facts->values_stride;
    }
    if (!has_sound_shape(facts) || facts->columns > reader.size) {
        return store_part_damaged(&manifest_part, error);
    }
    segment->columns = BC_NEW(arena, store_column, facts->columns);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t c = 0; c < facts->columns; c++) {
        take_struct(&reader, &segment->columns[c].entry,
                    old ? offsetof(store_column_entry, form) : sizeof(store_column_entry));
    }
    for (store_column *column = segment->columns; column < segment->columns + facts->columns;
         column++) {
        const store_column_entry *entry = &column->entry;
        if (entry->field >= facts->fields || entry->level_count > BC_MAX_LEVELS ||
            entry->type > BC_COLUMN_MIXED) {
            return store_part_damaged(&manifest_part, error);
        }
        column->name = take_string(&reader);
        column->first_text = take_string(&reader);
        if (old) {
            upgrade_column(facts, &reader, arena, column);
        }
    }
    segment->missing_words = old ? "" : take_string(&reader);
    segment->kept_words = old ? "" : take_string(&reader);
    return reader.failed ? store_part_damaged(&manifest_part, error)
                         : bc_arena_status(arena, error);
}

static bool comes_before(const store_manifest *earlier, const store_manifest *later, bool next) {
    uint64_t end = earlier->first_row + earlier->rows;
    return earlier->columns == later->columns &&
           (next ? end == later->first_row && earlier->checksum == later->base_checksum
                 : end <= later->first_row);
}

bc_status store_segments_read(const char *folder, store_segment_choice choice, bc_arena *arena,
                              store_segments *segments, bc_error *error) {
    BC_SCRATCH_BUFFER(found);
    bool every = choice == STORE_EVERY_SEGMENT;
    store_segment segment;
    const char *own = bc_arena_printf(arena, "%s", folder);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(read_segment(own, arena, &segment, error));
    for (;;) {
        bc_buffer_append(&found, &segment, sizeof segment);
        store_manifest later = segment.facts;
        const char *id = every ? later.base.text : later.levels_base.text;
        if (!*id) {
            break;
        }
        const char *earlier = store_folder_beside(folder, id, arena);
        BC_TRY(bc_arena_status(arena, error));
        BC_TRY(read_segment(earlier, arena, &segment, error));
        if (!comes_before(&segment.facts, &later, every)) {
            return store_part_damaged(&manifest_part, error);
        }
    }
    BC_TRY(bc_buffer_status(&found, error));
    size_t count = found.size / sizeof segment;
    *segments = (store_segments){BC_NEW(arena, store_segment, count), count};
    BC_TRY(bc_arena_status(arena, error));
    for (size_t s = 0; s < count; s++) {
        segments->items[s] = ((const store_segment *)found.bytes)[count - 1 - s];
    }
    return BC_OK;
}

static bc_status open_sized(store_part *part, const char *folder, const char *name, uint64_t size,
                            bc_error *error) {
    BC_TRY(store_part_open(part, folder, name, error));
    return part->size == size ? BC_OK : store_part_damaged(part, error);
}

bc_status store_segment_open_values(const store_segment *segment, store_part *part,
                                    bc_error *error) {
    return open_sized(part, segment->folder, "values", segment->facts.values_size, error);
}

bc_status store_segment_open_text(const store_segment *segment, store_part *part, bc_error *error) {
    return open_sized(part, segment->folder, "text", segment->facts.text_size, error);
}

bc_status store_segment_open_index(const store_segment *segment, store_part *part,
                                   bc_error *error) {
    return open_sized(part, segment->folder, "index", segment->facts.index_size, error);
}

bc_status store_section_read(const store_part *values, store_section section, bc_arena *arena,
                             const void **bytes, bc_error *error) {
    *bytes = "";
    if (section.size > values->size || section.offset > values->size) {
        return store_part_damaged(values, error);
    }
    char *room = BC_RESERVE(arena, char, section.size);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(store_part_read(values, section.offset, room, section.size, error));
    *bytes = room;
    return store_checksum(room, section.size) == section.checksum
               ? BC_OK
               : store_part_damaged(values, error);
}

/* Reads the levels from `*count` on. */
static bc_status add_levels(const store_segment *segment, const store_column_entry *entry,
                            bc_arena *arena, const char **levels, size_t *count, bc_error *error) {
    STORE_PART(values);
    const void *bytes = NULL;
    BC_TRY(store_segment_open_values(segment, &values, error));
    BC_TRY(store_section_read(&values, entry->levels, arena, &bytes, error));
    bc_reader reader = {bytes, entry->levels.size, false};
    while (*count < entry->level_count) {
        levels[(*count)++] = take_string(&reader);
    }
    return reader.failed || reader.size > 0 ? store_part_damaged(&values, error) : BC_OK;
}

static bc_status read_places(store_segments segments, size_t column, uint32_t *places, size_t count,
                             bc_error *error) {
    const store_segment *segment = &segments.items[segments.count - 1];
    while (segment > segments.items && segment->columns[column].entry.places.size == 0) {
        segment--;
    }
    store_section section = segment->columns[column].entry.places;
    if (section.size != count * sizeof *places) {
        return store_part_damaged(&manifest_part, error);
    }
    BC_SCRATCH(scratch);
    STORE_PART(values);
    const void *bytes = NULL;
    BC_TRY(store_segment_open_values(segment, &values, error));
    BC_TRY(store_section_read(&values, section, &scratch, &bytes, error));
    memcpy(places, bytes, section.size);
    return BC_OK;
}

bc_status store_segments_levels(store_segments segments, size_t column, bc_arena *arena,
                                const char **levels, uint32_t *places, bc_error *error) {
    const store_column_entry *whole = &segments.items[segments.count - 1].columns[column].entry;
    size_t count = 0;
    for (const store_segment *segment = segments.items; segment < segments.items + segments.count;
         segment++) {
        const store_column *own = &segment->columns[column];
        if (own->entry.level_count > whole->level_count) {
            return store_part_damaged(&manifest_part, error);
        }
        if (segment->facts.version == 1) {
            for (; count < own->entry.level_count; count++) {
                levels[count] = own->levels[count];
            }
        } else if (own->entry.level_count > count) {
            BC_TRY(add_levels(segment, &own->entry, arena, levels, &count, error));
        }
    }
    return whole->ordered ? read_places(segments, column, places, count, error) : BC_OK;
}

bc_status store_gaps_checksum(const store_part *values, const store_manifest *facts,
                              const store_column *columns, uint64_t *checksum, bc_error *error) {
    BC_SCRATCH(scratch);
    bool *used = BC_NEW(&scratch, bool, facts->fields);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t c = 0; c < facts->columns; c++) {
        used[columns[c].entry.field] = true;
    }
    *checksum = 0;
    for (uint64_t field = 0, at = 0; field <= facts->fields; field++) {
        if (field == facts->fields || used[field]) {
            uint64_t start = store_field_offset(facts, field);
            BC_TRY(store_part_add_checksum(values, at, start - at, checksum, error));
            at = start + facts->rows * sizeof(double);
        }
    }
    return BC_OK;
}
