/* An upload that extends a dataset, its base. */
#pragma once

#include "server/ingest/tally.h"

/* Keeps the base's folder, and reads its manifest. */
bc_status ingest_open_base(ingest_draft *draft, const char *folder, const char *base,
                           bc_error *error);
/* Gives each field's tally the base's column of its name, with its levels. Refuses an upload that
 * lacks one of those columns. */
bc_status ingest_inherit_columns(ingest_draft *draft, bc_error *error);
/* Refuses a field that the base lacks, or that has numbers for its text or text for its numbers. */
bc_status ingest_check_against_base(const ingest_draft *draft, const ingest_tally *tally,
                                    const char *name, bc_error *error);
/* Once the column has its type. */
bc_status ingest_check_type(ingest_draft *draft, const ingest_tally *tally,
                            const store_column *column, bc_error *error);
