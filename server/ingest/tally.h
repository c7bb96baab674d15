/* What each field of an upload holds, as its values are written. */
#pragma once

#include "server/ingest/draft.h"
#include "server/store/dataset_dictionary.h"

typedef struct {
    const char *text; /* an excerpt, or NULL if there is no such value */
    int64_t row, line;
} ingest_example;

typedef struct ingest_tally {
    const store_column *inherited; /* the base's column of its name, or NULL */
    store_form form;
    bool typed;   /* the upload says whether it is text or numbers */
    bool textual; /* it says text */
    bool coded;   /* its values are numbers of `levels`, as it has some text */
    bool dropped; /* it had too many levels to keep */
    bool rounded; /* it has whole numbers that are too long for a double */
    bool has_na, has_kept_word;
    unsigned spellings;
    int64_t missing, counts[INGEST_KIND_COUNT];
    double sum, last; /* of a field that is not coded */
    ingest_example first_text, first_other_notation;

    store_dictionary levels; /* the inherited ones first, each tagged with its ingest_kind */
    const uint32_t *inherited_places;
    const uint32_t *declared; /* the numbers of the levels in their declared order, or NULL */
    size_t declared_count;
} ingest_tally;

static inline size_t ingest_inherited_levels(const ingest_tally *tally) {
    return tally->inherited ? tally->inherited->entry.level_count : 0;
}
