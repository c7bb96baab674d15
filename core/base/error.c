#include "core/base/error.h"

#include "core/base/strings.h"

#include <stdarg.h>
#include <stdio.h>

void bc_error_set(bc_error *error, bc_status status, const char *pointer, int64_t row,
                  const char *column, const char *format, ...) {
    /* Built aside, because the arguments may be parts of `error`. */
    bc_error fresh = {.status = status, .row = row};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.detail, sizeof fresh.detail, format, arguments);
    va_end(arguments);
    snprintf(fresh.pointer, sizeof fresh.pointer, "%s", pointer ? pointer : "");
    snprintf(fresh.column, sizeof fresh.column, "%s", column ? column : "");
    bc_mend_text(fresh.detail);
    bc_mend_text(fresh.pointer);
    bc_mend_text(fresh.column);
    *error = fresh;
}
