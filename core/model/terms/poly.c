/* R's poly: polynomials that are orthonormal over the used rows, or with `raw` the powers. Both
 * follow one recurrence, from a constant q₀:
 *
 *     q[j + 1] = ((x - center[j]) q[j] - pull[j] q[j - 1]) / norm[j]
 *
 * What is learnt is q₀, and then those three numbers for each degree (Stieltjes's procedure). */
#include "core/base/rows.h"
#include "core/model/terms/arguments.h"

#include <math.h>

enum { DEGREE = 1, RAW };
enum { MOST_DEGREE = 20 };
enum { CENTER, PULL, NORM, EACH_DEGREE };

static void set_powers(const double *learnt, size_t degree, size_t count, const double *x,
                       double *out, size_t stride) {
    double now[BC_CHUNK_ROWS], before[BC_CHUNK_ROWS] = {0};
    for (size_t i = 0; i < count; i++) {
        now[i] = learnt[0];
    }
    for (size_t j = 0; j < degree; j++, out += stride) {
        const double *step = learnt + 1 + j * EACH_DEGREE;
        double center = step[CENTER], pull = step[PULL], per_norm = 1 / step[NORM];
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double next = ((x[i] - center) * now[i] - pull * before[i]) * per_norm;
            before[i] = now[i];
            out[i] = now[i] = next;
        }
    }
}

typedef struct {
    const double *learnt;
    size_t degree;
    double mean, squares, moment; /* Σ q² and Σ (x - mean) q², for the last q */
} sums;

static void add_sums(void *context, size_t count, const double *x, const double *weights) {
    (void)weights;
    sums *s = context;
    double q[BC_CHUNK_ROWS], squares = 0, moment = 0;
    set_powers(s->learnt, s->degree, count, x, q, 0);
    for (size_t i = 0; i < count; i++) {
        squares += q[i] * q[i];
        moment += (x[i] - s->mean) * q[i] * q[i];
    }
    s->squares += squares;
    s->moment += moment;
}

static bc_status learn(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *learnt, bc_error *error) {
    size_t degree = 1;
    bool raw = false;
    BC_TRY(bc_count_argument(term, DEGREE, 1, MOST_DEGREE, &degree, error));
    BC_TRY(bc_flag_argument(term, RAW, &raw, error));
    if (degree >= values->distinct.count) {
        return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                          "A polynomial of degree %zu needs %zu distinct values, and the used rows "
                          "have %zu. Lower the degree.",
                          degree, degree + 1, values->distinct.count);
    }
    learnt->count = 1 + degree * EACH_DEGREE;
    learnt->items = BC_NEW(arena, double, learnt->count);
    BC_TRY(bc_arena_status(arena, error));
    learnt->items[0] = raw ? 1 : 1 / sqrt((double)values->count);
    double center = raw ? 0 : values->mean, pull = 0;
    for (size_t j = 0; j < degree; j++) {
        double *step = learnt->items + 1 + j * EACH_DEGREE;
        step[CENTER] = center;
        step[PULL] = pull;
        step[NORM] = 1;
        if (!raw) {
            sums s = {learnt->items, j + 1, .mean = values->mean};
            BC_TRY(values->scan(values, add_sums, &s, error));
            pull = step[NORM] = sqrt(s.squares);
            center = values->mean + s.moment / s.squares;
        }
    }
    return BC_OK;
}

static bc_status build(bc_transform *term, bc_numbers learnt, bc_arena *arena, bc_error *error) {
    (void)arena;
    term->state = learnt.items;
    term->width = learnt.count / EACH_DEGREE;
    return term->width > 0 && learnt.count % EACH_DEGREE == 1 ? BC_OK : BC_FAIL_LEARNT(error);
}

static void evaluate(const bc_transform *term, size_t count, const double *x, double *out) {
    set_powers(term->state, term->width, count, x, out, BC_CHUNK_ROWS);
}

const bc_term_kind bc_poly_term = {.name = "poly",
                                   .example = "poly(x, 2)",
                                   .keywords = {"x", "degree", "raw"},
                                   .positional = 2,
                                   .shape = BC_GIVES_BASIS,
                                   .learn = learn,
                                   .build = build,
                                   .evaluate = evaluate};
