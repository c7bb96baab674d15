/* The rows that would best correct a coreset's error. */
#pragma once

#include "core/model/pass.h"
#include "core/select/evidence.h"

/* Up to `count` rows whose log-likelihood is most correlated with the error that a check found at
 * the coreset's own draws. */
bc_status bc_misfit_rows(const bc_data *data, const bc_evidence *evidence, size_t count,
                         bc_arena *arena, bc_rows *rows, bc_error *error);

extern const bc_pass_kind bc_misfit_pass;
