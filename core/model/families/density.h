/* A regression's log density for one row as expressions, which is what the exports translate. */
#pragma once

#include "core/model/expression/syntax.h"
#include "core/model/model.h"

/* Which rows a part is for: those whose `column` equals `value`, or is above it. */
typedef struct {
    ptrdiff_t column; /* -1 for every row */
    bool above;
    double value;
} bc_row_condition;

/* In `tree`, data column j is a row's column j, and variable k is model->predictors[k]. It need
 * not be finite in the rows that it is not for. */
typedef struct {
    bc_row_condition rows;
    const bc_syntax *tree;
} bc_density_part;

/* A row's log-likelihood, as the family's kernels give it, is the sum of the parts for that row. */
typedef struct {
    const bc_density_part *parts;
    size_t count;
} bc_density;

bc_status bc_density_of(const bc_model *model, bc_arena *arena, bc_density *density,
                        bc_error *error);
bool bc_row_meets(bc_row_condition condition, const bc_rows *rows, size_t index);

/* For bc_distribution.write_density. A failure is remembered by the writer. */
typedef struct bc_density_writer bc_density_writer;
void bc_density_add(bc_density_writer *writer, bc_row_condition rows, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The text of a part's piece, or "" if writing it failed. */
const char *bc_density_text(bc_density_writer *writer, const bc_buffer *piece);

#define BC_EVERY_ROW ((bc_row_condition){.column = -1})
