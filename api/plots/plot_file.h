/* plots.json: the bounded data that a job's plots need beyond its result. docs/web.md gives the
 * format. It is written as text, because numbers through jansson are long and slow. A failure marks
 * the buffer. */
#pragma once

#include "api/job.h"

/* Opens the document. `dataset_name` may be NULL. */
void api_plot_begin(bc_buffer *text, const char *dataset_name);
/* Closes and writes it, and lists the report that is drawn from it. */
bc_status api_plot_finish(api_job *job, bc_buffer *text, bc_error *error);

/* Each of these first puts a comma, unless it starts an array, an object or a member's value. */
void api_plot_key(bc_buffer *text, const char *key);
void api_plot_open(bc_buffer *text, char bracket);
void api_plot_string(bc_buffer *text, const char *value);
/* null unless it is finite. */
void api_plot_number(bc_buffer *text, double value);

void api_plot_close(bc_buffer *text, char bracket);
/* A member that is an array. */
void api_plot_numbers(bc_buffer *text, const char *key, const double *values, size_t count);
void api_plot_rows(bc_buffer *text, const int64_t *rows, size_t count);
