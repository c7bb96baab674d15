/* Copying chosen rows of a table as a pass, so that the machines that hold them read them. */
#pragma once

#include "core/model/pass.h"

extern const bc_pass_kind bc_gather_pass;

/* Appends the rows at these ascending positions, without those that are left out. `rows` must have
 * room for them. */
bc_status bc_gather_by_pass(const bc_data *data, const int64_t *positions, size_t count,
                            bc_rows *rows, bc_error *error);
