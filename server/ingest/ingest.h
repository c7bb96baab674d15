/* Turns an upload's bytes into a dataset's folder, as they arrive and in bounded memory. These
 * calls parse and write, so they are not for the loop thread. One thread uses an ingest at a time.
 */
#pragma once

#include "api/json.h"

#include <stdatomic.h>

/* As the request gave them, or NULL. */
typedef struct {
    const char *content_type, *content_encoding;
    const char *delimiter, *decimal, *skip, *footer, *na, *keep, *header, *empty, *transpose;
    const char *extends; /* the name of a dataset's folder, beside the upload's */
    uint64_t max_bytes;  /* also after gunzip; 0 for no limit */
    /* Another thread may set this to end a long ingest_finish, with BC_ERR_BUSY. It must outlive
     * the ingest. */
    const atomic_bool *stopping;
} ingest_options;

typedef struct ingest ingest;

/* Refuses an unknown type or a wrong option. `folder` exists and is empty, and the caller removes
 * it after a failure, with store_dataset_remove. The options are copied. */
bc_status ingest_begin(const ingest_options *options, const char *folder, ingest **upload,
                       bc_error *error);
/* After a failure, only ingest_free may follow. */
bc_status ingest_feed(ingest *upload, const void *bytes, size_t size, bc_error *error);
/* Writes the rest and syncs every file and the folder. `summary` is a new reference to the
 * dataset's "rows", "columns" and "warnings". */
bc_status ingest_finish(ingest *upload, json_t **summary, bc_error *error);
void ingest_free(ingest *upload);
