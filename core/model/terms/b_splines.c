#include "core/model/terms/b_splines.h"

#include "core/model/terms/arguments.h"

#include <math.h>
#include <string.h>

enum { MOST_ORDER = BC_MAX_SPLINE_DEGREE + 1 };

static bool are_knots(bc_numbers knots) {
    bool valid = knots.count >= 2 && knots.count <= BC_MAX_TERM_COLUMNS + 2;
    for (size_t k = 1; k < knots.count && valid; k++) {
        double gap = knots.items[k] - knots.items[k - 1];
        valid = isfinite(gap) && (gap > 0 || (gap == 0 && k > 1 && k < knots.count - 1));
    }
    return valid;
}

static bc_status check_knots(const bc_transform *term, bool given, bc_numbers knots,
                             bc_error *error) {
    double low = knots.items[0], high = knots.items[knots.count - 1];
    if (are_knots(knots)) {
        return BC_OK;
    }
    if (given) {
        return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                          "A spline takes up to %d `knots`, strictly between its boundaries, "
                          "%.15g and %.15g.",
                          BC_MAX_TERM_COLUMNS, low, high);
    }
    return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                      "The values have too little spread between %.15g and %.15g: a knot at their "
                      "quantiles falls on a boundary. Lower `df`, give `knots`, or use s().",
                      low, high);
}

bc_status bc_learn_knots(const bc_transform *term, bc_knot_arguments at, size_t least_df,
                         const bc_values *values, bc_arena *arena, bc_numbers *knots,
                         bc_error *error) {
    BC_SCRATCH(scratch);
    bc_numbers inner = {0}, ends = {(double[]){values->least, values->most}, 2};
    size_t df = least_df;
    BC_TRY(bc_count_argument(term, at.df, least_df, BC_MAX_TERM_COLUMNS, &df, error));
    BC_TRY(bc_numbers_argument(term, at.knots, &scratch, &inner, error));
    BC_TRY(bc_numbers_argument(term, at.boundaries, &scratch, &ends, error));
    if (ends.count != 2 ||
        (inner.count && term->arguments[at.df] && df != least_df + inner.count)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, term->call,
                          "A spline has two `Boundary.knots`, and either `df` or `knots`.");
    }
    bc_sort_numbers(inner);
    bc_sort_numbers(ends);
    size_t count = inner.count ? inner.count : df - least_df;
    *knots = (bc_numbers){BC_NEW(arena, double, count + 2), count + 2};
    BC_TRY(bc_arena_status(arena, error));
    knots->items[0] = ends.items[0];
    knots->items[count + 1] = ends.items[1];
    if (inner.count) {
        memcpy(knots->items + 1, inner.items, count * sizeof(double));
    } else if (count) {
        BC_TRY(bc_values_quantiles(values, ends.items[0], ends.items[1], count, knots->items + 1,
                                   error));
    }
    return check_knots(term, inner.count > 0, *knots, error);
}

/* The boundaries repeat without end. */
static double knot_at(bc_numbers knots, ptrdiff_t k) {
    return knots.items[k < 0 ? 0 : bc_min((size_t)k, knots.count - 1)];
}

/* The recursion of Cox and de Boor, on the polynomials between knot `left` and the next. Those that
 * are not 0 there are the splines from number `left` on. */
static void set_piece(const bc_pieces *pieces, bc_numbers knots, size_t left, size_t piece,
                      double origin) {
    double splines[MOST_ORDER][MOST_ORDER] = {{1}}, span = bc_pieces_span(pieces);
    for (size_t degree = 1; degree <= pieces->degree; degree++) {
        double raised[MOST_ORDER][MOST_ORDER] = {{0}};
        for (size_t r = 0; r < degree; r++) {
            ptrdiff_t last = (ptrdiff_t)(left + r + 1);
            double from = knot_at(knots, last - (ptrdiff_t)degree), to = knot_at(knots, last);
            for (size_t d = 0; d < degree; d++) {
                double share = splines[r][d] / (to - from);
                raised[r][d] += share * (to - origin);
                raised[r][d + 1] -= share * span;
                raised[r + 1][d] += share * (origin - from);
                raised[r + 1][d + 1] += share * span;
            }
        }
        memcpy(splines, raised, sizeof splines);
    }
    for (size_t r = 0; r <= pieces->degree; r++) {
        memcpy(bc_piece(pieces, left + r, piece), splines[r],
               (pieces->degree + 1) * sizeof(double));
    }
}

bc_status bc_b_splines(bc_numbers knots, size_t degree, bc_arena *arena, bc_pieces **pieces,
                       bc_error *error) {
    if (!are_knots(knots)) {
        return BC_FAIL_LEARNT(error);
    }
    *pieces = bc_pieces_new(knots, degree, knots.count + degree - 1, arena);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t piece = 0; piece <= knots.count; piece++) {
        size_t start = piece - (piece > 0), left = bc_min(start, knots.count - 2);
        if (knots.items[left] < knots.items[left + 1]) {
            set_piece(*pieces, knots, left, piece, knots.items[start]);
        }
    }
    return BC_OK;
}
