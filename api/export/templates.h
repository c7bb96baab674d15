/* The files in templates/, built into the program. */
#pragma once

#include "api/export/template.h"

extern const char api_stan_template[], api_brms_template[], api_pymc_template[],
    api_numpyro_template[];

/* Sets a blank to each file of templates/parts/, under its name without ".in". */
void api_set_partials(api_blanks *blanks);
