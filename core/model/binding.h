/* A model's view of a table: columns matched by name, and levels by text. */
#pragma once

#include "core/model/model.h"

typedef struct bc_binding bc_binding;
struct bc_override;

typedef enum {
    BC_BIND_FIT,     /* the table that the model was fitted to, or a shard of it */
    BC_BIND_PREDICT, /* new rows. Every row has weight 1, and the response may be absent or missing,
                       and is then NaN. Reads every row, to refuse a level that was never seen or a
                       term that is not finite */
    BC_BIND_POPULATION /* the same, with no row in any group's level, so those columns are not read
                        */
} bc_bind_purpose;

bc_status bc_model_bind(const bc_model *model, const bc_table *table, bc_bind_purpose purpose,
                        const bc_runtime *runtime, bc_arena *arena, const bc_binding **binding,
                        bc_error *error);

const bc_table *bc_binding_table(const bc_binding *binding);
bc_bind_purpose bc_binding_purpose(const bc_binding *binding);
/* Whether the model reads this column of the table. */
bool bc_binding_uses(const bc_binding *binding, size_t column);

/* Makes a column that the model does not read go with the passes to other machines. */
void bc_binding_carry(const bc_binding *binding, size_t column);
/* A view that reads one column from `override`, which may change between reads. It is for gathering
 * rows that `binding` has kept. NULL, with the arena marked, on failure. */
const bc_binding *bc_binding_override(const bc_binding *binding, const struct bc_override *override,
                                      bc_arena *arena);

/* Fills `rows` from the `count` ≤ BC_CHUNK_ROWS rows numbered from `first`, leaving out those that
 * miss a value, have weight 0 or fail `where`. `work` has room for model->work_size doubles.
 * Thread-safe. */
void bc_binding_load(const bc_binding *binding, int64_t first, size_t count, bc_rows *rows,
                     double *work);
/* The same for the rows with these numbers. */
void bc_binding_gather(const bc_binding *binding, const int64_t *ids, size_t count, bc_rows *rows,
                       double *work);
