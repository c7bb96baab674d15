#include "server/base/clock.h"
#include "server/http/routes.h"
#include "server/ingest/ingest.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    store_id id;
    ingest *reader;
    bool stored;
} upload;

static bc_status check_name(const char *name, bc_error *error) {
    char mended[SERVER_MAX_NAME_BYTES + 1];
    snprintf(mended, sizeof mended, "%s", name);
    bc_mend_text(mended);
    if (strcmp(mended, name) != 0) {
        return BC_FAIL(error, BC_ERR_FIELD,
                       "The query's \"name\" must be UTF-8, of up to %d bytes.",
                       SERVER_MAX_NAME_BYTES);
    }
    return BC_OK;
}

static bc_status begin_upload(http_request *request, bc_error *error) {
    store *data = request->service->store;
    const char *name = http_query(request, "name"), *base = http_query(request, "extends");
    BC_TRY(check_name(name ? name : "", error));
    BC_TRY(base ? store_get(data, STORE_DATASET, base, NULL, error) : BC_OK);
    store_id id;
    BC_TRY(store_new_id(STORE_DATASET, &id, error));
    upload *self = request->state = malloc(sizeof *self);
    if (!self) {
        return BC_FAIL_MEMORY(error);
    }
    *self = (upload){.id = id};
    BC_TRY(store_folder_create(data, STORE_DATASET, id.text, error));
    ingest_options options = {.content_type = http_header(request, MHD_HTTP_HEADER_CONTENT_TYPE),
                              .content_encoding =
                                  http_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING),
                              .delimiter = http_query(request, "delimiter"),
                              .decimal = http_query(request, "decimal"),
                              .skip = http_query(request, "skip"),
                              .footer = http_query(request, "footer"),
                              .na = http_query(request, "na"),
                              .keep = http_query(request, "keep"),
                              .header = http_query(request, "header"),
                              .empty = http_query(request, "empty"),
                              .transpose = http_query(request, "transpose"),
                              .extends = base,
                              .max_bytes = request->service->max_upload,
                              .stopping = http_out_of_grace(request)};
    ingest *reader = NULL;
    bc_status status =
        ingest_begin(&options, store_folder(data, STORE_DATASET, id.text).text, &reader, error);
    self->reader = reader;
    if (status != BC_OK && base) {
        /* It is not damaged if it was deleted meanwhile. */
        BC_TRY(store_get(data, STORE_DATASET, base, NULL, error));
    }
    return status;
}

static bc_status feed_upload(http_request *request, const void *bytes, size_t size,
                             bc_error *error) {
    const upload *self = request->state;
    return ingest_feed(self->reader, bytes, size, error);
}

static void end_upload(http_request *request) {
    upload *self = request->state;
    if (self->reader) {
        ingest_free(self->reader);
    }
    if (!self->stored) {
        store_folder_remove(request->service->store, STORE_DATASET, self->id.text);
    }
    free(self);
}

const http_stream http_upload = {begin_upload, feed_upload, end_upload};

bc_status http_upload_finish(http_request *request, bc_error *error) {
    upload *self = request->state;
    store *data = request->service->store;
    const char *id = self->id.text, *name = http_query(request, "name");
    json_auto_t *summary = NULL, *document = json_object();
    BC_TRY(ingest_finish(self->reader, &summary, error));
    api_set(&document, "id", json_string(id));
    api_set(&document, "name", json_string(name && *name ? name : id));
    api_set(&document, "created_at", json_string(server_timestamp_now().text));
    const char *base = http_query(request, "extends");
    if (base) {
        api_set(&document, "extends", json_string(base));
    }
    if (json_object_update(document, summary) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    /* The reply comes first, so that a failed request never leaves a dataset behind. */
    BC_TRY(http_reply_json(request, MHD_HTTP_CREATED, document, error));
    http_reply_header(request, MHD_HTTP_HEADER_LOCATION, "/v1/datasets/%s", id);
    BC_TRY(store_folder_sync(data, STORE_DATASET, id, error));
    BC_TRY(store_dataset_add(data, id, document, error));
    self->stored = true;
    return BC_OK;
}

bc_status http_datasets_list(http_request *request, bc_error *error) {
    store_page page;
    json_auto_t *list = NULL;
    BC_TRY(http_query_page(request, &page, error));
    BC_TRY(store_list(request->service->store, STORE_DATASET, &page, &list, error));
    return http_reply_json(request, MHD_HTTP_OK, list, error);
}

bc_status http_dataset_get(http_request *request, bc_error *error) {
    json_auto_t *dataset = NULL;
    BC_TRY(
        store_get(request->service->store, STORE_DATASET, request->arguments[0], &dataset, error));
    return http_reply_json(request, MHD_HTTP_OK, dataset, error);
}

bc_status http_dataset_delete(http_request *request, bc_error *error) {
    BC_TRY(store_delete(request->service->store, STORE_DATASET, request->arguments[0], error));
    return http_reply(request, MHD_HTTP_NO_CONTENT, NULL, error);
}
