/* The coordinator's units of work, from their offer to their result. Jobs offer them, and the
 * routes under /v1/work serve them. The first result for a unit counts, and later ones find no
 * unit. Any thread, but the loop thread only where that is said. */
#pragma once

#include "server/remote/keeper.h"

typedef struct {
    const void *bytes;
    size_t size;
    remote_name hash;
} remote_shard;

typedef struct {
    /* Set before the offer, as are the claim's rows. The shards' bytes must last until it is
     * withdrawn. */
    remote_entry entry;
    bc_buffer order;
    bc_buffer shards; /* of remote_shard */
    /* To be read once it has ended. */
    bc_buffer result;
    bc_error failure;

    _Atomic double fraction;
    bool open;
    size_t readers; /* of its shards */
} remote_unit;

typedef struct remote_dispatch remote_dispatch;

/* The queue is named after this host and `data_dir`, so that coordinators can share a NATS. */
bc_status remote_dispatch_open(const remote_broker_options *broker, const char *data_dir,
                               size_t timeout_seconds, remote_dispatch **opened, bc_error *error);
/* Once every unit is withdrawn. Takes NULL. */
void remote_dispatch_close(remote_dispatch *self);

/* For jobs. */

/* Before the units of a pass are offered: gives homes to their slots. */
void remote_deal(remote_dispatch *self, size_t first_slot, size_t count);
void remote_offer(remote_dispatch *self, remote_unit *unit);
/* Whether the unit has ended, after waiting for at most `seconds`. */
bool remote_await(remote_dispatch *self, const remote_unit *unit, double seconds);
/* Frees what the unit holds and zeroes it, whether it has ended, is open or was never offered. */
void remote_withdraw(remote_dispatch *self, remote_unit *unit);
/* Sets `stage` to what all work is waiting for, or to NULL. Fails if waiting is of no use. */
bc_status remote_hindrance(remote_dispatch *self, const char **stage, bc_error *error);

/* For workers' requests. BC_ERR_NOT_FOUND unless the unit is open. Also the loop thread, but for
 * remote_read_shard. */

const char *remote_queue_name(const remote_dispatch *self);
/* Begins an attempt, and finds no unit that has gone to another worker. With 0, only reads. */
bc_status remote_read_order(remote_dispatch *self, const char *id, remote_worker_id worker,
                            bc_buffer *order, bc_error *error);
bc_status remote_read_shard(remote_dispatch *self, const char *id, const char *hash,
                            bc_buffer *bytes, bc_error *error);
bc_status remote_note_progress(remote_dispatch *self, const char *id, double fraction,
                               bc_error *error);
/* Ends a failed attempt. */
bc_status remote_retry(remote_dispatch *self, const char *id, remote_worker_id worker,
                       bc_error *error);
/* Takes over `result`, or else copies `failure`. One of them is NULL. */
bc_status remote_end(remote_dispatch *self, const char *id, bc_buffer *result,
                     const bc_error *failure, bc_error *error);

typedef struct {
    bool queue_ready;
    size_t workers, open;
    uint64_t taken, ended; /* orders read, and units ended, since the daemon started */
    uint64_t order_bytes, shard_bytes, result_bytes;
} remote_figures;

/* Also the loop thread. */
remote_figures remote_measure(remote_dispatch *self);
