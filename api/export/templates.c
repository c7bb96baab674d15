#include "api/export/templates.h"

#include "api/embed.h"

/* mk/export.mk rebuilds this file when a template changes. */
API_EMBED(api_stan_template, "api/export/templates/model.stan.in");
API_EMBED(api_brms_template, "api/export/templates/brms.R.in");
API_EMBED(api_pymc_template, "api/export/templates/model_pymc.py.in");
API_EMBED(api_numpyro_template, "api/export/templates/model_numpyro.py.in");

#define PARTIALS(EACH)                                                                             \
    EACH(api_caveat_part, "caveat")                                                                \
    EACH(api_regression_stan_part, "regression.stan")                                              \
    EACH(api_mixture_stan_part, "mixture.stan")                                                    \
    EACH(api_custom_stan_part, "custom.stan")                                                      \
    EACH(api_correlations_stan_part, "correlations.stan")                                          \
    EACH(api_priors_stan_part, "priors.stan")                                                      \
    EACH(api_report_stan_part, "report.stan")                                                      \
    EACH(api_remainder_data_stan_part, "remainder_data.stan")                                      \
    EACH(api_remainder_stan_part, "remainder.stan")                                                \
    EACH(api_helpers_python_part, "helpers.py")                                                    \
    EACH(api_model_python_part, "model.py")

#define EMBED(symbol, name) API_EMBED(symbol, "api/export/templates/parts/" name ".in");
PARTIALS(EMBED)

void api_set_partials(api_blanks *blanks) {
#define SET(symbol, name) api_blank_set(blanks, name, "%s", symbol);
    PARTIALS(SET)
}
