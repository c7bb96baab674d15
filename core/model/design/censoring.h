/* The columns that say how a response is censored: Surv(start, stop, event), or cens(code, upper).
 *
 * The events or codes are a factor, so a fit keeps the values that it met. That is how any later
 * table is read in the same way where R's events are 1 and 2. */
#pragma once

#include "core/model/design/reader.h"

/* Gives the texts of the column their numbers, if the reader has that column. */
bc_status bc_match_censoring(bc_table_reader *reader, bc_arena *arena, bc_error *error);
/* Each row's BC_UNCENSORED or its like: NaN where it is missing, and infinite where it is no code.
 * Until the fit knows its events, both 0 and 2 pass. */
void bc_read_censoring(const bc_table_reader *reader, const bc_row_subset *rows, double *codes,
                       double *work);
/* Makes the censoring columns of loaded rows agree with their responses. A row that lacks what its
 * likelihood needs gets NaN as its response. */
void bc_settle_censored_rows(const bc_model *model, bc_rows *rows);
