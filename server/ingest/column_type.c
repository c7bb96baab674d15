#include "server/ingest/column_type.h"

#include "core/base/numerals.h"
#include "server/ingest/field.h"

#include <math.h>

/* With more distinct numbers than this a column measures something, however often a word stands in
 * for one. */
enum { MOST_NUMERIC_CODES = 20 };

static bool is_bound(const char *text) {
    return *text == '<' || *text == '>';
}

/* As 25-34, 25 – 34, 25 to 34 or 65+. */
static bool read_range(const char *text, double *low, double *high) {
    static const char *const links[] = {"-", "–", "to"};
    size_t length = bc_read_numeral(text, low);
    const char *link = text + length + strspn(text + length, " ");
    *high = INFINITY;
    if (length > 0 && strcmp(link, "+") == 0) {
        return true;
    }
    for (size_t i = 0; i < BC_COUNT(links) && length > 0; i++) {
        if (strncmp(link, links[i], strlen(links[i])) == 0) {
            const char *rest = link + strlen(links[i]);
            return bc_read_numeral(rest + strspn(rest, " "), high) > 0 && *low < *high;
        }
    }
    return false;
}

static bool has_number_within(const store_dictionary *levels, double low, double high) {
    for (size_t l = 0; l < levels->count; l++) {
        double value;
        if (store_word_at(levels, l)->tag == INGEST_NUMBER &&
            bc_read_numeral(store_text_at(levels, l), &value) && value >= low && value <= high) {
            return true;
        }
    }
    return false;
}

/* <25, 25-34 and >34, or 0, 1-2 and >2. Beside plain numbers, a bound alone is a limit of
 * detection, and a range that holds one of them is a measurement. */
static bool are_bands(const store_dictionary *levels) {
    size_t numbers = 0, bounds = 0, ranges = 0;
    for (size_t l = 0; l < levels->count; l++) {
        const char *text = store_text_at(levels, l);
        ingest_kind kind = (ingest_kind)store_word_at(levels, l)->tag;
        double low, high;
        if (kind == INGEST_NUMBER) {
            numbers++;
        } else if (is_bound(text)) {
            bounds++;
        } else if (read_range(text, &low, &high)) {
            ranges++;
            if (has_number_within(levels, low, high)) {
                return false;
            }
        } else if (kind < INGEST_TEXT) {
            return false;
        }
    }
    return ranges > 0 || (numbers == 0 && bounds > 0);
}

bc_column_type ingest_type_of_text(const store_column_entry *entry,
                                   const store_dictionary *levels) {
    size_t words = 0;
    for (size_t l = 0; l < levels->count; l++) {
        words += store_word_at(levels, l)->tag >= INGEST_TEXT;
    }
    bool mixed = entry->numeric_count >= entry->text_count ||
                 levels->count - words > bc_max(words, MOST_NUMERIC_CODES);
    bool bands = mixed && levels->count <= MOST_NUMERIC_CODES && are_bands(levels);
    return mixed && !bands && !entry->typed ? BC_COLUMN_MIXED : BC_COLUMN_CATEGORY;
}
