/* Levels that are probably one, typed in two ways. */
#pragma once

#include "core/base/strings.h"

/* Finds two levels that differ only in spaces, invisible characters, a final full stop, or the form
 * of their letters (as full-width ones do). With none, `pair` is left as it was. */
bc_status ingest_find_lookalikes(const bc_strings *levels, const char *pair[2], bc_error *error);
