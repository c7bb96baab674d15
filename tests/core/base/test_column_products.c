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
    bc_add_combined(x, rows->count, coefficients, out);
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
            for (size_t draws = 1; draws <= 3; draws += 2) {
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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_match_plain_loops_at_every_size),
                                       cmocka_unit_test(a_wide_gram_matrix_matches_plain_loops)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
