#include "server/ingest/filters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { GZIP_WINDOW = 16 + MAX_WBITS };

bc_status ingest_gunzip_feed(ingest_gunzip *filter, const char *bytes, size_t size,
                             ingest_sink sink, bc_error *error) {
    z_stream *stream = &filter->stream;
    if (!filter->open) {
        filter->output = malloc(INGEST_PIECE_BYTES);
        filter->open = filter->output && inflateInit2(stream, GZIP_WINDOW) == Z_OK;
        if (!filter->open) {
            return BC_FAIL_MEMORY(error);
        }
    }
    stream->next_in = (const Bytef *)bytes;
    stream->avail_in = (uInt)size;
    while (stream->avail_in > 0 || (stream->avail_out == 0 && !filter->at_member_end)) {
        if (filter->at_member_end && *stream->next_in == 0) { /* padding, as on a tape */
            stream->next_in++;
            stream->avail_in--;
            continue;
        }
        if (filter->at_member_end) {
            inflateReset(stream);
        }
        stream->next_out = (Bytef *)filter->output;
        stream->avail_out = INGEST_PIECE_BYTES;
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR) {
            return BC_FAIL_MEMORY(error);
        }
        if (result != Z_OK && result != Z_STREAM_END && result != Z_BUF_ERROR) {
            return BC_FAIL(error, BC_ERR_MALFORMED,
                           "The upload is not valid gzip (%s). Compress the file again or, if it "
                           "is not compressed, leave out Content-Encoding.",
                           stream->msg ? stream->msg : "damaged");
        }
        filter->at_member_end = result == Z_STREAM_END;
        BC_TRY(
            sink.take(sink.context, filter->output, INGEST_PIECE_BYTES - stream->avail_out, error));
    }
    return BC_OK;
}

bc_status ingest_gunzip_finish(const ingest_gunzip *filter, bc_error *error) {
    return filter->at_member_end ? BC_OK
                                 : BC_FAIL(error, BC_ERR_MALFORMED,
                                           "The gzip data is cut short. Upload the whole file.");
}

void ingest_gunzip_free(ingest_gunzip *filter) {
    if (filter->open) {
        inflateEnd(&filter->stream);
    }
    free(filter->output);
}

bc_status ingest_decoder_open(ingest_decoder *filter, const char *charset, bc_error *error) {
    filter->output = malloc(INGEST_PIECE_BYTES);
    if (!filter->output) {
        return BC_FAIL_MEMORY(error);
    }
    filter->converter = iconv_open("UTF-8", charset);
    filter->open = (intptr_t)filter->converter != -1;
    if (!filter->open) {
        return errno == ENOMEM ? BC_FAIL_MEMORY(error)
                               : BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                                         "The charset '%.60s' is not known. Name one such as "
                                         "windows-1252 or utf-16, or save the file as UTF-8.",
                                         charset);
    }
    return BC_OK;
}

bc_status ingest_decoder_feed(ingest_decoder *filter, const char *bytes, size_t size,
                              ingest_sink sink, bc_error *error) {
    bc_buffer_append(&filter->input, bytes, size);
    BC_TRY(bc_buffer_status(&filter->input, error));
    char *in = filter->input.bytes;
    size_t left = filter->input.size;
    for (int stop = 0; left > 0 && stop != EINVAL;) {
        char *out = filter->output;
        size_t room = INGEST_PIECE_BYTES - 1;
        stop = iconv(filter->converter, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
        if (stop == EILSEQ) {
            *out++ = '\xff';
            in += left > 0;
            left -= left > 0;
        }
        BC_TRY(sink.take(sink.context, filter->output, (size_t)(out - filter->output), error));
    }
    if (left > 0) {
        memmove(filter->input.bytes, in, left);
    }
    filter->input.size = left;
    return BC_OK;
}

bc_status ingest_decoder_finish(ingest_decoder *filter, ingest_sink sink, bc_error *error) {
    /* Some charsets hold back a letter until they see whether an accent follows. */
    char *out = filter->output;
    size_t room = INGEST_PIECE_BYTES - 1;
    if (iconv(filter->converter, NULL, NULL, &out, &room) == (size_t)-1 || filter->input.size > 0) {
        *out++ = '\xff';
    }
    return sink.take(sink.context, filter->output, (size_t)(out - filter->output), error);
}

void ingest_decoder_free(ingest_decoder *filter) {
    if (filter->open) {
        iconv_close(filter->converter);
    }
    bc_buffer_free(&filter->input);
    free(filter->output);
}
