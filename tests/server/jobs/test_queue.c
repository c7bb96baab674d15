#include "server/jobs/job.h"
#include "tests/support/check.h"

static void a_job_gets_what_it_wants_or_leaves_a_quarter(void **state) {
    (void)state;
    const struct {
        size_t least, wanted, available, grant;
    } cases[] = {{10, 40, 100, 40}, {10, 100, 100, 100}, {10, 500, 100, 75}, {90, 500, 100, 90}};
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        size_t grant = 0;
        assert_true(jobs_grant(cases[i].least, cases[i].wanted, cases[i].available, &grant));
        assert_int_equal(grant, cases[i].grant);
    }
}

static void a_job_waits_for_its_least(void **state) {
    (void)state;
    size_t grant = 0;
    assert_false(jobs_grant(101, 101, 100, &grant));
    assert_false(jobs_grant(0, 50, 0, &grant)); /* a budget of 0 would be no bound */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_job_gets_what_it_wants_or_leaves_a_quarter),
        cmocka_unit_test(a_job_waits_for_its_least),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
