/* From an upload's fields to a dataset's columns. */
#pragma once

#include "server/ingest/tally.h"

/* Once the fields have their names: sets the shape, and starts the draft's tallies. */
bc_status ingest_begin_columns(ingest_draft *draft, uint64_t rows, bc_error *error);
/* Once the values are written: settles each column's type and levels. */
bc_status ingest_finish_columns(ingest_draft *draft, bc_error *error);
