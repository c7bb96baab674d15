/* The way of an upload's bytes: gunzip, a look at what they are, the charset, and the format. */
#include "server/ingest/ingest.h"

#include "server/ingest/columnar.h"
#include "server/ingest/extension.h"
#include "server/ingest/filters.h"
#include "server/ingest/summary.h"

#include <stdlib.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A stream whose first bytes are held back until there are enough to tell what it is. */
typedef struct {
    char head[9];
    size_t held;
    bool released;
    uint64_t size;
    bc_status (*inspect)(ingest *upload, ingest_field head, bc_error *error);
    bc_status (*take)(ingest *upload, const char *bytes, size_t size, bc_error *error);
} stream;

struct ingest {
    ingest_draft draft;
    stream sent, content;
    ingest_gunzip gunzip;
    ingest_decoder decoder;
    bool text_begun;
    const ingest_format *format;
    void *state;
};

static bool starts_with(ingest_field bytes, const char *prefix) {
    return bytes.size >= strlen(prefix) && memcmp(bytes.text, prefix, strlen(prefix)) == 0;
}

static bc_status release_head(ingest *upload, stream *self, bc_error *error) {
    if (self->released) {
        return BC_OK;
    }
    self->released = true;
    BC_TRY(self->inspect(upload, (ingest_field){self->head, self->held}, error));
    return self->take(upload, self->head, self->held, error);
}

static bc_status feed_stream(ingest *upload, stream *self, const char *bytes, size_t size,
                             bc_error *error) {
    self->size += size;
    if (self->size > upload->draft.settings.max_bytes) {
        return BC_FAIL(error, BC_ERR_TOO_LARGE,
                       "The upload is larger than the limit of %llu bytes%s. Upload less, or raise "
                       "--max-upload.",
                       (unsigned long long)upload->draft.settings.max_bytes,
                       self == &upload->content ? " after gunzip" : "");
    }
    size_t at = bc_min(size, sizeof self->head - self->held);
    if (at > 0) {
        memcpy(self->head + self->held, bytes, at);
        self->held += at;
    }
    if (self->held == sizeof self->head) {
        BC_TRY(release_head(upload, self, error));
    }
    for (; at < size; at += INGEST_PIECE_BYTES) {
        BC_TRY(self->take(upload, bytes + at, bc_min(INGEST_PIECE_BYTES, size - at), error));
    }
    return BC_OK;
}

static bc_status parse(void *context, const char *bytes, size_t size, bc_error *error) {
    ingest *upload = context;
    size_t mark = 0;
    if (!upload->text_begun && size > 0 && ingest_is_text(upload->draft.settings.type)) {
        upload->text_begun = true;
        mark = starts_with((ingest_field){bytes, size}, BYTE_ORDER_MARK) ? 3 : 0;
    }
    return size > mark ? upload->format->feed(upload->state, &upload->draft, bytes + mark,
                                              size - mark, error)
                       : BC_OK;
}

/* Names the files that are most often sent in the place of a table. */
static bc_status inspect_content(ingest *upload, ingest_field head, bc_error *error) {
    static const struct {
        const char *signature, *what;
    } others[] = {
        {"PK\3\4", "a zip archive, such as an .xlsx or .ods spreadsheet or an .npz file"},
        {"\xd0\xcf\x11\xe0", "an .xls spreadsheet"},
        {"PAR1\x15", "a Parquet file"},
        {"\x89HDF", "an HDF5 or NetCDF file"},
        {"RDX3\n", "an R data file"},
        {"RDX2\n", "an R data file"},
        {"<stata_d", "a Stata file"},
        {"$FL2@", "an SPSS file"},
        {"%PDF-", "a PDF document"},
        {"\x1f\x8b", "compressed twice"},
        {"BZh91AY", "compressed with bzip2"},
        {"\xfd\x37zXZ", "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
    };
    const ingest_settings *settings = &upload->draft.settings;
    for (size_t i = 0; i < BC_COUNT(others); i++) {
        if (starts_with(head, others[i].signature)) {
            return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                           "The upload is %s. Save the table as CSV, JSON or .npy, plain or "
                           "gzipped, and upload that.",
                           others[i].what);
        }
    }
    if (!ingest_is_text(settings->type)) {
        return BC_OK;
    }
    if (starts_with(head, INGEST_COLUMNAR_MAGIC "\1")) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "The upload is typed columns. Send it with Content-Type "
                       "application/vnd.bcore.columns.");
    }
    if (starts_with(head, "\x93NUMPY")) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "The upload is a NumPy array. Send it with Content-Type application/x-npy.");
    }
    if (settings->type == INGEST_CSV && (starts_with(head, "{\"") || starts_with(head, "[{\""))) {
        return BC_FAIL(error, BC_ERR_MEDIA_TYPE,
                       "The upload is JSON. Send it with Content-Type application/json.");
    }
    if (!settings->charset && (starts_with(head, "\xff\xfe") || starts_with(head, "\xfe\xff"))) {
        return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, 1, "",
                           "The file starts as UTF-16 does. Add '; charset=utf-16' to "
                           "Content-Type, or save it as UTF-8.");
    }
    if (settings->charset && starts_with(head, BYTE_ORDER_MARK)) {
        return INGEST_FAIL(error, BC_ERR_AMBIGUOUS, 1, "",
                           "The file is marked as UTF-8, but its charset is given as %s. Leave the "
                           "charset out.",
                           settings->charset);
    }
    return BC_OK;
}

static bc_status take_content(ingest *upload, const char *bytes, size_t size, bc_error *error) {
    return upload->decoder.open ? ingest_decoder_feed(&upload->decoder, bytes, size,
                                                      (ingest_sink){parse, upload}, error)
                                : parse(upload, bytes, size, error);
}

static bc_status feed_content(void *context, const char *bytes, size_t size, bc_error *error) {
    ingest *upload = context;
    return feed_stream(upload, &upload->content, bytes, size, error);
}

/* No table starts as gzip does, so such bytes need no Content-Encoding. */
static bc_status inspect_sent(ingest *upload, ingest_field head, bc_error *error) {
    (void)error;
    upload->draft.settings.gzip |= starts_with(head, "\x1f\x8b");
    return BC_OK;
}

static bc_status take_sent(ingest *upload, const char *bytes, size_t size, bc_error *error) {
    return upload->draft.settings.gzip
               ? ingest_gunzip_feed(&upload->gunzip, bytes, size,
                                    (ingest_sink){feed_content, upload}, error)
               : feed_content(upload, bytes, size, error);
}

static bc_status set_up(ingest *upload, const ingest_options *options, const char *folder,
                        bc_error *error) {
    static const ingest_format *const formats[] = {[INGEST_CSV] = &ingest_csv_format,
                                                   [INGEST_JSON] = &ingest_json_format,
                                                   [INGEST_NPY] = &ingest_npy_format,
                                                   [INGEST_COLUMNAR] = &ingest_columnar_format};
    ingest_draft *draft = &upload->draft;
    draft->notation.decimal_mark = '.';
    upload->sent = (stream){.inspect = inspect_sent, .take = take_sent};
    upload->content = (stream){.inspect = inspect_content, .take = take_content};
    BC_TRY(options->extends ? ingest_open_base(draft, folder, options->extends, error) : BC_OK);
    BC_TRY(ingest_settings_read(options, draft->base, &draft->arena, &draft->settings, error));
    upload->format = formats[draft->settings.type];
    upload->state = bc_arena_alloc(&draft->arena, 1, upload->format->state_size);
    const char *own_folder = bc_arena_printf(&draft->arena, "%s", folder);
    BC_TRY(bc_arena_status(&draft->arena, error));
    if (draft->settings.charset) {
        BC_TRY(ingest_decoder_open(&upload->decoder, draft->settings.charset, error));
    }
    return store_dataset_create(&draft->writer, own_folder, draft->base, error);
}

bc_status ingest_begin(const ingest_options *options, const char *folder, ingest **upload,
                       bc_error *error) {
    *upload = calloc(1, sizeof **upload);
    if (!*upload) {
        return BC_FAIL_MEMORY(error);
    }
    bc_status status = set_up(*upload, options, folder, error);
    if (status != BC_OK) {
        ingest_free(*upload);
        *upload = NULL;
    }
    return status;
}

bc_status ingest_feed(ingest *upload, const void *bytes, size_t size, bc_error *error) {
    return feed_stream(upload, &upload->sent, bytes, size, error);
}

bc_status ingest_finish(ingest *upload, json_t **summary, bc_error *error) {
    ingest_draft *draft = &upload->draft;
    *summary = NULL;
    if (upload->sent.size == 0) {
        return BC_FAIL(error, BC_ERR_DATA, "The upload is empty. Send the table as the body.");
    }
    BC_TRY(release_head(upload, &upload->sent, error));
    if (draft->settings.gzip) {
        BC_TRY(ingest_gunzip_finish(&upload->gunzip, error));
    }
    BC_TRY(release_head(upload, &upload->content, error));
    if (upload->decoder.open) {
        BC_TRY(ingest_decoder_finish(&upload->decoder, (ingest_sink){parse, upload}, error));
    }
    BC_TRY(upload->format->finish(upload->state, draft, error));
    store_contents contents = {draft->columns,
                               draft->column_count,
                               draft->notation.decimal_mark,
                               draft->notation.thousands,
                               draft->settings.na,
                               draft->settings.keep};
    BC_TRY(store_dataset_commit(&draft->writer, &contents, error));
    *summary = ingest_summary(draft);
    return api_built(*summary, error);
}

void ingest_free(ingest *upload) {
    if (!upload) {
        return;
    }
    if (upload->state) {
        upload->format->free(upload->state);
    }
    for (size_t field = 0; upload->draft.tallies && field < upload->draft.writer.fields; field++) {
        store_dictionary_free(&upload->draft.tallies[field].levels);
    }
    ingest_gunzip_free(&upload->gunzip);
    ingest_decoder_free(&upload->decoder);
    store_dataset_writer_close(&upload->draft.writer);
    bc_arena_free(&upload->draft.arena);
    free(upload);
}
