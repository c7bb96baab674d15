/* CMocka, with assertions for doubles and for bc_status. */
#pragma once

#include "core/base/error.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* |actual - expected| ≤ tolerance · max(1, |expected|). CMocka's own works in floats. */
#define assert_close(actual, expected, tolerance)                                                  \
    check_close(actual, expected, tolerance, __FILE__, __LINE__)
#define assert_at_most(actual, bound) check_at_most(actual, bound, __FILE__, __LINE__)
/* `error` is the bc_error that `call` fills. */
#define assert_ok(call, error) check_status(call, BC_OK, &(error), "", __FILE__, __LINE__)
#define assert_refused(call, status, error, words)                                                 \
    check_status(call, status, &(error), words, __FILE__, __LINE__)

void check_close(double actual, double expected, double tolerance, const char *file, int line);
void check_at_most(double actual, double bound, const char *file, int line);
void check_status(bc_status actual, bc_status expected, const bc_error *error, const char *words,
                  const char *file, int line);
