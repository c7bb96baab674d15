/* Columns that are polynomials between common breaks: what every spline is evaluated as. */
#pragma once

#include "core/model/terms/kind.h"

/* Piece p > 0 starts at break p - 1, and piece 0 is all before the first. Each is a polynomial in
 * (x - its origin) / (the last break - the first). */
typedef struct {
    bc_numbers breaks; /* ascending, two at least */
    size_t degree, width;
    double *coefficients; /* [width × pieces × (degree + 1)], the constant first */
} bc_pieces;

/* All 0. NULL, with the arena marked, on failure. */
bc_pieces *bc_pieces_new(bc_numbers breaks, size_t degree, size_t width, bc_arena *arena);

static inline double bc_pieces_span(const bc_pieces *pieces) {
    return pieces->breaks.items[pieces->breaks.count - 1] - pieces->breaks.items[0];
}

static inline size_t bc_pieces_column_size(const bc_pieces *pieces) {
    return (pieces->breaks.count + 1) * (pieces->degree + 1);
}

static inline double *bc_piece(const bc_pieces *pieces, size_t column, size_t piece) {
    return pieces->coefficients + column * bc_pieces_column_size(pieces) +
           piece * (pieces->degree + 1);
}

/* Leaves out the first columns. */
void bc_pieces_drop(bc_pieces *pieces, size_t count);
/* Makes the two outer pieces straight lines. */
void bc_pieces_straighten_ends(const bc_pieces *pieces);
/* As bc_term_kind.evaluate. */
void bc_pieces_values(const bc_pieces *pieces, size_t count, const double *x, double *out);
/* That of a kind whose state is a bc_pieces. */
void bc_evaluate_pieces(const bc_transform *term, size_t count, const double *x, double *out);
