/* A number column by its texts, in which 0117 is not 117. */
#include "core/base/numerals.h"
#include "server/store/dataset_dictionary.h"
#include "server/store/dataset_state.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

enum { ROWS_A_CHECKPOINT = 1 << 16 };

typedef struct {
    const bc_runtime *runtime;
    const double *numbers;
    double *codes; /* or NULL, if only a clash is looked for */
    store_dictionary texts, values;
    bc_buffer plain;
    bool full;

    const store_segment *segment;
    size_t field;
} speller;

static void free_speller(speller *self) {
    store_dictionary_free(&self->texts);
    store_dictionary_free(&self->values);
    bc_buffer_free(&self->plain);
}

static ptrdiff_t number_of(store_dictionary *dictionary, const char *text, size_t size) {
    ptrdiff_t number = store_dictionary_find(dictionary, text, size);
    return number >= 0 ? number : store_dictionary_add(dictionary, text, size, 0);
}

/* `text` is NULL for a missing value. */
static bc_status add_row(speller *self, int64_t row, const char *text, bc_error *error) {
    double code = NAN, value = self->numbers[row] + 0; /* -0 becomes 0 */
    if (text) {
        size_t known = self->texts.count;
        ptrdiff_t number = number_of(&self->texts, text, strlen(text));
        if (number == STORE_DICTIONARY_NO_MEMORY ||
            (self->texts.count > known &&
             number_of(&self->values, (const char *)&value, sizeof value) < 0)) {
            return BC_FAIL_MEMORY(error);
        }
        self->full |= number < 0;
        code = number < 0 ? 0 : (double)number;
    }
    if (self->codes) {
        self->codes[row] = code;
    }
    return row % ROWS_A_CHECKPOINT ? BC_OK : bc_checkpoint(self->runtime, error);
}

static bc_status add_uploaded(void *context, int64_t number, store_row row, bc_error *error) {
    speller *self = context;
    const store_manifest *facts = &self->segment->facts;
    if ((uint64_t)number >= facts->rows) { /* a footer */
        return BC_OK;
    }
    number += (int64_t)facts->first_row;
    if (isnan(self->numbers[number])) {
        return add_row(self, number, NULL, error);
    }
    size_t at = 0;
    for (size_t field = 0; field < self->field && at < row.size; field++) {
        at += strnlen(row.fields + at, row.size - at) + 1;
    }
    at = bc_min(at, row.size);
    self->plain.size = 0;
    bc_buffer_append(&self->plain, row.fields + at, strnlen(row.fields + at, row.size - at));
    BC_TRY(bc_buffer_status(&self->plain, error));
    store_plain_number(self->plain.bytes, (char)facts->decimal_mark);
    return add_row(self, number, self->plain.bytes, error);
}

static bc_status add_printed(speller *self, bc_error *error) {
    const store_manifest *facts = &self->segment->facts;
    for (uint64_t row = facts->first_row; row < facts->first_row + facts->rows; row++) {
        char text[BC_NUMERAL_SIZE];
        bool missing = isnan(self->numbers[row]);
        if (!missing) {
            bc_write_numeral(self->numbers[row], text);
        }
        BC_TRY(add_row(self, (int64_t)row, missing ? NULL : text, error));
    }
    return BC_OK;
}

static bc_status read_texts(stored_dataset *dataset, size_t column, speller *self,
                            bc_error *error) {
    for (size_t s = 0; s < dataset->segments.count; s++) {
        self->segment = &dataset->segments.items[s];
        const store_column_entry *entry = &self->segment->columns[column].entry;
        self->field = entry->field;
        if (entry->form != STORE_IN_TEXT) {
            BC_TRY(add_printed(self, error));
            continue;
        }
        STORE_PART(text);
        BC_TRY(store_load_index(dataset, s, error));
        BC_TRY(store_segment_open_text(self->segment, &text, error));
        BC_TRY(
            store_text_visit(&text, dataset->segment_states[s].index, add_uploaded, self, error));
    }
    store_column_state *state = &dataset->column_states[column];
    state->texts_read = true;
    state->clash = self->values.count < self->texts.count;
    return BC_OK;
}

static bc_status make_numerals(stored_dataset *dataset, size_t column, speller *self,
                               bc_error *error) {
    BC_TRY(read_texts(dataset, column, self, error));
    const store_dictionary *texts = &self->texts;
    size_t count = self->full ? 0 : texts->count;
    const char **levels = BC_NEW(&dataset->arena, const char *, count);
    const char *kept =
        count ? BC_COPY(&dataset->arena, char, texts->texts.bytes, texts->texts.size) : "";
    BC_TRY(bc_arena_status(&dataset->arena, error));
    for (size_t level = 0; level < count; level++) {
        levels[level] = kept + store_word_at(texts, level)->offset;
    }
    const bc_column *numbers = &dataset->base.table.columns[column];
    dataset->column_states[column].numerals = (bc_column){.name = numbers->name,
                                                          .type = BC_COLUMN_NUMERALS,
                                                          .values = self->codes,
                                                          .missing = numbers->missing,
                                                          .levels = levels,
                                                          .level_count = count,
                                                          .too_many_levels = self->full,
                                                          .row_names = numbers->row_names,
                                                          .first_text_row = -1};
    return BC_OK;
}

static bc_status spell(stored_dataset *dataset, size_t column, bool only_on_clash,
                       const bc_runtime *runtime, const bc_column **numerals, bc_error *error) {
    store_column_state *state = &dataset->column_states[column];
    speller self __attribute__((cleanup(free_speller))) = {
        runtime, .numbers = dataset->base.table.columns[column].values};
    if (only_on_clash && !state->texts_read) {
        BC_TRY(read_texts(dataset, column, &self, error));
    }
    if (only_on_clash && !state->clash) {
        return BC_OK;
    }
    if (!state->numerals.values) {
        BC_TRY(store_space_add(dataset, &self.codes, error));
        bc_status status = make_numerals(dataset, column, &self, error);
        if (status != BC_OK) {
            munmap(self.codes, dataset->column_bytes);
            return status;
        }
    }
    *numerals = &state->numerals;
    return BC_OK;
}

bc_status store_spell_column(bc_table_source *source, size_t column, bool only_on_clash,
                             const bc_runtime *runtime, const bc_column **numerals,
                             bc_error *error) {
    stored_dataset *self = store_dataset_of(source);
    uint64_t spellings = store_last_segment(self)->columns[column].entry.spellings;
    *numerals = NULL;
    if (only_on_clash && spellings <= STORE_POINT_ZERO) {
        return BC_OK;
    }
    BC_TRY(store_load_column(source, column, runtime, error));
    pthread_mutex_lock(&self->mutex);
    bc_status status = spell(self, column, only_on_clash, runtime, numerals, error);
    pthread_mutex_unlock(&self->mutex);
    return status;
}
