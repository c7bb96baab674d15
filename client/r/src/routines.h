/* What R calls, and how it finds them. */
#pragma once

#include <Rinternals.h>

#include <R_ext/Rdynload.h>

SEXP double_bytes(SEXP values, SEXP first, SEXP count);
SEXP deferred(SEXP function);
void register_deferred(DllInfo *library);
void R_init_bcore(DllInfo *library);
