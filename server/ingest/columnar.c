/* The header and the framing of a columnar upload. Its batches wait in a temporary file, since a
 * column's place in the dataset depends on the number of rows. */
#include "server/ingest/columnar.h"

#include "api/json_parse.h"

#include <stdio.h>

enum { VERSION = 1, PRELUDE_BYTES = 16 };

typedef enum { PRELUDE, HEADER, ROW_COUNT, BLOCKS, ENDED } stage;

typedef struct {
    stage stage;
    bc_buffer held;  /* the prelude and the header, or a batch */
    uint64_t needed; /* in `held`, for the next step */
    size_t column;   /* the first whose block's size is not known */
    uint64_t block_start;
    json_t *header;
    ingest_batches batches;
} columnar_state;

#define FAIL_MALFORMED(error, format, ...)                                                         \
    BC_FAIL(error, BC_ERR_MALFORMED, "The upload is not a whole table of columns: " format ".",    \
            __VA_ARGS__)

static bc_status read_prelude(columnar_state *self, bc_error *error) {
    const char *bytes = self->held.bytes;
    if (memcmp(bytes, INGEST_COLUMNAR_MAGIC, strlen(INGEST_COLUMNAR_MAGIC)) != 0) {
        return FAIL_MALFORMED(error, "it does not start with '%s'", INGEST_COLUMNAR_MAGIC);
    }
    uint32_t version = ingest_u32_at(bytes + 8), size = ingest_u32_at(bytes + 12);
    if (version != VERSION) {
        return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                       "The columns are in version %u of the format, and this bcored reads version "
                       "%d. Use a client and a daemon of the same release.",
                       version, VERSION);
    }
    if (size > INGEST_MAX_BATCH_BYTES) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "The header is longer than the limit of %d MiB. Declare fewer levels.",
                       INGEST_MAX_BATCH_BYTES >> 20);
    }
    self->stage = HEADER;
    self->needed = PRELUDE_BYTES + size;
    return BC_OK;
}

static bool is_list_of_strings(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_is_string(json_array_get(list, i))) {
            return false;
        }
    }
    return json_is_array(list);
}

static bc_status read_column(const json_t *given, size_t position, ingest_draft *draft,
                             ingest_typed_column *column, bc_error *error) {
    static const struct {
        const char *name;
        ingest_block_type type;
    } types[] = {{"float64", INGEST_FLOAT64},
                 {"date", INGEST_FLOAT64},
                 {"int64", INGEST_INT64},
                 {"bool", INGEST_BOOL},
                 {"text", INGEST_LABELS}};
    const char *name = json_string_value(json_object_get(given, "name"));
    const char *type = json_string_value(json_object_get(given, "type"));
    const json_t *levels = json_object_get(given, "levels");
    char pointer[32];
    snprintf(pointer, sizeof pointer, "/columns/%zu", position);
    size_t t = 0;
    while (type && t < BC_COUNT(types) && strcmp(type, types[t].name) != 0) {
        t++;
    }
    if (!name || !type || t == BC_COUNT(types)) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "A column needs a name and a type: float64, int64, bool, date or "
                             "text.");
    }
    *column = (ingest_typed_column){types[t].type, json_is_null(levels) ? NULL : levels};
    if (column->levels && (column->type != INGEST_LABELS || !is_list_of_strings(levels))) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "Only a text column has levels, and they are a list of strings.");
    }
    return ingest_add_name(draft, (ingest_field){name, strlen(name)}, 0, error);
}

static void await_batch(columnar_state *self) {
    self->stage = ROW_COUNT;
    self->held.size = self->column = 0;
    self->needed = self->block_start = sizeof(uint32_t);
}

static bc_status read_header(columnar_state *self, ingest_draft *draft, bc_error *error) {
    json_error_t cause;
    BC_TRY(api_json_parse(self->held.bytes + PRELUDE_BYTES, self->held.size - PRELUDE_BYTES,
                          JSON_REJECT_DUPLICATES, &self->header, &cause, error));
    if (!self->header) {
        bc_mend_text(cause.text);
        return FAIL_MALFORMED(error, "its header is not JSON (%s)", cause.text);
    }
    const json_t *given = json_object_get(self->header, "columns");
    if (!json_is_array(given)) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/columns",
                             "The header needs a list of columns.");
    }
    size_t count = json_array_size(given);
    BC_TRY(ingest_check_shape(draft, 1, count, error));
    ingest_typed_column *columns = BC_NEW(&draft->arena, ingest_typed_column, count);
    BC_TRY(bc_arena_status(&draft->arena, error));
    for (size_t c = 0; c < count; c++) {
        BC_TRY(read_column(json_array_get(given, c), c, draft, &columns[c], error));
    }
    self->batches.columns = columns;
    await_batch(self);
    BC_TRY(ingest_settle_names(draft, error));
    return store_part_create_temporary(&self->batches.spool, draft->writer.folder, error);
}

static bc_status spool_batch(columnar_state *self, const ingest_draft *draft, bc_error *error) {
    store_part *spool = &self->batches.spool;
    uint64_t size = self->held.size;
    self->batches.rows += ingest_u32_at(self->held.bytes);
    BC_TRY(ingest_check_shape(draft, self->batches.rows, draft->names.count, error));
    BC_TRY(store_part_write(spool, spool->size, &size, sizeof size, error));
    BC_TRY(store_part_write(spool, spool->size, self->held.bytes, size, error));
    await_batch(self);
    return BC_OK;
}

/* Goes as far as the sizes of the blocks are known. */
static bc_status frame_batch(columnar_state *self, const ingest_draft *draft, bc_error *error) {
    uint32_t rows = ingest_u32_at(self->held.bytes);
    self->stage = rows > 0 ? BLOCKS : ENDED;
    for (; rows > 0 && self->column < draft->names.count; self->column++) {
        ingest_block_type type = self->batches.columns[self->column].type;
        self->needed = self->block_start + INGEST_LABELS_HEAD;
        if (type == INGEST_LABELS && self->held.size < self->needed) {
            return BC_OK;
        }
        self->block_start += ingest_block_size(
            type, rows, type == INGEST_LABELS ? self->held.bytes + self->block_start : NULL);
        if (self->block_start > INGEST_MAX_BATCH_BYTES) {
            return BC_FAIL(error, BC_ERR_LIMIT,
                           "The batch from row %llu on is larger than the limit of %d MiB. Send "
                           "smaller batches.",
                           (unsigned long long)self->batches.rows, INGEST_MAX_BATCH_BYTES >> 20);
        }
    }
    self->needed = self->block_start;
    return rows > 0 && self->held.size == self->needed ? spool_batch(self, draft, error) : BC_OK;
}

static bc_status feed(void *state, ingest_draft *draft, const char *bytes, size_t size,
                      bc_error *error) {
    columnar_state *self = state;
    self->needed = self->stage == PRELUDE ? PRELUDE_BYTES : self->needed;
    for (size_t at = 0, taken; at < size; at += taken) {
        if (self->stage == ENDED) {
            return FAIL_MALFORMED(error, "more bytes follow its end, after %llu rows",
                                  (unsigned long long)self->batches.rows);
        }
        taken = bc_min(size - at, self->needed - self->held.size);
        bc_buffer_append(&self->held, bytes + at, taken);
        BC_TRY(bc_buffer_status(&self->held, error));
        if (self->held.size == self->needed) {
            BC_TRY(self->stage == PRELUDE  ? read_prelude(self, error)
                   : self->stage == HEADER ? read_header(self, draft, error)
                                           : frame_batch(self, draft, error));
        }
    }
    return BC_OK;
}

static bc_status finish(void *state, ingest_draft *draft, bc_error *error) {
    columnar_state *self = state;
    if (self->stage != ENDED) {
        return FAIL_MALFORMED(error, "it is cut short, after %llu rows",
                              (unsigned long long)self->batches.rows);
    }
    return ingest_read_batches(draft, &self->batches, &self->held, error);
}

static void free_state(void *state) {
    columnar_state *self = state;
    bc_buffer_free(&self->held);
    json_decref(self->header);
    store_part_close(&self->batches.spool);
}

const ingest_format ingest_columnar_format = {sizeof(columnar_state), feed, finish, free_state};
