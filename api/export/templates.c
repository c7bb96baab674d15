#include "api/export/templates.h"

#include "api/embed.h"

/* mk/export.mk rebuilds this file when a template changes. */
API_EMBED(api_stan_template, "api/export/templates/model.stan.in");
API_EMBED(api_brms_template, "api/export/templates/brms.R.in");
API_EMBED(api_pymc_template, "api/export/templates/model_pymc.py.in");
API_EMBED(api_numpyro_template, "api/export/templates/model_numpyro.py.in");
API_EMBED(api_caveat_template, "api/export/templates/caveat.in");
API_EMBED(api_python_template, "api/export/templates/shared.py.in");
