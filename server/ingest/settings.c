#include "server/ingest/settings.h"

#include "server/ingest/field.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *word;
    int value;
} choice;

static const choice types[] = {{"text/csv", INGEST_CSV},
                               {"text/tab-separated-values", INGEST_CSV},
                               {"application/json", INGEST_JSON},
                               {"application/x-npy", INGEST_NPY},
                               {"application/vnd.bcore.columns", INGEST_COLUMNAR},
                               {0}};
static const choice encodings[] = {{"gzip", 1}, {"x-gzip", 1}, {"identity", 0}, {"", 0}, {0}};
static const choice truths[] = {{"true", 1}, {"false", 0}, {0}};
static const choice headers[] = {{"true", INGEST_HEADER_PRESENT},
                                 {"false", INGEST_HEADER_ABSENT},
                                 {"unique", INGEST_HEADER_UNIQUE},
                                 {0}};
static const choice empties[] = {{"skip", INGEST_EMPTY_SKIPPED}, {"keep", INGEST_EMPTY_KEPT}, {0}};
static const choice marks[] = {{".", '.'}, {"point", '.'}, {",", ','}, {"comma", ','}, {0}};
static const choice delimiters[] = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                                    {"\\t", '\t'},  {"\t", '\t'},       {"pipe", '|'},
                                    {"space", ' '}, {" ", ' '},         {0}};

/* The value of the choice that is the first `size` bytes of `text`, or -1. */
static int choose(const choice *choices, const char *text, size_t size) {
    for (; choices->word; choices++) {
        if (strlen(choices->word) == size && strncasecmp(choices->word, text, size) == 0) {
            return choices->value;
        }
    }
    return -1;
}

static int choose_option(const choice *choices, const char *text) {
    return text ? choose(choices, text, strlen(text)) : 0;
}

static bc_status wrong_option(const char *name, const char *wanted, bc_error *error) {
    return BC_FAIL(error, BC_ERR_FIELD, "The option '%s' must be %s.", name, wanted);
}

static bc_status read_charset(const char *parameters, bc_arena *arena, ingest_settings *settings,
                              bc_error *error) {
    const char *name = strcasestr(parameters, "charset=");
    if (!name || !ingest_is_text(settings->type)) {
        return BC_OK;
    }
    name += strlen("charset=");
    name += *name == '"';
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || (name[size] && strchr("-_.:", name[size]))) {
        size++;
    }
    if (size == 0 || !strchr("\"; \t", name[size])) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "The charset in Content-Type must be a name such as utf-8 or windows-1252.");
    }
    if (choose((const choice[]){{"utf-8", 1}, {"utf8", 1}, {0}}, name, size) < 0) {
        settings->charset = bc_arena_printf(arena, "%.*s", (int)size, name);
    }
    return BC_OK;
}

static bc_status read_headers(const ingest_options *options, bc_arena *arena,
                              ingest_settings *settings, bc_error *error) {
    const char *content_type = options->content_type ? options->content_type : "";
    size_t size = strcspn(content_type, "; \t");
    int type = choose(types, content_type, size);
    if (type < 0) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "Send the dataset with Content-Type text/csv, application/json, "
                       "application/x-npy or application/vnd.bcore.columns.");
    }
    int gzip = choose_option(encodings, options->content_encoding);
    if (gzip < 0) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "The only Content-Encoding that is understood is gzip.");
    }
    settings->type = (ingest_type)type;
    settings->gzip = gzip;
    return read_charset(content_type + size, arena, settings, error);
}

static bc_status refuse_misplaced(const ingest_options *options, ingest_type type,
                                  bc_error *error) {
    const struct {
        const char *name, *value, *applies_to;
        bool applies;
    } uses[] = {
        {"delimiter", options->delimiter, "CSV", type == INGEST_CSV},
        {"decimal", options->decimal, "CSV", type == INGEST_CSV},
        {"skip", options->skip, "CSV", type == INGEST_CSV},
        {"footer", options->footer, "CSV", type == INGEST_CSV},
        {"header", options->header, "CSV", type == INGEST_CSV},
        {"empty", options->empty, "CSV", type == INGEST_CSV},
        {"na", options->na, "CSV and JSON", ingest_is_text(type)},
        {"keep", options->keep, "CSV and JSON", ingest_is_text(type)},
        {"transpose", options->transpose, ".npy", type == INGEST_NPY},
    };
    for (size_t i = 0; i < BC_COUNT(uses); i++) {
        if (uses[i].value && !uses[i].applies) {
            return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                           "The option '%s' is only for %s uploads. Leave it out.", uses[i].name,
                           uses[i].applies_to);
        }
    }
    return BC_OK;
}

static bc_status read_count(const char *name, const char *text, int64_t *count, bc_error *error) {
    *count = -1;
    if (text) {
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 9 || text[digits]) {
            return wrong_option(name, "a whole number, 0 or more", error);
        }
        *count = strtol(text, NULL, 10);
    }
    return BC_OK;
}

static bc_status read_words(const char *name, const char *list, bc_arena *arena, bc_strings *words,
                            bc_error *error) {
    while (*list) {
        if (words->count == INGEST_MAX_MISSING_WORDS) {
            return BC_FAIL(error, BC_ERR_LIMIT, "The option '%s' can list at most %d words.", name,
                           INGEST_MAX_MISSING_WORDS);
        }
        size_t size = strcspn(list, ",");
        ingest_field word = ingest_trimmed(list, size);
        bc_strings_add(words, arena, "%.*s", (int)word.size, word.text);
        BC_TRY(bc_arena_status(arena, error));
        list += size + (list[size] == ',');
    }
    return BC_OK;
}

static bc_status read_missing_words(const ingest_options *options, const store_segment *base,
                                    bc_arena *arena, ingest_settings *settings, bc_error *error) {
    const char *na = base ? base->missing_words : "", *keep = base ? base->kept_words : "";
    settings->na = bc_arena_printf(arena, "%s", options->na ? options->na : na);
    settings->keep = bc_arena_printf(arena, "%s", options->keep ? options->keep : keep);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(read_words("na", settings->na, arena, &settings->missing_words, error));
    BC_TRY(read_words("keep", settings->keep, arena, &settings->kept_words, error));
    for (size_t i = 0; i < settings->missing_words.count; i++) {
        ingest_field word = {settings->missing_words.items[i],
                             strlen(settings->missing_words.items[i])};
        double value;
        if (ingest_read_number(word, (ingest_notation){.decimal_mark = '.'}, &value)) {
            settings->missing_numbers[settings->missing_number_count++] = value;
        }
    }
    for (size_t i = 0; i < settings->kept_words.count; i++) {
        ingest_field word = {settings->kept_words.items[i], strlen(settings->kept_words.items[i])};
        if (word.size == 0 || !ingest_is_missing(word, &(bc_strings){0}) ||
            ingest_is_among(word, &settings->missing_words)) {
            return wrong_option(
                "keep", "some of NA, NaN, nan, null, NULL and ? that 'na' leaves out", error);
        }
    }
    return BC_OK;
}

bc_status ingest_settings_read(const ingest_options *options, const store_segment *base,
                               bc_arena *arena, ingest_settings *settings, bc_error *error) {
    *settings = (ingest_settings){.max_bytes = options->max_bytes ? options->max_bytes : INT64_MAX,
                                  .stopping = options->stopping};
    BC_TRY(read_headers(options, arena, settings, error));
    BC_TRY(refuse_misplaced(options, settings->type, error));

    const char *given = options->delimiter;
    bool symbol = given && ispunct((unsigned char)given[0]) && given[0] != '"' && !given[1];
    int delimiter = symbol ? given[0] : choose_option(delimiters, given);
    int decimal = choose_option(marks, options->decimal);
    int header = choose_option(headers, options->header);
    int empty = choose_option(empties, options->empty);
    int transpose = choose_option(truths, options->transpose);
    if (delimiter < 0) {
        return wrong_option("delimiter", "comma, semicolon, tab, pipe, space or one symbol", error);
    }
    if (decimal < 0) {
        return wrong_option("decimal", "point or comma", error);
    }
    if (header < 0) {
        return wrong_option("header", "true, false or unique", error);
    }
    if (empty < 0) {
        return wrong_option("empty", "skip or keep", error);
    }
    if (transpose < 0) {
        return wrong_option("transpose", "true or false", error);
    }
    settings->delimiter = (char)delimiter;
    settings->decimal = (char)decimal;
    settings->header = (ingest_header)header;
    settings->empty = (ingest_empty_rows)empty;
    settings->transpose = transpose;
    BC_TRY(read_count("skip", options->skip, &settings->skip, error));
    BC_TRY(read_count("footer", options->footer, &settings->footer, error));
    return read_missing_words(options, base, arena, settings, error);
}
