/* The levels of a group term. With several factors, a level is a combination of theirs, and its key
 * is their positions as the digits of one number. */
#pragma once

#include "core/model/data.h"
#include "core/model/design/reader.h"

/* Gives term list `index` its levels, or refuses its size. */
bc_status bc_settle_group(bc_design *design, size_t index, bc_arena *arena, bc_term_list *list,
                          bc_error *error);
/* Refuses a group that the rows cannot tell from something else, or warns of a slope like that. */
bc_status bc_check_groups(const bc_data *data, bc_arena *arena, bc_strings *warnings,
                          bc_error *error);
/* Each row's level, as core/model/blocks.h numbers them. */
void bc_read_group(const bc_table_reader *reader, const bc_effect_list *list,
                   const bc_row_subset *rows, double *levels, double *work);
