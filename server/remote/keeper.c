#include "server/remote/keeper.h"

#include "server/base/clock.h"
#include "server/base/log.h"

#include <inttypes.h>
#include <math.h>

static const double round_seconds = 0.2, upkeep_seconds = 0.5, retry_seconds = 5,
                    warning_seconds = 60;

void remote_keeper_wake(remote_keeper *self) {
    self->has_news = true;
    pthread_cond_signal(&self->woken);
}

static void hear(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                 void *context) {
    (void)connection, (void)subscription;
    remote_keeper *self = context;
    remote_beat beat;
    if (remote_beat_read(message, &beat)) {
        pthread_mutex_lock(&self->mutex);
        if (remote_placement_hear(&self->placement, beat.worker, beat.threads, server_now())) {
            remote_keeper_wake(self);
        }
        pthread_mutex_unlock(&self->mutex);
    }
    natsMsg_Destroy(message);
}

/* NATS loses the inboxes with the queue. */
static void note_inboxes(remote_keeper *self, size_t count) {
    remote_placement *placement = &self->placement;
    size_t expected = 0;
    pthread_mutex_lock(&self->mutex);
    for (size_t m = 0; m < placement->member_count; m++) {
        expected += placement->members[m].has_inbox;
    }
    for (size_t m = 0; count < expected && m < placement->member_count; m++) {
        placement->members[m].has_inbox = false;
    }
    pthread_mutex_unlock(&self->mutex);
}

static bc_status ensure_queue(remote_keeper *self, bc_error *error) {
    if (!self->has_own_queue) {
        BC_TRY(remote_queue_delete(&self->queue, error));
        self->has_own_queue = true;
    }
    remote_queue_state state;
    BC_TRY(remote_queue_ensure(&self->queue, &state, error));
    note_inboxes(self, state.inboxes);
    if (state.unreplicated && server_now() >= self->replication_due) {
        remote_queue_replicate(&self->queue);
        self->replication_due = server_now() + retry_seconds;
    }
    return remote_broker_status(&self->broker, error);
}

static bc_status add_inboxes(remote_keeper *self, bc_error *error) {
    remote_placement *placement = &self->placement;
    bc_status status = BC_OK;
    pthread_mutex_lock(&self->mutex);
    for (size_t m = 0; m < placement->member_count && status == BC_OK; m++) {
        remote_beat owner = {placement->members[m].id, placement->members[m].threads};
        if (!placement->members[m].has_inbox && owner.threads > 0) {
            pthread_mutex_unlock(&self->mutex);
            status = remote_queue_add_inbox(&self->queue, owner, error);
            pthread_mutex_lock(&self->mutex);
            /* Others may have joined meanwhile, but only this thread removes any. */
            remote_placement_member(placement, owner.worker)->has_inbox = status == BC_OK;
        }
    }
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* Silence counts only while the queue has been in order. */
static void drop_workers(remote_keeper *self) {
    double since = server_now() - self->timeout_seconds;
    since = since > self->troubled_at ? since : -INFINITY;
    pthread_mutex_lock(&self->mutex);
    remote_placement_recall(&self->placement, since);
    for (remote_worker_id gone; (gone = remote_placement_drop(&self->placement, since));) {
        pthread_mutex_unlock(&self->mutex);
        server_log("worker_left", "worker=%" PRIu64, gone);
        remote_queue_remove_inbox(&self->queue, gone);
        pthread_mutex_lock(&self->mutex);
    }
    pthread_mutex_unlock(&self->mutex);
}

static void add_offering(const remote_claim *claim, bc_buffer *offerings) {
    remote_offering offering = {claim->worker, ((const remote_entry *)claim)->id,
                                claim->attempts + 1};
    bc_buffer_append(offerings, &offering, sizeof offering);
}

/* NATS drops the repeats that it still has, so they restore just what it or a worker has lost. */
static void send_offers(remote_keeper *self, bool repeat) {
    BC_SCRATCH_BUFFER(offerings);
    const remote_claim *claim;
    pthread_mutex_lock(&self->mutex);
    TAILQ_FOREACH(claim, &self->placement.claims, link) {
        if (repeat && claim->worker) {
            add_offering(claim, &offerings);
        }
    }
    while ((claim = remote_placement_next(&self->placement, server_now()))) {
        add_offering(claim, &offerings);
    }
    pthread_mutex_unlock(&self->mutex);
    for (size_t i = 0; i < offerings.size / sizeof(remote_offering); i++) {
        remote_queue_offer(&self->queue, (const remote_offering *)offerings.bytes + i);
    }
}

/* Trouble that comes and goes, as a denied subject does, is logged once a minute at most. */
static void warn(remote_keeper *self, const bc_error *trouble) {
    double now = server_now();
    if (trouble->status != self->warned ||
        (self->trouble.status == BC_OK && now > self->warned_at + warning_seconds)) {
        server_log("warning", "detail=\"%s\"", server_escape(trouble->detail).text);
        self->warned = trouble->status;
        self->warned_at = now;
    }
}

static bc_status do_round(remote_keeper *self, bool with_upkeep, bc_error *error) {
    if (with_upkeep) {
        BC_TRY(ensure_queue(self, error));
    }
    drop_workers(self);
    bc_status status = server_now() < self->inboxes_due ? BC_OK : add_inboxes(self, error);
    if (status == BC_ERR_IO) { /* such as a limit on consumers: those with an inbox work on */
        warn(self, error);
        self->inboxes_due = server_now() + retry_seconds;
    } else {
        BC_TRY(status);
    }
    send_offers(self, with_upkeep);
    return BC_OK;
}

static void note_outcome(remote_keeper *self, const bc_error *trouble) {
    if (trouble->status != BC_OK) {
        self->troubled_at = server_now();
        warn(self, trouble);
    }
    pthread_mutex_lock(&self->mutex);
    self->trouble = *trouble;
    pthread_mutex_unlock(&self->mutex);
}

static bool await_round(remote_keeper *self) {
    pthread_mutex_lock(&self->mutex);
    bool idle = TAILQ_EMPTY(&self->placement.claims) || self->trouble.status != BC_OK;
    if (!self->has_news) {
        server_wait_until(&self->woken, &self->mutex,
                          idle ? self->upkeep_due : server_now() + round_seconds);
    }
    self->has_news = false;
    bool open = !self->stopping;
    pthread_mutex_unlock(&self->mutex);
    return open;
}

static void *keep(void *context) {
    remote_keeper *self = context;
    while (await_round(self)) {
        bool with_upkeep = server_now() >= self->upkeep_due;
        if (with_upkeep || self->trouble.status == BC_OK) {
            bc_error error;
            note_outcome(self,
                         do_round(self, with_upkeep, &error) == BC_OK ? &(bc_error){0} : &error);
        }
        if (with_upkeep) {
            self->upkeep_due = server_now() + upkeep_seconds;
        }
    }
    return NULL;
}

bc_status remote_keeper_start(remote_keeper *self, const remote_broker_options *broker,
                              remote_name queue, size_t timeout_seconds, bc_error *error) {
    pthread_mutex_init(&self->mutex, NULL);
    pthread_cond_init(&self->woken, NULL);
    TAILQ_INIT(&self->placement.claims);
    self->queue = (remote_queue){&self->broker, queue};
    self->timeout_seconds = (double)timeout_seconds;
    BC_TRY(remote_broker_open(broker, &self->broker, error));
    BC_TRY(remote_queue_listen(&self->queue, hear, self, &self->beats, error));
    bc_status status = ensure_queue(self, error);
    if (status == BC_ERR_BUSY) {
        self->trouble = *error;
    } else {
        BC_TRY(status);
    }
    server_log("nats", "address=\"%s\" queue=%s state=%s", server_escape(self->broker.address).text,
               queue.text, status == BC_OK ? "connected" : "connecting");
    self->running = pthread_create(&self->thread, NULL, keep, self) == 0;
    return self->running ? BC_OK : BC_FAIL(error, BC_ERR_MEMORY, "Cannot start a thread.");
}

void remote_keeper_stop(remote_keeper *self) {
    if (self->running) {
        pthread_mutex_lock(&self->mutex);
        self->stopping = true;
        remote_keeper_wake(self);
        pthread_mutex_unlock(&self->mutex);
        pthread_join(self->thread, NULL);
    }
    if (self->has_own_queue && remote_broker_is_connected(&self->broker)) {
        bc_error ignored;
        (void)remote_queue_delete(&self->queue, &ignored);
    }
    natsSubscription_Destroy(self->beats);
    remote_broker_close(&self->broker);
}
