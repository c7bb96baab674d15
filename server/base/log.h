/* The log: one line an event on stderr, as a time, the event's name and key=value pairs. */
#pragma once

/* Any thread. Text from outside goes through server_escape first. */
void server_log(const char *event, const char *format, ...) __attribute__((format(printf, 2, 3)));

typedef struct {
    char text[1024];
} server_escaped;

/* `text` in printable ASCII, safe between double quotes: any other byte, a quote or a backslash
 * becomes \xNN. Long text ends in "...". */
server_escaped server_escape(const char *text);
