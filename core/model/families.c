#include "core/model/family.h"

#include <string.h>

extern const bc_family bc_linear_family;
extern const bc_family bc_logistic_family;
extern const bc_family bc_poisson_family;
extern const bc_family bc_negative_binomial_family;
extern const bc_family bc_binomial_family;
extern const bc_family bc_softmax_family;
extern const bc_family bc_ordinal_family;
extern const bc_family bc_gamma_family;
extern const bc_family bc_lognormal_family;
extern const bc_family bc_weibull_family;
extern const bc_family bc_student_t_family;
extern const bc_family bc_beta_family;
extern const bc_family bc_zero_inflated_poisson_family;
extern const bc_family bc_zero_inflated_negative_binomial_family;
extern const bc_family bc_hurdle_poisson_family;
extern const bc_family bc_hurdle_negative_binomial_family;
extern const bc_family bc_hurdle_gamma_family;
extern const bc_family bc_hurdle_lognormal_family;
extern const bc_family bc_gaussian_family;
extern const bc_family bc_gaussian_mixture_family;
extern const bc_family bc_custom_family;
extern const bc_family bc_log_lik_family;

const bc_family *const bc_families[] = {
    &bc_linear_family,
    &bc_logistic_family,
    &bc_poisson_family,
    &bc_negative_binomial_family,
    &bc_binomial_family,
    &bc_softmax_family,
    &bc_ordinal_family,
    &bc_gamma_family,
    &bc_lognormal_family,
    &bc_weibull_family,
    &bc_student_t_family,
    &bc_beta_family,
    &bc_zero_inflated_poisson_family,
    &bc_zero_inflated_negative_binomial_family,
    &bc_hurdle_poisson_family,
    &bc_hurdle_negative_binomial_family,
    &bc_hurdle_gamma_family,
    &bc_hurdle_lognormal_family,
    &bc_gaussian_family,
    &bc_gaussian_mixture_family,
    &bc_custom_family,
    &bc_log_lik_family,
    NULL,
};

const bc_family *bc_family_named(const char *name) {
    const bc_family *const *entry = bc_families;
    while (*entry && strcmp((*entry)->name, name) != 0) {
        entry++;
    }
    return *entry;
}
