/* Warnings about columns that a model takes in a way that its user may not expect. */
#pragma once

#include "core/model/design/reader.h"

/* The column of weights in a coreset's CSV. */
#define BC_CORESET_WEIGHTS ".weight"

/* Of a coreset's weights that go unused, and of row names that are used only by default. */
void bc_notice_columns(const bc_table_reader *reader, bc_arena *arena, bc_strings *warnings);
/* Of text levels in their default order: dates, row names, and an order that is not R's. */
void bc_notice_levels(const bc_design *design, size_t index, const bc_strings *levels,
                      bc_arena *arena, bc_strings *warnings);
/* Whether the text starts with three numbers, as 2011-01-31 and 31/1/2011 do. */
bool bc_is_numeric_date(const char *text);
