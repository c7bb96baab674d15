/* The members of stan.json, written straight to its file: it may hold every row of a large table.
 */
#pragma once

#include "core/base/rows.h"
#include "core/base/runtime.h"
#include "core/base/strings.h"

#include <stdio.h>

/* After a failure or a cancellation, which `status` keeps, it writes no more. */
typedef struct {
    FILE *file;
    const bc_runtime *runtime;
    bc_error *error;
    bc_status status;
    size_t numbers; /* written so far */
    bool in_list;   /* the next item needs a comma */
} api_data_writer;

/* Starts a member. One value must follow. */
void api_data_key(api_data_writer *out, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void api_data_open(api_data_writer *out);
void api_data_close(api_data_writer *out);
/* One that is not finite is written as 0. Rows hold those only where no density reads them. */
void api_data_number(api_data_writer *out, double value);
void api_data_text(api_data_writer *out, const char *text);

void api_data_array(api_data_writer *out, const double *values, size_t count, size_t stride);
void api_data_matrix(api_data_writer *out, const double *values, size_t rows, size_t columns);
/* Of `count` columns from `first`, as a matrix. */
void api_data_columns(api_data_writer *out, const bc_rows *rows, size_t first, size_t count);

/* Whole members. */
void api_data_scalar(api_data_writer *out, const char *key, double value);
void api_data_vector(api_data_writer *out, const char *key, const double *values, size_t count);
void api_data_names(api_data_writer *out, const char *key, const bc_strings *names);
/* A column plus `shift`. A column of -1 is all 0. */
void api_data_column(api_data_writer *out, const char *key, const bc_rows *rows, ptrdiff_t column,
                     double shift);

/* A sparse matrix is a function that calls api_data_entry for each entry of one row. */
typedef struct api_sparse_pass api_sparse_pass;
typedef void api_sparse_row(const void *context, size_t row, api_sparse_pass *pass);
void api_data_entry(api_sparse_pass *pass, size_t column, double value);
/* In Stan's compressed rows, from 1: NAME_count, NAME_values, NAME_columns and NAME_starts. Entries
 * in one place add up. There are at least two, because R takes one number for a scalar. */
void api_data_sparse(api_data_writer *out, const char *name, size_t rows, api_sparse_row *row,
                     const void *context);
