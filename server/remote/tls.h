/* What libnats 3.4 has no option for: it sends no server name, and always trusts the system's
 * authorities. Both are set in the OpenSSL context that it makes. */
#pragma once

#include <nats/nats.h>

/* Comes before any other TLS option. A `ca_file` takes the place of the system's authorities. */
natsStatus remote_tls_prepare(natsOptions *options, const char *ca_file);
