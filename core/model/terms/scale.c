/* R's scale: (x - center) / scale. By default those are the mean, and the root of the squares about
 * the center over n - 1. */
#include "core/model/terms/arguments.h"

#include <math.h>

enum { CENTER = 1, SCALE };

typedef struct {
    double center, squares;
} sums;

static void add_squares(void *context, size_t count, const double *x, const double *weights) {
    (void)weights;
    sums *s = context;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (x[i] - s->center) * (x[i] - s->center);
    }
    s->squares += squares;
}

/* TRUE keeps `value`, FALSE is `neutral`, and a number is itself. */
static bc_status choose(const bc_transform *term, size_t position, double neutral, double *value,
                        bc_error *error) {
    int truth = term->arguments[position] ? bc_written_truth(term->arguments[position]) : 1;
    *value = truth == 0 ? neutral : *value;
    return truth < 0 ? bc_number_argument(term, position, value, error) : BC_OK;
}

static bc_status learn(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *learnt, bc_error *error) {
    sums s = {values->mean, 0};
    BC_TRY(choose(term, CENTER, 0, &s.center, error));
    BC_TRY(values->scan(values, add_squares, &s, error));
    double figures[] = {s.center, sqrt(s.squares / fmax((double)values->count - 1, 1))};
    BC_TRY(choose(term, SCALE, 1, &figures[1], error));
    if (figures[1] == 0) {
        return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                          "This would divide by 0: the variable is constant in the used rows, or "
                          "`scale` is 0. Leave the term out.");
    }
    *learnt = (bc_numbers){BC_COPY(arena, double, figures, 2), 2};
    return bc_arena_status(arena, error);
}

static bc_status build(bc_transform *term, bc_numbers learnt, bc_arena *arena, bc_error *error) {
    (void)arena;
    term->state = learnt.items;
    term->width = 1;
    return learnt.count == 2 ? BC_OK : BC_FAIL_LEARNT(error);
}

static void evaluate(const bc_transform *term, size_t count, const double *x, double *out) {
    const double *figures = term->state;
    double center = figures[0], scale = figures[1];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = (x[i] - center) / scale;
    }
}

const bc_term_kind bc_scale_term = {.name = "scale",
                                    .example = "scale(x)",
                                    .keywords = {"x", "center", "scale"},
                                    .positional = 3,
                                    .shape = BC_GIVES_NUMBER,
                                    .learn = learn,
                                    .build = build,
                                    .evaluate = evaluate};
