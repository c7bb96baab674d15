/* Warnings about what an upload's columns hold. */
#pragma once

#include "server/ingest/tally.h"

/* Of a row of totals, and of a second header. */
void ingest_warn_about_rows(ingest_draft *draft);
bc_status ingest_warn_about_column(ingest_draft *draft, const store_column *column,
                                   const ingest_tally *tally, bc_error *error);
