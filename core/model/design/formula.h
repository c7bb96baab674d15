/* The right side of an R formula, expanded into products of variables. */
#pragma once

#include "core/model/design/design.h"

enum { BC_MAX_GROUP_BARS = 64 };

typedef struct {
    const size_t *variables; /* ascending */
    size_t count;
} bc_product;

typedef struct {
    bc_syntax **variables; /* in order of appearance, with those that were removed again */
    size_t variable_count;
    bc_product *products; /* in R's order: by degree, and then as written */
    size_t product_count;
    bc_product *smooths; /* those with an s(x). `products` has each with x in its place */
    size_t smooth_count;
    bc_syntax *offset; /* the sum of the offset() terms, or NULL */
    bool intercept;
    bc_syntax *groups[BC_MAX_GROUP_BARS]; /* the bars of its group terms */
    size_t group_count;
} bc_formula;

/* `dot` says for each column whether "." stands for it. A sum may have any number of operands. */
bc_status bc_formula_expand(bc_syntax *right, const bc_table *table, const bool *dot,
                            bc_arena *arena, bc_formula *formula, bc_error *error);
/* Whether R codes this factor of a product by contrasts: where the rest of the product is empty or
 * within an earlier one. */
bool bc_formula_has_margin(const bc_formula *formula, size_t product, size_t variable);

/* Gives every name in `tree` the table's spelling, and clears its column in `dot`, if not NULL. */
bc_status bc_spell_columns(const bc_table *table, bc_syntax *tree, bool *dot, bc_error *error);
/* The name under which a variable is reported. NULL, with the arena marked, on failure. */
const char *bc_variable_label(const bc_syntax *tree, bc_arena *arena);
