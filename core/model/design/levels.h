/* Finding a factor's levels, and putting them in order. */
#pragma once

#include "core/model/design/tally.h"

/* The levels of a factor with these values, or the reason why the model cannot use it. */
bc_status bc_settle_levels(const bc_model *model, const bc_table_reader *reader, size_t variable,
                           const bc_tally *tally, bc_arena *arena, bc_strings *levels,
                           bc_strings *warnings, bc_error *error);
/* Moves the variable's `reference` to the front of those. */
bc_status bc_put_reference_first(const bc_model *model, size_t variable, bc_strings *levels,
                                 bc_error *error);

/* The column whose codes are the variable's values, or NULL if those are numbers. */
const bc_column *bc_text_column(const bc_table_reader *reader, size_t variable);
/* A value of a factor, as text. NULL, with the arena marked, on failure. */
const char *bc_level_text(const bc_table_reader *reader, size_t variable, double value,
                          bc_arena *arena);
/* Texts with the same key are one level. */
const char *bc_level_key(bc_case_rule rule, const char *text, bc_arena *arena);
bc_status bc_fail_letter_case(const char *column, const char *one, const char *other, int64_t row,
                              bc_error *error);
