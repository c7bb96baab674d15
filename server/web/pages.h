/* The pages that are built into the daemon. Each is one file, made by bundle.sh. */
#pragma once

#include "core/base/buffer.h"

typedef struct {
    const char *html;
    const char *policy; /* for the Content-Security-Policy header */
} web_document;

extern const web_document web_page, web_reference;

/* Appends report.html. `data` is the JSON object of a job, its result and its plots. */
void web_compose_report(const char *data, bc_buffer *html);
