/* The levels of an upload's text columns. A dataset keeps its base's, and adds its own after them.
 */
#pragma once

#include "server/ingest/tally.h"

/* Adds a level that is new, and gives its number: 0 if the column has too many to keep. */
bc_status ingest_add_level(ingest_draft *draft, ingest_tally *tally, ingest_field text,
                           ingest_kind kind, int64_t line, size_t *number, bc_error *error);
/* Gives the column its levels and places, and its stored values their final codes. Levels that
 * differ only in how accents are encoded become one. */
bc_status ingest_settle_levels(ingest_draft *draft, ingest_tally *tally, store_column *column,
                               bc_error *error);
