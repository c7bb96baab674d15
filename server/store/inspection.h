/* Looking at a store without changing or locking it, so also while a daemon runs on it. */
#pragma once

#include "server/store/store.h"

typedef struct {
    /* Called for each damaged dataset or job, and with "catalogue.db" for that. */
    void (*report)(const char *name, const char *detail);
    int64_t format;
    size_t datasets, jobs, damaged;
} store_findings;

/* Reads all that is stored, and compares every checksum. Damage is a finding, not a failure. */
bc_status store_verify(const char *folder, store_findings *findings, bc_error *error);

/* Makes `target`, which must not exist, a store with all that was acknowledged before the call and
 * not deleted during it. It gets its name only when it is whole and durable. */
bc_status store_back_up(const char *folder, const char *target, bc_error *error);
