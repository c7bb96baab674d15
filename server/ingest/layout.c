#include "server/ingest/layout.h"

#include "server/ingest/records.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { SAMPLE_RECORDS = 256 };

typedef struct {
    size_t count, filled;
    int64_t line;
    char first;       /* byte of the first field */
    bool after_blank; /* a blank record came just before */
} shape;

/* The first records that are not blank, as one delimiter splits them. */
typedef struct {
    char delimiter;
    shape shapes[SAMPLE_RECORDS];
    size_t count;
    bool after_blank;
    size_t width, votes; /* the commonest number of fields above 1, and how many records have it */
} reading;

static bc_status note_shape(void *context, const ingest_record *record, bc_error *error) {
    (void)error;
    reading *self = context;
    if (record->filled > 0) {
        self->shapes[self->count++] = (shape){record->count, record->filled, record->line,
                                              record->fields[0], self->after_blank};
    }
    self->after_blank = record->filled == 0;
    return self->count == SAMPLE_RECORDS ? BC_ERR_CANCELLED : BC_OK;
}

static void vote(reading *self) {
    for (size_t first = 0; first < self->count; first++) {
        size_t width = self->shapes[first].count, votes = 0;
        for (size_t i = first; i < self->count; i++) {
            votes += self->shapes[i].count == width;
        }
        /* A delimiter in a few values of a single column does not make a table. */
        bool table = first == 0 || (votes >= 2 && 2 * votes > self->count - first);
        if (width > 1 && table && votes > self->votes) {
            self->width = width;
            self->votes = votes;
        }
    }
}

static bc_status read_sample(const char *sample, size_t size, char delimiter, int64_t first_line,
                             reading *self, bc_error *error) {
    *self = (reading){.delimiter = delimiter, .width = 1};
    ingest_records reader;
    ingest_records_init(&reader, delimiter, first_line, note_shape, self);
    bc_status status = ingest_records_feed(&reader, sample, size, error);
    if (status == BC_OK && size < INGEST_SAMPLE_BYTES) {
        status = ingest_records_finish(&reader, error);
    }
    ingest_records_free(&reader);
    vote(self);
    /* Any other failure counts against this delimiter, or is met again when the file is read. */
    return status == BC_ERR_MEMORY ? status : BC_OK;
}

/* How many records stand above the header: comments, lone cells, and short rows that a blank one
 * sets apart. */
static size_t count_titles(const reading *self) {
    size_t most_filled = 0, titles = 0;
    for (size_t i = 0; i < self->count; i++) {
        if (self->shapes[i].count == self->width) {
            most_filled = bc_max(most_filled, self->shapes[i].filled);
        }
    }
    for (size_t i = 0; i + 1 < self->count && most_filled > 1; i++) {
        const shape *record = &self->shapes[i];
        bool comment = record->first == '#' && record->count != self->width;
        bool lone = record->filled == 1 && (record->first || most_filled > 2);
        if (!comment && !lone && 2 * record->filled > most_filled) {
            break;
        }
        if (((comment || lone) && titles == i) || self->shapes[i + 1].after_blank) {
            titles = i + 1;
        }
    }
    return titles;
}

/* The delimiter that a first line such as sep=; announces to Excel, or 0. */
static char announced_delimiter(const char *sample, size_t size) {
    size_t at = size > 0 && sample[0] == '"';
    if (size < at + 6 || strncasecmp(sample + at, "sep=", 4) != 0) {
        return 0;
    }
    char delimiter = sample[at + 4], next = sample[at + 5];
    bool symbol = delimiter == '\t' || (ispunct((unsigned char)delimiter) && delimiter != '"');
    return symbol && (next == '\r' || next == '\n' || next == '"' || next == delimiter) ? delimiter
                                                                                        : 0;
}

/* As R's write.table separates its names. */
static bool has_spaced_names(const char *sample, size_t size) {
    const char *close = size > 0 && sample[0] == '"' ? memchr(sample + 1, '"', size - 1) : NULL;
    return close && sample + size - close > 2 && close[1] == ' ' && close[2] == '"';
}

bc_status ingest_find_layout(const ingest_settings *settings, const char *sample, size_t size,
                             ingest_layout *layout, bc_error *error) {
    char announced = announced_delimiter(sample, size);
    char stated = settings->delimiter ? settings->delimiter : announced;
    stated = !stated && has_spaced_names(sample, size) ? ' ' : stated;
    int64_t first_line = 1 + (settings->skip > 0 ? settings->skip : announced != 0);
    reading best, other;
    BC_TRY(read_sample(sample, size, stated ? stated : ',', first_line, &best, error));
    /* Later ones win a tie, as commas are the likeliest to stand inside values. */
    for (const char *candidate = stated ? "" : "|;\t"; *candidate; candidate++) {
        BC_TRY(read_sample(sample, size, *candidate, first_line, &other, error));
        if (other.votes > 0 && other.votes >= best.votes) {
            best = other;
        }
    }
    *layout = (ingest_layout){.delimiter = best.delimiter, .first_line = first_line};
    bool may_have_titles = settings->skip < 0 && settings->header != INGEST_HEADER_ABSENT;
    size_t titles = may_have_titles ? count_titles(&best) : 0;
    if (titles > 0) {
        layout->title_line = best.shapes[0].line;
        layout->first_line = best.shapes[titles].line;
    }
    return BC_OK;
}
