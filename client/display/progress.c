#include "client/display/progress.h"

#include "api/stage_clock.h"
#include "client/display/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BAR_WIDTH = 24 };
static const double redraw_seconds = 0.1;

void client_progress_init(client_progress *progress, bool quiet) {
    const char *kind = getenv("TERM");
    *progress =
        (client_progress){.quiet = quiet,
                          .terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0),
                          .started_at = api_now()};
}

static void put_bar(bc_buffer *line, double fraction) {
    fraction = fmin(fmax(fraction, 0), 1);
    bc_buffer_printf(line, "[");
    for (int i = 0; i < BAR_WIDTH; i++) {
        bc_buffer_append(line, i < (int)(fraction * BAR_WIDTH) ? "#" : "-", 1);
    }
    bc_buffer_printf(line, "] %3d%% ", (int)(100 * fraction));
}

void client_progress_show(client_progress *progress, const char *stage, double fraction,
                          const char *detail) {
    bool new_stage = strncmp(progress->stage, stage, sizeof progress->stage - 1) != 0;
    double now = api_now();
    bool due = progress->terminal && now - progress->drawn_at >= redraw_seconds;
    if (progress->quiet || !(new_stage || due)) {
        return;
    }
    snprintf(progress->stage, sizeof progress->stage, "%s", stage);
    if (!progress->terminal) {
        client_progress_note(progress, "%s...", stage);
        return;
    }
    BC_SCRATCH_BUFFER(line);
    if (!isnan(fraction)) {
        put_bar(&line, fraction);
    }
    int seconds = (int)(now - progress->started_at);
    bc_buffer_printf(&line, "%d:%02d  ", seconds / 60, seconds % 60);
    client_put_safe(&line, stage);
    if (!line.failed) {
        /* Line wrap is off meanwhile, so that a narrow terminal cuts the bar. */
        fprintf(stderr, "\r\033[?7l%s %s\033[K\033[?7h", line.bytes, detail);
    }
    progress->drawn = true;
    progress->drawn_at = now;
}

void client_progress_clear(client_progress *progress) {
    if (progress->drawn) {
        fputs("\r\033[K", stderr);
        progress->drawn = false;
    }
}

void client_progress_note(client_progress *progress, const char *format, ...) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(line);
    va_list values;
    va_start(values, format);
    const char *text = bc_arena_vprintf(&scratch, format, values);
    va_end(values);
    client_put_safe(&line, text ? text : "");
    client_progress_clear(progress);
    if (!progress->quiet && line.bytes) {
        fprintf(stderr, "%s\n", line.bytes);
    }
}
