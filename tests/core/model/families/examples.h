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
    const char *link, *left; /* the formula's left side, if it is not y */
    bool varies;             /* each own parameter is ~ c + offset(-offset) */
} example_kind;

/* Each list ends with one that has no family. */
extern const example_kind basic_kinds[], applied_kinds[];

struct example {
    const example_kind *kind;
    bc_arena arena;
    bc_table table;
    const double *a, *b, *c, *group, *offset, *trials, *y, *code, *upper, *start;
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
void for_each_of(const example_kind *kinds, void (*check)(example *self));

/* Of the applied kinds: the log density at any y, and the chance on one side of it. */
double example_density_at(const example *self, const double *reported, size_t row, double y);
long double example_tail(const example *self, const double *reported, size_t row, double y,
                         bool above);
