#include "client/command_line/help.h"
#include "tests/client/command_line.h"

#include <stdio.h>
#include <stdlib.h>

static void options_stand_on_either_side_of_the_command(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    client_arguments arguments = PARSED(&arena, "--local", "coreset", "--size=5", "-qoout.csv",
                                        "--size", "7", "--formula", "-1", "--", "--odd.csv");
    assert_string_equal(arguments.command->name, "coreset");
    assert_string_equal(arguments.operands[0], "--odd.csv");
    assert_string_equal(client_value(&arguments, "size"), "7");
    assert_string_equal(client_value(&arguments, "output"), "out.csv");
    assert_string_equal(client_value(&arguments, "formula"), "-1");
    assert_non_null(client_value(&arguments, "local"));
    assert_non_null(client_value(&arguments, "quiet"));
    assert_null(client_value(&arguments, "json"));
}

static void wrong_usage_says_what_to_change(void **state) {
    (void)state;
    const struct {
        const char *const *words;
        const char *message;
    } cases[] = {
        {WORDS("corset"), "Did you mean coreset?"},
        {WORDS("coreset"), "coreset needs FILE"},
        {WORDS("coreset", "a", "--famly=x"), "no option --famly. Did you mean --family?"},
        {WORDS("coreset", "a", "--size"), "--size needs a value"},
        {WORDS("coreset", "a", "--response", "--size", "3"), "needs a value before --size"},
        {WORDS("coreset", "a", "--json=yes"), "--json takes no value"},
        {WORDS("coreset", "a", "--kappa", "1"), "--kappa is an option of dpmm, not of coreset"},
        {WORDS("--size", "3", "coreset", "a"), "Put --size after the command"},
        {WORDS("coreset", "a", "--formula", "y", "~", "x"), "\"~\" is one argument too many"},
        {WORDS("jobs", "-o", "x"), "-o"},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        BC_SCRATCH(arena);
        client_arguments arguments;
        bc_error error;
        assert_refused(parse_words(cases[i].words, &arena, &arguments, &error), BC_ERR_FIELD, error,
                       cases[i].message);
    }
}

static void a_flag_beats_its_environment_twin(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    client_arguments bare = PARSED(&arena, "jobs"), flagged = PARSED(&arena, "jobs", "--url", "b");
    setenv("BCORE_URL", "a", 1);
    assert_string_equal(client_setting(&bare, "url"), "a");
    assert_string_equal(client_setting(&flagged, "url"), "b");
    setenv("BCORE_URL", "", 1);
    assert_null(client_setting(&bare, "url"));
}

static void each_option_is_unique_and_in_the_help_and_manual(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(manual);
    client_put_manual(&manual);
    for (size_t i = 0; i < client_command_count; i++) {
        BC_SCRATCH_BUFFER(help);
        client_put_help(&help, &client_commands[i]);
        for (client_walk walk = {.command = &client_commands[i]}; client_walk_next(&walk);) {
            char flag[64];
            snprintf(flag, sizeof flag, " --%s ", walk.option->name);
            assert_non_null(strstr(help.bytes, flag));
            assert_non_null(strstr(manual.bytes, flag));
            for (client_walk later = walk; client_walk_next(&later);) {
                assert_string_not_equal(later.option->name, walk.option->name);
            }
        }
    }
}

static void completion_offers_commands_options_and_choices(void **state) {
    (void)state;
    const struct {
        const char *words[4], *offered;
    } cases[] = {
        {{"d"}, "dpmm\ndatasets\ndelete\n"},
        {{"--data-dir", "jobs", "cor"}, "coreset\n"},
        {{"coreset", "--part"}, "--partition\n--partitions\n"},
        {{"coreset", "--algorithm", "i"}, "importance\niht\n"},
        {{"coreset", "-o", ""}, ""},
        {{"coreset", ""}, ""},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        size_t count = 0;
        while (cases[i].words[count]) {
            count++;
        }
        BC_SCRATCH_BUFFER(out);
        client_put_completions(&out, count, (char *const *)cases[i].words);
        assert_string_equal(out.bytes ? out.bytes : "", cases[i].offered);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_stand_on_either_side_of_the_command),
        cmocka_unit_test(wrong_usage_says_what_to_change),
        cmocka_unit_test(a_flag_beats_its_environment_twin),
        cmocka_unit_test(each_option_is_unique_and_in_the_help_and_manual),
        cmocka_unit_test(completion_offers_commands_options_and_choices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
