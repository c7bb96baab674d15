/* Reads the stored text into values, and notes what each field of the table holds. */
#pragma once

#include "server/ingest/draft.h"
#include "server/ingest/levels.h"

typedef struct {
    const char *text; /* an excerpt, or NULL if there is no such value */
    int64_t row, line;
} ingest_example;

typedef struct {
    bool coded;   /* its values are numbers of `levels`, as it has some text */
    bool dropped; /* it had too many levels to keep */
    bool rounded; /* it has whole numbers that are too long for a double */
    int64_t missing, counts[INGEST_KIND_COUNT];
    double sum, last; /* of a field that is not coded */
    ingest_example first_text, first_other_notation;
    ingest_levels levels;
} ingest_tally;

/* Writes the values of the writer's rows and fields. `tallies` start zeroed, one a field, and the
 * caller frees their levels, also after a failure. */
bc_status ingest_tally_text(ingest_draft *draft, ingest_tally *tallies, bc_error *error);
