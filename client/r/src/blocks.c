/* The bulk of an upload. R's own way, writeBin(values[rows]), copies each number three times. */

#include "routines.h"

/* The bytes of `count` doubles, from the position `first`, which counts from 1. */
SEXP double_bytes(SEXP values, SEXP first, SEXP count) {
    R_xlen_t start = (R_xlen_t)Rf_asReal(first) - 1, size = (R_xlen_t)Rf_asReal(count);
    SEXP bytes = PROTECT(Rf_allocVector(RAWSXP, size * (R_xlen_t)sizeof(double)));
    if (start < 0 || REAL_GET_REGION(values, start, size, (double *)RAW(bytes)) != size) {
        Rf_error("A column has fewer values than its table has rows.");
    }
    UNPROTECT(1);
    return bytes;
}
