/* The input is a custom model's log-likelihood and, after a semicolon, its log prior. The first is
 * also tried as a named prior. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/model_table.h"
#include "tests/support/tables.h"

#include <math.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const bc_custom_parameter parameters[] = {
        {"m", -INFINITY, INFINITY, NAN}, {"s", 0, INFINITY, NAN}, {"p", 0, 1, 0.3}};
    BC_SCRATCH(arena);
    char *text = bc_arena_printf(&arena, "%.*s", (int)size, (const char *)data);
    bc_mend_text(text); /* JSON gives only UTF-8 */
    bc_model_spec custom = default_spec("custom");
    custom.parameters = parameters;
    custom.parameter_count = BC_COUNT(parameters);
    custom.log_likelihood = strsep(&text, ";");
    custom.log_prior = text ? text : "-m^2 - s - p";
    fuzz_model(&custom);

    bc_model_spec linear = default_spec("linear");
    linear.formula = "z ~ x";
    linear.priors = &(bc_named_prior){size % 2 ? "Intercept" : "sigma", custom.log_likelihood};
    linear.prior_count = 1;
    fuzz_model(&linear);
    return 0;
}
