/* The files in templates/, built into the program. */
#pragma once

extern const char api_stan_template[], api_brms_template[], api_pymc_template[],
    api_numpyro_template[];
/* Parts that go into those. */
extern const char api_caveat_template[], api_python_template[];
