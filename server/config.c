#include "server/config.h"

#include "core/base/strings.h"
#include "server/base/limits.h"
#include "server/machine.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LARGEST_PEM_BYTES = 1 << 20 };

typedef struct {
    const char *name;
    enum { SWITCH, TEXT, COUNT, BYTES } kind;
    size_t offset;
    const char *argument, *help;
    size_t max; /* of a count */
} flag;

#define AT(member) offsetof(server_config, member)

static const flag flags[] = {
    {"listen", TEXT, AT(listen), "HOST:PORT", "address; port 0 takes a free one (127.0.0.1:8470)",
     0},
    {"data-dir", TEXT, AT(data_dir), "DIR",
     "the store ($XDG_DATA_HOME/bcore, ~/.local/share/bcore)", 0},
    {"threads", COUNT, AT(threads), "N", "threads for numerical work (the processors available)",
     SERVER_MAX_THREADS},
    {"max-memory", BYTES, AT(max_memory), "SIZE",
     "memory for all running jobs (half of that available)", 0},
    {"token-file", TEXT, AT(token_file), "FILE", "bearer token; needed on any address but loopback",
     0},
    {"tls-cert", TEXT, AT(tls_cert_file), "FILE", "certificate chain, as PEM, to serve HTTPS", 0},
    {"tls-key", TEXT, AT(tls_key_file), "FILE", "its private key, as PEM", 0},
    {"allow-host", TEXT, AT(allow_host), "NAME,...",
     "names that a Host header may give, beside loopback's", 0},
    {"max-upload", BYTES, AT(max_upload), "SIZE", "largest upload, also after gunzip (8G)", 0},
    {"max-queue", COUNT, AT(max_queue), "N", "jobs that may wait (1000)", 100000},
    {"max-running", COUNT, AT(max_running), "N",
     "jobs that share the threads (64, or 4 a thread if more)", 1024},
    {"max-connections", COUNT, AT(max_connections), "N", "open connections (512)", 100000},
    {"idle-timeout", COUNT, AT(idle_timeout), "SECONDS", "how long a connection may be silent (60)",
     86400},
    {"nats", TEXT, AT(nats.url), "URL", "NATS server through which jobs go to workers", 0},
    {"nats-creds", TEXT, AT(nats.creds_file), "FILE", "NATS user credentials, as nsc writes them",
     0},
    {"nats-ca", TEXT, AT(nats.ca_file), "FILE", "authority of NATS's certificate (the system's)",
     0},
    {"nats-cert", TEXT, AT(nats.cert_file), "FILE", "client certificate for NATS, as PEM", 0},
    {"nats-key", TEXT, AT(nats.key_file), "FILE", "its private key, as PEM", 0},
    {"worker-timeout", COUNT, AT(worker_timeout), "SECONDS", "how long a worker may be silent (10)",
     3600},
    {"worker", SWITCH, AT(worker), "", "serve nothing, and do a coordinator's work", 0},
    {"coordinator", TEXT, AT(coordinator), "URL",
     "a worker's daemon, whose token is in --token-file", 0},
    {"coordinator-ca", TEXT, AT(coordinator_ca), "FILE",
     "authority of its certificate (the system's)", 0},
    {"max-cache", BYTES, AT(max_cache), "SIZE",
     "a worker's memory for shards (a quarter of that available)", 0},
    /* The rest have no twin, so that no variable turns a daemon into something else. */
    {"verify", SWITCH, AT(verify), "", "check all that the store holds, and exit", 0},
    {"backup", TEXT, AT(backup), "DIR", "copy the store to a new folder, check that, and exit", 0},
    {"help", SWITCH, AT(help), "", "print this text", 0},
    {"version", SWITCH, AT(version), "", "print the version", 0},
};

void server_config_help(FILE *out) {
    fputs("Usage: bcored [OPTION]...\n"
          "Serves datasets, coresets and the jobs that use them over HTTP.\n\n",
          out);
    for (size_t i = 0; i < BC_COUNT(flags); i++) {
        fprintf(out, "  --%s %-*s %s\n", flags[i].name, 21 - (int)strlen(flags[i].name),
                flags[i].argument, flags[i].help);
    }
    fputs("\nA SIZE is in bytes, or ends in K, M, G or T, each 1024 times the last.\n"
          "Each but the last four has a twin in the environment: BCORED_DATA_DIR for --data-dir.\n"
          "--verify and --backup also work while a daemon runs on the store.\n\n"
          "Examples:\n"
          "  bcored\n"
          "  bcored --listen 0.0.0.0:8470 --token-file token --tls-cert cert.pem --tls-key "
          "key.pem\n"
          "  bcored --nats nats://localhost:4222\n"
          "  bcored --worker --nats nats://localhost:4222 --coordinator http://localhost:8470\n",
          out);
}

/* 0 unless `text` is such as "512", "1.5G", "64MiB" or "2gb". */
static double parse_bytes(const char *text) {
    static const char units[] = "KMGT";
    char *end;
    double value = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    if (unit) {
        value = ldexp(value, 10 * (int)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    return !*end || strcasecmp(end, "B") == 0 ? value : 0;
}

/* `source` is the flag or variable as the user wrote it. */
static bc_status set(const flag *option, const char *source, const char *text,
                     server_config *config, bc_error *error) {
    void *member = (char *)config + option->offset;
    if (option->kind == SWITCH) {
        *(bool *)member = strcmp(text, "true") == 0;
        if (!*(bool *)member && strcmp(text, "false") != 0) {
            return BC_FAIL(error, BC_ERR_FIELD, "%s is true or false, not \"%s\".", source, text);
        }
    } else if (option->kind == TEXT) {
        *(const char **)member = text;
    } else if (option->kind == COUNT) {
        unsigned long value = text[strspn(text, "0123456789")] ? 0 : strtoul(text, NULL, 10);
        if (value < 1 || value > option->max) {
            return BC_FAIL(error, BC_ERR_FIELD,
                           "%s takes a whole number from 1 to %zu, not \"%s\".", source,
                           option->max, text);
        }
        *(size_t *)member = value;
    } else {
        double value = parse_bytes(text);
        if (!(value >= 1 && value <= 0x1p60)) {
            return BC_FAIL(error, BC_ERR_FIELD, "%s takes a size such as 512M or 8G, not \"%s\".",
                           source, text);
        }
        *(size_t *)member = (size_t)value;
    }
    return BC_OK;
}

static bc_status read_twin(const flag *option, server_config *config, bc_error *error) {
    char variable[64];
    snprintf(variable, sizeof variable, "BCORED_%s", option->name);
    for (char *letter = variable; *letter; letter++) {
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    }
    const char *text = getenv(variable);
    return text && *text ? set(option, variable, text, config, error) : BC_OK;
}

/* Sets `option` from an argument such as "--threads" or "--threads=2". */
static bc_status find_flag(const char *argument, const flag **option, bc_error *error) {
    const char *names[BC_COUNT(flags)];
    char name[64];
    const char *start = strcmp(argument, "-h") == 0 ? "help" : argument + strspn(argument, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);
    for (size_t i = 0; i < BC_COUNT(flags); i++) {
        names[i] = flags[i].name;
        if (argument[0] == '-' && strcmp(name, names[i]) == 0) {
            *option = &flags[i];
            return BC_OK;
        }
    }
    return BC_FAIL(error, BC_ERR_UNKNOWN_FIELD, "There is no option \"%.*s\". Did you mean --%s?",
                   (int)strcspn(argument, "="), argument,
                   bc_nearest_name(name, names, BC_COUNT(names)));
}

static bc_status read_arguments(int argc, char **argv, server_config *config,
                                bool given[BC_COUNT(flags)], bc_error *error) {
    for (int i = 1; i < argc; i++) {
        const flag *option = NULL;
        BC_TRY(find_flag(argv[i], &option, error));
        char source[64];
        snprintf(source, sizeof source, "--%s", option->name);
        const char *text = strchr(argv[i], '=');
        if (text) {
            text++;
        } else if (option->kind == SWITCH) {
            text = "true";
        } else {
            text = ++i < argc && strncmp(argv[i], "--", 2) != 0 ? argv[i] : "";
        }
        if (!*text) {
            return BC_FAIL(error, BC_ERR_FIELD, "%s needs a value.", source);
        }
        BC_TRY(set(option, source, text, config, error));
        given[option - flags] = true;
    }
    return BC_OK;
}

/* Leaves `text` NULL if `path` is. White space at its ends is dropped. */
static bc_status read_text(const char *path, size_t most, bc_arena *arena, const char **text,
                           bc_error *error) {
    if (!path) {
        return BC_OK;
    }
    char *bytes = BC_NEW(arena, char, most + 2);
    BC_TRY(bc_arena_status(arena, error));
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(bytes, 1, most + 1, file) : 0;
    int cause = !file || ferror(file) ? errno : 0;
    if (file) {
        fclose(file);
    }
    if (!file || cause) {
        return BC_FAIL(error, BC_ERR_FIELD, "Cannot read %s: %s.", path, strerror(cause));
    }
    if (size > most || strlen(bytes) != size) {
        return BC_FAIL(error, BC_ERR_FIELD, "%s must be text, of at most %zu bytes.", path, most);
    }
    while (size > 0 && isspace((unsigned char)bytes[size - 1])) {
        bytes[--size] = '\0';
    }
    *text = bytes + strspn(bytes, " \t\r\n");
    return BC_OK;
}

static bc_status read_secrets(server_config *config, bc_arena *arena, bc_error *error) {
    if (!config->tls_cert_file != !config->tls_key_file) {
        return BC_FAIL(error, BC_ERR_FIELD, "--tls-cert and --tls-key go together.");
    }
    BC_TRY(read_text(config->tls_cert_file, LARGEST_PEM_BYTES, arena, &config->tls_cert, error));
    BC_TRY(read_text(config->tls_key_file, LARGEST_PEM_BYTES, arena, &config->tls_key, error));
    BC_TRY(read_text(config->token_file, SERVER_MAX_TOKEN_BYTES, arena, &config->token, error));
    const char *end = config->token;
    while (end && isgraph((unsigned char)*end)) {
        end++;
    }
    if (end && (*end || end == config->token)) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "%s must hold the token: one line of printable ASCII, with no spaces.",
                       config->token_file);
    }
    return BC_OK;
}

static bool has_scheme(const char *url, const char *plain, const char *secure) {
    const char *scheme = strncmp(url, plain, strlen(plain)) == 0 ? plain : secure;
    return strncmp(url, scheme, strlen(scheme)) == 0 && url[strlen(scheme)];
}

/* No message repeats a URL, which may hold a password. */
static bc_status check_remote(const server_config *config, bc_arena *arena, bc_error *error) {
    const remote_broker_options *nats = &config->nats;
    if (config->worker ? !nats->url || !config->coordinator : config->coordinator != NULL) {
        return BC_FAIL(error, BC_ERR_FIELD, "A worker needs --worker, --nats and --coordinator.");
    }
    if (config->coordinator && !has_scheme(config->coordinator, "http://", "https://")) {
        return BC_FAIL(error, BC_ERR_FIELD, "--coordinator takes a URL such as https://HOST:8470.");
    }
    if (nats->url && !has_scheme(nats->url, "nats://", "tls://")) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "--nats takes a URL such as nats://HOST:4222 or tls://HOST:4222.");
    }
    if (!nats->cert_file != !nats->key_file) {
        return BC_FAIL(error, BC_ERR_FIELD, "--nats-cert and --nats-key go together.");
    }
    if (!nats->url && (nats->creds_file || nats->ca_file || nats->cert_file)) {
        return BC_FAIL(error, BC_ERR_FIELD, "The --nats-… options need --nats.");
    }
    /* The libraries open these only when they connect, and do not say which one is missing. */
    const char *files[] = {nats->creds_file, nats->ca_file, nats->cert_file, nats->key_file,
                           config->coordinator_ca};
    for (size_t i = 0; i < BC_COUNT(files); i++) {
        const char *unused;
        BC_TRY(read_text(files[i], LARGEST_PEM_BYTES, arena, &unused, error));
    }
    return BC_OK;
}

/* Only a Host's name is compared, so an entry with more would never match. */
static bc_status check_hosts(const char *list, bc_error *error) {
    bool in_brackets = false;
    for (const char *at = list; at && *at; at++) {
        in_brackets = *at == '[' || (in_brackets && *at != ']');
        if (strchr(in_brackets ? "/*" : "/*:", *at)) {
            return BC_FAIL(error, BC_ERR_FIELD,
                           "--allow-host takes names such as bcore.example.org or [fd00::1], with "
                           "no scheme, port or wildcard, not \"%s\".",
                           list);
        }
    }
    return BC_OK;
}

static bc_status default_data_dir(bc_arena *arena, const char **folder, bc_error *error) {
    const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");
    if (data && data[0] == '/') { /* XDG says to ignore a relative one */
        *folder = bc_arena_printf(arena, "%s/bcore", data);
    } else if (home && home[0]) {
        *folder = bc_arena_printf(arena, "%s/.local/share/bcore", home);
    } else {
        return BC_FAIL(error, BC_ERR_FIELD, "HOME is not set, so give --data-dir.");
    }
    return bc_arena_status(arena, error);
}

bc_status server_config_read(int argc, char **argv, bc_arena *arena, server_config *config,
                             bc_error *error) {
    server_resources machine = server_machine_resources();
    *config = (server_config){.listen = "127.0.0.1:8470",
                              .threads = bc_min(machine.threads, SERVER_MAX_THREADS),
                              .worker_timeout = SERVER_DEFAULT_WORKER_SECONDS,
                              .max_upload = SERVER_DEFAULT_MAX_UPLOAD,
                              .max_queue = SERVER_DEFAULT_MAX_QUEUE,
                              .max_connections = SERVER_DEFAULT_MAX_CONNECTIONS,
                              .idle_timeout = SERVER_DEFAULT_IDLE_SECONDS};
    bool given[BC_COUNT(flags)] = {0};
    BC_TRY(read_arguments(argc, argv, config, given, error));
    if (config->help || config->version) {
        return BC_OK;
    }
    for (size_t i = 0; flags[i].offset != AT(verify); i++) {
        if (!given[i]) {
            BC_TRY(read_twin(&flags[i], config, error));
        }
    }
    size_t memory = server_memory_beside(config->threads);
    config->max_memory = config->max_memory ? config->max_memory : memory / 2;
    config->max_cache = config->max_cache ? config->max_cache : memory / 4;
    if (!config->max_running) {
        config->max_running = bc_max(SERVER_DEFAULT_MAX_RUNNING, 4 * config->threads);
    }
    bool maintains = config->verify || config->backup;
    if (!config->data_dir && (maintains || !config->worker)) {
        BC_TRY(default_data_dir(arena, &config->data_dir, error));
    }
    if (maintains) {
        return BC_OK;
    }
    BC_TRY(check_hosts(config->allow_host, error));
    BC_TRY(check_remote(config, arena, error));
    return read_secrets(config, arena, error);
}
