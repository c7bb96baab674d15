/* Quantiles that are found in two scans, against those of the sorted values. */
#include "core/base/random.h"
#include "core/base/rows.h"
#include "core/model/terms/values.h"
#include "tests/support/check.h"

#include <math.h>

enum { ROWS = 30011, QUANTILES = 6 };

static bc_status scan(const bc_values *self, bc_values_visit *visit, void *context,
                      bc_error *error) {
    (void)error;
    const bc_numbers *all = self->source;
    for (size_t first = 0; first < all->count; first += BC_CHUNK_ROWS) {
        const double *x = all->items + first;
        visit(context, bc_min(BC_CHUNK_ROWS, all->count - first), x, x);
    }
    return BC_OK;
}

static void assert_quantiles(bc_numbers all, double low, double high) {
    BC_SCRATCH(arena);
    bc_values values = {scan, .source = &all};
    bc_error error;
    double found[QUANTILES];
    assert_ok(bc_values_summarize(&values, &arena, &error), error);
    assert_ok(bc_values_quantiles(&values, low, high, QUANTILES, found, &error), error);
    bc_numbers inside = {BC_NEW(&arena, double, all.count), 0};
    for (size_t i = 0; i < all.count; i++) {
        inside.items[inside.count] = all.items[i];
        inside.count += all.items[i] >= low && all.items[i] <= high;
    }
    bc_sort_numbers(inside);
    for (size_t q = 0; q < QUANTILES; q++) {
        double rank = (inside.count - 1.0) * (q + 1.0) / (QUANTILES + 1), share = fmod(rank, 1);
        const double *below = inside.items + (size_t)rank;
        assert_close(found[q], (1 - share) * below[0] + share * below[1], 1e-12);
    }
}

static void quantiles_are_exact_whatever_the_order_and_ties(void **state) {
    (void)state;
    BC_SCRATCH(arena);
    bc_numbers all = {BC_NEW(&arena, double, ROWS), ROWS};
    for (size_t form = 0; form < 5; form++) {
        bc_random random = bc_random_stream(0, "values", form);
        for (size_t i = 0; i < ROWS; i++) {
            double z = bc_random_normal(&random);
            const double forms[] = {z, round(3 * z), fmax(z, 0), 1 - i / 9e3, i % 8 ? exp(z) : 1};
            all.items[i] = forms[form];
        }
        assert_quantiles(all, -INFINITY, INFINITY);
        assert_quantiles(all, -1, 1.5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_are_exact_whatever_the_order_and_ties)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
