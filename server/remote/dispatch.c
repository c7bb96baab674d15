#include "server/remote/dispatch.h"

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/store.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

/* A busy worker calls twice a second. */
static const double upkeep_seconds = 0.5, silence_seconds = 2;

struct remote_dispatch {
    remote_broker broker;
    remote_name queue;
    size_t timeout_seconds;
    bool has_own_queue; /* and not one that an earlier daemon left, with its settings */
    pthread_t keeper;

    /* Never held while waiting for NATS or the disk, because the loop thread takes it. */
    pthread_mutex_t mutex;
    pthread_cond_t changed, stop;
    bool stopping;
    TAILQ_HEAD(, remote_unit) units; /* the open ones, oldest first */
    uint64_t next_id;                /* starts at random, to differ from an earlier daemon's */
    double last_heard;               /* of any worker at work */
    remote_figures figures;
};

static bc_status ensure_queue(remote_dispatch *self, bc_error *error) {
    if (!self->has_own_queue) {
        remote_queue_delete(&self->broker, self->queue.text);
    }
    bc_status status =
        remote_queue_ensure(&self->broker, self->queue.text, self->timeout_seconds, error);
    self->has_own_queue |= status == BC_OK;
    pthread_mutex_lock(&self->mutex);
    self->figures.queue_ready = status == BC_OK;
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* NATS drops those that it still has, so this restores just what it lost or a worker gave back. */
static void offer_all_again(remote_dispatch *self) {
    BC_SCRATCH_BUFFER(ids);
    pthread_mutex_lock(&self->mutex);
    for (const remote_unit *unit = TAILQ_FIRST(&self->units); unit; unit = TAILQ_NEXT(unit, link)) {
        bc_buffer_append(&ids, &unit->id, sizeof unit->id);
    }
    pthread_mutex_unlock(&self->mutex);
    for (size_t at = 0; at < ids.size; at += sizeof(remote_name)) {
        remote_queue_offer(&self->broker, self->queue.text, ids.bytes + at);
    }
}

static bool stays_open(remote_dispatch *self, double seconds) {
    pthread_mutex_lock(&self->mutex);
    if (!self->stopping) {
        server_wait_until(&self->stop, &self->mutex, server_now() + seconds);
    }
    bool open = !self->stopping;
    pthread_mutex_unlock(&self->mutex);
    return open;
}

static void *keep_queue(void *context) {
    remote_dispatch *self = context;
    for (bc_status before = BC_OK; stays_open(self, upkeep_seconds);) {
        bc_error error;
        bc_status status = ensure_queue(self, &error);
        if (status == BC_OK) {
            offer_all_again(self);
        } else if (status != before) {
            server_log("warning", "detail=\"%s\"", server_escape(error.detail).text);
        }
        before = status;
    }
    return NULL;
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
                       const char *data_dir, bc_error *error) {
    BC_TRY(name_queue(data_dir, &self->queue, error));
    if (getrandom(&self->next_id, sizeof self->next_id, 0) != sizeof self->next_id) {
        return store_fail_errno(error, "get random bytes");
    }
    BC_TRY(remote_broker_open(broker, &self->broker, error));
    bc_status status = ensure_queue(self, error);
    if (status != BC_OK && status != BC_ERR_BUSY) {
        return status;
    }
    if (pthread_create(&self->keeper, NULL, keep_queue, self) != 0) {
        return BC_FAIL(error, BC_ERR_MEMORY, "Cannot start a thread.");
    }
    server_log("nats", "address=\"%s\" queue=%s state=%s", server_escape(self->broker.address).text,
               self->queue.text, status == BC_OK ? "connected" : "connecting");
    return BC_OK;
}

bc_status remote_dispatch_open(const remote_broker_options *broker, const char *data_dir,
                               size_t timeout_seconds, remote_dispatch **opened, bc_error *error) {
    remote_dispatch *self = malloc(sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    *self = (remote_dispatch){.timeout_seconds = timeout_seconds,
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER,
                              .stop = PTHREAD_COND_INITIALIZER,
                              .last_heard = -INFINITY};
    TAILQ_INIT(&self->units);
    bc_status status = start(self, broker, data_dir, error);
    if (status == BC_OK) {
        *opened = self;
    } else {
        remote_broker_close(&self->broker);
        free(self);
    }
    return status;
}

void remote_dispatch_close(remote_dispatch *self) {
    if (!self) {
        return;
    }
    pthread_mutex_lock(&self->mutex);
    self->stopping = true;
    pthread_cond_signal(&self->stop);
    pthread_mutex_unlock(&self->mutex);
    pthread_join(self->keeper, NULL);
    remote_queue_delete(&self->broker, self->queue.text);
    remote_broker_close(&self->broker);
    free(self);
}

void remote_offer(remote_dispatch *self, remote_unit *unit) {
    pthread_mutex_lock(&self->mutex);
    snprintf(unit->id.text, sizeof unit->id.text, "%016" PRIx64, self->next_id++);
    unit->open = true;
    TAILQ_INSERT_TAIL(&self->units, unit, link);
    self->figures.open++;
    pthread_mutex_unlock(&self->mutex);
    remote_queue_offer(&self->broker, self->queue.text, unit->id.text);
}

bool remote_await(remote_dispatch *self, const remote_unit *unit, double seconds) {
    double deadline = server_now() + seconds;
    pthread_mutex_lock(&self->mutex);
    while (unit->open && server_wait_until(&self->changed, &self->mutex, deadline)) {
    }
    bool ended = !unit->open;
    pthread_mutex_unlock(&self->mutex);
    return ended;
}

static void close_unit(remote_dispatch *self, remote_unit *unit) {
    unit->open = false;
    TAILQ_REMOVE(&self->units, unit, link);
    self->figures.open--;
}

void remote_withdraw(remote_dispatch *self, remote_unit *unit) {
    pthread_mutex_lock(&self->mutex);
    if (unit->open) {
        close_unit(self, unit);
    }
    while (unit->readers > 0) {
        pthread_cond_wait(&self->changed, &self->mutex);
    }
    pthread_mutex_unlock(&self->mutex);
    bc_buffer_free(&unit->order);
    bc_buffer_free(&unit->shards);
    bc_buffer_free(&unit->result);
    *unit = (remote_unit){0};
}

bc_status remote_hindrance(remote_dispatch *self, const char **stage, bc_error *error) {
    pthread_mutex_lock(&self->mutex);
    bool silent = server_now() - self->last_heard > silence_seconds;
    bool ready = self->figures.queue_ready;
    pthread_mutex_unlock(&self->mutex);
    *stage = !silent ? NULL : ready ? "waiting for a worker" : "waiting for NATS";
    bc_status status = ready ? BC_OK : remote_broker_status(&self->broker, error);
    return status == BC_ERR_BUSY ? BC_OK : status;
}

const char *remote_queue_name(const remote_dispatch *self) {
    return self->queue.text;
}

/* On success, the caller holds the mutex. */
static bc_status lock_unit(remote_dispatch *self, const char *id, remote_unit **unit,
                           bc_error *error) {
    pthread_mutex_lock(&self->mutex);
    for (*unit = TAILQ_FIRST(&self->units); *unit; *unit = TAILQ_NEXT(*unit, link)) {
        if (strcmp((*unit)->id.text, id) == 0) {
            self->last_heard = server_now();
            return BC_OK;
        }
    }
    pthread_mutex_unlock(&self->mutex);
    return BC_FAIL(error, BC_ERR_NOT_FOUND,
                   "There is no such work. It is done, or its job has ended.");
}

bc_status remote_read_order(remote_dispatch *self, const char *id, bc_buffer *order,
                            bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, &unit, error));
    bc_buffer_append(order, unit->order.bytes, unit->order.size);
    self->figures.taken++;
    self->figures.order_bytes += unit->order.size;
    pthread_mutex_unlock(&self->mutex);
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
    BC_TRY(lock_unit(self, id, &unit, error));
    const remote_shard *shard = find_shard(unit, hash);
    if (shard) {
        unit->readers++;
        pthread_mutex_unlock(&self->mutex);
        bc_buffer_append(bytes, shard->bytes, shard->size); /* may wait for the disk */
        pthread_mutex_lock(&self->mutex);
        self->figures.shard_bytes += shard->size;
        if (--unit->readers == 0 && !unit->open) {
            pthread_cond_broadcast(&self->changed);
        }
    }
    pthread_mutex_unlock(&self->mutex);
    return shard ? bc_buffer_status(bytes, error)
                 : BC_FAIL(error, BC_ERR_FIELD, "The work's order names no such shard.");
}

bc_status remote_note_progress(remote_dispatch *self, const char *id, double fraction,
                               bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, &unit, error));
    unit->fraction = fmax(unit->fraction, fraction);
    pthread_mutex_unlock(&self->mutex);
    return BC_OK;
}

bc_status remote_end(remote_dispatch *self, const char *id, bc_buffer *result,
                     const bc_error *failure, bc_error *error) {
    remote_unit *unit;
    BC_TRY(lock_unit(self, id, &unit, error));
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
    pthread_mutex_unlock(&self->mutex);
    return BC_OK;
}

remote_figures remote_measure(remote_dispatch *self) {
    pthread_mutex_lock(&self->mutex);
    remote_figures figures = self->figures;
    pthread_mutex_unlock(&self->mutex);
    return figures;
}
