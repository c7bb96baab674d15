#include "server/remote/tls.h"

#include <openssl/ssl.h>

/* OpenSSL calls this for each context that is made. */
static void note_context(void *context, void *item, CRYPTO_EX_DATA *data, int index, long number,
                         void *latest) {
    (void)item, (void)data, (void)index, (void)number;
    *(SSL_CTX **)latest = context;
}

/* The name is the one that libnats wants in the certificate. An IP address has none. */
static void name_server(const SSL *connection, int step, int result) {
    (void)result;
    SSL *starting = (SSL *)connection;
    const char *host = X509_VERIFY_PARAM_get0_host(SSL_get0_param(starting), 0);
    if (step == SSL_CB_HANDSHAKE_START && host) {
        SSL_set_tlsext_host_name(starting, host);
    }
}

natsStatus remote_tls_prepare(natsOptions *options, const char *ca_file) {
    SSL_CTX *context = NULL;
    int hook = SSL_CTX_get_ex_new_index(0, (void *)&context, note_context, NULL, NULL);
    /* This makes the context without insisting on TLS, so it also serves a server that does. */
    natsStatus status = natsOptions_SkipServerVerification(options, false);
    CRYPTO_free_ex_index(CRYPTO_EX_INDEX_SSL_CTX, hook);
    if (status != NATS_OK || !context) {
        return status == NATS_OK ? NATS_SSL_ERROR : status;
    }
    SSL_CTX_set_info_callback(context, name_server);
    if (!ca_file) {
        return NATS_OK;
    }
    X509_STORE *nobody = X509_STORE_new();
    if (!nobody) {
        return NATS_NO_MEMORY;
    }
    SSL_CTX_set_cert_store(context, nobody);
    return natsOptions_LoadCATrustedCertificates(options, ca_file);
}
