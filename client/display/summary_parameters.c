/* A posterior's parameters. With group terms: the spreads, the population, and then the levels. */
#include "api/json.h"
#include "client/display/summary.h"

static client_table begin_table(const json_t *result, const char *heading) {
    client_table table = {.alignment = "lrrrrrrrr"};
    client_table_add(&table, heading, "mean", "sd", client_bound_name(result, false).text, "50%",
                     client_bound_name(result, true).text, "ess_bulk", "ess_tail", "rhat", NULL);
    return table;
}

static void add_parameter(client_table *table, const json_t *p) {
    bool bounded = json_object_get(p, "lower"); /* a result from version 0.1.0 is not */
    const char *const keys[] = {"mean", "sd", bounded ? "lower" : "q05", "q50",
                                bounded ? "upper" : "q95"};
    client_table_add(table, client_text_at(p, "name"), NULL);
    for (size_t k = 0; k < BC_COUNT(keys); k++) {
        client_table_add(
            table, client_to_spread(client_number_at(p, keys[k]), client_number_at(p, "sd")).text,
            NULL);
    }
    client_table_add(table, client_decimals(client_number_at(p, "ess_bulk"), 0).text,
                     client_decimals(client_number_at(p, "ess_tail"), 0).text,
                     client_decimals(client_number_at(p, "rhat"), 2).text, NULL);
}

static void put_list(bc_buffer *out, const json_t *result, const char *heading, const json_t *list,
                     bool full) {
    size_t count = json_array_size(list);
    if (count == 0) {
        return;
    }
    client_table table = begin_table(result, heading);
    for (size_t i = 0; i < client_rows_shown(count, full); i++) {
        add_parameter(&table, json_array_get(list, i));
    }
    client_finish_cut_table(&table, count, full, out);
}

static bool is_spread_of(const char *name, const char *group) {
    size_t skip = strncmp(name, "sd_", 3) == 0 ? 3 : strncmp(name, "cor_", 4) == 0 ? 4 : 0;
    size_t size = strlen(group);
    return skip && strncmp(name + skip, group, size) == 0 &&
           strncmp(name + skip + size, "__", 2) == 0;
}

typedef struct {
    const char *name;
    const json_t *terms;
    size_t levels, first, end; /* its effects are the parameters from `first` to `end` */
} group;

static size_t size_at(const json_t *object, const char *key) {
    return (size_t)json_integer_value(json_object_get(object, key));
}

static group group_at(const json_t *groups, size_t index) {
    const json_t *entry = json_array_get(groups, index);
    group found = {client_text_at(entry, "name"), json_object_get(entry, "terms"),
                   size_at(entry, "levels"), size_at(entry, "first"), 0};
    found.end = found.first + found.levels * json_array_size(found.terms);
    return found;
}

static void split(const json_t *parameters, const json_t *groups, json_t **spreads,
                  json_t **population, json_t **levels) {
    for (size_t i = 0; i < json_array_size(parameters); i++) {
        json_t *p = json_array_get(parameters, i), **list = population;
        for (size_t g = 0; g < json_array_size(groups) && list != levels; g++) {
            group own = group_at(groups, g);
            if (i >= own.first && i < own.end) {
                list = levels;
            } else if (is_spread_of(client_text_at(p, "name"), own.name)) {
                list = spreads;
            }
        }
        if (!json_is_null(p)) {
            api_append(list, json_incref(p));
        }
    }
}

static bool is_of_term(const char *name, const char *term) {
    size_t length = strlen(name), size = strlen(term);
    return length > size + 2 && name[length - size - 2] == ',' &&
           strncmp(name + length - size - 1, term, size) == 0;
}

static void add_extremes(json_t **extremes, const json_t *parameters, group own, const char *term) {
    json_t *ends[2] = {NULL, NULL};
    for (size_t i = own.first; i < bc_min(own.end, json_array_size(parameters)); i++) {
        json_t *p = json_array_get(parameters, i);
        double mean = client_number_at(p, "mean");
        if (is_of_term(client_text_at(p, "name"), term)) {
            ends[0] = !ends[0] || mean < client_number_at(ends[0], "mean") ? p : ends[0];
            ends[1] = !ends[1] || mean > client_number_at(ends[1], "mean") ? p : ends[1];
        }
    }
    for (size_t side = 0; side < 2 && ends[side]; side++) {
        api_append(extremes, json_incref(ends[side]));
    }
}

/* With null in place of each smooth's coefficients, which mean nothing one by one. */
static json_t *without_smooths(const json_t *parameters, const json_t *smooths) {
    json_t *kept = json_copy((json_t *)parameters);
    for (size_t s = 0; s < json_array_size(smooths); s++) {
        const json_t *smooth = json_array_get(smooths, s);
        size_t first = size_at(smooth, "first"), end = first + size_at(smooth, "columns");
        for (size_t i = first; i < bc_min(end, json_array_size(kept)); i++) {
            json_array_set(kept, i, json_null());
        }
    }
    return kept;
}

static void put_with_groups(bc_buffer *out, const json_t *result, const json_t *parameters,
                            const json_t *groups, bool full) {
    json_auto_t *spreads = json_array(), *population = json_array(), *levels = json_array();
    json_auto_t *extremes = json_array(), *named = json_object();
    split(parameters, groups, &spreads, &population, &levels);
    BC_SCRATCH_BUFFER(counts);
    for (size_t g = 0; g < json_array_size(groups); g++) {
        group own = group_at(groups, g);
        if (!json_object_get(named, own.name)) {
            bc_buffer_printf(&counts, "%s%s has %s levels", g ? ", " : "", own.name,
                             client_count(own.levels).text);
            api_set(&named, own.name, json_true());
        }
        for (size_t t = 0; t < json_array_size(own.terms); t++) {
            add_extremes(&extremes, parameters, own, client_text_of(json_array_get(own.terms, t)));
        }
    }
    out->failed |= !spreads || !population || !levels || !extremes || counts.failed;
    client_begin_block(out);
    client_put_paragraph(out, 2, "Group-level spreads (%s):", counts.bytes ? counts.bytes : "");
    put_list(out, result, "parameter", spreads, full);
    client_begin_block(out);
    client_put_paragraph(out, 0, "Population-level effects:");
    put_list(out, result, "parameter", population, full);
    client_begin_block(out);
    if (full) {
        client_put_paragraph(out, 0, "The levels' effects:");
    } else {
        client_put_paragraph(out, 0,
                             "The lowest and highest level of each term (--full shows all %s):",
                             client_count(json_array_size(levels)).text);
    }
    put_list(out, result, "parameter", full ? levels : extremes, full);
}

void client_put_parameters(bc_buffer *out, const json_t *result, bool full) {
    const json_t *resolved = json_object_get(result, "resolved");
    const json_t *groups = json_object_get(resolved, "groups");
    const json_t *smooths = full ? NULL : json_object_get(resolved, "smooths");
    json_auto_t *parameters = without_smooths(json_object_get(result, "parameters"), smooths);
    if (json_array_size(groups) > 0) {
        put_with_groups(out, result, parameters, groups, full);
    } else {
        json_auto_t *population = json_array();
        split(parameters, NULL, NULL, &population, NULL);
        out->failed |= !population;
        put_list(out, result, "parameter", population, full);
    }
    if (json_array_size(smooths) > 0) {
        client_begin_block(out);
        client_put_paragraph(out, 0,
                             "A smooth's variable has its straight line, and sds says how far the "
                             "curve bends from that. `effects` gives the curve, and --full its "
                             "coefficients.");
    }
    put_list(out, result, "derived", json_object_get(result, "derived"), true);
}
