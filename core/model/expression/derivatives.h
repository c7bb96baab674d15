/* Programs for some nodes and their exact first and second derivatives by the variables. Only the
 * derivatives that are not identically 0 are kept. */
#pragma once

#include "core/model/expression/program.h"

/* ∂ value / ∂ by, or ∂² value / ∂ by ∂ then_by with then_by ≤ by. */
typedef struct {
    size_t value, by, then_by;
} bc_derivative;

typedef struct {
    /* By the highest order that they give. Output i is described by entries[i]. */
    bc_program programs[3];
    const bc_derivative *entries;
    /* The values come first. Value v's first derivatives are from firsts[v] to firsts[v + 1], and
     * all second derivatives from firsts[value_count] to count. */
    const size_t *firsts;
    size_t value_count, count;
    size_t registers; /* the most that any of the programs needs */
} bc_differentiated;

bc_status bc_differentiate(bc_graph *graph, bc_node *const *values, size_t count, bc_arena *arena,
                           bc_differentiated *out, bc_error *error);
