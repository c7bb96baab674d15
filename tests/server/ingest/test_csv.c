#include "server/ingest/layout.h"
#include "server/ingest/limits.h"
#include "tests/server/ingest/expect.h"

static const char clean[] = "dose,group,n\n1.5,'b',10\n-0.25,'a',NA\n3,'b',7\n";

static void files_as_people_save_them_give_the_clean_table(void **state) {
    (void)state;
    static const char *const files[] = {
        "dose,group,n\n1.5,b,10\n-0.25,a,\n3,b,7\n",
        "dose,group,n\r\n1.5,b,10\r\n-0.25,a,NA\r\n3,b,7",
        "dose,group,n\r1.5,b,10\r-0.25,a,?\n3,b,7\r\n",
        "\357\273\277dose,group,n\n1.5,b,10\n-0.25,a,null\n3,b,7\n",
        "dose;group;n\n1,5;b;10\n-0,25;a;NaN\n3;b;7\n",
        "dose;group;n\n1.5;b;10\n-0.25;a;nan\n3;b;7\n",
        "dose\tgroup\tn\n1,5\tb\t10\n-0,25\ta\t\n3\tb\t7\n",
        "dose|group|n\n+1.50|b|1e1\n-.25|a|\n3.|b|007\n",
        " dose , group\t, n\n1.5, b\u00a0, 10\n -0.25 , \"a\" ,\n3,\" b \",7\n",
        "\"dose\",\"group\",\"n\"\n\"1.5\",\"b\",\"10\"\n\"-0.25\",\"a\",\"\"\n\"3\",\"b\",\"7\"\n",
        "\n\ndose,group,n\n1.5,b,10\n   \n,,\n-0.25,a,\n\n3,b,7\n,,\n,,\n",
        "dose,group,n,\n1.5,b,10,\n-0.25,a,,\n3,b,7,\n",
        "dose,group,n\n1.5,b,10,\n-0.25,a,,\n3,b,7,\n",
        "dose,group,n,\n1.5,b,10\n-0.25,a,\n3,b,7\n",
        ",dose,,group,n\n,1.5,,b,10\n,-0.25,,a,\n,3,,b,7\n",
        "sep=;\ndose;group;n\n1,5;b;10\n-0,25;a;\n3;b;7\n",
        "Trial 7,,\n,,\ndose,group,n\n1.5,b,10\n-0.25,a,\n3,b,7\n",
        "Trial 7, spring\ndose;group;n\n1,5;b;10\n-0,25;a;\n3;b;7\n",
        "# Exported: today, at noon\n# By: hand\ndose,group,n\n1.5,b,10\n-0.25,a,\n3,b,7\n",
    };
    for (size_t i = 0; i < BC_COUNT(files); i++) {
        assert_table(((test_body){files[i], strlen(files[i])}), clean);
    }
}

static void options_settle_the_layout(void **state) {
    (void)state;
    assert_table(LITERAL("a b\n1 2\n"), "a,b\n1,2\n", .delimiter = "space");
    assert_table(LITERAL(" a  b c \n 1 \"\"  \"x  y\"\n  \n10  2 5'1\"\n"),
                 "a,b,c\n1,NA,'x  y'\n10,2,'5'1\"'\n", .delimiter = "space");
    assert_table(LITERAL("a;b\n1;2\n"), "a;b\n'1;2'\n", .delimiter = ",");
    assert_table(LITERAL("by,\"me\r\n\r\na,b\r\n1,2\r\n"), "a,b\n1,2\n", .skip = "2");
    assert_table(LITERAL("a,b\n1,2\nSource: us\nx,y,z\n"), "a,b\n1,2\n", .footer = "2");
    assert_table(LITERAL("a,b\n-99,n/a\n1,2\n"), "a,b\nNA,NA\n1,2\n", .na = "n/a, -99");
    assert_table(LITERAL("a;b\n-99,00;x\n1,5;-9,9e1\n-9;7\n0;y\n"),
                 "a,b\nNA,'x'\n1.5,NA\n-9,'7'\n0,'y'\n", .na = "-99");
    assert_table(LITERAL("1,a,\n2,b,5\n"), "x1,x2,x3\n1,'a',NA\n2,'b',5\n", .header = "false");
    assert_table(LITERAL("land,2019\na,1\n"), "land,2019\n'a',1\n", .header = "true");
    assert_table(LITERAL("a,a,b,a\n1,2,3,4\n"), "a,a_2,b,a_4\n1,2,3,4\n", .header = "unique");
    assert_table(LITERAL("k,n\nTotal,3\n"), "k,n\n'Total',3\n", .footer = "0");
}

static void what_is_ambiguous_names_its_option(void **state) {
    (void)state;
    assert_upload_refused(LITERAL("1,2\n3,4\n"), BC_ERR_AMBIGUOUS, 1, "header=false");
    assert_upload_refused(LITERAL("39,a,a\n50,b,c\n"), BC_ERR_AMBIGUOUS, 1, "header=false");
    assert_upload_refused(LITERAL("x\n1,5\n2,5\n"), BC_ERR_AMBIGUOUS, 2, "delimiter=semicolon");
    assert_table(LITERAL("x\n1,5\n2,5\n"), "x\n1.5\n2.5\n", .skip = "0", .delimiter = ";");
    assert_upload_refused(LITERAL("a,b,a\n1,2,3\n"), BC_ERR_AMBIGUOUS, 1, "header=unique");
    assert_upload_refused(LITERAL("k,n\na,1\nb,2\nTotal,3\n"), BC_ERR_AMBIGUOUS, 4, "footer=1");
    assert_upload_refused(LITERAL("a,b\n7,1\n\"1,234\",2\n"), BC_ERR_AMBIGUOUS, 3, "decimal=point");
    assert_upload_refused(LITERAL("a;b\n1,234;2\n"), BC_ERR_AMBIGUOUS, 2, "decimal=comma");
    assert_upload_refused(LITERAL("a;b\n1,5;2,5\n3,5;1.234\n"), BC_ERR_AMBIGUOUS, 3, "'1.234'");
    assert_upload_refused(LITERAL("a,b\n1,x\n2,caf\xe9\n"), BC_ERR_AMBIGUOUS, 3, "charset=");
    assert_table(LITERAL("k,n\nTotal,1\nb,2\nTotal,3\n"), "k,n\n'Total',1\n'b',2\n'Total',3\n");
}

static void a_stated_decimal_mark_lets_thousands_be_marked(void **state) {
    (void)state;
    assert_table(LITERAL("a;b\n1,234;-12,34,567.5\n"), "a,b\n1234,-1234567.5\n", .decimal = ".");
    assert_table(LITERAL("a;b\n1,23;1,2345\n"), "a,b\n'1,23','1,2345'\n", .decimal = "point");
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("a;b;c;d\n1,234;1.234,50;1\u00a0234;x,y\n"), .decimal = "comma");
    assert_string_equal(test_upload_values(&upload), "a,b,c,d\n1.234,1234.5,1234,'x,y'\n");
    assert_string_equal(test_upload_texts(&upload), "2:1.234|1234.50|1234|x,y\n");
}

static void each_guess_is_told(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("Made,today\n\na,b,c,d\n1,2,3,4\n5,6,7,8\n"));
    assert_warned(upload, "header is taken to be line 3");
    assert_stored(upload, LITERAL("a;b\n1.234;2\n"));
    assert_warned(upload, "decimal=comma");
    assert_stored(upload, LITERAL("a b\n1 2\n"));
    assert_warned(upload, "delimiter=space");
    assert_stored(upload, LITERAL("yes,red\nno,blue\nyes,green\n"));
    assert_warned(upload, "header=false");
    assert_stored(upload, LITERAL("n\n1\n2\n3\n4\n5\n6\n7\n8\n9\n45\n"));
    assert_warned(upload, "footer=1");
    assert_stored(upload, LITERAL("a,b\n1,x\n2,\"\n3,\"\n"));
    assert_warned(upload, "line 3 looks like several rows");
    assert_stored(upload, LITERAL("Size,,Cost\nw,h,usd\n1,2,3\n4,5,6\n"));
    assert_warned(upload, "skip=1");
    assert_stored(upload, LITERAL("n\n1\n2\n3\n4\n5\n6\n7\n8\n9\n45\nBy us\n"), .footer = "1");
    assert_warned(upload, "footer=2");
    test_body noted = LITERAL("k,n\na,1\nb,2\nTotal,3\nBy us,\n");
    assert_stored(upload, noted);
    assert_warned(upload, "Line 4 is labelled as a total");
    assert_stored(upload, noted, .footer = "1");
    assert_warned(upload, "footer=2");
    assert_stored(upload, noted, .footer = "2");
    assert_string_equal(test_upload_warnings(&upload), "");
    assert_stored(upload, LITERAL("codes\tpay\n1,2\t1,234\n3\t950\n"));
    assert_warned(upload, "Column 'pay' is read with a decimal comma");
    assert_stored(upload, LITERAL("a\tb\n1,2\t1,234\n3\t0,950\n"));
    assert_string_equal(test_upload_warnings(&upload), "");
    assert_stored(upload, LITERAL("x,g\n1,a\n2,#N/A\n"));
    assert_warned(upload, "Column 'g' has the level '#N/A'");
    assert_stored(upload, LITERAL("a,b\n1.5,\"x\ny\"\n"));
    assert_string_equal(test_upload_warnings(&upload), "");
}

static void broken_files_are_refused_with_their_line(void **state) {
    (void)state;
    assert_upload_refused(LITERAL("a,b\n1,2\n\n3\n"), BC_ERR_DATA, 4, "has 1 field,");
    assert_upload_refused(LITERAL("a,b\n\"x\ny\",2\n3,4,5\n"), BC_ERR_DATA, 4, "has 3 fields");
    assert_upload_refused(LITERAL("a,b\n1,2,3\n4,5,6\n"), BC_ERR_DATA, 2, "row names");
    assert_upload_refused(LITERAL("a,b\n1,2\n3\n4,5\n"), BC_ERR_DATA, 3, "field", .footer = "1");
    assert_upload_refused(LITERAL("a,b\n1,\"2\n3,4\n"), BC_ERR_MALFORMED, 2, "never closed");
    assert_upload_refused(LITERAL("a,b\n1,\"x\"y\n"), BC_ERR_MALFORMED, 2, "closing quote");
    assert_upload_refused(LITERAL("a,b\n1,2\n3,\0\n"), BC_ERR_MALFORMED, 3, "NUL");
    assert_upload_refused(LITERAL("a,b\n"), BC_ERR_DATA, 0, "no rows");
    assert_upload_refused(LITERAL(" \n,,\n"), BC_ERR_DATA, 0, "no rows");
    assert_upload_refused(LITERAL("a\n1\n"), BC_ERR_DATA, 0, "no rows", .footer = "5");
}

static void text_comes_back_as_it_went_in(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload,
                  LITERAL("zip,id,名前\r\n\r\n00123,9007199254740993123,\"a, \"\"b\"\"\r\nc\"\r\n"
                          "1.50,NA,5'11\"\r\n"));
    assert_string_equal(test_upload_texts(&upload),
                        "3:00123|9007199254740993123|a, \"b\"\r\nc\n5:1.50|NA|5'11\"\n");
    assert_string_equal(upload.dataset->table.columns[2].name, "名前");
    assert_warned(upload, "Column 'id' has whole numbers of 16 digits");
}

static void records_do_not_depend_on_the_pieces(void **state) {
    (void)state;
    const char csv[] = "a, b ,\"c\"\r\n\r\n\"x\r\n\ry\",\"\"\"\", \"z\" \rlong field,5\",\n,,last";
    for (size_t piece = 1; piece < sizeof csv; piece++) {
        BC_SCRATCH_BUFFER(records);
        assert_int_equal(test_split_records(csv, sizeof csv - 1, ',', piece, &records), BC_OK);
        assert_string_equal(
            records.bytes,
            "1:3:3:3:a|b|c|3:3:3:3:x\r\n\ry|\"|z|6:3:2:2:long field|5\"|7:3:1:3:||last|");
    }
}

/* A byte at a time goes through libcsv. Each tail is tried at each offset of a vector. */
static void whole_lines_are_split_as_libcsv_splits_them(void **state) {
    (void)state;
    static const char *const parts[] = {"x", ",", " ", "\t", "\"", "é", "\u00a0"};
    const size_t count = BC_COUNT(parts);
    for (size_t trial = 0; trial < 18 * count * count * count * count; trial++) {
        BC_SCRATCH_BUFFER(csv);
        test_repeat(&csv, "w", trial % 18);
        for (size_t i = 0, choice = trial / 18; i < 4; i++, choice /= count) {
            test_repeat(&csv, parts[choice % count], 1);
        }
        test_repeat(&csv, "\n", 1);
        for (const char *delimiter = ",\t"; *delimiter; delimiter++) {
            BC_SCRATCH_BUFFER(whole);
            BC_SCRATCH_BUFFER(bytes);
            assert_int_equal(test_split_records(csv.bytes, csv.size, *delimiter, SIZE_MAX, &whole),
                             test_split_records(csv.bytes, csv.size, *delimiter, 1, &bytes));
            assert_string_equal(whole.bytes, bytes.bytes);
        }
    }
}

static void a_decimal_comma_may_come_after_the_sample(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    const char row[] = "12345678;a rather long label, to fill the sample\r\n";
    size_t rows = INGEST_SAMPLE_BYTES / strlen(row) + 500;
    test_repeat(&csv, "x;g\r\n", 1);
    test_repeat(&csv, row, rows);
    test_repeat(&csv, "2,5;b\r\n", 1);
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    const bc_table *table = &upload.dataset->table;
    assert_int_equal(table->rows, rows + 1);
    for (size_t i = 0; i <= rows; i++) {
        assert_close(table->columns[0].values[i], i < rows ? 12345678 : 2.5, 0);
        assert_close(table->columns[1].values[i], i == rows, 0);
    }
    assert_int_equal(test_line_of(upload.dataset, (int64_t)rows), rows + 2);
}

static void limits_are_kept(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "a,b\n1,", 1);
    test_repeat(&csv, "x", INGEST_MAX_FIELD_BYTES);
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    test_repeat(&csv, "x\n", 1);
    assert_upload_refused(BUFFER(csv), BC_ERR_LIMIT, 2, "A field");

    csv.size = 0;
    test_repeat(&csv, "a,b\n1,\"open\n", 1);
    test_repeat(&csv, "2,3\n", INGEST_MAX_FIELD_BYTES / 4);
    assert_upload_refused(BUFFER(csv), BC_ERR_LIMIT, 2, "quote");

    csv.size = 0;
    test_repeat(&csv, "a,", INGEST_MAX_COLUMNS + 1);
    assert_upload_refused(BUFFER(csv), BC_ERR_LIMIT, 1, "columns");

    csv.size = 0;
    test_repeat(&csv, "n", INGEST_MAX_NAME_BYTES + 1);
    assert_upload_refused(BUFFER(csv), BC_ERR_LIMIT, 1, "name of column 1");

    csv.size = 0;
    for (size_t field = 0; field <= INGEST_MAX_ROW_BYTES >> 16; field++) {
        test_repeat(&csv, "sixteen letters_", 1 << 12);
        test_repeat(&csv, ",", 1);
    }
    assert_upload_refused(BUFFER(csv), BC_ERR_LIMIT, 1, "The row", .delimiter = ",");
}

static void row_names_need_no_name(void **state) {
    (void)state;
    static const char *const files[] = {"\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 NA\n",
                                        "a\tb\n1\t5\t6\n2\t7\t\n",
                                        "\"a\",\"b\"\n\"1\",5,6\n\"2\",7,NA\n"};
    for (size_t i = 0; i < BC_COUNT(files); i++) {
        TEST_UPLOAD(upload);
        assert_stored(upload, ((test_body){files[i], strlen(files[i])}));
        assert_string_equal(test_upload_values(&upload), "column1,a,b\n1,5,6\n2,7,NA\n");
        assert_true(upload.dataset->table.columns[0].row_names);
        assert_warned(upload, "taken for row names");
    }
    assert_upload_refused(LITERAL("id,x\n1,2,5\n2,3,1\n"), BC_ERR_DATA, 2, "Name every column");
    assert_upload_refused(LITERAL("a;b\n1;2;5\n1;3;1\n"), BC_ERR_DATA, 2, "Name every column");
    assert_upload_refused(LITERAL("a;b\n1;2;5\n2;3\n"), BC_ERR_DATA, 3, "has 2 fields");
}

static void thousands_with_one_reading_are_read(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("a,b\n\"2,000\",1.5\n\"1,234,567\",2\n"));
    assert_string_equal(test_upload_values(&upload), "a,b\n2000,1.5\n1234567,2\n");
    assert_warned(upload, "because of '1,234,567'");
    assert_table(LITERAL("a\tb\n12,500.25\t1\n"), "a,b\n12500.25,1\n");
    assert_table(LITERAL("a;b\n12\u00a0500,25;1 001\n"), "a,b\n12500.25,1001\n");
    assert_upload_refused(LITERAL("a\n192.168.100.200\n"), BC_ERR_AMBIGUOUS, 2, "decimal=");
    assert_table(LITERAL("a;b\n12.500,25;1.001\n"), "a,b\n12500.25,1001\n");
    assert_upload_refused(LITERAL("a,b\n\"1,234,567\",1\n\"1,5\",2\n"), BC_ERR_AMBIGUOUS, 3,
                          "decimal=");
}

static void empty_rows_are_told_or_kept(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("a,b\n1,2\n\n,\n,\n3,4\n,\n"));
    assert_warned(upload, "Left out 2 empty rows, from line 4 on");
    assert_stored(upload, LITERAL("a\n1\n\"\"\n2\n"));
    assert_warned(upload, "Left out 1 empty row, from line 3 on");
    assert_stored(upload, LITERAL("a,b\n1,2\n\n3,4\n,\n"));
    assert_string_equal(test_upload_warnings(&upload), "");
    assert_stored(upload, LITERAL("a,b\n1,2\n,\n3,4\n"), .empty = "skip");
    assert_string_equal(test_upload_warnings(&upload), "");
    assert_table(LITERAL("a,b\n,\n1,2\n\n3,4\n,\n"), "a,b\nNA,NA\n1,2\n3,4\nNA,NA\n",
                 .empty = "keep");
    assert_table(LITERAL("a\n1\n\n2\n"), "a\n1\nNA\n2\n", .empty = "keep");
    assert_table(LITERAL("a,b\n1,2\n,\n3,4\n,\nSource: us\n"), "a,b\n1,2\nNA,NA\n3,4\n",
                 .empty = "keep", .footer = "1");
}

static void na_can_be_a_level(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    assert_stored(upload, LITERAL("land\nNA\nDE\nKE\nZA\n"));
    assert_warned(upload, "keep=NA");
    assert_table(LITERAL("land,x,only\nNA,NA,NA\nDE,1,NA\n,2,\n"),
                 "land,x,only\n'NA',NA,'NA'\n'DE',1,'NA'\nNA,2,NA\n", .keep = "NA");
    assert_upload_refused(LITERAL("a\n1\n"), BC_ERR_FIELD, 0, "'keep'", .keep = "Namibia");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(row_names_need_no_name),
        cmocka_unit_test(thousands_with_one_reading_are_read),
        cmocka_unit_test(empty_rows_are_told_or_kept),
        cmocka_unit_test(na_can_be_a_level),
        cmocka_unit_test(files_as_people_save_them_give_the_clean_table),
        cmocka_unit_test(options_settle_the_layout),
        cmocka_unit_test(what_is_ambiguous_names_its_option),
        cmocka_unit_test(a_stated_decimal_mark_lets_thousands_be_marked),
        cmocka_unit_test(each_guess_is_told),
        cmocka_unit_test(broken_files_are_refused_with_their_line),
        cmocka_unit_test(text_comes_back_as_it_went_in),
        cmocka_unit_test(records_do_not_depend_on_the_pieces),
        cmocka_unit_test(whole_lines_are_split_as_libcsv_splits_them),
        cmocka_unit_test(a_decimal_comma_may_come_after_the_sample),
        cmocka_unit_test(limits_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
