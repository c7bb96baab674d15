#include "core/base/floats.h"
#include "core/base/random.h"
#include "core/base/rows.h"
#include "tests/support/check.h"

static double *normals(bc_arena *arena, bc_random *random, size_t count) {
    double *values = BC_NEW(arena, double, count);
    assert_non_null(values);
    for (size_t i = 0; i < count; i++) {
        values[i] = bc_random_normal(random);
    }
    return values;
}

static void check_times(const bc_rows *rows, const double *offset, size_t draws,
                        bc_random *random) {
    BC_SCRATCH(arena);
    size_t terms = rows->width, stride = terms + 1;
    const double *betas = normals(&arena, random, draws * stride);
    double *out = normals(&arena, random, draws * rows->count);
    bc_columns x = bc_leading_columns(rows, terms), coefficients = {betas, draws, stride};
    bc_combine(x, rows->count, coefficients, offset, out);
    bc_combine(x, rows->count, coefficients, out, out);
    for (size_t at = 0; at < draws * rows->count; at++) {
        size_t s = at / rows->count, i = at % rows->count;
        double sum = offset ? offset[i] : 0;
        for (size_t j = 0; j < terms; j++) {
            sum += 2 * bc_rows_column(rows, j)[i] * betas[s * stride + j];
        }
        assert_close(out[at], sum, 1e-13);
    }
}

static void check_transposed(const bc_rows *rows, const double *v) {
    BC_SCRATCH(arena);
    size_t terms = rows->width, stride = terms + 2;
    double *moments = BC_NEW(&arena, double, terms),
           *gram = BC_NEW(&arena, double, (terms * stride));
    double *work = BC_NEW(&arena, double, terms * rows->count);
    for (int twice = 0; twice < 2; twice++) {
        bc_add_column_dots(bc_leading_columns(rows, terms), v, rows->count, moments);
        bc_add_gram(bc_leading_columns(rows, terms), v, rows->count, gram, stride, work);
    }
    for (size_t j = 0; j < terms; j++) {
        for (size_t k = 0; k <= j; k++) {
            double moment = 0, product = 0;
            for (size_t i = 0; i < rows->count; i++) {
                moment += v[i] * bc_rows_column(rows, j)[i];
                product += v[i] * bc_rows_column(rows, j)[i] * bc_rows_column(rows, k)[i];
            }
            assert_close(moments[j], 2 * moment, 1e-12);
            assert_close(gram[j * stride + k], 2 * product, 1e-12);
        }
        assert_true(gram[j * stride + terms] == 0);
    }
}

/* Every length of tail, on both sides of each block size. */
static void products_match_plain_loops_at_every_size(void **state) {
    (void)state;
    bc_random random = bc_random_stream(1, "design algebra", 0);
    for (size_t count = 0; count <= BC_CHUNK_ROWS; count += count < 80 ? 1 : 108) {
        for (size_t terms = 1; terms < 20; terms += 3) {
            BC_SCRATCH(arena);
            bc_rows rows = {.count = count, .width = terms, .stride = count};
            rows.values = normals(&arena, &random, count * terms);
            const double *v = normals(&arena, &random, count);
            for (size_t draws = 1; draws <= 5; draws += 2) {
                check_times(&rows, NULL, draws, &random);
                check_times(&rows, v, draws, &random);
            }
            check_transposed(&rows, v);
        }
    }
}

/* Past 128 columns, weights of one sign take another route. */
static void a_wide_gram_matrix_matches_plain_loops(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_random random = bc_random_stream(2, "wide gram", 0);
    bc_rows rows = {.count = 37, .width = 140, .stride = 37};
    rows.values = normals(&arena, &random, rows.count * rows.width);
    double *v = normals(&arena, &random, rows.count);
    check_transposed(&rows, v);
    bc_multiply(v, v, rows.count, v);
    check_transposed(&rows, v);
}

/* 300 columns of 130 rows take three panels. */
static void a_rough_gram_matrix_has_six_digits(void **state) {
    (void)state;
    const size_t terms = 300, length = 130;
    BC_SCRATCH(arena);
    bc_random random = bc_random_stream(3, "rough gram", 0);
    bc_columns x = {normals(&arena, &random, terms * length), terms, length};
    double *v = normals(&arena, &random, length), *work = BC_NEW(&arena, double, (terms * length));
    double *exact = BC_NEW(&arena, double, (terms * terms)), most = 0;
    double *rough = BC_NEW(&arena, double, (terms * terms));
    bc_multiply(v, v, length, v);
    for (int twice = 0; twice < 2; twice++) {
        bc_add_gram(x, v, length, exact, terms, work);
        bc_add_rough_gram(x, v, length, rough, terms, work);
    }
    for (size_t j = 0; j < terms; j++) {
        for (size_t k = 0; k <= j; k++) {
            double scale = sqrt(exact[j * terms + j] * exact[k * terms + k]);
            most = fmax(most, fabs(rough[j * terms + k] - exact[j * terms + k]) / scale);
        }
    }
    assert_at_most(most, 1e-6);
    assert_true(most > 1e-10);
}

static void float_dots_match_plain_loops(void **state) {
    (void)state;
    const size_t length = 21;
    bc_random random = bc_random_stream(4, "float dots", 0);
    for (size_t count = 1; count <= 13; count++) {
        BC_SCRATCH(arena);
        size_t all = (count + BC_DIRECTIONS) * length;
        const double *vectors = normals(&arena, &random, all), *along = vectors + count * length;
        float *rounded = BC_NEW(&arena, float, all);
        float *dots = BC_NEW(&arena, float, (count * BC_DIRECTIONS));
        bc_to_floats(vectors, all, rounded);
        bc_float_dots(rounded, count, length, rounded + count * length, dots);
        for (size_t at = 0; at < count * BC_DIRECTIONS; at++) {
            double dot = 0;
            for (size_t s = 0; s < length; s++) {
                dot += vectors[at / BC_DIRECTIONS * length + s] *
                       along[s * BC_DIRECTIONS + at % BC_DIRECTIONS];
            }
            assert_close(dots[at], dot, 1e-5);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_match_plain_loops_at_every_size),
                                       cmocka_unit_test(a_wide_gram_matrix_matches_plain_loops),
                                       cmocka_unit_test(a_rough_gram_matrix_has_six_digits),
                                       cmocka_unit_test(float_dots_match_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
