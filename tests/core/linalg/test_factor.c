/* Both back ends, against the matrix itself. */
#include "core/base/random.h"
#include "core/linalg/factor.h"
#include "tests/support/check.h"

#include <math.h>
#include <string.h>

enum { ORDER = 40, LINKS = 90 };

typedef struct {
    bc_symmetric forms[2]; /* dense and sparse */
    uint32_t pivots[ORDER];
} example;

/* `least` times the identity, plus squares of differences between random pairs. */
static example linked(double least, bc_arena *arena) {
    bc_random random = bc_random_stream(1, "test", 0);
    bc_entry entries[ORDER + 3 * LINKS];
    example made;
    size_t count = 0;
    for (uint32_t j = 0; j < ORDER; j++) {
        entries[count++] = (bc_entry){j, j, least};
        made.pivots[j] = j * 7 % ORDER;
    }
    for (size_t k = 0; k < LINKS; k++) {
        uint32_t row = 1 + bc_random_bits(&random) % (ORDER - 1);
        uint32_t column = bc_random_bits(&random) % row;
        double weight = bc_random_uniform(&random);
        entries[count++] = (bc_entry){row, row, weight};
        entries[count++] = (bc_entry){column, column, weight};
        entries[count++] = (bc_entry){row, column, -weight};
    }
    double *dense = BC_NEW(arena, double, ((size_t)ORDER * ORDER));
    for (size_t e = 0; e < count; e++) {
        dense[entries[e].row * ORDER + entries[e].column] += entries[e].value;
    }
    bc_error error;
    made.forms[0] = bc_symmetric_dense(ORDER, dense);
    assert_ok(bc_symmetric_sparse(ORDER, entries, count, arena, &made.forms[1], &error), error);
    return made;
}

static bc_factor factor_of(const example *e, size_t form, bc_arena *arena) {
    bc_factor factor;
    bc_error error;
    assert_ok(bc_factor_of(&e->forms[form], (double[ORDER]){0}, form ? e->pivots : NULL, 0, arena,
                           &factor, &error),
              error);
    return factor;
}

static void a_solve_undoes_a_product(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    example e = linked(0.1, &arena);
    double log_determinants[2];
    for (size_t form = 0; form < 2; form++) {
        bc_factor factor = factor_of(&e, form, &arena);
        double x[ORDER], product[ORDER] = {0}, root[ORDER], form_value = 0, square = 0;
        for (size_t j = 0; j < ORDER; j++) {
            x[j] = root[j] = sin((double)j);
        }
        bc_symmetric_add_product(&e.forms[1 - form], 1, x, product);
        bc_factor_multiply_upper(&factor, root);
        for (size_t j = 0; j < ORDER; j++) {
            form_value += x[j] * product[j];
            square += root[j] * root[j];
        }
        assert_close(square, form_value, 1e-10);
        bc_factor_solve(&factor, product);
        for (size_t j = 0; j < ORDER; j++) {
            assert_close(product[j], x[j], 1e-10);
        }
        log_determinants[form] = bc_factor_log_determinant(&factor);
    }
    assert_close(log_determinants[0], log_determinants[1], 1e-10);
}

/* The differences leave the vector of ones with the eigenvalue `least`. */
static void an_indefinite_matrix_has_no_factor(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    example e = linked(-1e-3, &arena);
    assert_null(factor_of(&e, 0, &arena).values);
    assert_null(factor_of(&e, 1, &arena).values);
}

static void a_sparse_factor_keeps_to_its_memory(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    example e = linked(0.1, &arena);
    bc_factor factor;
    bc_error error;
    assert_refused(
        bc_factor_of(&e.forms[1], (double[ORDER]){0}, e.pivots, 100, &arena, &factor, &error),
        BC_ERR_NEEDS_MEMORY, error, "crossed");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solve_undoes_a_product),
        cmocka_unit_test(an_indefinite_matrix_has_no_factor),
        cmocka_unit_test(a_sparse_factor_keeps_to_its_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
