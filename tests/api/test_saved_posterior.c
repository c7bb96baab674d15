#include "tests/support/check.h"

#include "api/saved_posterior.h"

/* Every file of a job has the job's name as its contents. */
static bc_status read_file(api_host *self, const char *job, const char *name, bc_buffer *contents,
                           bc_error *error) {
    (void)self, (void)name;
    bc_buffer_printf(contents, "%s", job);
    return bc_buffer_status(contents, error);
}

static void a_later_format_is_told_from_damage(void **state) {
    (void)state;
    api_job job = {.host = &(api_host){.read_file = read_file}};
    api_saved_posterior posterior;
    bc_error error;
    assert_refused(api_posterior_load(&job, "{\"version\": 2, \"draws\": 9}", &posterior, &error),
                   BC_ERR_CORRUPT, error, "Upgrade bcore");
    assert_refused(api_posterior_load(&job, "{\"version\": 1, \"draws\": 0}", &posterior, &error),
                   BC_ERR_CORRUPT, error, "damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_later_format_is_told_from_damage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
