/* s(x): a natural cubic spline on k knots with the penalty ∫ f″², as mgcv's "cr" is. The formula
 * gets the straight line, and these k - 2 columns are the rest.
 *
 * f″ is linear between the knots, so the penalty is γᵀ B γ for its inner values γ and a tridiagonal
 * B = L Lᵀ. Each column's γ is one of L⁻ᵀ, which makes the penalty the coefficients' sum of
 * squares. The columns are then freed of the line and rotated to be orthogonal over a sample of the
 * rows (Demmler and Reinsch 1975), which keeps that, and scaled so that their variances sum to 1.
 *
 * What is learnt is the knots, and k numbers a column: its value and slope at the first knot, and
 * its γ. The knots' range is the unit of x. */
#include "core/base/rows.h"
#include "core/model/terms/arguments.h"
#include "core/model/terms/pieces.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

enum { KNOTS = 1 };
enum { USUAL_KNOTS = 20, FEWEST_KNOTS = 3, MOST_KNOTS = 100 };
enum { VALUE, SLOPE, CURVATURES };

static double gap_after(bc_numbers knots, size_t k) {
    return (knots.items[k + 1] - knots.items[k]) / (knots.items[knots.count - 1] - knots.items[0]);
}

static bc_pieces *integrate(bc_numbers knots, const double *columns, bc_arena *arena) {
    size_t k = knots.count;
    bc_pieces *pieces = bc_pieces_new(knots, 3, k - 2, arena);
    for (size_t j = 0; pieces && j < k - 2; j++, columns += k) {
        double *c = bc_piece(pieces, j, 1);
        bc_piece(pieces, j, 0)[0] = c[0] = columns[VALUE];
        bc_piece(pieces, j, 0)[1] = c[1] = columns[SLOPE];
        for (size_t at = 0; at + 1 < k; at++, c += 4) {
            double h = gap_after(knots, at), next = at + 2 < k ? columns[CURVATURES + at] : 0;
            c[3] = (next - 2 * c[2]) / (6 * h);
            c[4] = c[0] + h * (c[1] + h * (c[2] + h * c[3]));
            c[5] = c[1] + h * (2 * c[2] + 3 * h * c[3]);
            c[6] = next / 2;
        }
    }
    return pieces;
}

/* At quantiles of the distinct values, so that ties waste none. `knots` has room for `wanted`. */
static void place_knots(const bc_values *values, size_t wanted, bc_numbers *knots) {
    double sample[BC_VALUE_SAMPLE];
    memcpy(sample, values->sample.items, values->sample.count * sizeof *sample);
    bc_numbers seen = bc_distinct_numbers((bc_numbers){sample, values->sample.count});
    if (values->distinct.count < BC_KEPT_DISTINCT || seen.count < wanted) {
        seen = values->distinct;
    }
    knots->count = bc_min(wanted, seen.count);
    for (size_t k = 1; k + 1 < knots->count; k++) {
        double rank = (double)((seen.count - 1) * k) / (knots->count - 1);
        const double *below = seen.items + (size_t)rank;
        knots->items[k] = below[0] + (rank - floor(rank)) * (below[1] - below[0]);
    }
    knots->items[0] = values->least;
    knots->items[knots->count - 1] = values->most;
    *knots = bc_distinct_numbers(*knots);
}

static void set_unit_penalties(bc_numbers knots, double *columns) {
    size_t k = knots.count;
    double diagonal[MOST_KNOTS], below[MOST_KNOTS]; /* L's row i has below[i], diagonal[i] */
    for (size_t i = 0; i < k - 2; i++) {
        below[i] = i ? gap_after(knots, i) / 6 / diagonal[i - 1] : 0;
        diagonal[i] =
            sqrt((gap_after(knots, i) + gap_after(knots, i + 1)) / 3 - below[i] * below[i]);
        double *gamma = columns + i * k + CURVATURES;
        gamma[i] = 1 / diagonal[i];
        for (size_t r = i; r-- > 0;) {
            gamma[r] = -below[r + 1] * gamma[r + 1] / diagonal[r];
        }
    }
}

/* The sample, and the knots with next to no weight, so that there is spread whatever it missed. */
typedef struct {
    size_t count;
    double *x, *roots; /* of weights that add up to 1 */
} points;

static points points_of(const bc_values *values, bc_numbers knots, bc_arena *arena) {
    size_t sampled = values->sample.count, count = sampled + knots.count;
    points p = {count, BC_NEW(arena, double, count), BC_NEW(arena, double, count)};
    double total = cblas_dasum((int)sampled, values->sample_weights, 1);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        p.x[i] = i < sampled ? values->sample.items[i] : knots.items[i - sampled];
        p.roots[i] = sqrt(i < sampled ? values->sample_weights[i] / total : 1e-9);
    }
    return p;
}

/* `z` gets the weighted columns at the points, one after another. */
static void tabulate(const bc_pieces *pieces, const points *p, double *chunk, double *z) {
    for (size_t first = 0; first < p->count; first += BC_CHUNK_ROWS) {
        size_t count = bc_min(BC_CHUNK_ROWS, p->count - first);
        bc_pieces_values(pieces, count, p->x + first, chunk);
        for (size_t j = 0; j < pieces->width; j++) {
            for (size_t i = 0; i < count; i++) {
                z[j * p->count + first + i] = p->roots[first + i] * chunk[j * BC_CHUNK_ROWS + i];
            }
        }
    }
}

static void take_out_line(const bc_pieces *pieces, const points *p, double *line, double *z,
                          double *columns) {
    int n = (int)p->count;
    for (size_t i = 0; i < p->count; i++) {
        line[i] = p->roots[i] * (p->x[i] - pieces->breaks.items[0]) / bc_pieces_span(pieces);
    }
    double total = cblas_ddot(n, p->roots, 1, p->roots, 1);
    double center = cblas_ddot(n, p->roots, 1, line, 1) / total;
    cblas_daxpy(n, -center, p->roots, 1, line, 1);
    for (size_t j = 0; j < pieces->width; j++, z += p->count, columns += pieces->breaks.count) {
        double mean = cblas_ddot(n, p->roots, 1, z, 1) / total;
        cblas_daxpy(n, -mean, p->roots, 1, z, 1);
        double slope = cblas_ddot(n, line, 1, z, 1) / cblas_ddot(n, line, 1, line, 1);
        cblas_daxpy(n, -slope, line, 1, z, 1);
        columns[VALUE] = slope * center - mean;
        columns[SLOPE] = -slope;
    }
}

static bc_status set_columns(const bc_values *values, bc_numbers knots, double *out,
                             bc_error *error) {
    BC_SCRATCH(scratch);
    size_t k = knots.count, width = k - 2, room = 64 * (values->sample.count + 2 * k);
    points p = points_of(values, knots, &scratch);
    double *columns = BC_NEW(&scratch, double, k *width);
    double *z = BC_NEW(&scratch, double, p.count *width);
    double *rotation = BC_NEW(&scratch, double, width *width), sizes[MOST_KNOTS];
    double *work = BC_NEW(&scratch, double, bc_max(room, BC_CHUNK_ROWS * width));
    BC_TRY(bc_arena_status(&scratch, error));
    set_unit_penalties(knots, columns);
    const bc_pieces *pieces = integrate(knots, columns, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    tabulate(pieces, &p, work, z);
    take_out_line(pieces, &p, work, z, columns);
    int n = (int)p.count, m = (int)width;
    bool found = isfinite(cblas_dasum(n * m, z, 1)) &&
                 LAPACKE_dgesvd_work(LAPACK_COL_MAJOR, 'N', 'A', n, m, z, n, sizes, NULL, 1,
                                     rotation, m, work, (int)room) == 0;
    double factor = found ? 1 / cblas_dnrm2(m, sizes, 1) : NAN; /* NaN has the term refused */
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, (int)k, m, m, factor, columns, (int)k,
                rotation, m, 0, out, (int)k);
    for (double *column = out; column < out + k * width; column += k) {
        cblas_dscal((int)k, column[VALUE] < 0 ? -1 : 1, column, 1); /* a sign is LAPACK's whim */
    }
    return BC_OK;
}

static bc_status learn(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *learnt, bc_error *error) {
    size_t wanted = USUAL_KNOTS;
    BC_TRY(bc_count_argument(term, KNOTS, FEWEST_KNOTS, MOST_KNOTS, &wanted, error));
    bc_numbers knots = {BC_NEW(arena, double, wanted *(wanted - 1)), 0};
    BC_TRY(bc_arena_status(arena, error));
    place_knots(values, wanted, &knots);
    if (knots.count < FEWEST_KNOTS) {
        return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                          "A curve needs %d distinct values, and the used rows have %zu. Write the "
                          "variable without s().",
                          FEWEST_KNOTS, knots.count);
    }
    *learnt = (bc_numbers){knots.items, knots.count * (knots.count - 1)};
    return set_columns(values, knots, knots.items + knots.count, error);
}

static bc_status build(bc_transform *term, bc_numbers learnt, bc_arena *arena, bc_error *error) {
    size_t k = (size_t)sqrt((double)learnt.count) + 1;
    if (k < FEWEST_KNOTS || k * (k - 1) != learnt.count) {
        return BC_FAIL_LEARNT(error);
    }
    term->state = integrate((bc_numbers){learnt.items, k}, learnt.items + k, arena);
    term->width = k - 2;
    return bc_arena_status(arena, error);
}

const bc_term_kind bc_smooth_term = {.name = "s",
                                     .example = "s(x) or s(x, k = 40)",
                                     .keywords = {"x", "k", "by"},
                                     .positional = 1,
                                     .shape = BC_GIVES_SMOOTH,
                                     .learn = learn,
                                     .build = build,
                                     .evaluate = bc_evaluate_pieces};
