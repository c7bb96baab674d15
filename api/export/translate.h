/* Expressions of the model language, as Stan or Python. A function that the tool lacks is defined
 * in the script from its definition in the language, so every tool computes the same thing. */
#pragma once

#include "api/saved_coreset.h"
#include "core/model/expression/functions.h"
#include "core/model/expression/syntax.h"

typedef enum { API_STAN, API_PYMC, API_NUMPYRO, API_DIALECT_COUNT } api_dialect;

typedef struct {
    api_dialect dialect;
    const api_saved_coreset *coreset;
    bc_arena *arena;       /* marked by any failure */
    bc_buffer definitions; /* of the functions that the translated expressions call */
    bool *defined;         /* [bc_function_count] */
    bool *counted;         /* [term_count]: Stan needs this data column as integers */
} api_translator;

api_translator api_translator_new(api_dialect dialect, const api_saved_coreset *coreset,
                                  bc_arena *arena);
void api_translator_free(api_translator *translator);

/* Data column i is x<i + 1>, at row n in Stan. A custom model's parameters are named by
 * api_parameter_identifier, and a built-in family's are the entries of `reported`. */
void api_translate(api_translator *translator, const bc_syntax *tree, bc_buffer *out);
/* As a real number in the dialect. */
void api_translate_number(api_dialect dialect, double number, bc_buffer *out);
/* The user's name after "p_" if every tool allows it, or else "p" and the position from 1. */
void api_parameter_identifier(const bc_model *model, size_t parameter, bc_buffer *out);

/* Whether each value of the column is a whole number that fits Stan's 32-bit int. */
bool api_holds_stan_integers(const bc_rows *rows, size_t column);
