/* From a columnar upload's blocks to values. */
#include "core/base/simd.h"
#include "server/ingest/columnar.h"
#include "server/ingest/columns.h"
#include "server/ingest/levels.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistr.h>

enum { RUN_VALUES = 1 << 15, NO_BOOL = 255, NO_LABEL = -1, UNKNOWN_CODE = -1 };

/* One column of a batch. */
typedef struct {
    size_t field;
    const char *name;
    ingest_tally *tally;
    ingest_block_type type;
    int64_t first_row;
    const char *items; /* one a row */

    size_t label_count;
    const char *const *labels;
    double *codes; /* of each label, once a row has had it */
} block;

typedef struct {
    ingest_draft *draft;
    const ingest_batches *batches;
    bool **declared;      /* for each field with a declared order: which of its levels are in it */
    size_t *level_counts; /* that `declared` covers */
    double *run;
    bc_buffer text;
} reader;

static void note_example(reader *self, ingest_tally *tally, const char *text, int64_t row) {
    if (!tally->first_text.text) {
        ingest_excerpt excerpt = ingest_excerpt_of((ingest_field){text, strlen(text)});
        tally->first_text =
            (ingest_example){bc_arena_printf(&self->draft->arena, "%s", excerpt.text), .row = row};
    }
}

static bc_status number_level(reader *self, ingest_tally *tally, const char *name, const char *text,
                              size_t *number, bc_error *error) {
    ingest_field label = {text, strlen(text)};
    if (label.size > INGEST_MAX_FIELD_BYTES) {
        return BC_FAIL_ROW(error, BC_ERR_LIMIT, -1, name,
                           "Column '%s' has a text that is longer than the limit of %d MiB. Leave "
                           "the column out.",
                           name, INGEST_MAX_FIELD_BYTES >> 20);
    }
    ptrdiff_t known = store_dictionary_find(&tally->levels, label.text, label.size);
    *number = (size_t)known;
    return known >= 0 ? BC_OK
                      : ingest_add_level(self->draft, tally, label, INGEST_TEXT, 0, number, error);
}

static bc_status declare_levels(reader *self, size_t field, bc_error *error) {
    ingest_draft *draft = self->draft;
    ingest_tally *tally = &draft->tallies[field];
    const json_t *levels = self->batches->columns[field].levels;
    size_t count = json_array_size(levels);
    self->level_counts[field] = tally->levels.count + count;
    uint32_t *order = BC_NEW(&draft->arena, uint32_t, count);
    self->declared[field] = BC_NEW(&draft->arena, bool, self->level_counts[field]);
    BC_TRY(bc_arena_status(&draft->arena, error));
    for (size_t l = 0, number = 0; l < count; l++) {
        BC_TRY(number_level(self, tally, draft->column_names[field],
                            json_string_value(json_array_get(levels, l)), &number, error));
        order[l] = (uint32_t)number;
        self->declared[field][number] = true;
    }
    tally->declared = order;
    tally->declared_count = count;
    return BC_OK;
}

/* As the dataset that is extended writes them. */
static const char *const *truth_labels(const ingest_tally *tally) {
    static const char *const spellings[][2] = {
        {"false", "true"}, {"False", "True"}, {"FALSE", "TRUE"}};
    const char *first = tally->levels.count > 0 ? store_text_at(&tally->levels, 0) : "";
    size_t s = BC_COUNT(spellings) - 1;
    while (s > 0 && strcmp(first, spellings[s][0]) != 0 && strcmp(first, spellings[s][1]) != 0) {
        s--;
    }
    return spellings[s];
}

static bc_status split_labels(block *own, bc_arena *arena, bc_error *error) {
    size_t count = ingest_u32_at(own->items), size = ingest_u32_at(own->items + 4), found = 0;
    const char *at = own->items + INGEST_LABELS_HEAD, *end = at + size;
    if (u8_check((const uint8_t *)at, size)) {
        return BC_FAIL_ROW(error, BC_ERR_MALFORMED, -1, own->name,
                           "Column '%s' has text that is not UTF-8, from row %" PRId64 " on.",
                           own->name, own->first_row);
    }
    const char **labels = BC_NEW(arena, const char *, bc_min(count, size));
    BC_TRY(bc_arena_status(arena, error));
    for (const char *stop; found < count && (stop = memchr(at, '\0', (size_t)(end - at)));
         at = stop + 1) {
        labels[found++] = at;
    }
    if (found < count || at < end) {
        return BC_FAIL_ROW(error, BC_ERR_MALFORMED, -1, own->name,
                           "The batch from row %" PRId64 " on does not have the %zu texts that it "
                           "announces for column '%s', each ended by NUL.",
                           own->first_row, count, own->name);
    }
    own->labels = labels;
    own->label_count = count;
    own->items = end;
    return BC_OK;
}

/* Takes the block at `*at`, with its labels in `arena`. */
static bc_status open_block(const reader *self, size_t field, int64_t first_row, size_t rows,
                            const char **at, bc_arena *arena, block *own, bc_error *error) {
    *own = (block){field,
                   self->draft->column_names[field],
                   &self->draft->tallies[field],
                   self->batches->columns[field].type,
                   first_row,
                   .items = *at};
    *at += ingest_block_size(own->type, rows, *at);
    if (own->type == INGEST_BOOL) {
        own->labels = truth_labels(own->tally);
        own->label_count = 2;
    }
    return own->type == INGEST_LABELS ? split_labels(own, arena, error) : BC_OK;
}

/* Gives the count of missing values, and sets `infinite` if there is such a value. */
BC_KERNEL static int64_t copy_floats(const char *items, size_t count, double *values,
                                     bool *infinite) {
    double missing = 0, infinities = 0;
    memcpy(values, items, count * sizeof *values);
#pragma omp simd reduction(+ : missing, infinities)
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        missing += isnan(value) ? 1.0 : 0.0;
        infinities += fabs(value) == INFINITY ? 1.0 : 0.0;
        values[i] = isnan(value) ? NAN : value;
    }
    *infinite = infinities > 0;
    return (int64_t)missing;
}

/* As in CSV, an infinity makes the column mixed. */
static void read_floats(reader *self, block *own, size_t first, size_t count) {
    bool infinite;
    own->tally->missing +=
        copy_floats(own->items + first * sizeof(double), count, self->run, &infinite);
    for (size_t i = 0; infinite && i < count; i++) {
        if (isinf(self->run[i])) {
            own->tally->coded = own->tally->dropped = true;
            note_example(self, own->tally, self->run[i] > 0 ? "Inf" : "-Inf",
                         own->first_row + (int64_t)(first + i));
        }
    }
}

static int64_t integer_at(const block *own, size_t i) {
    int64_t value;
    memcpy(&value, own->items + i * sizeof value, sizeof value);
    return value;
}

static void read_integers(reader *self, block *own, size_t first, size_t count) {
    const int64_t exact = INT64_C(1) << 53;
    int64_t missing = 0;
    bool rounded = false;
    for (size_t i = 0; i < count; i++) {
        int64_t value = integer_at(own, first + i);
        missing += value == INT64_MIN;
        rounded |= (value != INT64_MIN) & ((value > exact) | (value < -exact));
        self->run[i] = value == INT64_MIN ? NAN : (double)value;
    }
    own->tally->missing += missing;
    own->tally->rounded |= rounded;
}

static int64_t label_at(const block *own, size_t i) {
    if (own->type == INGEST_BOOL) {
        return (uint8_t)own->items[i] == NO_BOOL ? NO_LABEL : (uint8_t)own->items[i];
    }
    return (int32_t)ingest_u32_at(own->items + i * sizeof(int32_t));
}

static bc_status code_label(reader *self, block *own, size_t label, int64_t row, bc_error *error) {
    const char *text = own->labels[label];
    const bool *declared = self->declared[own->field];
    size_t number = 0;
    BC_TRY(number_level(self, own->tally, own->name, text, &number, error));
    if (declared && !own->tally->dropped &&
        (number >= self->level_counts[own->field] || !declared[number])) {
        return BC_FAIL_ROW(error, BC_ERR_DATA, row, own->name,
                           "Row %" PRId64 " of column '%s' has '%s', which is not among its "
                           "declared levels.",
                           row, own->name,
                           ingest_excerpt_of((ingest_field){text, strlen(text)}).text);
    }
    note_example(self, own->tally, text, row);
    own->codes[label] = (double)number;
    return BC_OK;
}

static bc_status read_labels(reader *self, block *own, size_t first, size_t count,
                             bc_error *error) {
    for (size_t i = 0; i < count; i++) {
        int64_t label = label_at(own, first + i), row = own->first_row + (int64_t)(first + i);
        if (label == NO_LABEL) {
            own->tally->missing++;
            self->run[i] = NAN;
            continue;
        }
        if ((uint64_t)label >= own->label_count) {
            return BC_FAIL_ROW(error, BC_ERR_MALFORMED, row, own->name,
                               "Row %" PRId64 " of column '%s' has the code %" PRId64 ", and only "
                               "%zu are defined.",
                               row, own->name, label, own->label_count);
        }
        if (own->codes[label] == UNKNOWN_CODE) {
            BC_TRY(code_label(self, own, (size_t)label, row, error));
        }
        self->run[i] = own->codes[label];
    }
    return BC_OK;
}

typedef bc_status batch_handler(reader *self, int64_t first_row, size_t rows, const char *blocks,
                                bc_error *error);

static bc_status write_values(reader *self, int64_t first_row, size_t rows, const char *blocks,
                              bc_error *error) {
    store_dataset_writer *writer = &self->draft->writer;
    for (size_t field = 0; field < writer->fields; field++) {
        BC_SCRATCH(scratch);
        block own;
        BC_TRY(open_block(self, field, first_row, rows, &blocks, &scratch, &own, error));
        own.codes = BC_RESERVE(&scratch, double, own.label_count);
        BC_TRY(bc_arena_status(&scratch, error));
        for (size_t label = 0; label < own.label_count; label++) {
            own.codes[label] = UNKNOWN_CODE;
        }
        for (size_t first = 0; first < rows; first += RUN_VALUES) {
            size_t count = bc_min(RUN_VALUES, rows - first);
            if (own.type == INGEST_FLOAT64) {
                read_floats(self, &own, first, count);
            } else if (own.type == INGEST_INT64) {
                read_integers(self, &own, first, count);
            } else {
                BC_TRY(read_labels(self, &own, first, count, error));
            }
            BC_TRY(store_dataset_write_values(writer, field, (size_t)first_row + first, self->run,
                                              count, error));
        }
    }
    return BC_OK;
}

static void append_field(const block *own, size_t i, bc_buffer *text) {
    bool in_text = own->tally->form == STORE_IN_TEXT;
    if (in_text && own->type == INGEST_INT64) {
        bc_buffer_printf(text, "%" PRId64, integer_at(own, i));
    } else if (in_text && own->labels) {
        uint64_t label = (uint64_t)label_at(own, i);
        bc_buffer_printf(text, "%s", label < own->label_count ? own->labels[label] : "");
    }
    bc_buffer_append(text, "", 1);
}

/* Of the columns whose values do not tell it: long integers, and text without its levels. */
static bc_status write_text(reader *self, int64_t first_row, size_t rows, const char *blocks,
                            bc_error *error) {
    BC_SCRATCH(scratch);
    store_dataset_writer *writer = &self->draft->writer;
    block *all = BC_NEW(&scratch, block, writer->fields);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t extent = 0;
    for (size_t field = 0; field < writer->fields; field++) {
        BC_TRY(open_block(self, field, first_row, rows, &blocks, &scratch, &all[field], error));
        extent = all[field].tally->form == STORE_IN_TEXT ? field + 1 : extent;
    }
    for (size_t i = 0; i < rows; i++) {
        self->text.size = 0;
        for (size_t field = 0; field < extent && self->text.size <= INGEST_MAX_ROW_BYTES; field++) {
            append_field(&all[field], i, &self->text);
        }
        BC_TRY(bc_buffer_status(&self->text, error));
        if (self->text.size > INGEST_MAX_ROW_BYTES) {
            return BC_FAIL_ROW(error, BC_ERR_LIMIT, first_row + (int64_t)i, "",
                               "A row is longer than the limit of %d MiB. Leave out the columns of "
                               "long text.",
                               INGEST_MAX_ROW_BYTES >> 20);
        }
        /* One long label in many rows takes few bytes in the upload. */
        if (writer->text.text.size / 4 > self->draft->settings.max_bytes) {
            return BC_FAIL(error, BC_ERR_TOO_LARGE,
                           "The table's text is too large. Upload less, or raise --max-upload.");
        }
        BC_TRY(store_text_append(&writer->text, (store_row){self->text.bytes, self->text.size, 0},
                                 error));
    }
    return BC_OK;
}

static bc_status for_each_batch(reader *self, batch_handler *handle, bc_buffer *batch,
                                bc_error *error) {
    const store_part *spool = &self->batches->spool;
    int64_t first_row = 0;
    for (uint64_t at = 0, size = 0; at < spool->size; at += sizeof size + size) {
        BC_TRY(ingest_check_stopping(self->draft, error));
        BC_TRY(store_part_read(spool, at, &size, sizeof size, error));
        batch->size = 0;
        char *bytes = bc_buffer_extend(batch, size);
        BC_TRY(bc_buffer_status(batch, error));
        BC_TRY(store_part_read(spool, at + sizeof size, bytes, size, error));
        uint32_t rows = ingest_u32_at(bytes);
        BC_TRY(handle(self, first_row, rows, bytes + sizeof rows, error));
        first_row += rows;
    }
    return BC_OK;
}

static bc_status read_all(reader *self, bc_buffer *batch, bc_error *error) {
    ingest_draft *draft = self->draft;
    for (size_t field = 0; field < draft->writer.fields; field++) {
        const ingest_typed_column *column = &self->batches->columns[field];
        ingest_tally *tally = &draft->tallies[field];
        tally->typed = true;
        tally->textual = column->type == INGEST_LABELS || column->type == INGEST_BOOL;
        tally->coded |= tally->textual;
        BC_TRY(column->levels ? declare_levels(self, field, error) : BC_OK);
    }
    BC_TRY(for_each_batch(self, write_values, batch, error));
    bool has_text = false;
    for (ingest_tally *tally = draft->tallies; tally < draft->tallies + draft->writer.fields;
         tally++) {
        tally->form = tally->rounded || (tally->textual && tally->dropped) ? STORE_IN_TEXT
                      : tally->textual                                     ? STORE_AS_LEVELS
                                                                           : STORE_AS_NUMBERS;
        tally->spellings = tally->rounded ? STORE_ANY_SPELLING : STORE_SHORTEST;
        tally->counts[tally->textual ? INGEST_TEXT : INGEST_NUMBER] =
            (int64_t)draft->writer.rows - tally->missing;
        has_text |= tally->form == STORE_IN_TEXT;
    }
    BC_TRY(has_text ? for_each_batch(self, write_text, batch, error) : BC_OK);
    return store_text_flush(&draft->writer.text, error);
}

bc_status ingest_read_batches(ingest_draft *draft, const ingest_batches *batches, bc_buffer *batch,
                              bc_error *error) {
    BC_SCRATCH(scratch);
    BC_TRY(ingest_begin_columns(draft, batches->rows, error));
    reader self = {draft, batches, BC_NEW(&scratch, bool *, draft->writer.fields),
                   BC_NEW(&scratch, size_t, draft->writer.fields),
                   .run = BC_RESERVE(&scratch, double, RUN_VALUES)};
    BC_TRY(bc_arena_status(&scratch, error));
    bc_status status = read_all(&self, batch, error);
    bc_buffer_free(&self.text);
    BC_TRY(status);
    BC_TRY(bc_arena_status(&draft->arena, error));
    return ingest_finish_columns(draft, error);
}
