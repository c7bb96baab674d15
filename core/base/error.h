/* The one list of failures, and the report that travels with them. */
#pragma once

#include <stdint.h>

/* A status may not be ignored. GCC takes the attribute on a type only in C23's spelling. */
#if defined(__clang__)
#define BC_MUST_CHECK __attribute__((warn_unused_result))
#else
#define BC_MUST_CHECK [[nodiscard]]
#endif

typedef enum BC_MUST_CHECK {
    BC_OK = 0,
    BC_ERR_MALFORMED,      /* cannot be parsed */
    BC_ERR_TOO_LARGE,      /* a request past a size limit */
    BC_ERR_MEDIA_TYPE,     /* an unknown content type, encoding or charset */
    BC_ERR_FIELD,          /* a field is absent, or has a wrong type or value */
    BC_ERR_UNKNOWN_FIELD,  /* no such field */
    BC_ERR_UNKNOWN_COLUMN, /* no such column */
    BC_ERR_DATA,           /* a value that the table or the model cannot hold */
    BC_ERR_AMBIGUOUS,      /* two readings, which an option settles */
    BC_ERR_MISSING,        /* too many rows miss a value */
    BC_ERR_EXPRESSION,     /* a wrong formula or expression */
    BC_ERR_UNSUPPORTED,    /* options that do not go together */
    BC_ERR_LIMIT,          /* past a stated limit */
    BC_ERR_NEEDS_MEMORY,   /* the job would not fit its memory budget */
    BC_ERR_NUMERIC,        /* the mathematics has no finite answer */
    BC_ERR_KEY_REUSED,     /* an idempotency key came with another body */
    BC_ERR_UNAUTHORIZED,
    BC_ERR_FORBIDDEN,
    BC_ERR_NOT_FOUND,
    BC_ERR_METHOD,
    BC_ERR_TIMEOUT, /* a request stopped coming */
    BC_ERR_CONFLICT,
    BC_ERR_CANCELLED,
    BC_ERR_BUSY, /* a full queue, or the daemon is stopping */
    BC_ERR_MEMORY,
    BC_ERR_DISK_FULL,
    BC_ERR_IO,
    BC_ERR_CORRUPT,
    BC_ERR_CRASHED,
    BC_ERR_WORKER,
    BC_ERR_INTERNAL,
    BC_STATUS_COUNT
} bc_status;

/* Holds no pointers, so it can be copied between threads and machines. Its text is UTF-8. */
typedef struct {
    bc_status status;
    char detail[768];  /* the cause, and what to change */
    char pointer[192]; /* JSON pointer into the request, or "" */
    char column[192];  /* name of the column at fault, or "" */
    int64_t row;       /* dataset row at fault, or -1 */
    int64_t line;      /* line of the upload, from 1, or 0 */
} bc_error;

/* Resets `error` to these facts. Long text is cut between characters. */
void bc_error_set(bc_error *error, bc_status status, const char *pointer, int64_t row,
                  const char *column, const char *format, ...)
    __attribute__((format(printf, 6, 7)));

/* Each fills `error` and has the value `status`: `return BC_FAIL(error, BC_ERR_IO, "…");`. */
#define BC_FAIL(error, status, ...) BC_FAIL_ROW(error, status, -1, "", __VA_ARGS__)
#define BC_FAIL_FIELD(error, status, pointer, ...)                                                 \
    (bc_error_set(error, status, pointer, -1, "", __VA_ARGS__), (status))
#define BC_FAIL_ROW(error, status, row, column, ...)                                               \
    (bc_error_set(error, status, "", row, column, __VA_ARGS__), (status))
#define BC_FAIL_MEMORY(error) BC_FAIL(error, BC_ERR_MEMORY, "Out of memory.")

/* Returns from the calling function if `call` fails. */
#define BC_TRY(call)                                                                               \
    do {                                                                                           \
        bc_status tried_ = (call);                                                                 \
        if (tried_ != BC_OK) {                                                                     \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)
