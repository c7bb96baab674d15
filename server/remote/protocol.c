#include "server/remote/protocol.h"

#include "api/json_parse.h"
#include "api/model.h"
#include "api/problem.h"
#include "api/version.h"
#include "server/store/store.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>
#ifdef __x86_64__
#include <xxh_x86dispatch.h>
#endif

bool remote_name_read(const char *text, size_t size, remote_name *name) {
    if (size == 0 || size >= sizeof name->text) {
        return false;
    }
    *name = (remote_name){0};
    memcpy(name->text, text, size);
    return strspn(name->text, "abcdefghijklmnopqrstuvwxyz0123456789-") == size;
}

static bc_digest digest_of(const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    return (bc_digest){hash.low64, hash.high64};
}

static bc_digest chained(bc_digest before, bc_digest next) {
    const bc_digest pair[] = {before, next};
    return digest_of(pair, sizeof pair);
}

static remote_name name_of(bc_digest digest) {
    remote_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, digest.high, digest.low);
    return name;
}

remote_name remote_hash(const void *bytes, size_t size) {
    const size_t run_bytes = BC_RUN_ROWS * sizeof(double);
    bc_digest all = {0};
    for (size_t at = 0; at < size; at += run_bytes) {
        all = chained(all, digest_of((const char *)bytes + at, bc_min(run_bytes, size - at)));
    }
    return name_of(all);
}

remote_name remote_hash_of_runs(const bc_digest *digests, size_t count) {
    bc_digest all = {0};
    for (size_t run = 0; run < count; run++) {
        all = chained(all, digests[run]);
    }
    return name_of(all);
}

void remote_stamp(json_t **document) {
    api_set(document, "version", json_string(BCORE_VERSION));
    api_set(document, "format", json_integer(REMOTE_FORMAT));
}

bc_status remote_check_stamp(const json_t *document, bc_error *error) {
    const char *version = json_string_value(json_object_get(document, "version"));
    json_int_t format = json_integer_value(json_object_get(document, "format"));
    if (version && strcmp(version, BCORE_VERSION) == 0 && format == REMOTE_FORMAT) {
        return BC_OK;
    }
    return BC_FAIL(error, BC_ERR_CONFLICT,
                   "The coordinator has version %.40s (work format %lld), and this worker has "
                   "%s (work format %d). Run the same version on every machine.",
                   version ? version : "unknown", format, BCORE_VERSION, REMOTE_FORMAT);
}

bool remote_is_jobs_fault(bc_status status) {
    return api_problem_status(status) == 422 && status != BC_ERR_NEEDS_MEMORY;
}

static json_t *save_column(const bc_column *column) {
    bc_strings levels = {.items = (const char **)column->levels, .count = column->level_count};
    return json_pack("[s, i, I, o]", column->name, (int)column->type, (json_int_t)column->missing,
                     api_strings(&levels));
}

bc_status remote_setting_save(const bc_model *model, const bc_binding *binding, bc_buffer *text,
                              bc_error *error) {
    json_t *columns = json_array();
    for (size_t c = 0; binding && c < bc_binding_table(binding)->column_count; c++) {
        if (bc_binding_uses(binding, c)) {
            api_append(&columns, save_column(&bc_binding_table(binding)->columns[c]));
        }
    }
    json_auto_t *setting = json_object();
    api_set(&setting, "model", api_model_save(model));
    api_set(&setting, "columns", columns);
    BC_TRY(api_built(setting, error));
    return store_dump(setting, text, error);
}

static bc_status fail_unreadable(bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT, "The model that came with the work cannot be read.");
}

static bc_status restore_column(json_t *saved, bc_arena *arena, bc_column *column,
                                bc_error *error) {
    const char *name;
    int type;
    json_int_t missing;
    json_t *texts;
    if (json_unpack(saved, "[s, i, I, o]", &name, &type, &missing, &texts) != 0) {
        return fail_unreadable(error);
    }
    bc_strings levels = {0};
    for (size_t l = 0; l < json_array_size(texts); l++) {
        const char *text = json_string_value(json_array_get(texts, l));
        if (!text) {
            return fail_unreadable(error);
        }
        bc_strings_add(&levels, arena, "%s", text);
    }
    *column = (bc_column){.name = bc_arena_printf(arena, "%s", name),
                          .type = (bc_column_type)type,
                          .missing = missing,
                          .levels = levels.items,
                          .level_count = levels.count};
    return bc_arena_status(arena, error);
}

bc_status remote_setting_restore(const bc_buffer *text, bc_arena *arena, remote_setting *setting,
                                 bc_error *error) {
    json_auto_t *saved = NULL;
    BC_TRY(api_json_parse(text->bytes, text->size, 0, &saved, NULL, error));
    if (!saved) {
        return fail_unreadable(error);
    }
    const json_t *columns = json_object_get(saved, "columns");
    setting->column_count = json_array_size(columns);
    setting->columns = BC_NEW(arena, bc_column, setting->column_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t c = 0; c < setting->column_count; c++) {
        BC_TRY(restore_column(json_array_get(columns, c), arena, &setting->columns[c], error));
    }
    return api_model_restore(json_object_get(saved, "model"), arena, &setting->model, error);
}
