#include "core/select/selector.h"

#include <string.h>

extern const bc_selector bc_nnls_selector;
extern const bc_selector bc_uniform_selector;
extern const bc_selector bc_importance_selector;
extern const bc_selector bc_frank_wolfe_selector;
extern const bc_selector bc_giga_selector;
extern const bc_selector bc_iht_selector;
extern const bc_selector bc_sparse_vi_selector;

const bc_selector *const bc_selectors[] = {
    &bc_nnls_selector, &bc_uniform_selector, &bc_importance_selector, &bc_frank_wolfe_selector,
    &bc_giga_selector, &bc_iht_selector,     &bc_sparse_vi_selector,  NULL,
};

const bc_selector *bc_selector_named(const char *name) {
    const bc_selector *const *entry = bc_selectors;
    while (*entry && strcmp((*entry)->name, name) != 0) {
        entry++;
    }
    return *entry;
}
