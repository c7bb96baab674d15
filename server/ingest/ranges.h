/* What values a number column holds, which tells the families that suit it. */
#pragma once

#include "server/ingest/draft.h"

/* Gives `range` to each column of `summary` that has numbers. The draft's values are written. */
bc_status ingest_add_ranges(ingest_draft *draft, json_t *summary, bc_error *error);
