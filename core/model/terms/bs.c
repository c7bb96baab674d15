/* R's splines::bs: B-splines. */
#include "core/model/terms/arguments.h"
#include "core/model/terms/b_splines.h"

enum { DF = 1, KNOTS, DEGREE, INTERCEPT, BOUNDARIES };

static bc_status read_form(const bc_transform *term, size_t *degree, bool *intercept,
                           bc_error *error) {
    *degree = 3;
    *intercept = false;
    BC_TRY(bc_count_argument(term, DEGREE, 1, BC_MAX_SPLINE_DEGREE, degree, error));
    return bc_flag_argument(term, INTERCEPT, intercept, error);
}

static bc_status learn(const bc_transform *term, const bc_values *values, bc_arena *arena,
                       bc_numbers *knots, bc_error *error) {
    size_t degree;
    bool intercept;
    BC_TRY(read_form(term, &degree, &intercept, error));
    return bc_learn_knots(term, (bc_knot_arguments){DF, KNOTS, BOUNDARIES}, degree + intercept,
                          values, arena, knots, error);
}

static bc_status build(bc_transform *term, bc_numbers knots, bc_arena *arena, bc_error *error) {
    size_t degree;
    bool intercept;
    bc_pieces *pieces;
    BC_TRY(read_form(term, &degree, &intercept, error));
    BC_TRY(bc_b_splines(knots, degree, arena, &pieces, error));
    bc_pieces_drop(pieces, !intercept);
    term->state = pieces;
    term->width = pieces->width;
    return BC_OK;
}

const bc_term_kind bc_bs_term = {
    .name = "bs",
    .example = "bs(x, 5)",
    .keywords = {"x", "df", "knots", "degree", "intercept", "Boundary.knots"},
    .positional = 6,
    .shape = BC_GIVES_BASIS,
    .learn = learn,
    .build = build,
    .evaluate = bc_evaluate_pieces};
