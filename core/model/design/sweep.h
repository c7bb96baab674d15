/* Reading every used row of a table while a model is fitted or bound. The blocks depend only on the
 * number of rows, and there are few, so each can keep its own sums, to be joined in order. */
#pragma once

#include "core/model/binding.h"
#include "core/model/design/reader.h"

enum { BC_MAX_SWEEP_BLOCKS = 32 };

typedef struct {
    const bc_table_reader *reader;
    size_t work_size;
    /* Takes the used rows of each chunk of a block, in order. There may be none. */
    bc_status (*add)(void *context, size_t block, const bc_row_subset *rows, double *work,
                     bc_error *error);
    void *context;
} bc_sweep;

size_t bc_sweep_blocks(const bc_table *table);
bc_status bc_sweep_run(const bc_sweep *sweep, const bc_runtime *runtime, bc_error *error);

/* For sweeping a finished model's rows. The second is as bc_binding_load. */
const bc_table_reader *bc_binding_reader(const bc_binding *binding);
void bc_binding_read(const bc_binding *binding, bc_row_subset wanted, bc_rows *rows, double *work);

/* Refuses a term that is not finite, a negative weight, or a response that the family cannot have.
 * In new rows, also a level that the model lacks. */
bc_status bc_check_rows(const bc_family *family, const bc_table_reader *reader,
                        const bc_row_subset *rows, double *work, bc_error *error);
