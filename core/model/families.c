#include "core/model/family.h"

#include <string.h>

extern const bc_family bc_linear_family;
extern const bc_family bc_logistic_family;
extern const bc_family bc_poisson_family;
extern const bc_family bc_negative_binomial_family;
extern const bc_family bc_binomial_family;
extern const bc_family bc_softmax_family;
extern const bc_family bc_gaussian_family;
extern const bc_family bc_gaussian_mixture_family;
extern const bc_family bc_custom_family;
extern const bc_family bc_log_lik_family;

const bc_family *const bc_families[] = {
#if __has_include("core/model/families/linear.c")
    &bc_linear_family,
#endif
#if __has_include("core/model/families/logistic.c")
    &bc_logistic_family,
#endif
#if __has_include("core/model/families/poisson.c")
    &bc_poisson_family,
#endif
#if __has_include("core/model/families/negative_binomial.c")
    &bc_negative_binomial_family,
#endif
#if __has_include("core/model/families/binomial.c")
    &bc_binomial_family,
#endif
#if __has_include("core/model/families/softmax.c")
    &bc_softmax_family,
#endif
#if __has_include("core/model/families/gaussian.c")
    &bc_gaussian_family,
#endif
#if __has_include("core/model/families/gaussian_mixture.c")
    &bc_gaussian_mixture_family,
#endif
#if __has_include("core/model/families/custom.c")
    &bc_custom_family,
#endif
#if __has_include("core/model/families/log_lik.c")
    &bc_log_lik_family,
#endif
    NULL,
};

const bc_family *bc_family_named(const char *name) {
    const bc_family *const *entry = bc_families;
    while (*entry && strcmp((*entry)->name, name) != 0) {
        entry++;
    }
    return *entry;
}
