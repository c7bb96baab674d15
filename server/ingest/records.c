#include "server/ingest/records.h"

#include "server/ingest/draft.h"
#include "server/ingest/limits.h"

enum { STRICT = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL, PARSER_GROWTH = 1 << 16 };

void ingest_records_init(ingest_records *reader, char delimiter, int64_t first_line,
                         ingest_record_handler *handle, void *context) {
    *reader = (ingest_records){.delimiter = delimiter,
                               .handle = handle,
                               .context = context,
                               .line = 1,
                               .first_line = first_line};
    csv_init(&reader->parser, STRICT | (delimiter == ' ' ? CSV_EMPTY_IS_NULL : 0));
    csv_set_delim(&reader->parser, (unsigned char)delimiter);
    csv_set_blk_size(&reader->parser, PARSER_GROWTH);
}

void ingest_records_free(ingest_records *reader) {
    csv_free(&reader->parser);
    bc_buffer_free(&reader->fields);
}

/* Puts the field at `offset` of `fields`, where there is room. Returns the offset after it. */
static inline size_t put_field(ingest_record *record, char *fields, size_t offset,
                               ingest_field field) {
    memcpy(fields + offset, field.text, field.size);
    offset += field.size;
    fields[offset++] = '\0';
    record->count++;
    if (field.size > 0) {
        record->filled++;
        record->extent = record->count;
        record->size = offset;
    }
    return offset;
}

static void on_field(void *text, size_t size, void *context) {
    ingest_records *reader = context;
    if (!text) { /* between spaces that align columns */
        return;
    }
    ingest_field field = ingest_trimmed(text, size);
    size_t offset = reader->fields.size;
    reader->long_field |= field.size > INGEST_MAX_FIELD_BYTES;
    if (bc_buffer_extend(&reader->fields, field.size + 1)) {
        put_field(&reader->record, reader->fields.bytes, offset, field);
    }
}

static void on_record(int terminator, void *context) {
    (void)terminator;
    ((ingest_records *)context)->ended = true;
}

/* Comparing these gives -1 in each lane where it holds. */
typedef signed char lanes __attribute__((vector_size(16)));

static inline size_t count_lanes(lanes holds) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t halves[2];
    memcpy(halves, &holds, sizeof halves);
    return ((halves[0] & ones) + (halves[1] & ones)) * ones >> 56;
}

/* A line with no quote and nothing to trim only needs a NUL for each delimiter. `line` is a copy,
 * followed by more than a vector of delimiters. Gives false for any other line. */
static bool split_bare_line(char *line, size_t size, char delimiter, ingest_record *record) {
    if ((signed char)line[0] <= ' ' && line[0] != delimiter) {
        return false;
    }
    size_t trailing = 0, at = 0, ends = 0, filled = 0;
    while (trailing < size && line[size - 1 - trailing] == delimiter) {
        trailing++;
    }
    for (lanes here, next; at <= size; at += sizeof here) {
        memcpy(&here, line + at, sizeof here);
        memcpy(&next, line + at + 1, sizeof next);
        lanes end = here == (signed char)delimiter, last = next == (signed char)delimiter;
        /* Signed, so also each byte of a space beyond ASCII. */
        lanes padding = (end & ~last & (next <= ' ')) | (last & ~end & (here <= ' '));
        if (count_lanes(padding | (here == '"')) > 0) {
            return false;
        }
        ends += count_lanes(end);
        filled += count_lanes(last & ~end);
        here &= ~end;
        memcpy(line + at, &here, sizeof here);
    }
    record->count = ends - (at - size - 1);
    record->filled = filled;
    record->extent = filled > 0 ? record->count - trailing : 0;
    record->size = filled > 0 ? size + 1 - trailing : 0;
    return true;
}

/* The first `byte` or quote, or `end`. Fields are short, so this beats calling memchr. */
static inline const char *find_or_quote(const char *at, const char *end, char byte) {
    const uint64_t ones = 0x0101010101010101;
    for (uint64_t word; end - at >= (ptrdiff_t)sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        /* (x - ones) & ~x has its lowest high bit in the first byte of x that is zero. */
        uint64_t a = word ^ ones * (uint8_t)byte, b = word ^ ones * '"';
        uint64_t hits = (((a - ones) & ~a) | ((b - ones) & ~b)) & ones << 7;
        if (hits) {
            return at + __builtin_ctzll(hits) / 8;
        }
    }
    while (at < end && *at != byte && *at != '"') {
        at++;
    }
    return at;
}

/* Splits a line that has no quote inside a field, and no line end inside quotes, into `out`. Gives
 * the bytes that it wrote, or 0 for any other line. */
static size_t split_simple_line(const char *at, const char *end, char delimiter, char *out,
                                ingest_record *record) {
    ingest_record split = *record;
    for (size_t offset = 0;; at++) {
        bool quoted = at < end && *at == '"';
        const char *start = at + quoted,
                   *stop = find_or_quote(start, end, quoted ? '"' : delimiter);
        at = stop + quoted;
        if (at > end || (at < end && *at != delimiter)) {
            return 0;
        }
        offset = put_field(&split, out, offset, ingest_trimmed(start, (size_t)(stop - start)));
        if (at == end) {
            *record = split;
            return offset;
        }
    }
}

/* Most lines are of those two kinds, and are split several times as fast as the parser does it.
 * Leaves the record empty for any other, and gives false. */
static bool split_quickly(ingest_records *reader, const char *at, const char *end) {
    enum { SLACK = sizeof(lanes) + 1 };
    size_t size = (size_t)(end - at);
    char *out =
        size <= INGEST_MAX_FIELD_BYTES ? bc_buffer_extend(&reader->fields, size + SLACK) : NULL;
    if (!out) {
        return false;
    }
    memcpy(out, at, size);
    memset(out + size, reader->delimiter, SLACK);
    reader->fields.size = split_bare_line(out, size, reader->delimiter, &reader->record)
                              ? size + 1
                              : split_simple_line(at, end, reader->delimiter, out, &reader->record);
    reader->ended = reader->fields.size > 0;
    return reader->ended;
}

static bc_status parse(ingest_records *reader, const char *at, const char *end, bc_error *error) {
    struct csv_parser *parser = &reader->parser;
    while ((at += csv_parse(parser, at, (size_t)(end - at), on_field, on_record, reader)) < end) {
        if (csv_error(parser) != CSV_EPARSE) {
            return BC_FAIL_MEMORY(error);
        }
        if (parser->quoted) {
            return INGEST_FAIL(error, BC_ERR_MALFORMED, reader->record.line, "",
                               "Field %zu of the row on line %lld goes on after its closing quote. "
                               "Inside quotes, write a quote twice (\"\"). If the fields are "
                               "separated by something else, give the option 'delimiter'.",
                               reader->record.count + 1, (long long)reader->record.line);
        }
        /* A quote inside a field that has none around it, as in 5'11", is only a character. */
        unsigned char options = (unsigned char)csv_get_opts(parser);
        csv_set_opts(parser, options & ~CSV_STRICT);
        at += csv_parse(parser, at, 1, on_field, on_record, reader);
        csv_set_opts(parser, options);
    }
    return BC_OK;
}

static bc_status deliver(ingest_records *reader, bc_error *error) {
    ingest_record *record = &reader->record;
    if (reader->fields.failed) {
        return BC_FAIL_MEMORY(error);
    }
    if (reader->long_field || reader->parser.entry_pos > INGEST_MAX_FIELD_BYTES + 1) {
        return ingest_refuse_long_field(record->line, "", error);
    }
    if (record->count > INGEST_MAX_COLUMNS) {
        return ingest_refuse_columns(record->line, error);
    }
    if (reader->fields.size > INGEST_MAX_ROW_BYTES) {
        return ingest_refuse_long_row(record->line, error);
    }
    if (!reader->ended) {
        return BC_OK;
    }
    record->fields = reader->fields.bytes ? reader->fields.bytes : "";
    reader->begun = reader->ended = false;
    reader->fields.size = 0;
    return reader->handle(reader->context, record, error);
}

/* Reads the text before `stop`, and the line end there if `whole`. */
static bc_status read_line(ingest_records *reader, const char *at, const char *stop, bool whole,
                           bc_error *error) {
    bool alone = whole && !reader->begun;
    if (!reader->begun) {
        reader->begun = true;
        reader->record = (ingest_record){.line = reader->line, .quoted = at < stop && *at == '"'};
    }
    if (!alone || reader->delimiter == ' ' || !split_quickly(reader, at, stop)) {
        BC_TRY(parse(reader, at, stop + whole, error));
    }
    return deliver(reader, error);
}

static const char *find(const char *at, const char *end, char byte) {
    const char *found = memchr(at, byte, (size_t)(end - at));
    return found ? found : end;
}

bc_status ingest_records_feed(ingest_records *reader, const char *bytes, size_t size,
                              bc_error *error) {
    const char *end = bytes + size, *zero = find(bytes, end, '\0');
    const char *feed = find(bytes, zero, '\n'), *carriage = find(bytes, zero, '\r');
    for (const char *at = bytes; at < zero;) {
        feed = feed < at ? find(at, zero, '\n') : feed;
        carriage = carriage < at ? find(at, zero, '\r') : carriage;
        const char *stop = feed < carriage ? feed : carriage;
        bool whole = stop < zero, second_half = reader->after_return && *at == '\n';
        if (reader->line >= reader->first_line && (reader->begun || !second_half)) {
            BC_TRY(read_line(reader, at, stop, whole, error));
        }
        reader->line += whole && !second_half;
        reader->after_return = whole && *stop == '\r';
        at = stop + whole;
    }
    if (zero < end) {
        return INGEST_FAIL(error, BC_ERR_MALFORMED, reader->line, "",
                           "Line %lld has a NUL byte, which text does not. If the file is UTF-16, "
                           "give charset=utf-16le in Content-Type. Otherwise save it again as CSV.",
                           (long long)reader->line);
    }
    return BC_OK;
}

bc_status ingest_records_finish(ingest_records *reader, bc_error *error) {
    if (!reader->begun) {
        return BC_OK;
    }
    if (csv_fini(&reader->parser, on_field, on_record, reader) != 0) {
        return INGEST_FAIL(error, BC_ERR_MALFORMED, reader->record.line, "",
                           "A quote that opens in the row on line %lld is never closed. Close it, "
                           "or check that the file is whole.",
                           (long long)reader->record.line);
    }
    return deliver(reader, error);
}
