/* The first byte chooses the family, and the rest is a formula. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/model_table.h"
#include "tests/support/tables.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const families[] = {"linear",
                                           "logistic",
                                           "poisson",
                                           "binomial",
                                           "softmax",
                                           "ordinal",
                                           "weibull",
                                           "gamma",
                                           "beta",
                                           "hurdle_lognormal",
                                           "student_t",
                                           "lognormal",
                                           "negative_binomial",
                                           "hurdle_gamma",
                                           "zero_inflated_negative_binomial",
                                           "hurdle_poisson"};
    if (size == 0) {
        return 0;
    }
    BC_SCRATCH(arena);
    char *text = bc_arena_printf(&arena, "%.*s", (int)size - 1, (const char *)data + 1);
    bc_mend_text(text); /* JSON gives only UTF-8 */
    bc_model_spec spec = default_spec(families[(size_t)(data[0] - '0') % BC_COUNT(families)]);
    spec.formula = text;
    fuzz_model(&spec);
    return 0;
}
