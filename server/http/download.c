/* Sending a file. libmicrohttpd's own way reads it on the loop thread; here each part is read off
 * the loop while the connection is suspended. */
#include "server/http/exchange.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SEND_BYTES = 128 << 10 };

struct http_download {
    store_file file;
    uint64_t start; /* of the part that is in `bytes`, which ends at the file's offset */
    char bytes[];
};

static bc_status read_next_part(http_request *request, bc_error *error) {
    struct http_download *download = request->download;
    download->start = download->file.offset;
    return store_file_read(&download->file, download->bytes, error);
}

bc_status http_reply_file(http_request *request, const store_file *file, const char *type,
                          bc_error *error) {
    request->download = malloc(sizeof *request->download + bc_min(file->size, STORE_PIECE_BYTES));
    if (!request->download) {
        close(file->descriptor);
        return BC_FAIL_MEMORY(error);
    }
    *request->download = (struct http_download){.file = *file};
    /* Once the status is sent, damage can only break the connection. */
    bc_status status = file->size > STORE_PIECE_BYTES ? store_file_verify(file, error) : BC_OK;
    if (status == BC_OK) {
        status = read_next_part(request, error);
    }
    if (status == BC_OK) {
        status = http_reply(request, MHD_HTTP_OK, type, error);
    }
    if (status != BC_OK) {
        http_download_free(request->download);
        request->download = NULL;
    }
    return status;
}

static ssize_t copy_out(void *context, uint64_t position, char *out, size_t room) {
    http_exchange *exchange = context;
    const struct http_download *download = exchange->request.download;
    if (exchange->busy) {
        return 0;
    }
    if (exchange->outcome.status != BC_OK || position < download->start) {
        return MHD_CONTENT_READER_END_WITH_ERROR;
    }
    if (position >= download->file.offset) {
        http_exchange_offload(exchange, read_next_part);
        http_exchange_suspend(exchange);
        return 0;
    }
    size_t size = bc_min(room, download->file.offset - position);
    memcpy(out, download->bytes + (position - download->start), size);
    return (ssize_t)size;
}

struct MHD_Response *http_download_response(http_exchange *exchange) {
    return MHD_create_response_from_callback(exchange->request.download->file.size, SEND_BYTES,
                                             copy_out, exchange, NULL);
}

void http_download_free(struct http_download *download) {
    if (download) {
        close(download->file.descriptor);
        free(download);
    }
}
