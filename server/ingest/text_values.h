/* Reads the stored text into values. */
#pragma once

#include "server/ingest/draft.h"

/* Writes the values of the first `rows` rows, and makes the draft's columns. */
bc_status ingest_read_text(ingest_draft *draft, int64_t rows, bc_error *error);
