/* JSON: follows the document's outer brackets, and cuts out each key, the names and each row for
 * jansson to parse alone, so that memory does not grow with the file. */
#include "api/json_parse.h"
#include "server/ingest/json_rows.h"
#include "server/ingest/limits.h"
#include "server/ingest/text_values.h"

#define SHAPES                                                                                     \
    "A dataset is {\"columns\": [\"x\", …], \"rows\": [[1, …], …]} or an array of records, " \
    "[{\"x\": 1, …}, …]."

/* What must come next. */
typedef enum {
    DOCUMENT,
    FIRST_KEY,
    KEY,
    COLON,
    NAMES,
    ROWS,
    AFTER_MEMBER,
    FIRST_ROW,
    ROW,
    AFTER_ROW,
    NOTHING
} place;

typedef struct {
    place next, after_colon;
    bool records, has_rows;
    int64_t lines_before;
    char last;

    bc_buffer piece; /* empty between pieces */
    int64_t piece_line;
    int depth;
    bool quoted, escaped;

    ingest_json_rows rows;
} json_state;

static bc_status take_key(json_state *self, const char *key, bc_error *error) {
    bool names = strcmp(key, "columns") == 0;
    if (!names && strcmp(key, "rows") != 0) {
        const char *nearest = bc_nearest_name(key, (const char *[]){"columns", "rows"}, 2);
        return INGEST_FAIL(error, BC_ERR_UNKNOWN_FIELD, self->piece_line, "",
                           "A dataset has no field '%s'. The nearest is '%s'. " SHAPES,
                           ingest_excerpt_of((ingest_field){key, strlen(key)}).text, nearest);
    }
    if (names ? self->rows.named : self->has_rows) {
        return INGEST_FAIL(error, BC_ERR_MALFORMED, self->piece_line, "",
                           "The field '%s' is given twice. Remove one.", key);
    }
    self->after_colon = names ? NAMES : ROWS;
    self->next = COLON;
    return BC_OK;
}

static bc_status refuse_piece(const json_state *self, const json_error_t *failure,
                              bc_error *error) {
    bool not_finite = strstr(failure->text, "'NaN'") || strstr(failure->text, "'Infinity'") ||
                      (strstr(failure->text, "'-'") && strstr(self->piece.bytes, "-Infinity"));
    int64_t line = self->piece_line + (failure->line > 1 ? failure->line - 1 : 0);
    if (json_error_code(failure) == json_error_null_character) {
        return INGEST_FAIL(error, BC_ERR_MALFORMED, line, "",
                           "Line %lld has \\u0000, which a value cannot hold. Remove it.",
                           (long long)line);
    }
    return INGEST_FAIL(error, BC_ERR_MALFORMED, line, "", "Line %lld is not valid JSON: %s.%s",
                       (long long)line, failure->text,
                       not_finite ? " JSON has no NaN or infinity: write null for a missing value."
                       : json_error_code(failure) == json_error_invalid_utf8
                           ? " Name the file's charset in Content-Type, or save it as UTF-8."
                           : "");
}

static bc_status take_piece(json_state *self, ingest_draft *draft, bc_error *error) {
    json_error_t failure;
    json_auto_t *value = NULL;
    BC_TRY(api_json_parse(self->piece.bytes, self->piece.size,
                          JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL,
                          &value, &failure, error));
    if (!value) {
        return refuse_piece(self, &failure, error);
    }
    self->piece.size = 0;
    ingest_json_piece piece = {value, self->piece.bytes, self->piece_line};
    if (self->next == KEY) {
        return take_key(self, json_string_value(value), error);
    }
    if (self->next == NAMES) {
        self->next = AFTER_MEMBER;
        return ingest_json_take_names(&self->rows, draft, piece, error);
    }
    self->next = AFTER_ROW;
    return self->records ? ingest_json_take_record(&self->rows, draft, piece, error)
                         : ingest_json_take_array(&self->rows, draft, piece, error);
}

static void count_line(json_state *self, char byte) {
    self->lines_before += byte == '\r' || (byte == '\n' && self->last != '\r');
    self->last = byte;
}

/* Adds bytes to the piece until it ends or they do. */
static bc_status cut_piece(json_state *self, ingest_draft *draft, const char **cursor,
                           const char *end, bc_error *error) {
    const char *start = *cursor, *at = start;
    bool whole = false;
    while (at < end && !whole && self->depth <= INGEST_MAX_NESTING) {
        char byte = *at++;
        count_line(self, byte);
        if (self->quoted) {
            /* A line end in a string is an error, which is best reported where it is. */
            self->quoted = self->escaped || byte != '"';
            self->escaped = !self->escaped && byte == '\\';
            whole = byte == '\n';
        } else {
            self->quoted = byte == '"';
            self->depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
        }
        whole |= !self->quoted && self->depth == 0;
    }
    *cursor = at;
    bc_buffer_append(&self->piece, start, (size_t)(at - start));
    BC_TRY(bc_buffer_status(&self->piece, error));
    if (self->depth > INGEST_MAX_NESTING) {
        return INGEST_FAIL(error, BC_ERR_LIMIT, self->piece_line, "",
                           "Brackets are nested deeper than the limit of %d. " SHAPES,
                           INGEST_MAX_NESTING);
    }
    if (self->piece.size > INGEST_MAX_ROW_BYTES) {
        return ingest_refuse_long_row(self->piece_line, error);
    }
    return whole ? take_piece(self, draft, error) : BC_OK;
}

static bc_status refuse_byte(const json_state *self, char byte, bc_error *error) {
    static const char *const wanted[] = {[DOCUMENT] = "'{' or '['",
                                         [KEY] = "a key in double quotes",
                                         [COLON] = "':'",
                                         [NAMES] = "an array of names",
                                         [ROWS] = "an array of rows",
                                         [AFTER_MEMBER] = "',' or '}'",
                                         [ROW] = "a row",
                                         [AFTER_ROW] = "',' or ']'",
                                         [NOTHING] = "nothing more"};
    bool wants_value =
        self->next == DOCUMENT || self->next == NAMES || self->next == ROWS || self->next == ROW;
    bool other_value =
        wants_value && self->next != DOCUMENT && byte && strchr("[{\"-0123456789tfn", byte);
    int64_t line = self->lines_before + 1;
    if ((self->next == ROW && byte == ']') || (self->next == KEY && byte == '}')) {
        return INGEST_FAIL(error, BC_ERR_MALFORMED, line, "",
                           "JSON allows no comma before the '%c' on line %lld. Remove it.", byte,
                           (long long)line);
    }
    if (byte == '/' || byte == '#' || byte == '`') {
        return INGEST_FAIL(
            error, BC_ERR_MALFORMED, line, "",
            "Line %lld has a comment or a code fence, which JSON does not allow. Remove it.",
            (long long)line);
    }
    return INGEST_FAIL(error, other_value ? BC_ERR_FIELD : BC_ERR_MALFORMED, line, "",
                       "On line %lld the JSON should have %s%s. " SHAPES, (long long)line,
                       wanted[self->next],
                       self->next != ROW ? ""
                       : self->records   ? " that is an object"
                                         : " that is an array");
}

/* Moves on by a byte of punctuation. False if it is not one that can come here. */
static bool follow(json_state *self, char byte) {
    place next = self->next;
    if (next == DOCUMENT && (byte == '{' || byte == '[')) {
        self->records = byte == '[';
        self->next = self->records ? FIRST_ROW : FIRST_KEY;
    } else if ((next == FIRST_KEY || next == AFTER_MEMBER) && byte == '}') {
        self->next = NOTHING;
    } else if ((next == FIRST_ROW || next == AFTER_ROW) && byte == ']') {
        self->next = self->records ? NOTHING : AFTER_MEMBER;
    } else if ((next == AFTER_MEMBER || next == AFTER_ROW) && byte == ',') {
        self->next = next == AFTER_ROW ? ROW : KEY;
    } else if (next == COLON && byte == ':') {
        self->next = self->after_colon;
    } else if (next == ROWS && byte == '[') {
        self->has_rows = true;
        self->next = FIRST_ROW;
    } else {
        return false;
    }
    return true;
}

static bc_status begin_piece(json_state *self, char byte, bc_error *error) {
    self->next = self->next == FIRST_KEY ? KEY : self->next == FIRST_ROW ? ROW : self->next;
    self->piece_line = self->lines_before + 1;
    bool fits = (self->next == KEY && byte == '"') || (self->next == NAMES && byte == '[') ||
                (self->next == ROW && byte == (self->records ? '{' : '['));
    return fits ? BC_OK : refuse_byte(self, byte, error);
}

static bc_status feed(void *state, ingest_draft *draft, const char *bytes, size_t size,
                      bc_error *error) {
    json_state *self = state;
    for (const char *at = bytes, *end = bytes + size; at < end;) {
        if (self->piece.size == 0) {
            if (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t' || follow(self, *at)) {
                count_line(self, *at++);
                continue;
            }
            BC_TRY(begin_piece(self, *at, error));
        }
        BC_TRY(cut_piece(self, draft, &at, end, error));
    }
    return BC_OK;
}

static bc_status finish(void *state, ingest_draft *draft, bc_error *error) {
    json_state *self = state;
    if (self->piece.size > 0) {
        BC_TRY(take_piece(self, draft, error));
    }
    if (self->next != NOTHING) {
        return INGEST_FAIL(error, BC_ERR_MALFORMED, self->lines_before + 1, "",
                           "The JSON ends before its brackets close. Upload the whole file.");
    }
    if (self->records) {
        BC_TRY(ingest_settle_names(draft, error));
    } else if (!self->rows.named || !self->has_rows) {
        const char *pointer = self->rows.named ? "/rows" : "/columns";
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer, "The field '%s' is missing. " SHAPES,
                             pointer + 1);
    }
    return ingest_read_text(draft, draft->writer.text.rows, error);
}

static void free_state(void *state) {
    json_state *self = state;
    bc_buffer_free(&self->piece);
    ingest_json_rows_free(&self->rows);
}

const ingest_format ingest_json_format = {sizeof(json_state), feed, finish, free_state};
