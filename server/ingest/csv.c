/* CSV: the header, the shape of each row, and the decimal mark. */
#include "server/ingest/layout.h"
#include "server/ingest/records.h"
#include "server/ingest/text_values.h"
#include "server/store/dataset_dictionary.h"

#include <strings.h>
#include <unistr.h>

enum { DECISIVE_NUMBERS = 1000, COMPARED_ROW_NAMES = 10000 };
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

    int64_t rows; /* that have a value */

    /* Rows with every field empty. Those since the last that has a value wait, as they may be the
     * end of the file. */
    int64_t waiting_line, waiting_rows;
    int64_t first_empty_line, empty_rows; /* inside the table */

    /* The header has no name for the first field, as in R's write.table. */
    bool row_names;
    store_dictionary seen_names;

    /* The first row of a wrong width, which is let pass if it turns out to be in the footer. */
    bool ragged;
    int64_t ragged_row;
    bc_error ragged_error;

    int64_t joined_line; /* of the first row whose quotes seem to have swallowed the next */
    int64_t totals_line, totals_row; /* of the latest row that is labelled as a total */
    int64_t totals_rows;
    /* Numbers that only a decimal point fits, only a comma, or both with different values. */
    size_t points, commas, undecided;
    ingest_excerpt grouped[2]; /* a number with marks between thousands, by point or by comma */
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
    self->readings = BC_NEW(&self->draft->arena, char, self->width + 1);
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
    self->ragged_row = self->rows;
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
            self->totals_row = self->rows;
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

/* A number with a point or a comma has one reading if it has a second mark too: 1,234,567,
 * 12.500,25 or 12 500.25. Points alone may be an address. Past the first rows, only those with a
 * comma are worth the look. */
static void note_thousands(csv_state *self, const ingest_record *record) {
    if (*self->grouped[0].text || *self->grouped[1].text ||
        (self->rows >= DECISIVE_NUMBERS && !memchr(record->fields, ',', record->size))) {
        return;
    }
    size_t points = 0, commas = 0, spaces = 0, start = 0;
    for (size_t i = 0; i < record->size; i++) {
        char byte = record->fields[i];
        points += byte == '.';
        commas += byte == ',';
        spaces += byte == ' ' || byte == '\'' || (signed char)byte < 0;
        if (byte != '\0') {
            continue;
        }
        ingest_field field = {record->fields + start, i - start};
        bool spaced = spaces > 0 && strncmp(field.text, "−", strlen("−")) != 0;
        if (((commas > 0 && points + commas > 1) || (spaced && points + commas == 1)) &&
            could_be_number(field)) {
            self->grouped[!ingest_fits_mark(field, '.')] = ingest_excerpt_of(field);
        }
        points = commas = spaces = 0;
        start = i + 1;
    }
}

/* Between commas, an extra field is more likely a value's own comma, unless the row starts with a
 * quote. */
static bc_status find_row_names(csv_state *self, const ingest_record *first_row, bc_error *error) {
    ingest_draft *draft = self->draft;
    self->row_names = draft->settings.header != INGEST_HEADER_ABSENT && *name_of(self, 0) &&
                      self->needed == self->width && first_row->extent == self->width + 1 &&
                      first_row->count == first_row->extent && *first_row->fields &&
                      (first_row->quoted || self->layout.delimiter != ',');
    if (!self->row_names) {
        return BC_OK;
    }
    note_ragged(self, first_row); /* for names that turn out to be none */
    self->ragged = false;
    self->width = self->needed = self->used = self->width + 1;
    BC_TRY(ingest_add_name(draft, (ingest_field){"", 0}, draft->names_line, error));
    const char **names = draft->names.items, *empty = names[self->width - 1];
    memmove(names + 1, names, (self->width - 1) * sizeof *names);
    names[0] = empty;
    return BC_OK;
}

/* No two rows have the same name. */
static bc_status check_row_name(csv_state *self, const char *name, bc_error *error) {
    if (store_dictionary_find(&self->seen_names, name, strlen(name)) >= 0) {
        *error = self->ragged_error;
        return error->status;
    }
    return store_dictionary_add(&self->seen_names, name, strlen(name), 0) ==
                   STORE_DICTIONARY_NO_MEMORY
               ? BC_FAIL_MEMORY(error)
               : BC_OK;
}

/* Bare separators are a spreadsheet's blank row, or a data frame's row of missing values. So is a
 * blank line in a single column. */
static void note_empty_record(csv_state *self, const ingest_record *record) {
    if (self->width > 0 && bc_max(record->count, 1) >= self->needed) {
        self->waiting_line = self->waiting_rows++ ? self->waiting_line : record->line;
    }
}

static bc_status take_waiting_rows(csv_state *self, bc_error *error) {
    const ingest_settings *settings = &self->draft->settings;
    for (; self->waiting_rows > 0; self->waiting_rows--, self->waiting_line++) {
        self->first_empty_line = self->empty_rows++ ? self->first_empty_line : self->waiting_line;
        if (settings->empty == INGEST_EMPTY_KEPT) {
            BC_TRY(store_text_append(&self->draft->writer.text,
                                     (store_row){"", 0, self->waiting_line}, error));
        }
    }
    return BC_OK;
}

static bc_status take_record(void *context, const ingest_record *record, bc_error *error) {
    csv_state *self = context;
    const ingest_settings *settings = &self->draft->settings;
    store_text_writer *text = &self->draft->writer.text;
    if (record->filled == 0) {
        note_empty_record(self, record);
        return BC_OK;
    }
    BC_TRY(check_characters(self, record, error));
    if (self->width == 0) {
        BC_TRY(read_header(self, record, error));
        if (settings->header != INGEST_HEADER_ABSENT) {
            return BC_OK;
        }
    }
    if (self->rows == 0) {
        BC_TRY(find_row_names(self, record, error));
        BC_TRY(check_header(self, record, error));
    }
    if (record->count >= self->needed && record->extent <= self->width) {
        self->used = bc_max(self->used, record->extent);
    } else if (!self->ragged) {
        note_ragged(self, record);
    }
    if (self->ragged && self->rows - self->ragged_row >= settings->footer) {
        *error = self->ragged_error;
        return error->status;
    }
    if (self->row_names && !self->ragged && self->rows < COMPARED_ROW_NAMES) {
        BC_TRY(check_row_name(self, record->fields, error));
    }
    note_totals(self, record);
    if (self->records.line > record->line && self->joined_line == 0) {
        note_joined_rows(self, record);
    }
    if (!settings->decimal && self->layout.delimiter != ',' &&
        self->points + self->commas < DECISIVE_NUMBERS) {
        note_decimal_marks(self, record);
    }
    if (!settings->decimal) {
        note_thousands(self, record);
    }
    BC_TRY(take_waiting_rows(self, error));
    self->rows++;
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
                       (long long)self->totals_line, (long long)(self->rows - self->totals_row));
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
    if (self->layout.delimiter == ';' && self->undecided > 0 && self->points + self->commas == 0 &&
        draft->notation.decimal_mark == '.') {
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

static void warn_about_shape(const csv_state *self, ingest_draft *draft) {
    if (self->row_names) {
        bc_strings_add(
            &draft->warnings, &draft->arena,
            "The header has one name fewer than the rows have fields, so the first field "
            "is taken for row names, as R writes them. If another name is missing, add "
            "it.");
    }
    if (self->empty_rows > 0 && draft->settings.empty == INGEST_EMPTY_UNSTATED) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Left out %lld empty row%s, from line %lld on, so later rows and their "
                       "predictions move up. If an empty row is an observation with every value "
                       "missing, give empty=keep.",
                       (long long)self->empty_rows, self->empty_rows == 1 ? "" : "s",
                       (long long)self->first_empty_line);
    }
}

static void settle_notation(const csv_state *self, ingest_draft *draft) {
    if (draft->settings.decimal) {
        draft->notation = (ingest_notation){draft->settings.decimal, .thousands = true};
        return;
    }
    const store_manifest *before = draft->base ? &draft->base->facts : NULL;
    bool as_before = before && self->points + self->commas == 0 && self->layout.delimiter != ',';
    bool comma = as_before ? before->decimal_mark == ',' : self->commas > self->points;
    char mark = comma ? ',' : '.';
    const char *grouped = self->grouped[comma].text;
    draft->notation = (ingest_notation){
        mark, *grouped || (before && before->thousands && before->decimal_mark == (uint64_t)mark)};
    if (*grouped) {
        bc_strings_add(
            &draft->warnings, &draft->arena,
            "Numbers are read with marks between thousands and a decimal %s, because of '%s'.",
            comma ? "comma" : "point", grouped);
    }
}

/* The stored rows up to the end of the first `filled` that have a value. */
static bc_status count_stored_rows(const csv_state *self, int64_t filled, int64_t *rows,
                                   bc_error *error) {
    store_text_writer *text = &self->draft->writer.text;
    *rows = filled == self->rows ? text->rows : filled;
    if (filled == self->rows || text->rows == self->rows) {
        return BC_OK;
    }
    bc_status status = store_text_flush(text, error);
    store_text_scan scan = {.text = &text->text};
    for (*rows = 0; status == BC_OK && filled > 0; ++*rows) {
        store_row row = {0};
        status = store_text_next(&scan, &row, error);
        filled -= row.size > 0;
    }
    bc_buffer_free(&scan.window);
    return status;
}

static bc_status finish(void *state, ingest_draft *draft, bc_error *error) {
    csv_state *self = state;
    const ingest_settings *settings = &draft->settings;
    if (!self->started) {
        BC_TRY(start(self, draft, error));
    }
    BC_TRY(ingest_records_finish(&self->records, error));
    if (settings->empty == INGEST_EMPTY_KEPT && settings->footer <= 0) {
        BC_TRY(take_waiting_rows(self, error));
    }
    int64_t rows = self->rows - (settings->footer > 0 ? settings->footer : 0), stored = 0;
    if (self->totals_rows == 1 && self->totals_row == rows - 1 && settings->footer < 0) {
        return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, self->totals_line, "",
                           "The last row, on line %lld, is labelled as a total. Give footer=1 to "
                           "leave it out, or footer=0 if it is an observation.",
                           (long long)self->totals_line);
    }
    BC_TRY(ingest_number_names(draft, self->used, error));
    draft->names.count = self->used;
    BC_TRY(count_stored_rows(self, rows, &stored, error));
    settle_notation(self, draft);
    warn_about_guesses(self, draft, rows);
    warn_about_shape(self, draft);
    return ingest_read_text(draft, stored, error);
}

static void free_state(void *state) {
    csv_state *self = state;
    bc_buffer_free(&self->sample);
    store_dictionary_free(&self->seen_names);
    ingest_records_free(&self->records);
}

const ingest_format ingest_csv_format = {sizeof(csv_state), feed, finish, free_state};
