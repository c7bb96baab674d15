#include "tests/server/ingest/expect.h"

#define AS_NPY .content_type = "application/x-npy"

static const double six[] = {1, 2, 3, 4, NAN, 0.1};

/* Replaces what `npy` holds. */
static test_body array(bc_buffer *npy, const char *type, const char *fortran, const char *shape,
                       const void *items, size_t size) {
    npy->size = 0;
    bc_buffer_append(npy, "\x93NUMPY\1\0\0\0", 10);
    bc_buffer_printf(npy, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }  \n", type, fortran,
                     shape);
    npy->bytes[8] = (char)(npy->size - 10);
    bc_buffer_append(npy, items, size);
    return BUFFER(*npy);
}

static void every_order_gives_the_array_or_its_transpose(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(npy);
    test_body c_order = array(&npy, "<f8", "False", "(2, 3)", six, sizeof six);
    assert_table(c_order, "x1,x2,x3\n1,2,3\n4,NA,0.1\n", AS_NPY);
    assert_table(c_order, "x1,x2\n1,4\n2,NA\n3,0.1\n", AS_NPY, .transpose = "true");
    test_body fortran = array(&npy, "<f8", "True", "(2, 3)", six, sizeof six);
    assert_table(fortran, "x1,x2,x3\n1,3,NA\n2,4,0.1\n", AS_NPY);
    assert_table(fortran, "x1,x2\n1,2\n3,4\nNA,0.1\n", AS_NPY, .transpose = "true");

    TEST_UPLOAD(upload);
    assert_stored(upload, fortran, AS_NPY);
    assert_string_equal(test_upload_texts(&upload), "0:1|3|NA\n0:2|4|0.1\n");
    assert_int_equal(upload.dataset->table.columns[2].missing, 1);
}

static void single_precision_big_endian_and_version_2_are_read(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(npy);
    assert_table(array(&npy, "<f4", "False", "(1, 1)", "\0\0\xc0\x3f", 4), "x1\n1.5\n", AS_NPY);
    assert_table(array(&npy, ">f4", "False", "(1, 1)", "\x3f\xc0\0\0", 4), "x1\n1.5\n", AS_NPY);
    assert_table(LITERAL("\x93NUMPY\2\0\x32\0\0\0{'descr':'>f8','fortran_order':True,'shape':(1,1)}"
                         "\x3f\xf8\0\0\0\0\0\0"),
                 "x1\n1.5\n", AS_NPY);
}

static void a_wide_array_spans_several_blocks(void **state) {
    (void)state;
    const size_t rows = 900, columns = 5000;
    BC_SCRATCH(scratch);
    float *items = BC_RESERVE(&scratch, float, rows *columns);
    for (size_t i = 0; i < rows * columns; i++) {
        items[i] = (float)i;
    }
    BC_SCRATCH_BUFFER(npy);
    TEST_UPLOAD(upload);
    assert_stored(upload, array(&npy, "<f4", "False", "(900, 5000)", items, 4 * rows * columns),
                  AS_NPY);
    size_t wrong = 0;
    for (size_t c = 0; c < columns; c++) {
        for (size_t row = 0; row < rows; row++) {
            wrong += upload.dataset->table.columns[c].values[row] != items[row * columns + c];
        }
    }
    assert_int_equal(wrong, 0);
}

static void other_arrays_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *type, *shape;
        bc_status status;
        const char *words;
    } cases[] = {
        {"<i8", "(2, 3)", BC_ERR_DATA, "astype"},
        {"|O", "(2, 3)", BC_ERR_DATA, "astype"},
        {"<f8", "(6,)", BC_ERR_DATA, "1-D"},
        {"<f8", "(1, 2, 3)", BC_ERR_DATA, "3-D"},
        {"<f8", "(0, 3)", BC_ERR_DATA, "no rows"},
        {"<f8", "(-2, 3)", BC_ERR_MALFORMED, "shape"},
        {"<f8", "(3, 3)", BC_ERR_MALFORMED, "cut short"},
        {"<f8", "(1, 3)", BC_ERR_MALFORMED, "more bytes"},
        {"<f8", "(4000, 100000)", BC_ERR_LIMIT, "transpose=true"},
        {"<f8", "(99999999999999999999, 4)", BC_ERR_TOO_LARGE, "cells"},
    };
    BC_SCRATCH_BUFFER(npy);
    for (size_t i = 0; i < BC_COUNT(cases); i++) {
        assert_upload_refused(array(&npy, cases[i].type, "False", cases[i].shape, six, sizeof six),
                              cases[i].status, 0, cases[i].words, AS_NPY);
    }
    assert_upload_refused(array(&npy, "<f8", "False", "(1, 2)", (double[]){1, -INFINITY}, 16),
                          BC_ERR_DATA, 0, "Row 0 of column x2", AS_NPY);
    assert_upload_refused(LITERAL("a,b\n1,2\n"), BC_ERR_MALFORMED, 0, "numpy.save", AS_NPY);
    assert_upload_refused(LITERAL("\x93NUMPY\2\0\0\0\0\1"), BC_ERR_LIMIT, 0, "header", AS_NPY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_order_gives_the_array_or_its_transpose),
        cmocka_unit_test(single_precision_big_endian_and_version_2_are_read),
        cmocka_unit_test(a_wide_array_spans_several_blocks),
        cmocka_unit_test(other_arrays_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
