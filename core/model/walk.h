/* Every row in order, on the calling thread: for light work whose state runs from row to row, and
 * so cannot be a pass. */
#pragma once

#include "core/model/data.h"

/* `positions` are those of the chunk's rows in the data. `work` has model->work_size doubles. */
typedef void bc_visit(void *context, const bc_rows *chunk, const int64_t *positions, double *work);

bc_status bc_data_walk(const bc_data *data, bc_visit *visit, void *context, bc_error *error);
