/* How a table's columns become a model's rows.
 *
 * A variable is a column or an expression of columns, or a kind of term such as ns() of one. An
 * effect is a product of variables, as one term of an R formula is. It has a cell for each
 * combination of its factors' levels and its bases' columns, and each cell that is not constant is
 * a term of the model. Effects come in lists: one for each formula, and one for each group term or
 * smooth.
 *
 * A design is a function of the spec and a summary of the table, so those two are all that is
 * saved. */
#pragma once

#include "core/model/design/number_index.h"
#include "core/model/expression/program.h"
#include "core/model/model.h"
#include "core/model/terms/kind.h"

enum { BC_MAX_EFFECTS = 2 * BC_MAX_PARAMETERS, BC_MAX_LINKED_TERMS = 2 * BC_MAX_PARAMETERS };

typedef struct {
    const char *column;
    size_t position;    /* in the fitted table */
    const char *equals; /* if not NULL, the value is 1 where the column has this text, else 0 */
    const char *pointer;
    const bc_syntax *name; /* where an expression uses it as a number, or NULL */
    const char *relation;  /* "<", ">=" or the like, if `equals` is a date to compare with */
} bc_source;

typedef struct {
    const char *label;
    const char *pointer;
    const bc_syntax *syntax; /* NULL if it was not written as an expression */
    const bc_source *sources;
    size_t source_count;       /* 0 for a constant, whose `sources` still has one with no name */
    const bc_program *program; /* of the sources; NULL for the one source as it is */
    bc_transform *transform;   /* of the program's value, or NULL */
    bool filters;              /* a test in `where`, which new rows need not have */
    bool counts;               /* a value that is whole but for rounding is made whole */
    bool sums_response;        /* the trials of cbind(successes, failures) */

    bool factor;
    bool declared;               /* the user said that it is a factor */
    bool binary;                 /* a response with two classes, so 1 and 1.0 are the same */
    bool grouping;               /* of a group term, so new rows may have new levels */
    bool logical;                /* its levels are FALSE and TRUE */
    const bc_level_order *order; /* or NULL */
    const char *reference;       /* the level that the user put first, or NULL */
    bc_strings levels;           /* the reference first */
} bc_variable;

typedef struct {
    size_t variable;
    bool all_levels; /* a factor keeps its reference level too */
} bc_effect_part;

typedef struct {
    bc_effect_part *parts; /* the first one's levels vary fastest */
    size_t count;
    size_t first_cell, cell_count;
    size_t first_term, term_count;
    size_t *margins; /* the effects that are taken out of it */
    size_t margin_count;
    bool linked;      /* it has margins, or is one */
    bool in_constant; /* its cells, with those of others that are, add up to 1 */
} bc_effect;

/* Effect list i gives the model's term list i. */
typedef struct {
    const char *parameter; /* the own parameter whose formula it is in, or NULL */
    size_t first_effect, effect_count;
    bool intercept;
    ptrdiff_t offset; /* a variable, or -1 */

    /* Of a group term. Its levels are the combinations of its factors' that some row has. A smooth
     * has no factors. */
    const char *group;
    const bc_syntax *syntax;
    const size_t *factors;
    size_t factor_count;
    bool correlated;
    bc_number_index level_of_key; /* where there are several factors */
} bc_effect_list;

typedef struct {
    double mean, sd;
} bc_spread;

/* All that a model takes from its table. */
typedef struct {
    bc_table header; /* no rows: only each column's name, type and row_names */
    int64_t rows;
    double weight;      /* before it is normalised */
    bc_strings *levels; /* one list a variable */
    size_t variable_count;
    bc_spread *cells;
    size_t cell_count;
    bc_spread response; /* of a continuous response on its link, less its offset */
    bc_numbers *keys;   /* for each effect list: the combinations of a group's factors, ascending */
    size_t list_count;
    bc_numbers margins; /* for each term that has margins: its scale, and then their weights */
    bc_numbers *learnt; /* for each variable that has a transform */
    size_t learnt_count;
    bc_numbers constant_effects; /* the numeric ones that add up to a formula's constant */
    /* As in format 1: every term is dense, keeps its margins, and has no constant but an intercept.
     */
    bool plain;
} bc_table_summary;

typedef struct bc_design {
    bc_variable *variables;
    size_t variable_count;
    bc_effect *effects;
    size_t effect_count, cell_count;
    bc_effect_list *lists; /* the main formula's first */
    size_t list_count;
    ptrdiff_t response, offset, trials, weights; /* a variable, or -1 */
    ptrdiff_t censoring, upper, start;           /* likewise; see censoring.h */
    bool events;                                 /* `censoring` is of Surv(), not of cens() */
    const struct bc_condition *where;            /* or NULL */
    bc_case_rule case_rule;
    size_t work_size; /* for reading a chunk */

    /* Of a custom model. Data column i is term i. The prior may be NULL. */
    const bc_syntax *log_likelihood, *log_prior;

    bc_table_summary summary;
    const ptrdiff_t *term_of_cell; /* or -1 */
    const size_t *reduced;         /* the effects that have margins, each after its own */
    size_t reduced_count;
    double weight_scale;
} bc_design;

/* The model that bc_model_fit gave, from its design->summary. `spec` and what `summary` points to
 * must live as long as `arena`. */
bc_status bc_model_rebuild(const bc_family *family, const bc_model_spec *spec,
                           const bc_table_summary *summary, bc_arena *arena, const bc_model **model,
                           bc_error *error);

/* The steps of a fit, in order. */

/* The variables and effects, from the table's header alone. */
bc_status bc_design_plan(const bc_family *family, const bc_model_spec *spec, const bc_table *table,
                         bc_arena *arena, bc_design *design, bc_error *error);
/* Builds the transforms: from the used rows, or else from the summary. */
bc_status bc_design_learn(bc_design *design, const bc_table *table, const bc_runtime *runtime,
                          bc_arena *arena, bc_error *error);
bc_status bc_design_recall(bc_design *design, bc_arena *arena, bc_error *error);
/* Checks every row, and finds the rows' count and weight and the factors' levels. */
bc_status bc_design_survey(const bc_model *model, bc_design *design, const bc_table *table,
                           const bc_runtime *runtime, bc_arena *arena, bc_strings *warnings,
                           bc_error *error);
/* Numbers the cells. */
bc_status bc_design_count_cells(const bc_model *model, bc_design *design, bc_error *error);
/* Finds the spread of each cell and of the response. */
bc_status bc_design_measure(const bc_model *model, bc_design *design, const bc_table *table,
                            const bc_runtime *runtime, bc_arena *arena, bc_error *error);
/* Finds the combinations of levels that each group of several factors has. */
bc_status bc_design_combine_levels(bc_design *design, const bc_table *table,
                                   const bc_runtime *runtime, bc_arena *arena, bc_error *error);
/* Finds the numeric effects that add up to the constant of a formula with no intercept. */
bc_status bc_design_find_constants(const bc_model *model, bc_design *design, const bc_table *table,
                                   const bc_runtime *runtime, bc_arena *arena, bc_error *error);
/* Marks those, or the factors that do. */
bc_status bc_design_mark_constants(const bc_model *model, bc_design *design, bc_error *error);
/* Sets all of the model that comes from the table, but for the margins. */
bc_status bc_design_set_terms(bc_model *model, bc_design *design, bc_arena *arena,
                              bc_strings *warnings, bc_error *error);

/* Whether a variable is the response, or says how that is censored. New rows need none of them. */
static inline bool bc_is_outcome(const bc_design *design, size_t variable) {
    ptrdiff_t v = (ptrdiff_t)variable;
    return v == design->response || v == design->censoring || v == design->upper ||
           v == design->start;
}

/* The columns of a variable that is a basis, or else 0. */
static inline size_t bc_basis_width(const bc_variable *variable) {
    const bc_transform *term = variable->transform;
    return term && term->kind->shape >= BC_GIVES_BASIS ? term->width : 0;
}

/* How many cells a part multiplies its effect's by. */
static inline size_t bc_part_width(const bc_design *design, bc_effect_part part) {
    const bc_variable *variable = &design->variables[part.variable];
    return variable->factor ? variable->levels.count - !part.all_levels
                            : bc_max(bc_basis_width(variable), 1);
}

/* The combinations of its bases' columns, the first basis's fastest. 1 if it has no basis. */
size_t bc_effect_width(const bc_design *design, const bc_effect *effect);
/* The cell of one such combination, where each factor is at its first level. */
size_t bc_column_cell(const bc_design *design, const bc_effect *effect, size_t column);
bool bc_has_only_factors(const bc_design *design, const bc_effect *effect, bool all_levels);

/* The level of the part at `position` in a cell of the effect, or its basis's column, or else 0. */
size_t bc_cell_level(const bc_design *design, const bc_effect *effect, size_t cell,
                     size_t position);
