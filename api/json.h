/* Building JSON. Each function gives a new reference, or NULL on failure. json_pack's "o" takes
 * such a value and fails in turn, so a whole document is checked once. */
#pragma once

#include "core/base/strings.h"

#include <jansson.h>

/* A reference that is released when it goes out of scope is jansson's `json_auto_t *`. */

/* null if `value` is not finite, which JSON cannot say. */
json_t *api_number(double value);
json_t *api_numbers(const double *values, size_t count);
json_t *api_strings(const bc_strings *list);
/* Appends `item` and takes its reference. On failure, releases `*array` and sets it to NULL. */
void api_append(json_t **array, json_t *item);
/* The same for a member of an object. */
void api_set(json_t **object, const char *key, json_t *value);
/* BC_ERR_MEMORY if `value` is NULL. */
bc_status api_built(const json_t *value, bc_error *error);
