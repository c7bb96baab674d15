#include "core/model/terms/pieces.h"

#include "core/base/rows.h"
#include "core/base/simd.h"

bc_pieces *bc_pieces_new(bc_numbers breaks, size_t degree, size_t width, bc_arena *arena) {
    bc_pieces pieces = {breaks, degree, width, NULL};
    pieces.coefficients = BC_NEW(arena, double, bc_pieces_column_size(&pieces) * width);
    return pieces.coefficients ? BC_COPY(arena, bc_pieces, &pieces, 1) : NULL;
}

void bc_pieces_drop(bc_pieces *pieces, size_t count) {
    pieces->coefficients = bc_piece(pieces, count, 0);
    pieces->width -= count;
}

void bc_pieces_straighten_ends(const bc_pieces *pieces) {
    for (size_t j = 0; j < pieces->width; j++) {
        for (size_t d = 2; d <= pieces->degree; d++) {
            bc_piece(pieces, j, 0)[d] = bc_piece(pieces, j, pieces->breaks.count)[d] = 0;
        }
    }
}

BC_KERNEL static void set_cubics(size_t count, const int32_t *starts, const double *t,
                                 const double *c, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        int32_t at = starts[i];
        out[i] = c[at] + t[i] * (c[at + 1] + t[i] * (c[at + 2] + t[i] * c[at + 3]));
    }
}

static void set_polynomials(size_t count, const int32_t *starts, const double *t, const double *c,
                            size_t degree, double *out) {
    for (size_t i = 0; i < count; i++) {
        out[i] = 0;
        for (size_t d = degree + 1; d-- > 0;) {
            out[i] = out[i] * t[i] + c[(size_t)starts[i] + d];
        }
    }
}

void bc_pieces_values(const bc_pieces *pieces, size_t count, const double *x, double *out) {
    int32_t starts[BC_CHUNK_ROWS];
    double t[BC_CHUNK_ROWS], per_span = 1 / bc_pieces_span(pieces);
    for (size_t i = 0; i < count; i++) {
        size_t piece = bc_numbers_up_to(pieces->breaks, x[i]);
        starts[i] = (int32_t)(piece * (pieces->degree + 1));
        t[i] = (x[i] - pieces->breaks.items[piece - (piece > 0)]) * per_span;
    }
    for (size_t j = 0; j < pieces->width; j++, out += BC_CHUNK_ROWS) {
        if (pieces->degree == 3) {
            set_cubics(count, starts, t, bc_piece(pieces, j, 0), out);
        } else {
            set_polynomials(count, starts, t, bc_piece(pieces, j, 0), pieces->degree, out);
        }
    }
}

void bc_evaluate_pieces(const bc_transform *term, size_t count, const double *x, double *out) {
    bc_pieces_values(term->state, count, x, out);
}
