/* Sending a file. libmicrohttpd's own way reads it on the loop thread; here each part is read off
 * the loop while the connection is suspended. */
#include "server/http/exchange.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PART_BYTES = 1 << 20, SEND_BYTES = 128 << 10 };

struct http_download {
    int file;
    uint64_t size;
    uint64_t start, end; /* of the part that is in `bytes` */
    char bytes[];
};

static bc_status read_next_part(http_request *request, bc_error *error) {
    struct http_download *download = request->download;
    size_t size = bc_min(download->size - download->end, PART_BYTES);
    download->start = download->end;
    BC_TRY(store_read_exactly(download->file, download->bytes, size, download->start, error));
    download->end += size;
    return BC_OK;
}

bc_status http_reply_file(http_request *request, int file, const char *type, bc_error *error) {
    struct stat facts;
    if (fstat(file, &facts) == 0) {
        request->download = malloc(sizeof *request->download + bc_min(facts.st_size, PART_BYTES));
    }
    if (!request->download) {
        bc_status status = store_fail_errno(error, "read a job's file");
        close(file);
        return status;
    }
    *request->download = (struct http_download){.file = file, .size = facts.st_size};
    bc_status status = read_next_part(request, error);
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
    if (position >= download->end) {
        http_exchange_offload(exchange, read_next_part);
        http_exchange_suspend(exchange);
        return 0;
    }
    size_t size = bc_min(room, download->end - position);
    memcpy(out, download->bytes + (position - download->start), size);
    return (ssize_t)size;
}

struct MHD_Response *http_download_response(http_exchange *exchange) {
    return MHD_create_response_from_callback(exchange->request.download->size, SEND_BYTES, copy_out,
                                             exchange, NULL);
}

void http_download_free(struct http_download *download) {
    if (download) {
        close(download->file);
        free(download);
    }
}
