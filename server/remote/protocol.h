/* What a coordinator and its workers agree on.
 *
 * A unit of work is one task, or a few blocks of a pass. NATS carries only its id (queue.h). With
 * that, a worker asks the coordinator over HTTP for its order and for the shards that the order
 * names, and posts the result there before it acknowledges the message. So no size is bound by
 * NATS's limit on a message, and NATS sees no data.
 *
 * An order is JSON. "setting" and "input" are lists of shards, to be joined. A task's "values" is
 * one too: the ids, the weights and each column of its "rows". A pass has one shard for each of the
 * setting's columns in "columns". A task's result is its output. A pass's is, for each block, the
 * size of its records as 8 bytes, its sums, and its records, padded to a multiple of 8 bytes. */
#pragma once

#include "api/json.h"
#include "core/model/binding.h"

enum {
    REMOTE_FORMAT = 3, /* of all the above, and of every kind's input and output */
    REMOTE_SHARD_BYTES = 2 << 20,
    REMOTE_MAX_ATTEMPTS = 5
};

/* Random, for as long as the worker runs. Never 0, and exact as a double. */
typedef uint64_t remote_worker_id;

/* Of a unit, a queue or a shard: letters, digits and hyphens. */
typedef struct {
    char text[40];
} remote_name;

/* False unless the `size` bytes at `text` are a name. */
bool remote_name_read(const char *text, size_t size, remote_name *name);
/* A shard's name: in hexadecimal, a 128-bit XXH3 chained over the digests of its runs (table.h). */
remote_name remote_hash(const void *bytes, size_t size);
/* The same from a stored column's digests, without reading it. */
remote_name remote_hash_of_runs(const bc_digest *digests, size_t count);

/* Adds this program's version to a greeting or an order, as api_set does. */
void remote_stamp(json_t **document);
/* BC_ERR_CONFLICT unless the document has this program's version. */
bc_status remote_check_stamp(const json_t *document, bc_error *error);

/* Whether any worker would fail in the same way, so that a second attempt is of no use. */
bool remote_is_jobs_fault(bc_status status);

/* A setting is a model and, for a pass, all but the values of the columns that `binding` uses. */
bc_status remote_setting_save(const bc_model *model, const bc_binding *binding, bc_buffer *text,
                              bc_error *error);

typedef struct {
    const bc_model *model;
    bc_column *columns;
    size_t column_count;
} remote_setting;

bc_status remote_setting_restore(const bc_buffer *text, bc_arena *arena, remote_setting *setting,
                                 bc_error *error);

static inline size_t remote_padded(size_t size) {
    return (size + 7) / 8 * 8;
}
