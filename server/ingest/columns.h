/* From stored text to typed columns, for the formats that are text. */
#pragma once

#include "server/ingest/draft.h"

/* Makes the draft's table from the first `rows` rows of its text, a field for each name. */
bc_status ingest_build_columns(ingest_draft *draft, int64_t rows, bc_error *error);
