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
#if __has_include("core/select/selectors/nnls.c")
    &bc_nnls_selector,
#endif
#if __has_include("core/select/selectors/uniform.c")
    &bc_uniform_selector,
#endif
#if __has_include("core/select/selectors/importance.c")
    &bc_importance_selector,
#endif
#if __has_include("core/select/selectors/frank_wolfe.c")
    &bc_frank_wolfe_selector,
#endif
#if __has_include("core/select/selectors/giga.c")
    &bc_giga_selector,
#endif
#if __has_include("core/select/selectors/iht.c")
    &bc_iht_selector,
#endif
#if __has_include("core/select/selectors/sparse_vi.c")
    &bc_sparse_vi_selector,
#endif
    NULL,
};

const bc_selector *bc_selector_named(const char *name) {
    const bc_selector *const *entry = bc_selectors;
    while (*entry && strcmp((*entry)->name, name) != 0) {
        entry++;
    }
    return *entry;
}
