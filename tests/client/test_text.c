#include "client/display/advice.h"
#include "client/display/failure.h"
#include "client/display/table.h"
#include "tests/support/check.h"

static void control_characters_become_escapes(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(out);
    client_put_safe(&out, "a\033[2J\r\n\x7f\xc2\x9b\xe2\x80\xae\xff é日\xe6\x97");
    assert_string_equal(out.bytes, "a\\x1b[2J\\x0d\\x0a\\x7f\\u009b\\u202e\\xff é日\\xe6\\x97");
    BC_SCRATCH_BUFFER(lines);
    client_put_safe_lines(&lines, "a\tb\r\nc\rd\a\n");
    assert_string_equal(lines.bytes, "a\tb\r\nc\\x0dd\\x07\n");
}

static void columns_line_up_in_any_script(void **state) {
    (void)state;
    client_table table = {.alignment = "lrl"};
    client_table_add(&table, "name", "n", "", NULL);
    client_table_add(&table, "年齢層", "10", "x", NULL);
    client_table_add(&table, "e\xcc\x81t\xc3\xa9", "7", "\n", NULL);
    BC_SCRATCH_BUFFER(out);
    client_table_finish(&table, &out);
    assert_string_equal(out.bytes, "name     n\n"
                                   "年齢層  10  x\n"
                                   "e\xcc\x81t\xc3\xa9      7  \\x0a\n");
}

static void paragraphs_wrap_between_words(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(out);
    client_put_spaces(&out, 70);
    client_put_paragraph(&out, 2, "%s five sixty", "日本x");
    assert_string_equal(out.bytes + 70, "日本x five\n  sixty\n");
}

static void numbers_show_the_digits_that_their_spread_supports(void **state) {
    (void)state;
    const struct {
        client_number actual;
        const char *expected;
    } cases[] = {
        {client_to_spread(1.234567, 0.0123), "1.235"},
        {client_to_spread(-0.0001, 0.5), "0.00"},
        {client_to_spread(12345.6, 250), "12346"},
        {client_to_spread(1.23456e-9, 2e-11), "1.235e-09"},
        {client_to_spread(2.5, 0), "2.5"},
        {client_to_spread(NAN, 1), "NA"},
        {client_count(999), "999"},
        {client_count(1234567), "1,234,567"},
        {client_digits(367.2, 2), "367"},
        {client_digits(3.14e-5, 2), "3.1e-05"},
        {client_digits(4e9, 2), "4e+09"},
        {client_bytes(1.5e6), "1.5 MB"},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        assert_string_equal(cases[i].actual.text, cases[i].expected);
    }
}

static void a_problem_names_its_place_and_the_options(void **state) {
    (void)state;
    bc_error error;
    bc_error_set(&error, BC_ERR_AMBIGUOUS, "/model/predictors/2", -1, "s\033x",
                 "In this case, set \"case\", or raise max_iterations for this size.");
    error.line = 12;
    BC_SCRATCH_BUFFER(out);
    client_put_failure(&out, client_command_named("coreset"), &error);
    assert_string_equal(strchr(out.bytes, '\n') + 1, "  Line:    12\n"
                                                     "  Column:  s\\x1bx\n"
                                                     "  Option:  --predictors\n"
                                                     "  Use:     --case RULE\n"
                                                     "  Use:     --max-iterations N\n");
}

static void advice_is_given_in_flags_and_commands(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"Give skip=2, or `levels`.", "Give --skip=2, or --levels."},
        {"The option 'skip' and 'name'.", "The option --skip and 'name'."},
        {"Or say \"missing\": \"drop\" now.", "Or say --missing drop now."},
        {"They need \"normalize_weights\": true, or", "They need --normalize-weights, or"},
        {"Say \"standardize\": false.", "Say --no-standardize."},
        {"GET /v1/jobs lists them.", "`bcore-client jobs` lists them."},
        {"At \"`size` skip=1\": use `a-b`.", "At \"`size` skip=1\": use `a-b`."},
        {"Not `standardize`, `kappa` or \"size", "Not `standardize`, `kappa` or \"size"},
        {"", ""}};
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        BC_SCRATCH_BUFFER(out);
        client_put_with_flags(&out, client_command_named("coreset"), cases[i][0]);
        assert_string_equal(out.bytes, cases[i][1]);
    }
}

static void no_option_is_offered_for_a_mere_likeness_of_name(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"/model/parameters", "", "Give `parameters`, such as [{\"name\": \"a\"}].",
         "  Field:   /model/parameters\n  Use:     --model FILE\n"},
        {"/model/response", "size", "Column \"size\" holds text.",
         "  Column:  size\n  Option:  --response\n"}};
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        bc_error error;
        bc_error_set(&error, BC_ERR_AMBIGUOUS, cases[i][0], -1, cases[i][1], "%s", cases[i][2]);
        BC_SCRATCH_BUFFER(out);
        client_put_failure(&out, client_command_named("coreset"), &error);
        assert_string_equal(strchr(out.bytes, '\n') + 1, cases[i][3]);
    }
}

int main(void) {
    client_text_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_become_escapes),
        cmocka_unit_test(columns_line_up_in_any_script),
        cmocka_unit_test(paragraphs_wrap_between_words),
        cmocka_unit_test(numbers_show_the_digits_that_their_spread_supports),
        cmocka_unit_test(a_problem_names_its_place_and_the_options),
        cmocka_unit_test(advice_is_given_in_flags_and_commands),
        cmocka_unit_test(no_option_is_offered_for_a_mere_likeness_of_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
