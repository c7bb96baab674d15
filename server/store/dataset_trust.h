/* Remembers for ten minutes which large fields were verified, so that one job after another need
 * not read them for that. Any change to a file ends the trust in it. Thread-safe. */
#pragma once

#include "server/store/dataset_part.h"

/* Names a field of the open file as it is now. 0 for one that is always to be verified. */
uint64_t store_trust_key(const store_part *values, uint64_t field, uint64_t field_bytes);
bool store_is_trusted(uint64_t key);
/* `key` was taken before the field was verified. */
void store_trust(uint64_t key);
