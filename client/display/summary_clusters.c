#include "client/display/summary.h"

enum { COLUMNS_SHOWN = 6 };

/* The standard deviation along column `j`, from a matrix or its diagonal. */
static double spread_of(const json_t *cluster, size_t j) {
    const json_t *row = json_array_get(json_object_get(cluster, "covariance"), j);
    return sqrt(client_number_of(json_is_array(row) ? json_array_get(row, j) : row));
}

static void add_cluster(client_table *table, const json_t *cluster, size_t number, size_t columns) {
    client_table_add(table, client_count(number).text,
                     client_decimals(client_number_at(cluster, "weight"), 3).text,
                     client_count(client_number_at(cluster, "rows")).text, NULL);
    for (size_t j = 0; j < columns; j++) {
        double mean = client_number_of(json_array_get(json_object_get(cluster, "mean"), j));
        double sd = spread_of(cluster, j);
        char cell[2 * sizeof(client_number) + 4];
        snprintf(cell, sizeof cell, "%s (%s)", client_to_spread(mean, sd).text,
                 client_to_spread(sd, sd).text);
        client_table_add(table, cell, NULL);
    }
}

void client_put_clusters(bc_buffer *out, const json_t *spec, const json_t *result, bool full) {
    const json_t *clusters = json_object_get(result, "clusters");
    const json_t *names = json_object_get(json_object_get(result, "resolved"), "columns");
    size_t count = json_array_size(clusters), all_columns = json_array_size(names);
    size_t columns = full ? all_columns : bc_min(all_columns, COLUMNS_SHOWN);
    client_put_paragraph(out, 0, "%zu cluster%s in %s rows, with %s covariance, in %s (%s).", count,
                         client_plural(count), client_count(client_number_at(result, "rows")).text,
                         client_text_at(spec, "covariance"), client_duration(result).text,
                         client_text_at(result, "stop_reason"));

    client_table table = {0};
    char *alignment = BC_NEW(&table.arena, char, columns + 4);
    table.alignment = alignment ? memset(alignment, 'r', columns + 3) : "r";
    client_table_add(&table, "cluster", "weight", "rows", NULL);
    for (size_t j = 0; j < columns; j++) {
        client_table_add(&table, client_text_of(json_array_get(names, j)), NULL);
    }
    for (size_t i = 0; i < client_rows_shown(count, full); i++) {
        add_cluster(&table, json_array_get(clusters, i), i, columns);
    }
    client_finish_cut_table(&table, count, full, out);

    client_begin_block(out);
    bc_buffer_printf(out, "Each cell is the cluster's mean (and standard deviation).\n");
    if (columns < all_columns) {
        bc_buffer_printf(out, "These are %zu of %zu columns. --full shows all.\n", columns,
                         all_columns);
    }
}
