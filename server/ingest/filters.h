/* The two changes that an upload's bytes may need before they are parsed. Each filter starts
 * zeroed, and hands its output to a sink. */
#pragma once

#include "core/base/buffer.h"

#include <iconv.h>
#define ZLIB_CONST
#include <zlib.h>

typedef struct {
    bc_status (*take)(void *context, const char *bytes, size_t size, bc_error *error);
    void *context;
} ingest_sink;

/* The most that a filter is given, or hands on, at once. */
enum { INGEST_PIECE_BYTES = 1 << 17 };

typedef struct {
    z_stream stream;
    bool open, at_member_end;
    char *output;
} ingest_gunzip;

bc_status ingest_gunzip_feed(ingest_gunzip *filter, const char *bytes, size_t size,
                             ingest_sink sink, bc_error *error);
bc_status ingest_gunzip_finish(const ingest_gunzip *filter, bc_error *error);
void ingest_gunzip_free(ingest_gunzip *filter);

/* To UTF-8. A byte that the charset does not have becomes 0xFF, which UTF-8 does not have either,
 * so that the parser refuses it with its line. */
typedef struct {
    iconv_t converter;
    bool open;
    bc_buffer input;
    char *output;
} ingest_decoder;

bc_status ingest_decoder_open(ingest_decoder *filter, const char *charset, bc_error *error);
bc_status ingest_decoder_feed(ingest_decoder *filter, const char *bytes, size_t size,
                              ingest_sink sink, bc_error *error);
bc_status ingest_decoder_finish(ingest_decoder *filter, ingest_sink sink, bc_error *error);
void ingest_decoder_free(ingest_decoder *filter);
