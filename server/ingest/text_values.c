#include "server/ingest/text_values.h"

#include "server/ingest/block.h"
#include "server/ingest/columns.h"
#include "server/ingest/levels.h"

#include <math.h>

enum { PREVIEW_ROWS = 2 * INGEST_SURE_LEVELS, FEWEST_ROWS_TO_PREVIEW = 8 * PREVIEW_ROWS };

typedef struct {
    ingest_draft *draft;
    ingest_tally *tallies;
    bool *wanted; /* the fields that this pass reads */
    bool *late;   /* those whose first text came after numbers, which another pass must code */
    int64_t row, line;
} pass;

static void note_example(const pass *self, ingest_field field, ingest_example *example) {
    if (!example->text) {
        *example = (ingest_example){
            bc_arena_printf(&self->draft->arena, "%s", ingest_excerpt_of(field).text), self->row,
            self->line};
    }
}

/* For a text that is not among the levels. */
static bc_status code(pass *self, ingest_tally *tally, ingest_field field, double *value,
                      bc_error *error) {
    ingest_kind kind = ingest_kind_of(field, self->draft->notation);
    size_t number = 0;
    BC_TRY(ingest_add_level(self->draft, tally, field, kind, self->line, &number, error));
    *value = (double)number;
    tally->counts[kind]++;
    if (kind != INGEST_NUMBER) {
        note_example(self, field, &tally->first_text);
    }
    if (kind == INGEST_OTHER_NOTATION) {
        note_example(self, field, &tally->first_other_notation);
    }
    return BC_OK;
}

/* Whole numbers of up to 15 digits, as 117 or as 117.0, are different if their texts are. */
static unsigned spelling_of(ingest_field field) {
    bool negative = field.text[0] == '-';
    const char *digits = field.text + negative, *end = digits;
    while (*end >= '0' && *end <= '9') {
        end++;
    }
    if (end == digits || end - digits > 15 || (*digits == '0' && (negative || end > digits + 1))) {
        return STORE_ANY_SPELLING;
    }
    return !*end ? STORE_SHORTEST : strcmp(end, ".0") == 0 ? STORE_POINT_ZERO : STORE_ANY_SPELLING;
}

static void note_number(ingest_tally *tally, ingest_field field, double value) {
    tally->counts[INGEST_NUMBER]++;
    tally->sum += tally->last = value;
    if (tally->spellings <= STORE_POINT_ZERO) {
        tally->spellings |= spelling_of(field);
    }
    if (fabs(value) >= 0x1p53 && !strpbrk(field.text, ".,eE")) {
        tally->rounded = true;
    }
}

/* Leaves the field to another pass, which codes it from its first row. */
static void code_later(pass *self, size_t index) {
    ingest_tally *tally = &self->tallies[index];
    *tally = (ingest_tally){.inherited = tally->inherited, .coded = true};
    self->wanted[index] = false;
    self->late[index] = true;
}

/* A word that `keep` names is a level among text, and missing among numbers. */
static bool means_missing(const ingest_settings *settings, ingest_tally *tally,
                          ingest_field field) {
    if (!ingest_is_missing(field, &settings->missing_words)) {
        return false;
    }
    bool kept = ingest_is_among(field, &settings->kept_words);
    tally->has_kept_word |= kept;
    tally->has_na |= !kept && strcmp(field.text, "NA") == 0;
    return !kept || !tally->coded;
}

static bc_status read_field(pass *self, size_t index, ingest_field field, double *value,
                            bc_error *error) {
    ingest_tally *tally = &self->tallies[index];
    ptrdiff_t level =
        tally->coded ? store_dictionary_find(&tally->levels, field.text, field.size) : -1;
    uint32_t kind = level >= 0 ? store_word_at(&tally->levels, (size_t)level)->tag : INGEST_MISSING;
    if (kind != INGEST_MISSING) {
        tally->counts[kind]++;
        *value = (double)level;
        return BC_OK;
    }
    const ingest_settings *settings = &self->draft->settings;
    bool number = (!tally->coded || settings->missing_number_count > 0) &&
                  ingest_read_number(field, self->draft->notation, value);
    if ((number && ingest_is_missing_number(settings, *value)) ||
        ((!number || settings->missing_words.count > 0) && means_missing(settings, tally, field))) {
        tally->missing++;
        *value = NAN;
        return BC_OK;
    }
    if (number && !tally->coded) {
        note_number(tally, field, *value);
        return BC_OK;
    }
    if (!tally->coded && (tally->counts[INGEST_NUMBER] > 0 || tally->has_kept_word)) {
        code_later(self, index);
        return BC_OK;
    }
    tally->coded = true;
    return code(self, tally, field, value, error);
}

static bc_status read_row(pass *self, store_row row, ingest_block *block, bc_error *error) {
    const char *at = row.fields, *end = row.fields + row.size;
    BC_TRY(ingest_check_stopping(self->draft, error));
    self->line = row.line;
    for (size_t index = 0; index < self->draft->writer.fields; index++) {
        ingest_field field = ingest_next_field(&at, end);
        if (self->wanted[index]) {
            double value = 0;
            BC_TRY(read_field(self, index, field, &value, error));
            ingest_block_set(block, index, value);
        }
    }
    return ingest_block_end_row(block, error);
}

static bc_status run_pass(pass *self, size_t rows, bc_error *error) {
    store_dataset_writer *writer = &self->draft->writer;
    BC_SCRATCH(scratch);
    ingest_block block = ingest_block_new(writer, self->wanted, &scratch);
    bc_status status = bc_arena_status(&scratch, error);
    store_text_scan scan = {.text = &writer->text.text};
    for (self->row = 0; status == BC_OK && self->row < (int64_t)rows; self->row++) {
        store_row row;
        status = store_text_next(&scan, &row, error);
        if (status == BC_OK) {
            status = read_row(self, row, &block, error);
        }
    }
    bc_buffer_free(&scan.window);
    return status;
}

/* The first rows usually hold every level. Numbered in their final order from the start, a column
 * then needs no recoding, and goes to the disk once. */
static bc_status preview_levels(pass *self, bc_error *error) {
    BC_TRY(run_pass(self, PREVIEW_ROWS, error));
    for (size_t index = 0; index < self->draft->writer.fields; index++) {
        ingest_tally *tally = &self->tallies[index];
        store_dictionary_sort(&tally->levels, ingest_inherited_levels(tally));
        memset(tally->counts, 0, sizeof tally->counts);
        tally->missing = 0;
        tally->sum = 0;
        self->wanted[index] = true;
        self->late[index] = false;
    }
    return BC_OK;
}

static bool has_only_kept_words(const pass *self, const ingest_tally *tally) {
    const store_column *before = tally->inherited;
    return tally->has_kept_word && !tally->coded && tally->counts[INGEST_NUMBER] == 0 &&
           (!before || before->entry.missing == (int64_t)self->draft->writer.facts.first_row);
}

bc_status ingest_read_text(ingest_draft *draft, int64_t rows, bc_error *error) {
    BC_TRY(ingest_begin_columns(draft, rows > 0 ? (uint64_t)rows : 0, error));
    BC_TRY(store_text_flush(&draft->writer.text, error));
    size_t fields = draft->writer.fields;
    BC_SCRATCH(scratch);
    pass self = {.draft = draft,
                 .tallies = draft->tallies,
                 .wanted = BC_NEW(&scratch, bool, fields),
                 .late = BC_NEW(&scratch, bool, fields)};
    BC_TRY(bc_arena_status(&scratch, error));
    memset(self.wanted, true, fields);
    if (rows >= FEWEST_ROWS_TO_PREVIEW) {
        BC_TRY(preview_levels(&self, error));
    }
    BC_TRY(run_pass(&self, (size_t)rows, error));
    for (size_t index = 0; index < fields; index++) {
        if (has_only_kept_words(&self, &draft->tallies[index])) {
            code_later(&self, index);
        }
    }
    if (memchr(self.late, true, fields)) {
        self.wanted = self.late;
        BC_TRY(run_pass(&self, (size_t)rows, error));
    }
    BC_TRY(bc_arena_status(&draft->arena, error));
    return ingest_finish_columns(draft, error);
}
