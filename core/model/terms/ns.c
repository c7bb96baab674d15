/* R's splines::ns: cubic splines with no curvature at the boundaries, and straight beyond them.
 *
 * Many bases span those. R's is the B-splines times the last columns of Q, in the Householder QR
 * factorisation of their second derivatives at the two boundaries. */
#include "core/model/terms/arguments.h"
#include "core/model/terms/b_splines.h"

#include <cblas.h>

enum { DF = 1, KNOTS, INTERCEPT, BOUNDARIES };
/* At a boundary, this many B-splines have curvature. */
enum { CURVED = 3 };

static bc_status learn(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *knots, bc_error *error) {
    bool intercept = false;
    BC_TRY(bc_flag_argument(term, INTERCEPT, &intercept, error));
    return bc_learn_knots(term, (bc_knot_arguments){DF, KNOTS, BOUNDARIES}, 1 + intercept, values,
                          arena, knots, error);
}

/* Reflects the columns so that only the first has curvature at an outer piece, and drops that one.
 * Columns from `first` to before `end` may have some. The others' is exactly 0, since the sign of
 * rounding would otherwise choose the reflection. */
static void constrain(bc_pieces *pieces, size_t piece, size_t first, size_t end) {
    double v[BC_MAX_TERM_COLUMNS + 4] = {0};
    int width = (int)pieces->width, size = (int)bc_pieces_column_size(pieces);
    for (size_t j = first; j < end; j++) {
        v[j] = bc_piece(pieces, j, piece)[2];
    }
    cblas_dscal(width, (v[0] < 0 ? -1 : 1) / cblas_dnrm2(width, v, 1), v, 1);
    v[0] += 1;
    for (double *c = pieces->coefficients; c < pieces->coefficients + size; c++) {
        cblas_daxpy(width, -cblas_ddot(width, v, 1, c, size) / v[0], v, 1, c, size);
    }
    bc_pieces_drop(pieces, 1);
}

static bc_status build(bc_transform *term, bc_numbers knots, bc_arena *arena, bc_error *error) {
    bool intercept = false;
    bc_pieces *pieces;
    BC_TRY(bc_flag_argument(term, INTERCEPT, &intercept, error));
    BC_TRY(bc_b_splines(knots, 3, arena, &pieces, error));
    bc_pieces_drop(pieces, !intercept);
    size_t left = CURVED - !intercept;
    bool apart = left + CURVED <= pieces->width; /* so the first reflection leaves the last alone */
    constrain(pieces, 0, 0, left);
    constrain(pieces, knots.count, apart ? pieces->width - CURVED : 0, pieces->width);
    bc_pieces_straighten_ends(pieces);
    term->state = pieces;
    term->width = pieces->width;
    return BC_OK;
}

const bc_term_kind bc_ns_term = {.name = "ns",
                                 .example = "ns(x, 4)",
                                 .keywords = {"x", "df", "knots", "intercept", "Boundary.knots"},
                                 .positional = 5,
                                 .shape = BC_GIVES_BASIS,
                                 .learn = learn,
                                 .build = build,
                                 .evaluate = bc_evaluate_pieces};
