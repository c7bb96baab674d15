/* Expressions of the model language, as Stan or Python. A function that the tool lacks is defined
 * in the script from its definition in the language, so every tool computes the same thing. */
#pragma once

#include "core/model/expression/functions.h"
#include "core/model/expression/syntax.h"
#include "core/model/model.h"

typedef enum { API_STAN, API_PYMC, API_NUMPYRO, API_DIALECT_COUNT } api_dialect;

typedef struct {
    api_dialect dialect;
    const bc_model *model;
    const bc_rows *rows;
    bc_arena *arena;       /* marked by any failure */
    bc_buffer definitions; /* of the functions that the translated expressions call */
    bool *defined;         /* [bc_function_count] */
    /* How a row's column and a variable are written, as "y[n]". The caller sets those in use. */
    const char **columns, **variables;
    bool *counted; /* [width]: Stan needs this column as integers. NULL if none may be */
} api_translator;

api_translator api_translator_new(api_dialect dialect, const bc_model *model, const bc_rows *rows,
                                  bc_arena *arena);
void api_translator_free(api_translator *translator);

void api_translate(api_translator *translator, const bc_syntax *tree, bc_buffer *out);
/* As a real number in the dialect. */
void api_translate_number(api_dialect dialect, double number, bc_buffer *out);
/* The user's name after "p_" if every tool allows it, or else "p" and the position from 1. */
const char *api_parameter_identifier(const bc_model *model, size_t parameter, bc_arena *arena);

/* Whether each value of the column is a whole number that fits Stan's 32-bit int. */
bool api_holds_stan_integers(const bc_rows *rows, size_t column);
