/* Progress on standard error: a bar on a terminal, and otherwise a line a stage. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    bool quiet, terminal, drawn;
    char stage[96];
    double started_at, drawn_at;
} client_progress;

void client_progress_init(client_progress *progress, bool quiet);
/* `fraction` is NaN if it is not known. `detail` may be "". */
void client_progress_show(client_progress *progress, const char *stage, double fraction,
                          const char *detail);
/* Takes the bar away. */
void client_progress_clear(client_progress *progress);
/* A remark that stays. */
void client_progress_note(client_progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
