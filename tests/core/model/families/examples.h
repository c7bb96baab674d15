/* A small weighted table and model for each built-in family, with its log density written plainly:
 * from the table's own columns and the reported values, in the data's units. */
#pragma once

#include "tests/support/tables.h"

/* Not a multiple of any vector's length. */
enum { EXAMPLE_ROWS = 203, EXAMPLE_MOST_VALUES = 40 };

typedef struct example example;

typedef struct {
    const char *family, *response;
    double variance;
    size_t components;
    double (*log_density)(const example *self, const double *reported, size_t row);
} example_kind;

struct example {
    const example_kind *kind;
    bc_arena arena;
    bc_table table;
    const double *a, *b, *c, *group, *offset, *trials, *y;
    const bc_model *model;
    bc_rows rows;
    double *thetas; /* BC_CHUNK_DRAWS random points */
    double *work;   /* exactly model->work_size doubles */
};

/* The linear predictor from the five reported coefficients at `coefficients`, without the offset.
 */
double example_predictor(const example *self, const double *coefficients, size_t row);
/* Calls `check` with each family's example, standardised and not. */
void for_each_example(void (*check)(example *self));
