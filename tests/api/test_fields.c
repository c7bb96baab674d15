#include "tests/support/check.h"

#include "api/fields.h"
#include "api/number_text.h"
#include "api/problem.h"

#include <stdlib.h>

typedef struct {
    const char *name;
    int colour;
    size_t size;
    double rate;
    bc_strings columns;
} example;

static const char *const colours[] = {"red", "green", NULL};
static const api_field fields[] = {
    {"name", API_TEXT, offsetof(example, name), .required = true},
    {"colour", API_CHOICE, offsetof(example, colour), .choices = colours},
    {"size", API_SIZE, offsetof(example, size), .min = 1, .max = 10},
    {"rate", API_NUMBER, offsetof(example, rate), .above_min = true, .max = 1},
    {"columns", API_NAMES, offsetof(example, columns), .required = false},
};

static void defaults_are_written_back(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_error error;
    example read = {.colour = 1, .rate = NAN};
    json_auto_t *given = json_pack("{s:s, s:n, s:f}", "name", "a", "colour", "size", 3.0);
    assert_ok(api_fields_read(given, "", fields, BC_COUNT(fields), &read, &arena, &error), error);
    json_auto_t *written = api_fields_write(fields, BC_COUNT(fields), &read);
    json_auto_t *expected = json_pack("{s:s, s:s, s:i, s:n, s:n}", "name", "a", "colour", "green",
                                      "size", 3, "rate", "columns");
    assert_true(json_equal(written, expected));
}

static void each_refusal_points_at_its_field(void **state) {
    (void)state;
    const struct {
        const char *text, *pointer, *words;
        bc_status status;
    } cases[] = {
        {"[]", "/at", "object", BC_ERR_FIELD},
        {"{}", "/at/name", "required", BC_ERR_FIELD},
        {"{\"name\": 1}", "/at/name", "a string", BC_ERR_FIELD},
        {"{\"si/ze\": 1}", "/at/si~1ze", "Did you mean \"size\"", BC_ERR_UNKNOWN_FIELD},
        {"{\"name\": \"\", \"colour\": \"gren\"}", "/at/colour", "mean \"green\"", BC_ERR_FIELD},
        {"{\"name\": \"\", \"size\": 0}", "/at/size", "at least 1", BC_ERR_FIELD},
        {"{\"name\": \"\", \"size\": 1e99}", "/at/size", "at most 10", BC_ERR_FIELD},
        {"{\"name\": \"\", \"size\": 1.5}", "/at/size", "whole", BC_ERR_FIELD},
        {"{\"name\": \"\", \"rate\": 0}", "/at/rate", "above 0", BC_ERR_FIELD},
        {"{\"name\": \"\", \"columns\": [\"x\", \"x\"]}", "/at/columns/1", "twice", BC_ERR_FIELD},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        BC_SCRATCH(arena);
        bc_error error;
        example read = {0};
        json_auto_t *given = json_loads(cases[i].text, 0, NULL);
        assert_refused(
            api_fields_read(given, "/at", fields, BC_COUNT(fields), &read, &arena, &error),
            cases[i].status, error, cases[i].words);
        assert_string_equal(error.pointer, cases[i].pointer);
    }
}

static void every_failure_has_a_problem_with_its_own_code(void **state) {
    (void)state;
    for (int status = BC_OK + 1; status < BC_STATUS_COUNT; status++) {
        bc_error error;
        bc_error_set(&error, (bc_status)status, "", -1, "", "why");
        json_auto_t *problem = api_problem(&error);
        assert_int_equal(json_object_size(problem), 5);
        char type[80];
        snprintf(type, sizeof type, "/reference#Problem/%s", api_problem_code(status));
        assert_string_equal(json_string_value(json_object_get(problem, "type")), type);
        assert_in_range(json_integer_value(json_object_get(problem, "status")), 400, 599);
        for (int other = BC_OK; other < status; other++) {
            assert_string_not_equal(api_problem_code(status), api_problem_code(other));
        }
    }
}

static void numbers_are_short_and_read_back(void **state) {
    (void)state;
    char text[API_NUMBER_TEXT_SIZE];
    api_number_text(100000, text);
    assert_string_equal(text, "100000");
    api_number_text(0.1, text);
    assert_string_equal(text, "0.1");
    api_number_text(-1e-300 / 3, text);
    assert_true(strtod(text, NULL) == -1e-300 / 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_are_written_back),
        cmocka_unit_test(each_refusal_points_at_its_field),
        cmocka_unit_test(every_failure_has_a_problem_with_its_own_code),
        cmocka_unit_test(numbers_are_short_and_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
