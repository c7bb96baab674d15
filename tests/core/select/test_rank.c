#include "core/select/rank.h"

#include "core/base/random.h"
#include "tests/support/check.h"

enum { COUNT = 40 };

static void splits_at_every_place_with_ties_by_index(void **state) {
    (void)state;
    for (size_t leading = 0; leading <= COUNT; leading++) {
        bc_random random = bc_random_stream(0, "rank", leading);
        bc_ranked items[COUNT];
        for (size_t i = 0; i < COUNT; i++) {
            items[i] = (bc_ranked){(double)bc_random_below(&random, 9), i};
        }
        bc_rank_split(items, COUNT, leading);
        uint64_t seen = 0;
        for (size_t i = 0; i < COUNT; i++) {
            seen |= UINT64_C(1) << items[i].index;
            for (size_t j = leading; i < leading && j < COUNT; j++) {
                assert_true(items[i].key * COUNT - items[i].index >
                            items[j].key * COUNT - items[j].index);
            }
        }
        assert_int_equal(seen, (UINT64_C(1) << COUNT) - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_at_every_place_with_ties_by_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
