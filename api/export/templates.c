#include "api/export/templates.h"

/* mk/export.mk rebuilds this file when a template changes. */
#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n"                                                               \
            ".global " #symbol "\n" #symbol ":\n"                                                  \
            ".incbin \"api/export/templates/" file "\"\n"                                          \
            ".byte 0\n"                                                                            \
            ".popsection")

EMBED(api_stan_template, "model.stan.in");
EMBED(api_brms_template, "brms.R.in");
EMBED(api_pymc_template, "model_pymc.py.in");
EMBED(api_numpyro_template, "model_numpyro.py.in");
EMBED(api_caveat_template, "caveat.in");
EMBED(api_python_template, "shared.py.in");
