/* A table whose columns line up on a terminal, in any script. */
#pragma once

#include "client/display/text.h"
#include "core/base/strings.h"

/* Cells are added row by row, the headings first. */
typedef struct {
    const char *alignment; /* 'l' or 'r', one a column */
    bc_strings cells;
    bc_arena arena;
} client_table;

/* Adds these cells. The list ends with NULL. */
void client_table_add(client_table *table, ...) __attribute__((sentinel));
/* Appends the table as safe text, and frees it. */
void client_table_finish(client_table *table, bc_buffer *out);
