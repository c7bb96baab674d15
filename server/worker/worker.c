#include "server/worker/worker.h"

#include "api/version.h"
#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/store/store.h"
#include "server/worker/attempt.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>

enum {
    TICK_MILLISECONDS = 200, /* well within the least --worker-timeout */
    FETCH_MILLISECONDS = 250,
    INBOX_MILLISECONDS = 20, /* between looks for it */
    INBOX_SECONDS = 1,
    GREETING_SECONDS = 5
};

static const double pause_seconds = 0.25;

typedef struct worker worker;

/* One thread. */
typedef struct {
    worker *owner;
    pthread_t thread;
    worker_link link;
    worker_setting setting;
    double greeting_due;
    remote_queue queue;
    /* Changed under the owner's mutex. */
    natsSubscription *subscription;
    natsMsg *message; /* that it works on */
} lane;

struct worker {
    const worker_options *options;
    remote_worker_id id;
    remote_broker broker;
    worker_cache cache;
    lane *lanes;
    size_t running;
    atomic_bool stopping;
    atomic_size_t units;

    pthread_mutex_t mutex;
    pthread_cond_t stop;
    bool announced;
    remote_queue joined; /* the latest */
    bc_error trouble;    /* the latest that was logged */
    bc_error fatal;
};

static void set_subscription(lane *self, natsSubscription *subscription) {
    natsSubscription *old = self->subscription;
    pthread_mutex_lock(&self->owner->mutex);
    self->subscription = subscription;
    pthread_mutex_unlock(&self->owner->mutex);
    natsSubscription_Destroy(old);
}

/* Learns the queue's name, which changes if the coordinator moves, and checks its version. */
static bc_status greet(lane *self, bc_error *error) {
    BC_TRY(worker_link_get(&self->link, error, "%s", ""));
    json_auto_t *greeting = NULL;
    BC_TRY(worker_link_json(&self->link, &greeting, error));
    BC_TRY(remote_check_stamp(greeting, error));
    const json_t *name = json_object_get(greeting, "queue");
    remote_name queue;
    if (!remote_name_read(json_string_value(name), json_string_length(name), &queue)) {
        return BC_FAIL(error, BC_ERR_WORKER, "The coordinator names no queue.");
    }
    if (strcmp(queue.text, self->queue.name.text) != 0) {
        set_subscription(self, NULL);
    }
    self->queue = (remote_queue){&self->owner->broker, queue};
    self->greeting_due = server_now() + GREETING_SECONDS;
    return BC_OK;
}

static void note_joined(const lane *self) {
    worker *owner = self->owner;
    pthread_mutex_lock(&owner->mutex);
    if (!owner->announced || owner->trouble.status != BC_OK) {
        server_log("joined", "queue=%s worker=%" PRIu64, self->queue.name.text, owner->id);
    }
    if (!owner->announced) {
        printf("working for %s\n", self->link.url);
        fflush(stdout);
    }
    owner->announced = true;
    owner->joined = self->queue;
    owner->trouble = (bc_error){0};
    pthread_mutex_unlock(&owner->mutex);
}

/* The coordinator makes an inbox for a worker whose beat it hears. */
static bc_status subscribe(lane *self, bc_error *error) {
    worker *owner = self->owner;
    remote_queue_beat(&self->queue, (remote_beat){owner->id, owner->options->threads});
    natsSubscription *subscription = NULL;
    bc_status status = BC_ERR_NOT_FOUND;
    for (double deadline = server_now() + INBOX_SECONDS;
         status == BC_ERR_NOT_FOUND && server_now() < deadline;) {
        nats_Sleep(INBOX_MILLISECONDS);
        status = remote_queue_subscribe(&self->queue, owner->id, &subscription, error);
    }
    if (status == BC_ERR_NOT_FOUND) {
        return error->status = BC_ERR_BUSY;
    }
    BC_TRY(status);
    set_subscription(self, subscription);
    note_joined(self);
    return BC_OK;
}

static bc_status join(lane *self, bc_error *error) {
    if (server_now() >= self->greeting_due) {
        BC_TRY(greet(self, error));
    }
    BC_TRY(remote_broker_status(&self->owner->broker, error));
    return self->subscription ? BC_OK : subscribe(self, error);
}

/* Pauses before the next try, or ends the worker if trying is of no use. */
static void suffer(lane *self, const bc_error *error) {
    worker *owner = self->owner;
    set_subscription(self, NULL);
    self->greeting_due = 0;
    pthread_mutex_lock(&owner->mutex);
    if (error->status != BC_ERR_BUSY && !owner->stopping) {
        owner->fatal = *error;
        owner->stopping = true;
    }
    if (!owner->stopping) {
        if (strcmp(error->detail, owner->trouble.detail) != 0) {
            server_log("waiting", "detail=\"%s\"", server_escape(error->detail).text);
            owner->trouble = *error;
        }
        server_wait_until(&owner->stop, &owner->mutex, server_now() + pause_seconds);
    }
    pthread_mutex_unlock(&owner->mutex);
}

static void set_message(lane *self, natsMsg *message) {
    pthread_mutex_lock(&self->owner->mutex);
    self->message = message;
    pthread_mutex_unlock(&self->owner->mutex);
}

static void work_on(lane *self, natsMsg *message) {
    worker *owner = self->owner;
    remote_offering offering = {.worker = owner->id};
    if (remote_offering_read(message, &offering)) {
        size_t budget = bc_max(owner->options->max_memory / owner->options->threads, 1);
        set_message(self, message);
        if (!worker_attempt(&self->link, &owner->cache, &self->setting, budget, &offering)) {
            self->greeting_due = 0;
        }
        set_message(self, NULL);
        owner->units++;
    }
    /* Whatever came of it: the coordinator offers anew what it still wants. */
    natsMsg_Ack(message, NULL);
}

/* libnats gives up on a request just before NATS does, and would take the late notice of that for
 * the next request's. Two would then be open, and bring two units. So wait for the notice, or for a
 * unit that came in its place: the next fetch drops the one and takes the other. */
static void await_late_answer(const lane *self) {
    uint64_t queued = 0;
    for (int waited = 0; waited < FETCH_MILLISECONDS; waited++) {
        if (natsSubscription_QueuedMsgs(self->subscription, &queued) != NATS_OK || queued > 0) {
            return;
        }
        nats_Sleep(1);
    }
}

static void take_one(lane *self) {
    natsMsgList taken = {0};
    natsStatus status =
        natsSubscription_Fetch(&taken, self->subscription, 1, FETCH_MILLISECONDS, NULL);
    if (status == NATS_OK) {
        work_on(self, taken.Msgs[0]);
        natsMsgList_Destroy(&taken);
    } else if (status == NATS_TIMEOUT) {
        await_late_answer(self);
    } else {
        set_subscription(self, NULL);
    }
}

static void *run_lane(void *context) {
    lane *self = context;
    while (!self->owner->stopping) {
        bc_error error;
        if (join(self, &error) == BC_OK) {
            take_one(self);
        } else {
            suffer(self, &error);
        }
    }
    set_subscription(self, NULL);
    worker_setting_free(&self->setting);
    return NULL;
}

/* Tells the coordinator that the worker is there, and NATS that its units are in hand, however long
 * a computation or a request takes. */
static void tick(uv_timer_t *timer) {
    worker *self = timer->data;
    bool subscribed = false;
    pthread_mutex_lock(&self->mutex);
    for (size_t i = 0; i < self->running; i++) {
        subscribed |= self->lanes[i].subscription != NULL;
        if (self->lanes[i].message && !natsConnection_IsReconnecting(self->broker.connection)) {
            natsMsg_InProgress(self->lanes[i].message, NULL);
        }
    }
    if (subscribed && self->announced) {
        remote_queue_beat(&self->joined, (remote_beat){self->id, self->options->threads});
    }
    pthread_mutex_unlock(&self->mutex);
    if (self->stopping) {
        uv_stop(timer->loop);
    }
}

static bc_status start(worker *self, bc_error *error) {
    const worker_options *options = self->options;
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random) {
        return store_fail_errno(error, "get random bytes");
    }
    self->id = (random >> 16) + 1;
    BC_TRY(remote_broker_open(&options->broker, &self->broker, error));
    /* Only now, so that at exit OpenSSL cleans up before libnats. The other way round, both free
     * OpenSSL's list of compression methods, and the process crashes. */
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        return BC_FAIL(error, BC_ERR_INTERNAL, "Cannot set up libcurl.");
    }
    server_log("started", "version=%s coordinator=\"%s\" threads=%zu max_memory=%zu max_cache=%zu",
               BCORE_VERSION, server_escape(options->coordinator.url).text, options->threads,
               options->max_memory, options->max_cache);
    for (; self->running < options->threads; self->running++) {
        lane *next = &self->lanes[self->running];
        next->owner = self;
        BC_TRY(worker_link_open(&next->link, &options->coordinator, &self->stopping, error));
        if (pthread_create(&next->thread, NULL, run_lane, next) != 0) {
            return BC_FAIL(error, BC_ERR_MEMORY, "Cannot start a thread.");
        }
    }
    return BC_OK;
}

/* Also after a start that failed halfway. */
static void stop(worker *self) {
    pthread_mutex_lock(&self->mutex);
    self->stopping = true;
    pthread_cond_broadcast(&self->stop);
    pthread_mutex_unlock(&self->mutex);
    for (size_t i = 0; i < self->options->threads; i++) {
        if (i < self->running) {
            pthread_join(self->lanes[i].thread, NULL);
        }
        worker_link_close(&self->lanes[i].link);
    }
    if (self->announced) {
        remote_queue_beat(&self->joined, (remote_beat){self->id, 0});
    }
    if (self->running > 0) {
        server_log("stopped", "units=%zu cache_peak=%zu", (size_t)self->units, self->cache.peak);
    }
    remote_broker_close(&self->broker);
    worker_cache_free(&self->cache);
}

static void run_loop(worker *self, server_loop *loop) {
    uv_timer_t timer = {.data = self};
    uv_timer_init(&loop->uv, &timer);
    uv_timer_start(&timer, tick, TICK_MILLISECONDS, TICK_MILLISECONDS);
    uv_run(&loop->uv, UV_RUN_DEFAULT);
    uv_close((uv_handle_t *)&timer, NULL);
    uv_run(&loop->uv, UV_RUN_NOWAIT);
}

bc_status worker_run(const worker_options *options, server_loop *loop, bc_error *error) {
    BC_SCRATCH(scratch);
    worker self = {.options = options,
                   .lanes = BC_NEW(&scratch, lane, options->threads),
                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                   .stop = PTHREAD_COND_INITIALIZER};
    BC_TRY(bc_arena_status(&scratch, error));
    worker_cache_init(&self.cache, options->max_cache);
    bc_status status = start(&self, error);
    if (status == BC_OK) {
        run_loop(&self, loop);
    }
    stop(&self);
    curl_global_cleanup();
    if (status == BC_OK && self.fatal.status != BC_OK) {
        *error = self.fatal;
        return error->status;
    }
    return status;
}
