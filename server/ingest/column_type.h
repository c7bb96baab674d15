/* Whether a column with some text is a category, or numbers with something else among them. */
#pragma once

#include "server/store/dataset_dictionary.h"
#include "server/store/dataset_format.h"

/* By the entry's counts of values, and `levels` tagged with their ingest_kind. */
bc_column_type ingest_type_of_text(const store_column_entry *entry, const store_dictionary *levels);
