/* A function of a row and parameters, split so that each part is computed as seldom as it can be:
 *
 *     f(row, θ) = kernel(η_0, η_1, …, row),    η_k = Σ_t coefficient_t(row) · scalar_t(θ)
 *
 * The forms η are few, so the kernel has few derivatives, however many parameters there are. */
#pragma once

#include "core/model/expression/derivatives.h"

typedef struct {
    /* Form k has the terms from first_terms[k] up to first_terms[k + 1]. */
    const size_t *first_terms;
    size_t form_count, term_count;
    /* Of the row and the forms: each term's coefficient, and then the kernel. */
    bc_differentiated kernel;
    /* Of θ: each term's scalar. */
    bc_differentiated scalars;
} bc_linear_forms;

bc_status bc_linear_forms_compile(bc_graph *graph, bc_node *function, bc_arena *arena,
                                  bc_linear_forms *forms, bc_error *error);
