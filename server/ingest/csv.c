/* CSV: the header, the shape of each row, and the decimal mark. */
#include "server/ingest/columns.h"
#include "server/ingest/layout.h"
#include "server/ingest/records.h"

#include <strings.h>
#include <unistr.h>

enum { DECISIVE_NUMBERS = 1000 };
enum { ONLY_DECIMAL_COMMA = 1, EITHER_MARK = 2 };

typedef struct {
    ingest_draft *draft;
    bc_buffer sample;
    bool started;
    ingest_layout layout;
    ingest_records records;

    size_t width;  /* the header's fields */
    size_t needed; /* the fields up to its last name, which every row must have */
    size_t used;   /* the fields up to the last that has a name or a value */

    /* The first row of a wrong width, which is let pass if it turns out to be in the footer. */
    bool ragged;
    int64_t ragged_row;
    bc_error ragged_error;

    int64_t joined_line; /* of the first row whose quotes seem to have swallowed the next */
    int64_t totals_line, totals_row; /* of the latest row that is labelled as a total */
    int64_t totals_rows;
    /* Numbers that only a decimal point fits, only a comma, or both with different values. */
    size_t points, commas, undecided;
    char *readings; /* for each field, whether it has had ONLY_DECIMAL_COMMA and EITHER_MARK */
} csv_state;

static const char *name_of(const csv_state *self, size_t field) {
    return field < self->draft->names.count ? self->draft->names.items[field] : "";
}

/* A shortcut, which is false for under 8 bytes. */
static bool is_plainly_ascii(const uint8_t *bytes, size_t size) {
    uint64_t bits = 0, word;
    if (size < sizeof word) {
        return false;
    }
    memcpy(&bits, bytes + size - sizeof word, sizeof word);
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        bits |= word;
    }
    return (bits & 0x8080808080808080) == 0;
}

static bc_status check_characters(const csv_state *self, const ingest_record *record,
                                  bc_error *error) {
    const uint8_t *bytes = (const uint8_t *)record->fields;
    const uint8_t *wrong =
        is_plainly_ascii(bytes, record->size) ? NULL : u8_check(bytes, record->size);
    if (!wrong) {
        return BC_OK;
    }
    size_t field = 0;
    for (; bytes < wrong; bytes++) {
        field += *bytes == 0;
    }
    const char *charset = self->draft->settings.charset;
    return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, record->line, name_of(self, field),
                       "Line %lld has bytes that are not %s. Name the file's charset, as in "
                       "'Content-Type: text/csv; charset=windows-1252', or save it as UTF-8.",
                       (long long)record->line, charset ? charset : "UTF-8");
}

static bc_status read_header(csv_state *self, const ingest_record *record, bc_error *error) {
    self->width = record->count;
    self->needed = self->used = record->extent;
    self->readings = BC_NEW(&self->draft->arena, char, self->width);
    BC_TRY(bc_arena_status(&self->draft->arena, error));
    if (self->draft->settings.header == INGEST_HEADER_ABSENT) {
        return BC_OK;
    }
    const char *at = record->fields, *end = at + record->size;
    for (size_t field = 0; field < record->count; field++) {
        BC_TRY(ingest_add_name(self->draft, ingest_next_field(&at, end), record->line, error));
    }
    return BC_OK;
}

static bool could_be_number(ingest_field field) {
    return ingest_fits_mark(field, '.') || ingest_fits_mark(field, ',');
}

/* Numbers among the names suggest that the header is data, unless more names are words that stand
 * above a number. */
static bc_status check_header(csv_state *self, const ingest_record *first_row, bc_error *error) {
    ingest_draft *draft = self->draft;
    const char *at = first_row->fields, *end = at + first_row->size, *example = NULL;
    size_t numbers = 0, words = 0;
    for (size_t field = 0; field < draft->names.count; field++) {
        ingest_field name = {name_of(self, field), strlen(name_of(self, field))};
        bool above_number = could_be_number(ingest_next_field(&at, end));
        if (could_be_number(name)) {
            numbers++;
            example = example ? example : name.text;
        } else {
            words += above_number && !ingest_is_missing(name, &draft->settings.missing_words);
        }
    }
    if (example && numbers >= words && draft->settings.header == INGEST_HEADER_UNSTATED) {
        return INGEST_FAIL(
            error, BC_ERR_AMBIGUOUS, draft->names_line, "",
            "Line %lld should be the header, but has numbers such as %.40s. Give "
            "header=false if the file has no header, header=true if these are the "
            "names, or skip=N if the header comes after N lines.%s",
            (long long)draft->names_line, example,
            self->layout.title_line == 0
                ? ""
                : " The text above it is taken for a title. If that is the header, give skip=0, "
                  "with delimiter=semicolon for one column of decimal commas.");
    }
    return ingest_settle_names(draft, error);
}

static void note_ragged(csv_state *self, const ingest_record *record) {
    self->ragged = true;
    self->ragged_row = self->draft->writer.text.rows;
    const char *advice =
        record->count < self->width
            ? "Add the missing fields or, if notes follow the table, give footer=N to leave out "
              "the last N rows."
        : self->ragged_row > 0
            ? "Put quotes around a value that holds the delimiter."
            : "Name every column, also one of row names. If the header comes after N lines give "
              "skip=N, and if the fields are split wrongly give 'delimiter'.";
    (void)INGEST_FAIL(&self->ragged_error, BC_ERR_DATA, record->line, name_of(self, record->count),
                      "Line %lld has %zu field%s, but the table has %zu. %s",
                      (long long)record->line, record->count, record->count == 1 ? "" : "s",
                      self->width, advice);
}

static void note_totals(csv_state *self, const ingest_record *record) {
    static const char *const labels[] = {"total", "totals", "total:", "grand total", "sum"};
    const char *first = record->fields;
    while (!*first) {
        first++;
    }
    for (size_t i = 0; i < BC_COUNT(labels); i++) {
        if ((*first | 0x20) == labels[i][0] && strcasecmp(first, labels[i]) == 0) {
            self->totals_line = record->line;
            self->totals_row = self->draft->writer.text.rows;
            self->totals_rows++;
        }
    }
}

/* Two stray quotes in one column, such as ditto marks, make valid CSV with fewer rows. One value
 * then holds a whole row's delimiters for each of its line ends. */
static void note_joined_rows(csv_state *self, const ingest_record *record) {
    size_t delimiters = 0, line_ends = (size_t)(self->records.line - record->line);
    for (size_t i = 0; i < record->size; i++) {
        delimiters += record->fields[i] == self->layout.delimiter;
    }
    if (delimiters > 0 && delimiters == line_ends * (self->width - 1)) {
        self->joined_line = record->line;
    }
}

static void note_decimal_marks(csv_state *self, const ingest_record *record) {
    if (!memchr(record->fields, '.', record->size) && !memchr(record->fields, ',', record->size)) {
        return;
    }
    const char *at = record->fields, *end = at + record->size;
    for (size_t index = 0; at < end && index < self->width; index++) {
        ingest_field field = ingest_next_field(&at, end);
        if (field.size > 0 && (signed char)field.text[0] <= '9' && strpbrk(field.text, ".,")) {
            bool point = ingest_fits_mark(field, '.'), comma = ingest_fits_mark(field, ',');
            self->points += point && !comma;
            self->commas += comma && !point;
            self->undecided += point && comma;
            self->readings[index] |= !comma ? 0 : point ? EITHER_MARK : ONLY_DECIMAL_COMMA;
        }
    }
}

static bc_status take_record(void *context, const ingest_record *record, bc_error *error) {
    csv_state *self = context;
    const ingest_settings *settings = &self->draft->settings;
    store_text_writer *text = &self->draft->writer.text;
    if (record->filled == 0) {
        return BC_OK;
    }
    BC_TRY(check_characters(self, record, error));
    if (self->width == 0) {
        BC_TRY(read_header(self, record, error));
        if (settings->header != INGEST_HEADER_ABSENT) {
            return BC_OK;
        }
    }
    if (text->rows == 0) {
        BC_TRY(check_header(self, record, error));
    }
    if (record->count >= self->needed && record->extent <= self->width) {
        self->used = bc_max(self->used, record->extent);
    } else if (!self->ragged) {
        note_ragged(self, record);
    }
    if (self->ragged && text->rows - self->ragged_row >= settings->footer) {
        *error = self->ragged_error;
        return error->status;
    }
    note_totals(self, record);
    if (self->records.line > record->line && self->joined_line == 0) {
        note_joined_rows(self, record);
    }
    if (!settings->decimal && self->layout.delimiter != ',' &&
        self->points + self->commas < DECISIVE_NUMBERS) {
        note_decimal_marks(self, record);
    }
    return store_text_append(text, (store_row){record->fields, record->size, record->line}, error);
}

static bc_status start(csv_state *self, ingest_draft *draft, bc_error *error) {
    const char *sample = self->sample.bytes ? self->sample.bytes : "";
    self->draft = draft;
    self->started = true;
    BC_TRY(ingest_find_layout(&draft->settings, sample, self->sample.size, &self->layout, error));
    ingest_records_init(&self->records, self->layout.delimiter, self->layout.first_line,
                        take_record, self);
    BC_TRY(ingest_records_feed(&self->records, sample, self->sample.size, error));
    bc_buffer_free(&self->sample);
    return BC_OK;
}

static bc_status feed(void *state, ingest_draft *draft, const char *bytes, size_t size,
                      bc_error *error) {
    csv_state *self = state;
    size_t sampled = 0;
    if (!self->started) {
        sampled = bc_min(size, INGEST_SAMPLE_BYTES - self->sample.size);
        bc_buffer_append(&self->sample, bytes, sampled);
        BC_TRY(bc_buffer_status(&self->sample, error));
        if (self->sample.size < INGEST_SAMPLE_BYTES) {
            return BC_OK;
        }
        BC_TRY(start(self, draft, error));
    }
    return ingest_records_feed(&self->records, bytes + sampled, size - sampled, error);
}

static void warn_about_guesses(const csv_state *self, ingest_draft *draft, int64_t rows) {
    if (self->totals_rows == 1 && self->totals_row < rows && draft->settings.footer != 0) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Line %lld is labelled as a total, and is read as an observation. If it is "
                       "none, remove it, or give footer=%lld to leave out the rows from there on.",
                       (long long)self->totals_line,
                       (long long)(draft->writer.text.rows - self->totals_row));
    }
    /* Semicolons go with decimal commas. Elsewhere one column's commas prove little of another's.
     */
    const char *unsure = self->commas > self->points && self->layout.delimiter != ';'
                             ? memchr(self->readings, EITHER_MARK, self->used)
                             : NULL;
    if (unsure) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Column '%s' is read with a decimal comma, as the other columns suggest. If "
                       "1,234 means over a thousand there, give decimal=point.",
                       name_of(self, (size_t)(unsure - self->readings)));
    }
    if (self->layout.title_line > 0) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "The header is taken to be line %lld, and the text above it a title. If "
                       "that is wrong, give skip=N for the lines before the header.",
                       (long long)self->layout.first_line);
    }
    if (self->joined_line > 0) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "A quoted value that starts on line %lld looks like several rows. If it is, "
                       "remove the stray quotes around it.",
                       (long long)self->joined_line);
    }
    if (self->layout.delimiter == ';' && self->undecided > 0 && self->points + self->commas == 0) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "The point in numbers such as 1.234 is read as a decimal mark. If it marks "
                       "thousands, give decimal=comma.");
    }
    if (self->width == 1 && !draft->settings.delimiter && strchr(name_of(self, 0), ' ')) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "The table has one column. If spaces separate its fields, give "
                       "delimiter=space.");
    }
}

static bc_status finish(void *state, ingest_draft *draft, bc_error *error) {
    csv_state *self = state;
    const ingest_settings *settings = &draft->settings;
    if (!self->started) {
        BC_TRY(start(self, draft, error));
    }
    BC_TRY(ingest_records_finish(&self->records, error));
    int64_t rows = draft->writer.text.rows - (settings->footer > 0 ? settings->footer : 0);
    if (self->totals_rows == 1 && self->totals_row == rows - 1 && settings->footer < 0) {
        return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, self->totals_line, "",
                           "The last row, on line %lld, is labelled as a total. Give footer=1 to "
                           "leave it out, or footer=0 if it is an observation.",
                           (long long)self->totals_line);
    }
    BC_TRY(ingest_number_names(draft, self->used, error));
    draft->names.count = self->used;
    if (settings->decimal) {
        draft->notation = (ingest_notation){settings->decimal, .thousands = true};
    } else if (self->commas > self->points) {
        draft->notation.decimal_mark = ',';
    }
    warn_about_guesses(self, draft, rows);
    return ingest_build_columns(draft, rows, error);
}

static void free_state(void *state) {
    csv_state *self = state;
    bc_buffer_free(&self->sample);
    ingest_records_free(&self->records);
}

const ingest_format ingest_csv_format = {sizeof(csv_state), feed, finish, free_state};
