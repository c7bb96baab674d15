#include "server/remote/address.h"

#include <curl/curl.h>
#include <string.h>

static size_t scheme_length(const char *text) {
    static const char *const schemes[] = {"nats://", "tls://"};
    for (size_t i = 0; i < BC_COUNT(schemes); i++) {
        if (strncmp(text, schemes[i], strlen(schemes[i])) == 0) {
            return strlen(schemes[i]);
        }
    }
    return 0;
}

/* Only a comma before a scheme ends a URL, since a password may hold any other. */
static size_t url_length(const char *text) {
    const char *comma = strchr(text, ',');
    while (comma && !scheme_length(comma + 1 + strspn(comma + 1, " "))) {
        comma = strchr(comma + 1, ',');
    }
    return comma ? (size_t)(comma - text) : strlen(text);
}

static bc_status decode(const char *text, bc_arena *arena, const char **decoded, bc_error *error) {
    char *plain = curl_easy_unescape(NULL, text, 0, NULL);
    *decoded = plain ? bc_arena_printf(arena, "%s", plain) : NULL;
    curl_free(plain);
    return *decoded ? BC_OK : BC_FAIL_MEMORY(error);
}

static bc_status read_secrets(char *secrets, bc_arena *arena, remote_address *address,
                              bc_error *error) {
    BC_TRY(decode(strsep(&secrets, ":"), arena, &address->user, error));
    return secrets && *secrets ? decode(secrets, arena, &address->password, error) : BC_OK;
}

/* Servers after the first of `hosts` have left out their scheme. */
static bc_status add_servers(const char *scheme, char *hosts, bc_arena *arena,
                             remote_address *address, bc_error *error) {
    while (hosts) {
        const char *host = strsep(&hosts, ",");
        host += strspn(host, " ");
        if (!*host || strstr(host, "://")) {
            return BC_FAIL(error, BC_ERR_FIELD,
                           "--nats takes URLs such as nats://HOST:4222 or tls://HOST:4222, with "
                           "commas between them.");
        }
        bc_strings_add(&address->servers, arena, "%s://%s", scheme, host);
        address->shown = bc_arena_printf(arena, "%s%s%s://%s", address->shown,
                                         *address->shown ? "," : "", scheme, host);
        BC_TRY(bc_arena_status(arena, error));
    }
    return BC_OK;
}

bc_status remote_address_read(const char *list, bc_arena *arena, remote_address *address,
                              bc_error *error) {
    *address = (remote_address){.shown = ""};
    char *secrets = NULL;
    for (const char *at = list; *at; at += strspn(at, ", ")) {
        char *url = bc_arena_printf(arena, "%.*s", (int)url_length(at), at);
        BC_TRY(bc_arena_status(arena, error));
        at += strlen(url);
        bool tls = strncmp(url, "tls://", strlen("tls://")) == 0;
        char *rest = url + scheme_length(url), *secrets_end = strrchr(rest, '@');
        if (secrets_end) {
            *secrets_end = '\0';
            if (secrets && strcmp(secrets, rest) != 0) {
                return BC_FAIL(error, BC_ERR_FIELD,
                               "The URLs of --nats hold different users or passwords. Give them "
                               "once, or the same in each.");
            }
            secrets = rest;
            rest = secrets_end + 1;
        }
        address->insists_on_tls |= tls;
        BC_TRY(add_servers(tls ? "tls" : "nats", rest, arena, address, error));
    }
    return secrets && *secrets ? read_secrets(secrets, arena, address, error) : BC_OK;
}
