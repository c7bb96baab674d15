#include "core/model/terms/kind.h"

#include <string.h>

extern const bc_term_kind bc_ns_term, bc_bs_term, bc_poly_term, bc_scale_term, bc_cut_term,
    bc_smooth_term;

static const bc_term_kind *const kinds[] = {&bc_ns_term,    &bc_bs_term,  &bc_poly_term,
                                            &bc_scale_term, &bc_cut_term, &bc_smooth_term};

const bc_term_kind *bc_term_kind_named(const char *name) {
    const char *colon = strrchr(name, ':');
    for (size_t k = 0; k < BC_COUNT(kinds); k++) {
        if (strcmp(kinds[k]->name, colon ? colon + 1 : name) == 0) {
            return kinds[k];
        }
    }
    return NULL;
}

const bc_term_kind *bc_term_kind_of(const bc_syntax *tree) {
    return tree->kind == BC_SYNTAX_CALL ? bc_term_kind_named(tree->text) : NULL;
}
