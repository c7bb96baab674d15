/* The declared order of a column's levels, over an upload and the dataset that it extends. */
#pragma once

#include "server/ingest/tally.h"

/* Sets the column's `ordered`, and its `places` if they changed. Its levels are settled, and
 * `codes` leads from the tally's levels to them. */
bc_status ingest_order_levels(ingest_draft *draft, const ingest_tally *tally, const double *codes,
                              store_column *column, bc_error *error);
