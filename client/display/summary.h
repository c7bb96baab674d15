/* A job's result as readable text. Each type has a file, summary_TYPE.c. */
#pragma once

#include "client/command_line/options.h"
#include "client/connection/reply.h"
#include "client/display/table.h"

/* Long tables are cut unless `full`. */
void client_put_result(bc_buffer *out, const json_t *job, const json_t *result, bool full);
/* A coreset that is only a step to a posterior, which repeats its warnings. */
void client_put_coreset_in_brief(bc_buffer *out, const json_t *job, const json_t *result);
/* What later commands can name: the job, its coreset and its files. */
void client_put_job_ids(bc_buffer *out, const json_t *job, const json_t *result);
/* The `warnings` of a dataset or a result, with fields named as the options of `command`, which
 * may be NULL. */
void client_put_warnings(bc_buffer *out, const json_t *owner, const client_command *command);

/* For the types' files. */

typedef void client_summary(bc_buffer *out, const json_t *spec, const json_t *result, bool full);
client_summary client_put_coreset, client_put_check, client_put_posterior, client_put_clusters,
    client_put_loo, client_put_comparison, client_put_effects, client_put_predictive_check;
/* A posterior's tables of parameters and derived quantities. */
void client_put_parameters(bc_buffer *out, const json_t *result, bool full);

/* Starts a new block of text, after an empty line if anything stands before it. */
void client_begin_block(bc_buffer *out);
/* How many of a table's rows to show. */
size_t client_rows_shown(size_t count, bool full);
/* Appends the table, and says how many of its `count` rows were left out. */
void client_finish_cut_table(client_table *table, size_t count, bool full, bc_buffer *out);
/* Which class the coefficients are about, if the response has classes. */
void client_put_modelled_class(bc_buffer *out, const json_t *result);
/* The first line of a job on a fit: what it is, of which model, on how many rows and draws. */
void client_put_fit_heading(bc_buffer *out, const char *what, const json_t *result);
/* The quantile at one end of the result's intervals, such as "5%". */
client_number client_bound_name(const json_t *result, bool upper);
/* The job's time, such as "0.31 s". */
client_number client_duration(const json_t *result);
