#include "server/remote/broker.h"

#include "server/base/log.h"

#include <stdio.h>
#include <string.h>

enum {
    WAIT_MILLISECONDS = 2000,
    RECONNECT_MILLISECONDS = 250,
    PING_MILLISECONDS = 10000,
    MOST_WORKER_THREADS = 16384
};

/* Why this thread's last call to libnats failed, without the "(file:line): " before it. */
static const char *last_reason(natsStatus status) {
    natsStatus last = NATS_OK;
    const char *text = nats_GetLastError(&last);
    const char *end = text && last == status ? strstr(text, "): ") : NULL;
    return end ? end + strlen("): ") : natsStatus_GetText(status);
}

static void on_connected(natsConnection *connection, void *context) {
    (void)connection, (void)context;
    server_log("nats", "state=connected");
}

static void on_disconnected(natsConnection *connection, void *context) {
    (void)context;
    if (!natsConnection_IsClosed(connection)) {
        server_log("nats", "state=disconnected");
    }
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context) {
    (void)connection, (void)subscription, (void)context;
    server_log("warning", "detail=\"NATS reports: %s.\"", natsStatus_GetText(status));
}

#define NATS_TRY(call)                                                                             \
    do {                                                                                           \
        natsStatus nats_tried_ = (call);                                                           \
        if (nats_tried_ != NATS_OK) {                                                              \
            return nats_tried_;                                                                    \
        }                                                                                          \
    } while (0)

static natsStatus set_security(const remote_broker_options *given, natsOptions *options) {
    /* libnats takes no notice of the scheme, and would let a server talk it out of TLS. */
    if (strncmp(given->url, "tls://", strlen("tls://")) == 0 || given->ca_file ||
        given->cert_file) {
        NATS_TRY(natsOptions_SetSecure(options, true));
    }
    if (given->ca_file) {
        NATS_TRY(natsOptions_LoadCATrustedCertificates(options, given->ca_file));
    }
    if (given->cert_file) {
        NATS_TRY(natsOptions_LoadCertificatesChain(options, given->cert_file, given->key_file));
    }
    return given->creds_file
               ? natsOptions_SetUserCredentialsFromFiles(options, given->creds_file, NULL)
               : NATS_OK;
}

static natsStatus connect_with(const remote_broker_options *given, natsOptions *options,
                               natsConnection **connection) {
    NATS_TRY(natsOptions_SetURL(options, given->url));
    NATS_TRY(set_security(given, options));
    NATS_TRY(natsOptions_SetName(options, "bcored"));
    NATS_TRY(natsOptions_SetSendAsap(options, true));
    NATS_TRY(natsOptions_SetWriteDeadline(options, WAIT_MILLISECONDS));
    NATS_TRY(natsOptions_SetPingInterval(options, PING_MILLISECONDS));
    NATS_TRY(natsOptions_SetMaxReconnect(options, -1));
    NATS_TRY(natsOptions_SetReconnectWait(options, RECONNECT_MILLISECONDS));
    NATS_TRY(natsOptions_SetFailRequestsOnDisconnect(options, true));
    NATS_TRY(natsOptions_SetReconnectedCB(options, on_connected, NULL));
    NATS_TRY(natsOptions_SetDisconnectedCB(options, on_disconnected, NULL));
    NATS_TRY(natsOptions_SetErrorHandler(options, on_error, NULL));
    /* First without retries, which would hide a wrong password or certificate. */
    natsStatus status = natsConnection_Connect(connection, options);
    if (status != NATS_NO_SERVER && status != NATS_TIMEOUT) {
        return status;
    }
    NATS_TRY(natsOptions_SetRetryOnFailedConnect(options, true, on_connected, NULL));
    status = natsConnection_Connect(connection, options);
    return status == NATS_NOT_YET_CONNECTED ? NATS_OK : status;
}

bc_status remote_broker_open(const remote_broker_options *options, remote_broker *broker,
                             bc_error *error) {
    const char *secrets_end = strrchr(options->url, '@');
    *broker = (remote_broker){.address = secrets_end ? secrets_end + 1 : options->url};
    natsOptions *settings = NULL;
    natsStatus status = natsOptions_Create(&settings);
    if (status == NATS_OK) {
        status = connect_with(options, settings, &broker->connection);
    }
    if (status == NATS_OK) {
        jsOptions waits = {.Wait = WAIT_MILLISECONDS};
        status = natsConnection_JetStream(&broker->jetstream, broker->connection, &waits);
    }
    natsOptions_Destroy(settings);
    if (status != NATS_OK) {
        return BC_FAIL(error, BC_ERR_IO,
                       "Cannot use NATS at %.200s: %.300s. Check --nats and the --nats-… options.",
                       broker->address, last_reason(status));
    }
    return BC_OK;
}

void remote_broker_close(remote_broker *broker) {
    if (broker->address) {
        jsCtx_Destroy(broker->jetstream);
        natsConnection_Destroy(broker->connection);
        nats_CloseAndWait(WAIT_MILLISECONDS);
    }
    *broker = (remote_broker){0};
}

bc_status remote_broker_status(const remote_broker *broker, bc_error *error) {
    natsConnStatus state = natsConnection_Status(broker->connection);
    if (state == NATS_CONN_STATUS_CONNECTED) {
        return BC_OK;
    }
    if (state != NATS_CONN_STATUS_CLOSED) {
        return BC_FAIL(error, BC_ERR_BUSY, "NATS does not answer at %.200s.", broker->address);
    }
    const char *reason = "";
    natsConnection_GetLastError(broker->connection, &reason);
    return BC_FAIL(error, BC_ERR_WORKER,
                   "NATS at %.200s closed the connection for good: %.300s. Correct that, and start "
                   "bcored again.",
                   broker->address, reason);
}

static bc_status fail_queue(const remote_broker *broker, natsStatus status, bc_error *error) {
    if (status == NATS_NO_RESPONDERS) {
        return BC_FAIL(error, BC_ERR_IO,
                       "NATS at %.200s has no JetStream. Start it as \"nats-server -js\".",
                       broker->address);
    }
    bool passing = status == NATS_TIMEOUT || status == NATS_CONNECTION_DISCONNECTED;
    return BC_FAIL(error, passing ? BC_ERR_BUSY : BC_ERR_IO,
                   "Cannot use the work queue in NATS at %.200s: %.300s.", broker->address,
                   last_reason(status));
}

static bool is_absent(jsErrCode code) {
    return code == JSStreamNotFoundErr || code == JSConsumerNotFoundErr;
}

typedef struct {
    char text[2 * sizeof(remote_name) + sizeof "bcore.."];
} subject;

static subject subject_of(const char *queue, const char *unit) {
    subject made;
    snprintf(made.text, sizeof made.text, "bcore.%s.%s", queue, unit);
    return made;
}

/* In memory, because the coordinator knows what is unfinished. Each unit has its own subject, which
 * holds one message, so offering it again is harmless. */
static natsStatus create_queue(jsCtx *jetstream, const char *queue, size_t timeout_seconds) {
    subject all = subject_of(queue, "*");
    jsStreamConfig stream;
    jsStreamConfig_Init(&stream);
    stream.Name = queue;
    stream.Subjects = (const char *[]){all.text};
    stream.SubjectsLen = 1;
    stream.Retention = js_WorkQueuePolicy;
    stream.Storage = js_MemoryStorage;
    stream.MaxMsgsPerSubject = 1;
    stream.Discard = js_DiscardNew;
    stream.DiscardNewPerSubject = true;
    NATS_TRY(js_AddStream(NULL, jetstream, &stream, NULL, NULL));

    jsConsumerConfig consumer;
    jsConsumerConfig_Init(&consumer);
    consumer.Durable = queue;
    consumer.AckPolicy = js_AckExplicit;
    consumer.AckWait = (int64_t)timeout_seconds * 1000000000;
    consumer.MaxWaiting = consumer.MaxAckPending = MOST_WORKER_THREADS;
    return js_AddConsumer(NULL, jetstream, queue, &consumer, NULL, NULL);
}

bc_status remote_queue_ensure(const remote_broker *broker, const char *queue,
                              size_t timeout_seconds, bc_error *error) {
    BC_TRY(remote_broker_status(broker, error));
    jsConsumerInfo *facts = NULL;
    jsErrCode code = 0;
    natsStatus status = js_GetConsumerInfo(&facts, broker->jetstream, queue, queue, NULL, &code);
    jsConsumerInfo_Destroy(facts);
    if (is_absent(code)) {
        status = create_queue(broker->jetstream, queue, timeout_seconds);
    }
    return status == NATS_OK ? BC_OK : fail_queue(broker, status, error);
}

static bool is_connected(const remote_broker *broker) {
    return natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED;
}

void remote_queue_delete(const remote_broker *broker, const char *queue) {
    if (is_connected(broker)) {
        js_DeleteStream(broker->jetstream, queue, NULL, NULL);
    }
}

void remote_queue_offer(const remote_broker *broker, const char *queue, const char *unit) {
    if (is_connected(broker)) {
        natsConnection_PublishString(broker->connection, subject_of(queue, unit).text, unit);
    }
}

bc_status remote_queue_subscribe(const remote_broker *broker, const char *queue,
                                 natsSubscription **subscription, bc_error *error) {
    BC_TRY(remote_broker_status(broker, error));
    jsSubOptions bound;
    jsSubOptions_Init(&bound);
    bound.Stream = bound.Consumer = queue;
    jsErrCode code = 0;
    natsStatus status =
        js_PullSubscribe(subscription, broker->jetstream, NULL, queue, NULL, &bound, &code);
    if (status == NATS_NOT_FOUND || is_absent(code)) {
        return BC_FAIL(error, BC_ERR_BUSY,
                       "The coordinator's queue is not in NATS at %.200s. Both must use the same "
                       "server and account.",
                       broker->address);
    }
    return status == NATS_OK ? BC_OK : fail_queue(broker, status, error);
}
