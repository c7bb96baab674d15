/* A long table's log-likelihood at draws that lie close together. Each row is evaluated once, at
 * their mean, and its change from there is a short series in single precision. That is within 1e-4
 * of the row's quadratic term. Rows that move too far for it are evaluated in full. */
#pragma once

#include "core/model/pass.h"

bool bc_series_applies(const bc_data *data, size_t draws);

/* Input: the draws. Sums: one a draw. */
extern const bc_pass_kind bc_series_pass;
