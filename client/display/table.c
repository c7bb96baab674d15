#include "client/display/table.h"

#include <stdarg.h>
#include <string.h>

enum { GAP = 2 };

void client_table_add(client_table *table, ...) {
    va_list cells;
    va_start(cells, table);
    for (const char *cell; (cell = va_arg(cells, const char *));) {
        BC_SCRATCH_BUFFER(safe);
        client_put_safe(&safe, cell);
        bc_strings_add(&table->cells, &table->arena, "%s", safe.bytes ? safe.bytes : "");
        table->arena.failed |= safe.failed;
    }
    va_end(cells);
}

static size_t cell_width(const client_table *table, size_t cell) {
    return client_width(table->cells.items[cell], strlen(table->cells.items[cell]));
}

void client_table_finish(client_table *table, bc_buffer *out) {
    size_t columns = strlen(table->alignment);
    size_t *widths = BC_NEW(&table->arena, size_t, columns);
    size_t count = table->arena.failed ? 0 : table->cells.count;
    out->failed |= table->arena.failed;
    for (size_t i = 0; i < count; i++) {
        widths[i % columns] = bc_max(widths[i % columns], cell_width(table, i));
    }
    size_t owed = 0; /* spaces, written only before more text so that no line ends in them */
    for (size_t i = 0; i < count; i++) {
        size_t column = i % columns, padding = widths[column] - cell_width(table, i);
        bool right = table->alignment[column] == 'r';
        owed += right ? padding : 0;
        if (*table->cells.items[i]) {
            bc_buffer_printf(out, "%*s%s", (int)owed, "", table->cells.items[i]);
            owed = 0;
        }
        owed += GAP + (right ? 0 : padding);
        if (column + 1 == columns) {
            bc_buffer_printf(out, "\n");
            owed = 0;
        }
    }
    bc_arena_free(&table->arena);
}
