/* What the reply to an upload tells of its dataset. */
#pragma once

#include "server/ingest/draft.h"

/* The "rows", "columns" and "warnings" of a committed draft, or NULL. */
json_t *ingest_summary(const ingest_draft *draft);
