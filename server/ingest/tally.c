#include "server/ingest/tally.h"

#include "server/ingest/block.h"
#include "server/ingest/limits.h"

#include <math.h>

enum { PREVIEW_ROWS = 2 * INGEST_MAX_LEVELS, FEWEST_ROWS_TO_PREVIEW = 8 * PREVIEW_ROWS };

typedef struct {
    ingest_draft *draft;
    ingest_tally *tallies;
    bool *wanted; /* the fields that this pass reads */
    bool *late;   /* those whose first text came after numbers, which another pass must code */
    size_t level_bytes;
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
    ingest_notation notation = self->draft->notation;
    ptrdiff_t number = INGEST_LEVELS_FULL;
    if (!tally->dropped) {
        self->level_bytes -= ingest_levels_bytes(&tally->levels);
        number = ingest_levels_add(&tally->levels, field, notation);
        if (number == INGEST_LEVELS_NO_MEMORY) {
            return BC_FAIL_MEMORY(error);
        }
        if (number == INGEST_LEVELS_FULL) {
            tally->dropped = true;
            ingest_levels_free(&tally->levels);
        }
        self->level_bytes += ingest_levels_bytes(&tally->levels);
        if (self->level_bytes > INGEST_MAX_TOTAL_LEVEL_BYTES) {
            return INGEST_FAIL(error, BC_ERR_LIMIT, self->line, "",
                               "The levels of the text columns take more than the limit of %d MiB. "
                               "Leave out the text columns that no model needs.",
                               INGEST_MAX_TOTAL_LEVEL_BYTES >> 20);
        }
    }
    ingest_kind kind = tally->dropped ? ingest_kind_of(field, notation)
                                      : ingest_level_at(&tally->levels, (size_t)number)->kind;
    *value = tally->dropped ? 0 : (double)number;
    tally->counts[kind]++;
    if (kind != INGEST_NUMBER) {
        note_example(self, field, &tally->first_text);
    }
    if (kind == INGEST_OTHER_NOTATION) {
        note_example(self, field, &tally->first_other_notation);
    }
    return BC_OK;
}

/* A number is matched by its value, since -999 may be written -999.0 or -999,00. */
static bool is_missing_number(const ingest_settings *settings, double value) {
    for (size_t i = 0; i < settings->missing_number_count; i++) {
        if (value == settings->missing_numbers[i]) {
            return true;
        }
    }
    return false;
}

static bc_status read_field(pass *self, size_t index, ingest_field field, double *value,
                            bc_error *error) {
    ingest_tally *tally = &self->tallies[index];
    ptrdiff_t level = tally->coded ? ingest_levels_find(&tally->levels, field) : -1;
    if (level >= 0) {
        tally->counts[ingest_level_at(&tally->levels, (size_t)level)->kind]++;
        *value = (double)level;
        return BC_OK;
    }
    const ingest_settings *settings = &self->draft->settings;
    bool number = (!tally->coded || settings->missing_number_count > 0) &&
                  ingest_read_number(field, self->draft->notation, value);
    if ((number && is_missing_number(settings, *value)) ||
        ((!number || settings->missing_words.count > 0) &&
         ingest_is_missing(field, &settings->missing_words))) {
        tally->missing++;
        *value = NAN;
        return BC_OK;
    }
    if (number && !tally->coded) {
        tally->counts[INGEST_NUMBER]++;
        tally->sum += tally->last = *value;
        if (fabs(*value) >= 0x1p53 && !strpbrk(field.text, ".,eE")) {
            tally->rounded = true;
        }
        return BC_OK;
    }
    if (!tally->coded && tally->counts[INGEST_NUMBER] > 0) {
        *tally = (ingest_tally){.coded = true};
        self->wanted[index] = false;
        self->late[index] = true;
        return BC_OK;
    }
    tally->coded = true;
    return code(self, tally, field, value, error);
}

static bc_status read_row(pass *self, store_row row, ingest_block *block, bc_error *error) {
    const char *at = row.fields, *end = row.fields + row.size;
    const atomic_bool *stopping = self->draft->settings.stopping;
    if (stopping && atomic_load(stopping)) {
        return BC_FAIL(error, BC_ERR_BUSY, "The daemon is stopping. Upload the file again later.");
    }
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
        ingest_levels_renumber(&tally->levels);
        memset(tally->counts, 0, sizeof tally->counts);
        tally->missing = 0;
        tally->sum = 0;
        self->wanted[index] = true;
        self->late[index] = false;
    }
    return BC_OK;
}

bc_status ingest_tally_text(ingest_draft *draft, ingest_tally *tallies, bc_error *error) {
    size_t rows = draft->writer.rows, fields = draft->writer.fields;
    BC_SCRATCH(scratch);
    pass self = {.draft = draft,
                 .tallies = tallies,
                 .wanted = BC_NEW(&scratch, bool, fields),
                 .late = BC_NEW(&scratch, bool, fields)};
    BC_TRY(bc_arena_status(&scratch, error));
    memset(self.wanted, true, fields);
    if (rows >= FEWEST_ROWS_TO_PREVIEW) {
        BC_TRY(preview_levels(&self, error));
    }
    BC_TRY(run_pass(&self, rows, error));
    if (memchr(self.late, true, fields)) {
        self.wanted = self.late;
        BC_TRY(run_pass(&self, rows, error));
    }
    return bc_arena_status(&draft->arena, error);
}
