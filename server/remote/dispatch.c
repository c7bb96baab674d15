#include "server/remote/dispatch.h"

#include "server/base/clock.h"
#include "server/store/store.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* A busy worker calls twice a second. */
static const double silence_seconds = 2;

struct remote_dispatch {
    remote_keeper keeper; /* whose mutex guards the rest, and whose claims are the open units */
    pthread_cond_t changed;
    uint64_t next_id;  /* starts at random, to differ from an earlier daemon's */
    double last_heard; /* of any worker at work */
    remote_figures figures;
};

static void lock(remote_dispatch *self) {
    pthread_mutex_lock(&self->keeper.mutex);
}

static void unlock(remote_dispatch *self) {
    pthread_mutex_unlock(&self->keeper.mutex);
}

static bc_status name_queue(const char *data_dir, remote_name *queue, bc_error *error) {
    struct {
        char host[HOST_NAME_MAX + 1], folder[PATH_MAX];
    } place = {0};
    char folder[PATH_MAX];
    if (gethostname(place.host, sizeof place.host) != 0 || !realpath(data_dir, folder)) {
        return store_fail_errno(error, "name the work queue");
    }
    snprintf(place.folder, sizeof place.folder, "%s", folder);
    snprintf(queue->text, sizeof queue->text, "work-%.16s", remote_hash(&place, sizeof place).text);
    return BC_OK;
}

static bc_status start(remote_dispatch *self, const remote_broker_options *broker,
                       const char *data_dir, size_t timeout_seconds, bc_error *error) {
    remote_name queue;
    BC_TRY(name_queue(data_dir, &queue, error));
    if (getrandom(&self->next_id, sizeof self->next_id, 0) != sizeof self->next_id) {
        return store_fail_errno(error, "get random bytes");
    }
    pthread_cond_init(&self->changed, NULL);
    self->last_heard = -INFINITY;
    return remote_keeper_start(&self->keeper, broker, queue, timeout_seconds, error);
}

bc_status remote_dispatch_open(const remote_broker_options *broker, const char *data_dir,
                               size_t timeout_seconds, remote_dispatch **opened, bc_error *error) {
    remote_dispatch *self = calloc(1, sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    bc_status status = start(self, broker, data_dir, timeout_seconds, error);
    if (status == BC_OK) {
        *opened = self;
    } else {
        remote_dispatch_close(self);
    }
    return status;
}

void remote_dispatch_close(remote_dispatch *self) {
    if (self) {
        remote_keeper_stop(&self->keeper);
        free(self);
    }
}

void remote_deal(remote_dispatch *self, size_t first_slot, size_t count) {
    lock(self);
    remote_placement_deal(&self->keeper.placement, first_slot, count);
    unlock(self);
}

void remote_offer(remote_dispatch *self, remote_unit *unit) {
    lock(self);
    snprintf(unit->entry.id.text, sizeof unit->entry.id.text, "%016" PRIx64, self->next_id++);
    unit->open = true;
    remote_placement_add(&self->keeper.placement, &unit->entry.claim, server_now());
    remote_keeper_wake(&self->keeper);
    self->figures.open++;
    unlock(self);
}

bool remote_await(remote_dispatch *self, const remote_unit *unit, double seconds) {
    double deadline = server_now() + seconds;
    lock(self);
    while (unit->open && server_wait_until(&self->changed, &self->keeper.mutex, deadline)) {
    }
    bool ended = !unit->open;
    unlock(self);
    return ended;
}

static void close_unit(remote_dispatch *self, remote_unit *unit) {
    unit->open = false;
    remote_placement_remove(&self->keeper.placement, &unit->entry.claim, server_now());
    remote_keeper_wake(&self->keeper);
    self->figures.open--;
}

void remote_withdraw(remote_dispatch *self, remote_unit *unit) {
    lock(self);
    if (unit->open) {
        close_unit(self, unit);
    }
    while (unit->readers > 0) {
        pthread_cond_wait(&self->changed, &self->keeper.mutex);
    }
    unlock(self);
    bc_buffer_free(&unit->order);
    bc_buffer_free(&unit->shards);
    bc_buffer_free(&unit->result);
    *unit = (remote_unit){0};
}

bc_status remote_hindrance(remote_dispatch *self, const char **stage, bc_error *error) {
    lock(self);
    bool silent = server_now() - self->last_heard > silence_seconds;
    bc_status status = self->keeper.trouble.status;
    if (status != BC_OK) {
        *error = self->keeper.trouble;
    }
    unlock(self);
    *stage = !silent ? NULL : status == BC_OK ? "waiting for a worker" : "waiting for NATS";
    return status == BC_ERR_WORKER ? status : BC_OK;
}

const char *remote_queue_name(const remote_dispatch *self) {
    return self->keeper.queue.name.text;
}

/* On success, the caller holds the mutex. A `worker` of 0 is any. */
static bc_status lock_unit(remote_dispatch *self, const char *id, remote_worker_id worker,
                           remote_unit **unit, bc_error *error) {
    lock(self);
    remote_claim *claim;
    TAILQ_FOREACH(claim, &self->keeper.placement.claims, link) {
        *unit = (remote_unit *)claim;
        if ((!worker || claim->worker == worker) && strcmp((*unit)->entry.id.text, id) == 0) {
            self->last_heard = server_now();
            return BC_OK;
        }
    }
    unlock(self);
    return BC_FAIL(
        error, BC_ERR_NOT_FOUND,
        "There is no such work. It is done, another worker has it, or its job has ended.");
}

bc_status remote_read_order(remote_dispatch *self, const char *id, remote_worker_id worker,
                            bc_buffer *order, bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, worker, &unit, error));
    bc_buffer_append(order, unit->order.bytes, unit->order.size);
    if (worker) {
        unit->entry.claim.taken = true;
        unit->entry.claim.attempts++;
    }
    self->figures.taken++;
    self->figures.order_bytes += unit->order.size;
    unlock(self);
    return bc_buffer_status(order, error);
}

static const remote_shard *find_shard(const remote_unit *unit, const char *hash) {
    const remote_shard *shards = (const remote_shard *)unit->shards.bytes;
    for (size_t i = 0; i < unit->shards.size / sizeof *shards; i++) {
        if (strcmp(shards[i].hash.text, hash) == 0) {
            return &shards[i];
        }
    }
    return NULL;
}

bc_status remote_read_shard(remote_dispatch *self, const char *id, const char *hash,
                            bc_buffer *bytes, bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, 0, &unit, error));
    const remote_shard *shard = find_shard(unit, hash);
    if (shard) {
        unit->readers++;
        unlock(self);
        bc_buffer_append(bytes, shard->bytes, shard->size); /* may wait for the disk */
        lock(self);
        self->figures.shard_bytes += shard->size;
        if (--unit->readers == 0 && !unit->open) {
            pthread_cond_broadcast(&self->changed);
        }
    }
    unlock(self);
    return shard ? bc_buffer_status(bytes, error)
                 : BC_FAIL(error, BC_ERR_FIELD, "The work's order names no such shard.");
}

bc_status remote_note_progress(remote_dispatch *self, const char *id, double fraction,
                               bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, 0, &unit, error));
    unit->fraction = fmax(unit->fraction, fraction);
    unlock(self);
    return BC_OK;
}

bc_status remote_retry(remote_dispatch *self, const char *id, remote_worker_id worker,
                       bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, worker, &unit, error));
    remote_placement_retry(&self->keeper.placement, &unit->entry.claim, server_now());
    remote_keeper_wake(&self->keeper);
    unlock(self);
    return BC_OK;
}

bc_status remote_end(remote_dispatch *self, const char *id, bc_buffer *result,
                     const bc_error *failure, bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, 0, &unit, error));
    if (result) {
        unit->result = *result;
        *result = (bc_buffer){0};
    } else {
        unit->failure = *failure;
    }
    unit->fraction = 1;
    close_unit(self, unit);
    self->figures.ended++;
    self->figures.result_bytes += unit->result.size;
    pthread_cond_broadcast(&self->changed);
    unlock(self);
    return BC_OK;
}

remote_figures remote_measure(remote_dispatch *self) {
    lock(self);
    remote_figures figures = self->figures;
    figures.queue_ready = self->keeper.trouble.status == BC_OK;
    figures.workers = self->keeper.placement.member_count;
    unlock(self);
    return figures;
}
