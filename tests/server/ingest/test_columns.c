#include "server/ingest/decimal.h"
#include "server/ingest/limits.h"
#include "tests/server/ingest/expect.h"

#include <stdio.h>
#include <stdlib.h>

static void numbers_are_rounded_as_strtod_does(void **state) {
    (void)state;
    static const char *const texts[] = {"0.1",    "999999999999999",         "9007199254740993",
                                        "5e-324", "1.7976931348623157e308",  "-0.30000000000000004",
                                        "1E+22",  "2.2250738585072011e-308", "1e-999"};
    BC_SCRATCH_BUFFER(csv);
    for (size_t i = 0; i < BC_COUNT(texts); i++) {
        bc_buffer_printf(&csv, "%s\n", texts[i]);
    }
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv), .header = "false");
    for (size_t i = 0; i < BC_COUNT(texts); i++) {
        assert_true(upload.dataset->table.columns[0].values[i] == strtod(texts[i], NULL));
    }
}

static void short_numbers_have_the_bits_that_strtod_gives(void **state) {
    (void)state;
    uint64_t bits = 1;
    for (int trial = 0; trial < 100000; trial++) {
        bits = bits * 6364136223846793005 + 1442695040888963407;
        char digits[24], text[32];
        snprintf(digits, sizeof digits, "%018llu", (unsigned long long)(bits >> trial % 64));
        int whole = trial % 17, fraction = trial / 17 % (18 - whole) + (whole == 0);
        int size = snprintf(text, sizeof text, "%s%.*s%s%.*s", bits >> 63 ? "-" : "", whole, digits,
                            fraction > 0 || trial % 2 ? "." : "", fraction, digits + whole);
        double value, expected = strtod(text, NULL);
        assert_true(ingest_parse_decimal(text, (size_t)size, '.', &value));
        assert_memory_equal(&value, &expected, sizeof value);
    }
    static const char *const others[] = {"", "-", ".", "-.", "1.2.3", "1-2", "--1", "1,5", "1.5x"};
    for (size_t i = 0; i < BC_COUNT(others); i++) {
        double value;
        assert_false(ingest_parse_decimal(others[i], strlen(others[i]), '.', &value));
    }
}

static void a_long_table_is_coded_whenever_its_levels_appear(void **state) {
    (void)state;
    enum { ROWS = 70000 };
    static const char *const words[] = {"b", "ab", "NA", "a"};
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "early,late,soon_mixed,id,x\n", 1);
    for (int row = 0; row < ROWS; row++) {
        bc_buffer_printf(&csv, "%s,%s,%s,p%d,%s\n", words[row % 4], row == 60000 ? "a" : "b",
                         row == 5 ? "few" : "7", row, row % 7 ? "2" : "");
    }
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    const bc_column *columns = upload.dataset->table.columns;
    for (int row = 0; row < ROWS; row++) {
        double early = columns[0].values[row];
        assert_string_equal(isnan(early) ? "NA" : columns[0].levels[(int)early], words[row % 4]);
        assert_close(columns[1].values[row], row != 60000, 0);
        assert_close(columns[2].values[row], row == 5, 0);
        assert_int_equal(strtol(columns[3].levels[(int)columns[3].values[row]] + 1, NULL, 10), row);
    }
    assert_int_equal(columns[0].missing, ROWS / 4);
    assert_int_equal(columns[4].missing, ROWS / 7);
    assert_true(columns[2].type == BC_COLUMN_MIXED && columns[3].level_count == ROWS);
    assert_warned(upload, "'few' on line 7");
}

static void the_summary_describes_each_column(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("x,g,e\n1,b,\nNA,B,\n2,a,\n3,,\n"));
    json_auto_t *expected = json_loads(
        "{\"rows\": 4, \"warnings\": [], \"columns\": ["
        "{\"name\":\"x\",\"type\":\"number\",\"missing\":1,\"levels\":null,\"level_count\":null,"
        "\"range\":{\"min\":1.0,\"max\":3.0,\"whole\":true}},"
        "{\"name\":\"g\",\"type\":\"category\",\"missing\":1,\"levels\":[\"B\",\"a\",\"b\"],"
        "\"level_count\":3},"
        "{\"name\":\"e\",\"type\":\"number\",\"missing\":4,\"levels\":null,\"level_count\":null}]}",
        0, NULL);
    assert_true(json_equal(upload.summary, expected));
}

static void numbers_in_disguise_are_mixed_and_not_categories(void **state) {
    (void)state;
    static const struct {
        const char *value;
        bc_column_type type;
    } cases[] = {
        {"Inf", BC_COLUMN_MIXED},         {"-inf", BC_COLUMN_MIXED},
        {"1e999", BC_COLUMN_MIXED},       {"$1,200", BC_COLUMN_MIXED},
        {"12%", BC_COLUMN_MIXED},         {"(3.5)", BC_COLUMN_MIXED},
        {"−4%", BC_COLUMN_MIXED},         {"−-4", BC_COLUMN_MIXED},
        {"<0.5", BC_COLUMN_MIXED},        {"2011-01-01", BC_COLUMN_CATEGORY},
        {"18-24", BC_COLUMN_CATEGORY},    {"0x1F", BC_COLUMN_CATEGORY},
        {"10.0.0.1", BC_COLUMN_CATEGORY},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        BC_SCRATCH_BUFFER(csv);
        bc_buffer_printf(&csv, "x\n1\n\"%s\"\n\"%s\"\n", cases[i].value, cases[i].value);
        TEST_UPLOAD(upload);
        assert_stored(upload, BUFFER(csv));
        assert_int_equal(upload.dataset->table.columns[0].type, cases[i].type);
    }
}

static void a_late_word_makes_the_column_mixed(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "x,y\n", 1);
    test_repeat(&csv, "07,1\n,2\n", 20000);
    test_repeat(&csv, "n/a,3\n", 1);
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    const bc_column *x = &upload.dataset->table.columns[0], *y = x + 1;
    assert_int_equal(x->type, BC_COLUMN_MIXED);
    assert_int_equal(x->missing, 20000);
    assert_int_equal(x->first_text_row, 40000);
    assert_string_equal(x->first_text, "n/a");
    assert_string_equal(x->levels[0], "07");
    for (size_t row = 0; row < 40000; row++) {
        assert_true(row % 2 ? isnan(x->values[row]) : x->values[row] == 0);
        assert_close(y->values[row], 1 + row % 2, 0);
    }
    assert_close(x->values[40000], 1, 0);
    assert_warned(upload, "'n/a' on line 40002");
}

static void many_numbers_among_one_word_are_mixed(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "x\n", 1);
    for (int i = 0; i < 30; i++) {
        bc_buffer_printf(&csv, "none\nnone\n%d.5\n", i);
    }
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    assert_int_equal(upload.dataset->table.columns[0].type, BC_COLUMN_MIXED);
}

static void too_many_levels_do_not_refuse_the_upload(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "id,most\nNA,m0\n", 1);
    for (int i = 0; i <= BC_MAX_LEVELS; i++) {
        bc_buffer_printf(&csv, "p%d,m%d\n", i, i % BC_MAX_LEVELS);
    }
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    const bc_column *id = &upload.dataset->table.columns[0], *most = id + 1;
    assert_true(id->too_many_levels && id->level_count == 0 && isnan(id->values[0]));
    assert_int_equal(most->level_count, BC_MAX_LEVELS);
    for (int i = 0; i <= BC_MAX_LEVELS; i++) {
        char level[16];
        snprintf(level, sizeof level, "m%d", i % BC_MAX_LEVELS);
        assert_string_equal(most->levels[(size_t)most->values[i + 1]], level);
        assert_close(id->values[i + 1], 0, 0);
    }
    BC_SCRATCH(scratch);
    const char **fields;
    assert_ok(upload.dataset->row_text(upload.dataset, &(int64_t){8}, 1, &scratch, &fields,
                                       &upload.error),
              upload.error);
    assert_string_equal(fields[0], "p7");
    assert_warned(upload, "Column 'id' has too many");
}

static void unnamed_columns_are_row_names(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("\"\",\"column1\"\n\"1\",5\n\"2\",6\n"));
    assert_string_equal(test_upload_values(&upload), "column1_,column1\n1,5\n2,6\n");
    assert_true(upload.dataset->table.columns[0].row_names);
    assert_false(upload.dataset->table.columns[1].row_names);
}

static void accents_are_one_level_however_they_are_encoded(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("e\u0301\ncaf\u00e9\ncafe\u0301\n"));
    assert_string_equal(test_upload_values(&upload), "\u00e9\n'caf\u00e9'\n'caf\u00e9'\n");
    assert_int_equal(upload.dataset->table.columns[0].level_count, 1);
}

static void the_typographic_minus_is_a_minus(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("x;y\n−0,5;−4\n−1,25;3\n"));
    assert_string_equal(test_upload_values(&upload), "x,y\n-0.5,-4\n-1.25,3\n");
    assert_string_equal(test_upload_texts(&upload), "2:-0.5|-4\n3:-1.25|3\n");
    assert_table(LITERAL("x;y\n−1\u00a0234,5;1\n"), "x,y\n-1234.5,1\n", .decimal = "comma");
}

static void levels_that_look_alike_get_a_warning(void **state) {
    (void)state;
    static const struct {
        const char *first, *second;
        bool alike;
    } cases[] = {
        {">50K", ">50K.", true},
        {"male", "ｍａｌｅ", true},
        {"New York", "New\u00a0York", true},
        {"New  York", "New York", true},
        {"male", "male\u200b", true},
        {"A+", "A-", false},
        {"v1.2", "v12", false},
        {"cote", "côte", false},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        BC_SCRATCH_BUFFER(csv);
        BC_SCRATCH_BUFFER(words);
        bc_buffer_printf(&csv, "x,g\n1,%s\n2,other\n3,%s\n", cases[i].first, cases[i].second);
        bc_buffer_printf(&words, "'%s' and '%s', which look alike", cases[i].first,
                         cases[i].second);
        TEST_UPLOAD(upload);
        assert_stored(upload, BUFFER(csv));
        assert_int_equal(upload.dataset->table.columns[1].level_count, 3);
        assert_int_equal(strstr(test_upload_warnings(&upload), words.bytes) != NULL,
                         cases[i].alike);
    }
}

static void bands_are_levels_and_limits_of_detection_are_not(void **state) {
    (void)state;
    static const struct {
        const char *csv;
        bc_column_type type;
    } cases[] = {
        {"a\n<25\n25-34\n>34\n", BC_COLUMN_CATEGORY},
        {"a\n<50\n<50\n>=50\n", BC_COLUMN_CATEGORY},
        {"a\n0\n0\n1 to 2\n>2\n", BC_COLUMN_CATEGORY},
        {"a\n<0.5\n1.2\n3\n", BC_COLUMN_MIXED},
        {"a\n1\n2\n3\n2-3\n", BC_COLUMN_MIXED},
        {"a\n0\n1\n2\n3+\n", BC_COLUMN_CATEGORY},
        {"a\n1\n5\n3+\n", BC_COLUMN_MIXED},
    };
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        TEST_UPLOAD(upload);
        assert_stored(upload, ((test_body){cases[i].csv, strlen(cases[i].csv)}));
        assert_int_equal(upload.dataset->table.columns[0].type, cases[i].type);
    }
}

/* Each of the three has under 64 MiB of levels, and together they have over 128. */
static void long_texts_make_room_for_each_other(void **state) {
    (void)state;
    enum { ROWS = 90, WIDTH = 1 << 19 };
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "a,b,c,g\n", 1);
    for (int row = 0; row < ROWS; row++) {
        for (int c = 0; c < 3; c++) {
            bc_buffer_printf(&csv, "t%0*d,", WIDTH, row);
        }
        test_repeat(&csv, row % 2 ? "x\n" : "y\n", 1);
    }
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    const bc_column *columns = upload.dataset->table.columns;
    assert_int_equal(columns[0].level_count + columns[1].level_count + columns[2].level_count,
                     2 * ROWS);
    assert_int_equal(columns[3].level_count, 2);
    assert_warned(upload, "too many different texts");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bands_are_levels_and_limits_of_detection_are_not),
        cmocka_unit_test(long_texts_make_room_for_each_other),
        cmocka_unit_test(numbers_are_rounded_as_strtod_does),
        cmocka_unit_test(short_numbers_have_the_bits_that_strtod_gives),
        cmocka_unit_test(a_long_table_is_coded_whenever_its_levels_appear),
        cmocka_unit_test(the_typographic_minus_is_a_minus),
        cmocka_unit_test(levels_that_look_alike_get_a_warning),
        cmocka_unit_test(the_summary_describes_each_column),
        cmocka_unit_test(numbers_in_disguise_are_mixed_and_not_categories),
        cmocka_unit_test(a_late_word_makes_the_column_mixed),
        cmocka_unit_test(many_numbers_among_one_word_are_mixed),
        cmocka_unit_test(too_many_levels_do_not_refuse_the_upload),
        cmocka_unit_test(unnamed_columns_are_row_names),
        cmocka_unit_test(accents_are_one_level_however_they_are_encoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
