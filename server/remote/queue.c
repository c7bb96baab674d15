#include "server/remote/queue.h"

#include "server/base/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REPLICAS = 3,   /* the fewest that outlast the loss of one */
    ACK_SECONDS = 2 /* after which NATS repeats an offer that reached no thread */
};

typedef struct {
    char text[3 * sizeof(remote_name) + sizeof "bcore..."];
} line;

__attribute__((format(printf, 1, 2))) static line line_of(const char *format, ...) {
    line made;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(made.text, sizeof made.text, format, arguments);
    va_end(arguments);
    return made;
}

static line beat_subject(const remote_queue *queue) {
    return line_of("bcore.%s", queue->name.text);
}

static line offer_subject(const remote_queue *queue, remote_worker_id worker, const char *unit) {
    return line_of("bcore.%s.%" PRIu64 ".%s", queue->name.text, worker, unit);
}

static line inbox_name(remote_worker_id worker) {
    return line_of("worker-%" PRIu64, worker);
}

static bool is_absent(jsErrCode code) {
    return code == JSStreamNotFoundErr || code == JSConsumerNotFoundErr;
}

/* A cluster gives these while it elects a leader, or misses a server. */
static bool is_passing(natsStatus status, jsErrCode code) {
    return status == NATS_TIMEOUT || status == NATS_CONNECTION_DISCONNECTED || is_absent(code) ||
           code == JSClusterNotAvailErr || code == JSClusterNotLeaderErr ||
           code == JSClusterNoPeersErr || code == JSStreamOfflineErr ||
           code == JSConsumerOfflineErr;
}

static bc_status judge(const remote_queue *queue, natsStatus status, jsErrCode code,
                       bc_error *error) {
    if (status == NATS_OK) {
        return BC_OK;
    }
    if (status == NATS_NO_RESPONDERS) {
        return BC_FAIL(error, BC_ERR_IO,
                       "NATS at %.200s has no JetStream. Start it as \"nats-server -js\".",
                       queue->broker->address);
    }
    bc_error own;
    bc_error_set(&own, is_passing(status, code) ? BC_ERR_BUSY : BC_ERR_IO, "", -1, "",
                 "Cannot use the work queue in NATS at %.200s: %.300s.", queue->broker->address,
                 remote_broker_reason(status));
    /* A request that NATS denies only times out. */
    BC_TRY(remote_broker_status(queue->broker, error));
    *error = own;
    return own.status;
}

typedef natsStatus stream_call(jsStreamInfo **facts, jsCtx *jetstream, jsStreamConfig *stream,
                               jsOptions *options, jsErrCode *code);

/* In memory, because the coordinator knows what is unfinished. Each offer has its own subject,
 * which holds one message, so repeating it is harmless. */
static natsStatus configure(const remote_queue *queue, stream_call *call, int replicas,
                            jsErrCode *code) {
    line offers = line_of("bcore.%s.*.*", queue->name.text);
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = queue->name.text;
    stream.Subjects = (const char *[]){offers.text};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.Storage = js_MemoryStorage;
    stream.Replicas = replicas;
    stream.MaxMsgsPerSubject = 1;
    stream.Discard = js_DiscardNew;
    stream.DiscardNewPerSubject = true;
    return call(NULL, queue->broker->jetstream, &stream, NULL, code);
}

static natsStatus create(const remote_queue *queue, jsErrCode *code) {
    natsStatus status = configure(queue, js_AddStream, REPLICAS, code);
    bool too_few = *code == JSStreamReplicasNotSupportedErr || *code == JSClusterNoPeersErr;
    return too_few ? configure(queue, js_AddStream, 1, code) : status;
}

bc_status remote_queue_ensure(const remote_queue *queue, remote_queue_state *state,
                              bc_error *error) {
    BC_TRY(remote_broker_status(queue->broker, error));
    *state = (remote_queue_state){0};
    jsStreamInfo *facts = NULL;
    jsErrCode code = 0;
    natsStatus status =
        js_GetStreamInfo(&facts, queue->broker->jetstream, queue->name.text, NULL, &code);
    if (status == NATS_OK) {
        state->inboxes = (size_t)facts->State.Consumers;
        state->unreplicated =
            facts->Config->Replicas < REPLICAS && facts->Cluster && facts->Cluster->Name;
        jsStreamInfo_Destroy(facts);
    } else if (is_absent(code)) {
        status = create(queue, &code);
    }
    return judge(queue, status, code, error);
}

void remote_queue_replicate(const remote_queue *queue) {
    configure(queue, js_UpdateStream, REPLICAS, NULL);
}

bc_status remote_queue_delete(const remote_queue *queue, bc_error *error) {
    BC_TRY(remote_broker_status(queue->broker, error));
    jsErrCode code = 0;
    natsStatus status = js_DeleteStream(queue->broker->jetstream, queue->name.text, NULL, &code);
    return is_absent(code) ? BC_OK : judge(queue, status, code, error);
}

bc_status remote_queue_add_inbox(const remote_queue *queue, remote_beat owner, bc_error *error) {
    line name = inbox_name(owner.worker), offers = offer_subject(queue, owner.worker, "*");
    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = name.text;
    consumer.FilterSubject = offers.text;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = (int64_t)ACK_SECONDS * 1000000000;
    /* A thread has one offer in hand, and NATS may not yet have its word on the one before. */
    consumer.MaxAckPending = 2 * (int64_t)owner.threads;
    jsCtx *jetstream = queue->broker->jetstream;
    jsConsumerInfo *facts = NULL;
    jsErrCode code = 0;
    /* A work queue would refuse the same consumer again, for its subjects. */
    natsStatus status =
        js_GetConsumerInfo(&facts, jetstream, queue->name.text, name.text, NULL, &code);
    jsConsumerInfo_Destroy(facts);
    if (is_absent(code)) {
        status = js_AddConsumer(NULL, jetstream, queue->name.text, &consumer, NULL, &code);
    }
    return judge(queue, status, code, error);
}

void remote_queue_remove_inbox(const remote_queue *queue, remote_worker_id owner) {
    line offers = offer_subject(queue, owner, "*");
    jsOptions only = {.Stream.Purge.Subject = offers.text};
    jsCtx *jetstream = queue->broker->jetstream;
    if (remote_broker_is_connected(queue->broker)) {
        js_DeleteConsumer(jetstream, queue->name.text, inbox_name(owner).text, NULL, NULL);
        js_PurgeStream(jetstream, queue->name.text, &only, NULL);
    }
}

/* libnats would otherwise keep the message until it connects. */
static void publish(const remote_queue *queue, line subject, line body) {
    if (remote_broker_is_connected(queue->broker)) {
        natsConnection_PublishString(queue->broker->connection, subject.text, body.text);
    }
}

/* A message is a name, a space and a count. */
static bool read_message(const natsMsg *message, remote_name *name, uint64_t *count) {
    const char *text = natsMsg_GetData(message), *space = text ? strchr(text, ' ') : NULL;
    char *end = NULL;
    *count = space ? strtoull(space + 1, &end, 10) : 0;
    return space && !*end && remote_name_read(text, (size_t)(space - text), name);
}

void remote_queue_offer(const remote_queue *queue, const remote_offering *offering) {
    publish(queue, offer_subject(queue, offering->worker, offering->unit.text),
            line_of("%s %" PRIu64, offering->unit.text, offering->attempt));
}

bool remote_offering_read(const natsMsg *message, remote_offering *offering) {
    return read_message(message, &offering->unit, &offering->attempt);
}

void remote_queue_beat(const remote_queue *queue, remote_beat beat) {
    publish(queue, beat_subject(queue), line_of("%" PRIu64 " %zu", beat.worker, beat.threads));
}

bool remote_beat_read(const natsMsg *message, remote_beat *beat) {
    remote_name worker;
    uint64_t threads;
    if (!read_message(message, &worker, &threads)) {
        return false;
    }
    *beat = (remote_beat){strtoull(worker.text, NULL, 10), threads};
    return beat->worker > 0 && threads <= SERVER_MAX_THREADS;
}

bc_status remote_queue_listen(const remote_queue *queue, natsMsgHandler hear, void *context,
                              natsSubscription **subscription, bc_error *error) {
    natsStatus status = natsConnection_Subscribe(subscription, queue->broker->connection,
                                                 beat_subject(queue).text, hear, context);
    return judge(queue, status, 0, error);
}

bc_status remote_queue_subscribe(const remote_queue *queue, remote_worker_id worker,
                                 natsSubscription **subscription, bc_error *error) {
    line name = inbox_name(worker);
    jsSubOptions bound;
    jsSubOptions_Init(&bound);
    bound.Stream = queue->name.text;
    bound.Consumer = name.text;
    jsErrCode code = 0;
    natsStatus status =
        js_PullSubscribe(subscription, queue->broker->jetstream,
                         offer_subject(queue, worker, "*").text, name.text, NULL, &bound, &code);
    if (status == NATS_NOT_FOUND || is_absent(code)) {
        return BC_FAIL(error, BC_ERR_NOT_FOUND,
                       "The coordinator's queue is not in NATS at %.200s. Both must use the same "
                       "server and account.",
                       queue->broker->address);
    }
    return judge(queue, status, code, error);
}
