#include "client/display/listing.h"

#include "client/display/summary.h"
#include "client/display/table.h"

#include <stdlib.h>

enum { LEVELS_SHOWN = 5 };

void client_put_id(bc_buffer *out, const json_t *thing) {
    client_put_paragraph(out, 0, "%s", client_text_at(thing, "id"));
}

/* A member that is either a list or its length. */
static double count_at(const json_t *object, const char *key) {
    const json_t *member = json_object_get(object, key);
    return json_is_array(member) ? (double)json_array_size(member) : client_number_of(member);
}

static void add_column(client_table *table, const json_t *column) {
    BC_SCRATCH_BUFFER(shown);
    const json_t *levels = json_object_get(column, "levels");
    double count = client_number_at(column, "level_count");
    if (count > 0) {
        bc_buffer_printf(&shown, "%s", client_count(count).text);
    }
    for (size_t i = 0; i < bc_min(json_array_size(levels), LEVELS_SHOWN + 1); i++) {
        bc_buffer_printf(&shown, "%s %s", i ? "," : ":",
                         i < LEVELS_SHOWN ? client_text_of(json_array_get(levels, i)) : "...");
    }
    table->arena.failed |= shown.failed;
    client_table_add(table, client_text_at(column, "name"), client_text_at(column, "type"),
                     client_count(client_number_at(column, "missing")).text,
                     shown.bytes ? shown.bytes : "", NULL);
}

void client_put_dataset(bc_buffer *out, const json_t *dataset) {
    const json_t *columns = json_object_get(dataset, "columns");
    double rows = client_number_at(dataset, "rows"), count = json_array_size(columns);
    client_put_id(out, dataset);
    const char *name = client_text_at(dataset, "name");
    client_put_paragraph(out, 0, "%s%s%s row%s, %s column%s", name, *name ? ": " : "",
                         client_count(rows).text, client_plural(rows), client_count(count).text,
                         client_plural(count));
    bc_buffer_printf(out, "\n");
    client_table table = {.alignment = "llrl"};
    client_table_add(&table, "column", "type", "missing", "levels", NULL);
    for (size_t i = 0; i < json_array_size(columns); i++) {
        add_column(&table, json_array_get(columns, i));
    }
    client_table_finish(&table, out);
    client_put_warnings(out, dataset, NULL);
}

static void finish_page(client_table *table, const json_t *page, bc_buffer *out) {
    client_table_finish(table, out);
    if (*client_text_at(page, "next")) {
        client_put_paragraph(out, 0, "For the next page, add --after %s",
                             client_text_at(page, "next"));
    }
}

void client_put_datasets(bc_buffer *out, const json_t *page) {
    const json_t *items = json_object_get(page, "items");
    client_table table = {.alignment = "lrrl"};
    client_table_add(&table, "dataset", "rows", "columns", "name", NULL);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const json_t *dataset = json_array_get(items, i);
        client_table_add(&table, client_text_at(dataset, "id"),
                         client_count(client_number_at(dataset, "rows")).text,
                         client_count(count_at(dataset, "columns")).text,
                         client_text_at(dataset, "name"), NULL);
    }
    finish_page(&table, page, out);
}

/* What tells a job from the others of its type: its model, or else what it starts from. */
static void put_subject(bc_buffer *out, const json_t *spec) {
    const json_t *model = json_object_get(spec, "model");
    const char *formula = client_text_at(model, "formula");
    const char *terms = *formula ? formula : client_text_at(model, "response");
    if (json_is_object(model)) {
        bc_buffer_printf(out, "%s%s%s", client_text_at(model, "family"), *terms ? ": " : "", terms);
        return;
    }
    static const char *const sources[] = {"coreset", "fit", "dataset"};
    size_t i = 0;
    while (i + 1 < BC_COUNT(sources) && !*client_text_at(spec, sources[i])) {
        i++;
    }
    bc_buffer_printf(out, "%s", client_text_at(spec, sources[i]));
}

static void add_job(client_table *table, const json_t *job) {
    const json_t *progress = json_object_get(job, "progress");
    BC_SCRATCH_BUFFER(state);
    BC_SCRATCH_BUFFER(subject);
    bc_buffer_printf(&state, "%s", client_text_at(job, "state"));
    if (client_says(job, "state", "running")) {
        bc_buffer_printf(
            &state, " (%s%% %s)",
            client_decimals(floor(100 * client_number_at(progress, "fraction")), 0).text,
            client_text_at(progress, "stage"));
    }
    put_subject(&subject, json_object_get(job, "spec"));
    char created[sizeof "2000-01-01 00:00"];
    snprintf(created, sizeof created, "%s", client_text_at(job, "created_at"));
    created[sizeof "2000-01-01" - 1] = ' ';
    table->arena.failed |= state.failed || subject.failed;
    client_table_add(table, client_text_at(job, "id"), client_text_at(job, "type"),
                     state.bytes ? state.bytes : "", created, subject.bytes ? subject.bytes : "",
                     NULL);
}

static client_table job_table(void) {
    client_table table = {.alignment = "lllll"};
    client_table_add(&table, "job", "type", "state", "created (UTC)", "of", NULL);
    return table;
}

void client_put_job(bc_buffer *out, const json_t *job) {
    client_table table = job_table();
    add_job(&table, job);
    client_table_finish(&table, out);
    if (client_says(job, "state", "failed")) {
        client_put_paragraph(out, 0, "%s", client_text_at(json_object_get(job, "error"), "detail"));
    }
}

void client_put_jobs(bc_buffer *out, const json_t *page) {
    const json_t *items = json_object_get(page, "items");
    client_table table = job_table();
    for (size_t i = 0; i < json_array_size(items); i++) {
        add_job(&table, json_array_get(items, i));
    }
    finish_page(&table, page, out);
}

static void add_member(client_table *table, const char *name, const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    table->arena.failed |= !text;
    client_table_add(table, name,
                     json_is_integer(value)           ? client_count(client_number_of(value)).text
                     : json_is_string(value) || !text ? client_text_of(value)
                                                      : text,
                     NULL);
    free(text);
}

void client_put_members(bc_buffer *out, const json_t *object) {
    client_table table = {.alignment = "ll"};
    const char *key = NULL, *inner_key = NULL;
    json_t *value = NULL, *inner = NULL;
    json_object_foreach((json_t *)object, key, value) {
        if (!json_is_object(value)) {
            add_member(&table, key, value);
        }
        json_object_foreach(value, inner_key, inner) {
            const char *name = bc_arena_printf(&table.arena, "%s %s", key, inner_key);
            add_member(&table, name ? name : "", inner);
        }
    }
    client_table_finish(&table, out);
}
