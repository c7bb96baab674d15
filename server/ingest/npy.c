/* NumPy's .npy format, versions 1 to 3: a signature, a version, the size of a header that is a
 * Python dictionary, and the array's items. */
#include "server/ingest/block.h"
#include "server/ingest/columns.h"
#include "server/ingest/limits.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define SIGNATURE "\x93NUMPY"
enum { SIGNATURE_BYTES = 6, PRELUDE_BYTES = 12, RUN_VALUES = 1 << 15 };

typedef struct {
    bc_buffer pending; /* the header, and later a part of an item */
    bool started;
    size_t item_size;
    bool swapped;
    bool by_column; /* the items of a column of the table are together */
    size_t row, field;
    uint64_t items_left;
    ingest_block block; /* if not by_column */
    double *run;        /* if by_column */
} npy_state;

static bc_status malformed(const char *cause, bc_error *error) {
    return BC_FAIL(error, BC_ERR_MALFORMED,
                   "The upload is not a whole .npy file: %s. Write it with numpy.save.", cause);
}

static const char *past_spaces(const char *at) {
    return at + strspn(at, " ");
}

/* Where the value of a key starts, or "". */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? past_spaces(at + 1) : "";
}

static bc_status read_item_type(npy_state *self, const char *type, bc_error *error) {
    if (!*type) {
        return malformed("its header has no 'descr'", error);
    }
    bool floats = strnlen(type, 5) == 5 && strchr("<>", type[1]) && type[2] == 'f' &&
                  strchr("48", type[3]) && type[4] == type[0];
    if (!floats) {
        return BC_FAIL(error, BC_ERR_DATA,
                       "The array must hold float64 or float32. Save array.astype('float64').");
    }
    self->swapped = type[1] == '>';
    self->item_size = (size_t)(type[3] - '0');
    return BC_OK;
}

static bc_status read_shape(const char *at, uint64_t shape[2], bc_error *error) {
    if (*at != '(') {
        return malformed("its header has no 'shape'", error);
    }
    size_t axes = 0;
    for (at = past_spaces(at + 1); isdigit((unsigned char)*at); axes++) {
        char *end;
        shape[axes % 2] = strtoull(at, &end, 10);
        at = end + strspn(end, "L, ");
    }
    if (*at != ')') {
        return malformed("its 'shape' cannot be read", error);
    }
    if (axes != 2) {
        return BC_FAIL(error, BC_ERR_DATA,
                       "The array is %zu-D, and must be 2-D: a row for each observation. Reshape "
                       "it, and give transpose=true if its rows are draws.",
                       axes);
    }
    return BC_OK;
}

static bc_status make_table(npy_state *self, ingest_draft *draft, size_t rows, size_t fields,
                            bc_error *error) {
    BC_TRY(ingest_number_names(draft, fields, error));
    BC_TRY(ingest_begin_columns(draft, rows, error));
    self->items_left = rows * fields;
    if (self->by_column) {
        self->run = BC_RESERVE(&draft->arena, double, RUN_VALUES);
    } else {
        self->block = ingest_block_new(&draft->writer, NULL, &draft->arena);
    }
    for (ingest_tally *tally = draft->tallies; tally < draft->tallies + fields; tally++) {
        tally->typed = true;
        tally->form = STORE_AS_NUMBERS;
        tally->spellings = STORE_SHORTEST;
    }
    return bc_arena_status(&draft->arena, error);
}

static bc_status read_header(npy_state *self, ingest_draft *draft, const char *header,
                             bc_error *error) {
    uint64_t shape[2] = {0};
    BC_TRY(read_item_type(self, value_of(header, "descr"), error));
    BC_TRY(read_shape(value_of(header, "shape"), shape, error));
    const char *order = value_of(header, "fortran_order");
    bool fortran = strncmp(order, "True", 4) == 0, transpose = draft->settings.transpose;
    if (!fortran && strncmp(order, "False", 5) != 0) {
        return malformed("its header has no 'fortran_order'", error);
    }
    self->by_column = fortran != transpose;
    uint64_t rows = shape[transpose], fields = shape[!transpose];
    if (fields > INGEST_MAX_COLUMNS) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "The array would have %llu columns, and the limit is %d. Each observation "
                       "must be a row: %s transpose=true to swap the axes.",
                       (unsigned long long)fields, INGEST_MAX_COLUMNS,
                       transpose ? "leave out" : "give");
    }
    BC_TRY(ingest_check_shape(draft, rows, fields, error));
    return make_table(self, draft, rows, fields, error);
}

/* Sets `used` to the bytes before the items, once they are all there. */
static bc_status start(npy_state *self, ingest_draft *draft, size_t *used, bc_error *error) {
    const bc_buffer *pending = &self->pending;
    if (memcmp(pending->bytes, SIGNATURE, bc_min(pending->size, SIGNATURE_BYTES)) != 0) {
        return malformed("it does not start as one", error);
    }
    if (pending->size < PRELUDE_BYTES) {
        return BC_OK;
    }
    char version = pending->bytes[SIGNATURE_BYTES];
    if (version < 1 || version > 3) {
        return malformed("its version is not 1, 2 or 3", error);
    }
    size_t size = 0, size_bytes = version == 1 ? 2 : 4, first = SIGNATURE_BYTES + 2 + size_bytes;
    memcpy(&size, pending->bytes + SIGNATURE_BYTES + 2, size_bytes);
    if (size > INGEST_MAX_NPY_HEADER_BYTES) {
        return BC_FAIL(error, BC_ERR_LIMIT,
                       "The .npy header is longer than the limit of %d bytes. Save a plain 2-D "
                       "array of floats.",
                       INGEST_MAX_NPY_HEADER_BYTES);
    }
    if (pending->size < first + size) {
        return BC_OK;
    }
    const char *header = bc_arena_printf(&draft->arena, "%.*s", (int)size, pending->bytes + first);
    BC_TRY(bc_arena_status(&draft->arena, error));
    *used = first + size;
    self->started = true;
    return read_header(self, draft, header, error);
}

static double item_at(const npy_state *self, const char *bytes) {
    if (self->item_size == sizeof(float)) {
        union {
            uint32_t bits;
            float value;
        } item;
        memcpy(&item, bytes, sizeof item);
        item.bits = self->swapped ? __builtin_bswap32(item.bits) : item.bits;
        return item.value;
    }
    union {
        uint64_t bits;
        double value;
    } item;
    memcpy(&item, bytes, sizeof item);
    item.bits = self->swapped ? __builtin_bswap64(item.bits) : item.bits;
    return item.value;
}

/* At most RUN_VALUES. */
static bc_status take_items(npy_state *self, ingest_draft *draft, const char *bytes, size_t count,
                            bc_error *error) {
    store_dataset_writer *writer = &draft->writer;
    size_t first_row = self->row, first_field = self->field;
    for (size_t i = 0; i < count; i++) {
        double value = item_at(self, bytes + i * self->item_size);
        if (isinf(value)) {
            const char *name = draft->column_names[self->field];
            return BC_FAIL_ROW(error, BC_ERR_DATA, (int64_t)self->row, name,
                               "Row %zu of column %s is infinite. Leave that row or column out, or "
                               "write NaN for a missing value.",
                               self->row, name);
        }
        if (isnan(value)) {
            draft->tallies[self->field].missing++;
            value = NAN;
        }
        if (self->by_column) {
            self->run[i] = value;
            if (++self->row == writer->rows) {
                self->row = 0;
                self->field++;
            }
        } else {
            ingest_block_set(&self->block, self->field, value);
            if (++self->field == writer->fields) {
                self->field = 0;
                self->row++;
                BC_TRY(ingest_block_end_row(&self->block, error));
            }
        }
    }
    self->items_left -= count;
    return self->by_column
               ? store_dataset_write_values(writer, first_field, first_row, self->run, count, error)
               : BC_OK;
}

static bc_status feed(void *state, ingest_draft *draft, const char *bytes, size_t size,
                      bc_error *error) {
    npy_state *self = state;
    bc_buffer *pending = &self->pending;
    bc_buffer_append(pending, bytes, size);
    BC_TRY(bc_buffer_status(pending, error));
    size_t used = 0;
    if (!self->started) {
        BC_TRY(start(self, draft, &used, error));
    }
    while (self->started && self->items_left > 0 && pending->size - used >= self->item_size) {
        size_t count =
            bc_min(bc_min(RUN_VALUES, self->items_left), (pending->size - used) / self->item_size);
        BC_TRY(take_items(self, draft, pending->bytes + used, count, error));
        used += count * self->item_size;
    }
    pending->size -= used;
    memmove(pending->bytes, pending->bytes + used, pending->size);
    return self->started && self->items_left == 0 && pending->size > 0
               ? malformed("more bytes follow the array", error)
               : BC_OK;
}

static bc_status finish(void *state, ingest_draft *draft, bc_error *error) {
    const npy_state *self = state;
    return self->started && self->items_left == 0 ? ingest_finish_columns(draft, error)
                                                  : malformed("it is cut short", error);
}

static void free_state(void *state) {
    bc_buffer_free(&((npy_state *)state)->pending);
}

const ingest_format ingest_npy_format = {sizeof(npy_state), feed, finish, free_state};
