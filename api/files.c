#include "api/files.h"

#include "api/json_parse.h"
#include "api/number_text.h"
#include "core/base/numerals.h"

#include <csv.h>
#include <math.h>
#include <string.h>

bc_status api_write_file(api_job *job, const char *name, api_file_role role, api_file_writer *write,
                         void *context, bc_error *error) {
    FILE *file = NULL;
    BC_TRY(bc_checkpoint(job->runtime, error));
    BC_TRY(job->host->create_file(job->host, name, &file, error));
    bc_status status = write(file, context, error);
    bc_error ignored;
    bc_status closed = job->host->close_file(job->host, file, status == BC_OK ? error : &ignored);
    BC_TRY(status);
    BC_TRY(closed);
    if (role == API_FILE_LISTED) {
        bc_strings_add(&job->files, &job->arena, "%s", name);
    }
    return bc_arena_status(&job->arena, error);
}

static bc_status write_bytes(FILE *file, void *context, bc_error *error) {
    bc_reader *contents = context;
    if (contents->size > 0) {
        fwrite(contents->bytes, 1, contents->size, file);
    }
    return bc_reader_status(contents, error);
}

bc_status api_write_bytes(api_job *job, const char *name, api_file_role role, const void *bytes,
                          size_t size, bc_error *error) {
    bc_reader contents = {bytes, size, false};
    return api_write_file(job, name, role, write_bytes, &contents, error);
}

static bc_status write_json(FILE *file, void *value, bc_error *error) {
    /* A failed write is reported when the file is closed. */
    bool failed = json_dumpf(value, file, JSON_COMPACT) != 0 && !ferror(file);
    fputc('\n', file);
    return failed ? BC_FAIL_MEMORY(error) : BC_OK;
}

bc_status api_write_json(api_job *job, const char *name, api_file_role role, const json_t *value,
                         bc_error *error) {
    BC_TRY(api_built(value, error));
    return api_write_file(job, name, role, write_json, (void *)value, error);
}

bc_status api_read_json(api_job *job, const char *parent, const char *name, json_t **value,
                        bc_error *error) {
    BC_SCRATCH_BUFFER(contents);
    BC_TRY(job->host->read_file(job->host, parent, name, &contents, error));
    json_error_t cause;
    BC_TRY(api_json_parse(contents.bytes, contents.size, 0, value, &cause, error));
    if (!*value) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "The file %s of job %s cannot be read: %s.", name,
                       parent, cause.text);
    }
    return BC_OK;
}

struct api_csv {
    api_csv_writer *write;
    void *context;
    FILE *file;
    bool raw, escaped, in_row, failed;
};

static bc_status write_csv(FILE *file, void *context, bc_error *error) {
    api_csv *csv = context;
    csv->file = file;
    BC_TRY(csv->write(csv, csv->context, error));
    return csv->failed ? BC_FAIL_MEMORY(error) : BC_OK;
}

bc_status api_write_csv(api_job *job, const char *name, api_csv_writer *write, void *context,
                        bc_error *error) {
    api_csv csv = {.write = write, .context = context};
    BC_TRY(api_write_file(job, name, API_FILE_LISTED, write_csv, &csv, error));
    if (!csv.escaped) {
        return BC_OK;
    }
    const char *raw_name = bc_arena_printf(&job->arena, "%s" API_RAW_SUFFIX, name);
    BC_TRY(bc_arena_status(&job->arena, error));
    csv.raw = true;
    return api_write_file(job, raw_name, API_FILE_PRIVATE, write_csv, &csv, error);
}

const char *api_csv_rename(api_job *job, const char *file, const char *name,
                           const bc_strings *taken) {
    const char *header = name;
    do {
        header = bc_arena_printf(&job->arena, "%s_", header);
    } while (header && bc_strings_find(taken, header) >= 0);
    bc_strings_add(&job->warnings, &job->arena,
                   "%s keeps the name \"%s\" for its own use, so yours is \"%s\" there.", file,
                   name, header ? header : "");
    return header;
}

static void begin_field(api_csv *csv) {
    if (csv->in_row) {
        putc_unlocked(',', csv->file);
    }
    csv->in_row = true;
}

/* By OWASP's list of leading characters. A signed number is harmless, and must stay a number. */
static bool runs_as_formula(const char *text) {
    if (!*text || !strchr("=+-@\t\r", *text)) {
        return false;
    }
    double number = 0;
    return text[bc_read_numeral(text, &number)] || !isfinite(number);
}

void api_csv_text(api_csv *csv, const char *text) {
    BC_SCRATCH(scratch);
    text = text ? text : "NA";
    if (!csv->raw && runs_as_formula(text)) {
        csv->escaped = true;
        text = bc_arena_printf(&scratch, "'%s", text);
    }
    begin_field(csv);
    if (!text) {
        csv->failed = true;
    } else if (strpbrk(text, ",;\"\t\r\n")) {
        csv_fwrite(csv->file, text, strlen(text));
    } else {
        fputs_unlocked(text, csv->file);
    }
}

size_t api_csv_number_text(double value, char *text) {
    if (isfinite(value)) {
        return api_number_text(value, text);
    }
    return (size_t)(stpcpy(text, isnan(value) ? "NA" : value > 0 ? "Inf" : "-Inf") - text);
}

void api_csv_number(api_csv *csv, double value) {
    char text[API_NUMBER_TEXT_SIZE];
    api_csv_fields(csv, text, api_csv_number_text(value, text));
}

void api_csv_integer(api_csv *csv, int64_t value) {
    api_csv_number(csv, (double)value);
}

void api_csv_fields(api_csv *csv, const char *fields, size_t size) {
    begin_field(csv);
    fwrite_unlocked(fields, 1, size, csv->file);
}

void api_csv_end_row(api_csv *csv) {
    putc_unlocked('\n', csv->file);
    csv->in_row = false;
}

void api_csv_line(api_csv *csv, const char *line) {
    fputs_unlocked(line, csv->file);
    api_csv_end_row(csv);
}
