#include "server/remote/broker.h"

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/remote/address.h"
#include "server/remote/tls.h"

#include <math.h>
#include <string.h>

enum { RECONNECT_MILLISECONDS = 250, PING_MILLISECONDS = 10000 };

/* A denial is forgotten, because NATS can load other permissions while it runs. */
static const double probe_seconds = 0.5, denial_seconds = 5;

/* Without the "(file:line): " before it. */
const char *remote_broker_reason(natsStatus status) {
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

/* NATS sends a denial for every message, so it is kept for remote_broker_status and not logged. */
static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context) {
    (void)connection, (void)subscription;
    remote_broker *broker = context;
    if (status != NATS_NOT_PERMITTED) {
        server_log("warning", "detail=\"NATS reports: %s.\"", natsStatus_GetText(status));
        return;
    }
    const char *text = nats_GetLastError(NULL);
    pthread_mutex_lock(&broker->mutex);
    bc_error_set(&broker->denial, BC_ERR_WORKER, "", -1, "",
                 "NATS at %.200s says: %.200s. Its user must be let to publish to bcore.> and "
                 "$JS.>, and to subscribe to bcore.> and _INBOX.>.",
                 broker->address, text ? text : natsStatus_GetText(status));
    broker->denied_at = server_now();
    pthread_mutex_unlock(&broker->mutex);
}

/* libnats puts a secret between the quotes of a JSON text as it is. */
static const char *escaped(const char *text, bc_arena *arena) {
    const char *made = "";
    for (const unsigned char *at = (const unsigned char *)text; *at && made; at++) {
        bool plain = *at >= ' ' && *at != '"' && *at != '\\';
        made = bc_arena_printf(arena, plain ? "%s%c" : "%s\\u%04x", made, *at);
    }
    return made;
}

static natsStatus set_secrets(const remote_address *address, natsOptions *options) {
    BC_SCRATCH(scratch);
    const char *user = escaped(address->user, &scratch);
    const char *password = escaped(address->password ? address->password : "", &scratch);
    if (!user || !password) {
        return NATS_NO_MEMORY;
    }
    return *password ? natsOptions_SetUserInfo(options, user, password)
                     : natsOptions_SetToken(options, user);
}

static natsStatus set_security(const remote_broker_options *given, const remote_address *address,
                               natsOptions *options) {
    NATS_TRY(remote_tls_prepare(options, given->ca_file));
    /* libnats takes no notice of the scheme, and would let a server talk it out of TLS. */
    if (address->insists_on_tls || given->ca_file || given->cert_file) {
        NATS_TRY(natsOptions_SetSecure(options, true));
    }
    if (given->cert_file) {
        NATS_TRY(natsOptions_LoadCertificatesChain(options, given->cert_file, given->key_file));
    }
    if (address->user) {
        NATS_TRY(set_secrets(address, options));
    }
    return given->creds_file
               ? natsOptions_SetUserCredentialsFromFiles(options, given->creds_file, NULL)
               : NATS_OK;
}

static natsStatus set_options(const remote_broker_options *given, const remote_address *address,
                              natsOptions *options) {
    NATS_TRY(natsOptions_SetServers(options, address->servers.items, (int)address->servers.count));
    NATS_TRY(set_security(given, address, options));
    NATS_TRY(natsOptions_SetName(options, "bcored"));
    NATS_TRY(natsOptions_SetSendAsap(options, true));
    NATS_TRY(natsOptions_SetWriteDeadline(options, REMOTE_WAIT_MILLISECONDS));
    NATS_TRY(natsOptions_SetPingInterval(options, PING_MILLISECONDS));
    NATS_TRY(natsOptions_SetMaxReconnect(options, -1));
    NATS_TRY(natsOptions_SetReconnectWait(options, RECONNECT_MILLISECONDS));
    return natsOptions_SetFailRequestsOnDisconnect(options, true);
}

/* Connects once and leaves. libnats' own retries would hide a wrong password or certificate. */
static natsStatus probe(const remote_broker *broker) {
    natsConnection *connection = NULL;
    NATS_TRY(natsConnection_Connect(&connection, broker->settings));
    natsConnection_Destroy(connection);
    return NATS_OK;
}

static bool is_unreachable(natsStatus status) {
    return status == NATS_NO_SERVER || status == NATS_TIMEOUT;
}

static natsStatus connect_for_good(remote_broker *broker, natsOptions *options) {
    NATS_TRY(natsOptions_SetReconnectedCB(options, on_connected, NULL));
    NATS_TRY(natsOptions_SetDisconnectedCB(options, on_disconnected, NULL));
    NATS_TRY(natsOptions_SetErrorHandler(options, on_error, broker));
    natsStatus status = natsConnection_Connect(&broker->connection, options);
    if (is_unreachable(status)) {
        NATS_TRY(natsOptions_SetRetryOnFailedConnect(options, true, on_connected, NULL));
        status = natsConnection_Connect(&broker->connection, options);
    }
    NATS_TRY(status == NATS_NOT_YET_CONNECTED ? NATS_OK : status);
    /* The connection has its own copy, and probes need none of these. */
    NATS_TRY(natsOptions_SetRetryOnFailedConnect(options, false, NULL, NULL));
    NATS_TRY(natsOptions_SetAllowReconnect(options, false));
    NATS_TRY(natsOptions_SetDisconnectedCB(options, NULL, NULL));
    return natsOptions_SetErrorHandler(options, NULL, NULL);
}

static natsStatus start(const remote_broker_options *given, const remote_address *address,
                        remote_broker *broker) {
    NATS_TRY(natsOptions_Create(&broker->settings));
    NATS_TRY(set_options(given, address, broker->settings));
    NATS_TRY(connect_for_good(broker, broker->settings));
    jsOptions waits = {.Wait = REMOTE_WAIT_MILLISECONDS};
    return natsConnection_JetStream(&broker->jetstream, broker->connection, &waits);
}

static bc_status fail_refused(const remote_broker *broker, natsStatus status, bc_error *error) {
    return BC_FAIL(error, BC_ERR_WORKER,
                   "Cannot use NATS at %.200s: %.300s. Check --nats and the --nats-… options.",
                   broker->address, remote_broker_reason(status));
}

bc_status remote_broker_open(const remote_broker_options *options, remote_broker *broker,
                             bc_error *error) {
    *broker = (remote_broker){.mutex = PTHREAD_MUTEX_INITIALIZER, .denied_at = -INFINITY};
    remote_address address;
    BC_TRY(remote_address_read(options->url, &broker->arena, &address, error));
    broker->address = address.shown;
    natsStatus status = start(options, &address, broker);
    return status == NATS_OK ? BC_OK : fail_refused(broker, status, error);
}

void remote_broker_close(remote_broker *broker) {
    if (broker->address) {
        jsCtx_Destroy(broker->jetstream);
        natsConnection_Destroy(broker->connection);
        natsOptions_Destroy(broker->settings);
        nats_CloseAndWait(REMOTE_WAIT_MILLISECONDS);
    }
    bc_arena_free(&broker->arena);
    *broker = (remote_broker){0};
}

bool remote_broker_is_connected(const remote_broker *broker) {
    return natsConnection_Status(broker->connection) == NATS_CONN_STATUS_CONNECTED;
}

/* A server that is stopping can break off one handshake, so a refusal must come twice. */
static void learn_why_absent(remote_broker *broker) {
    natsStatus status = probe(broker);
    bool refused = status == NATS_CONNECTION_AUTH_FAILED || status == NATS_SSL_ERROR ||
                   status == NATS_SECURE_CONNECTION_WANTED;
    if (refused && status == broker->probed) {
        (void)fail_refused(broker, status, &broker->absence);
    } else {
        bool explains = status != NATS_OK && !is_unreachable(status);
        bc_error_set(&broker->absence, BC_ERR_BUSY, "", -1, "",
                     "NATS does not answer at %.200s%s%.300s.", broker->address,
                     explains ? ": " : "", explains ? remote_broker_reason(status) : "");
    }
    broker->probed = status;
    broker->probe_due = server_now() + probe_seconds;
}

bc_status remote_broker_status(remote_broker *broker, bc_error *error) {
    natsConnStatus state = natsConnection_Status(broker->connection);
    if (state == NATS_CONN_STATUS_CLOSED) {
        const char *reason = "";
        natsConnection_GetLastError(broker->connection, &reason);
        return BC_FAIL(error, BC_ERR_WORKER,
                       "NATS at %.200s closed the connection for good: %.300s. Correct that, and "
                       "start bcored again.",
                       broker->address, reason);
    }
    const bc_error *trouble = NULL;
    pthread_mutex_lock(&broker->mutex);
    if (state == NATS_CONN_STATUS_CONNECTED) {
        broker->probed = NATS_OK;
        broker->probe_due = 0;
        trouble = server_now() < broker->denied_at + denial_seconds ? &broker->denial : NULL;
    } else {
        if (server_now() >= broker->probe_due) {
            learn_why_absent(broker);
        }
        trouble = &broker->absence;
    }
    if (trouble) {
        *error = *trouble;
    }
    pthread_mutex_unlock(&broker->mutex);
    return trouble ? error->status : BC_OK;
}
