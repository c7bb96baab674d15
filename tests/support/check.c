#include "tests/support/check.h"

void check_close(double actual, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)))) {
        print_error("%.17g is not within %g of %.17g\n", actual, tolerance, expected);
        _fail(file, line);
    }
}

void check_at_most(double actual, double bound, const char *file, int line) {
    if (!(actual <= bound)) {
        print_error("%.17g is not at most %g\n", actual, bound);
        _fail(file, line);
    }
}

void check_status(bc_status actual, bc_status expected, const bc_error *error, const char *words,
                  const char *file, int line) {
    if (actual != expected || (actual != BC_OK && !strstr(error->detail, words))) {
        print_error("status %d (%s), expected %d (%s)\n", actual,
                    actual == BC_OK ? "ok" : error->detail, expected, words);
        _fail(file, line);
    }
}
