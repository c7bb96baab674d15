/* Reading a design's variables and effects from a table, a chunk at a time. */
#pragma once

#include "core/model/binding.h"
#include "core/model/design/design.h"
#include "core/model/design/number_index.h"

typedef struct {
    const bc_column *column;
    const double *map; /* from a level of the column to the value, or NULL */
} bc_bound_source;

typedef struct {
    bc_bound_source *sources; /* NULL for a response that new rows do not have */
    /* A factor's levels: by the text column's own, or else by value. */
    const double *level_of_code;
    bc_number_index level_of_value;
    bool one_trial; /* new rows lack the response that gives the trials, so each has 1 */
} bc_bound_variable;

/* Values that stand in for a column's: one for each row that is read, in order. Which rows are left
 * out, and their weights, still follow the column itself. */
typedef struct bc_override {
    const bc_column *column;
    const double *values;
} bc_override;

typedef struct {
    const bc_design *design;
    const bc_table *table; /* with numerals for the number columns that it reads by their texts */
    bc_bind_purpose purpose;
    bool predicting; /* for any purpose but BC_BIND_FIT */
    bc_bound_variable *variables;
    bool *used;                   /* for each column */
    const bc_column **incomplete; /* those in which a missing value leaves the row out */
    size_t incomplete_count;
    const double *weights;       /* or NULL */
    const bc_override *override; /* or NULL */
} bc_table_reader;

/* At most BC_CHUNK_ROWS rows. */
typedef struct {
    int64_t first;
    const int64_t *ids; /* NULL if they are consecutive from `first` */
    size_t count;
    size_t weightless; /* how many complete rows were left out for their weight of 0 */
    size_t unwanted;   /* how many `where` left out */
    size_t undecided;  /* of those, how many for a missing value */
} bc_row_subset;

static inline int64_t bc_selected_row(const bc_row_subset *rows, size_t index) {
    return rows->ids ? rows->ids[index] : rows->first + (int64_t)index;
}

/* Matches the columns. The levels are matched in a second step, once the design has them. */
bc_status bc_reader_open(const bc_design *design, const bc_table *table, bc_bind_purpose purpose,
                         const bc_runtime *runtime, bc_arena *arena, bc_table_reader *reader,
                         bc_error *error);
bc_status bc_reader_match_levels(bc_table_reader *reader, bc_arena *arena, bc_error *error);
size_t bc_reader_work_size(const bc_design *design);
/* The upload's summary, if it is that of the variable's values in the used rows, or else NULL. With
 * it, a fit need not read them. */
const bc_column_summary *bc_known_summary(const bc_table_reader *reader, size_t variable);

/* The functions below take `work` of that size, and what they give lasts until its next use. */

/* Those of `rows` that `where` keeps, which for new rows is all. `ids` is room for their numbers.
 */
bc_row_subset bc_filter(const bc_table_reader *reader, bc_row_subset rows, int64_t *ids,
                        double *work);
/* Those of them that miss no value and have weight. */
bc_row_subset bc_select(const bc_table_reader *reader, bc_row_subset rows, int64_t *ids,
                        double *work);
/* A variable's numbers, before its transform. */
const double *bc_read_argument(const bc_table_reader *reader, size_t variable,
                               const bc_row_subset *rows, double *work);
/* A variable's numbers. For a text column they are its own codes, and for a basis its argument. */
const double *bc_read_values(const bc_table_reader *reader, size_t variable,
                             const bc_row_subset *rows, double *work);
/* A factor's positions in its levels: NaN where missing, and -1 for a level that it lacks. */
const double *bc_read_levels(const bc_table_reader *reader, size_t variable,
                             const bc_row_subset *rows, double *work);

/* In each row, each column of an effect is 0 in all of its cells but at most one. */
typedef struct {
    /* That one, less bc_column_cell, or a negative number; NULL if there is no factor. */
    const double *cells;
    /* What it holds, in columns BC_CHUNK_ROWS apart; NULL if there are only factors, and so 1. */
    const double *values;
    size_t width;
} bc_effect_values;

static inline bc_effect_values bc_effect_column(bc_effect_values all, size_t column) {
    return (bc_effect_values){all.cells, all.values ? all.values + column * BC_CHUNK_ROWS : NULL,
                              1};
}

bc_effect_values bc_read_effect(const bc_table_reader *reader, const bc_effect *effect,
                                const bc_row_subset *rows, double *work);
/* Sets out[i] to (values[i] - center) · factor, or to -center · factor if `values` is NULL. */
void bc_rescale(size_t count, const double *values, double center, double factor, double *out);
