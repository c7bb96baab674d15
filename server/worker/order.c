#include "server/worker/order.h"

#include "core/kinds.h"

#include <string.h>

typedef struct {
    json_t *order;
    const worker_means *means;
    bc_arena *arena;
    remote_setting setting;
    const bc_buffer *input;
} work;

static bc_status fail_unreadable(bc_error *error) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "The work's order cannot be read. Run the same build on every machine.");
}

static bc_status hold(const worker_means *means, const json_t *hash, worker_shard **shard,
                      bc_error *error) {
    remote_name name;
    if (!remote_name_read(json_string_value(hash), json_string_length(hash), &name)) {
        return fail_unreadable(error);
    }
    BC_TRY(bc_checkpoint(means->runtime, error));
    return worker_cache_hold(means->cache, &name, means->fetch, means->context, shard, error);
}

static bc_status join_shards(const work *self, const char *key, bc_buffer *joined,
                             bc_error *error) {
    const json_t *hashes = json_object_get(self->order, key);
    for (size_t i = 0; i < json_array_size(hashes); i++) {
        worker_shard *shard = NULL;
        BC_TRY(hold(self->means, json_array_get(hashes, i), &shard, error));
        bc_buffer_append(joined, shard->bytes, shard->size);
        worker_cache_release(self->means->cache, shard);
    }
    return bc_buffer_status(joined, error);
}

static bc_status run_task(const work *self, bc_buffer *result, bc_error *error) {
    const char *name;
    json_int_t count;
    const bc_task_kind *kind;
    if (json_unpack(self->order, "{s:s, s:I}", "task", &name, "rows", &count) != 0 || count < 1 ||
        !(kind = bc_task_kind_named(name))) {
        return fail_unreadable(error);
    }
    bc_runtime runtime = *self->means->runtime;
    size_t width = self->setting.model->width, size = (size_t)count * (width + 2) * sizeof(double);
    if (size >= runtime.memory_budget) {
        return BC_FAIL(error, BC_ERR_NEEDS_MEMORY,
                       "Its rows take %zu bytes, and each of the worker's threads may use %zu. "
                       "Give the workers a larger --max-memory, or fewer --threads.",
                       size, runtime.memory_budget);
    }
    runtime.memory_budget -= size;

    BC_SCRATCH_BUFFER(values);
    BC_TRY(join_shards(self, "values", &values, error));
    if (values.size != size) {
        return fail_unreadable(error);
    }
    bc_rows rows = {.count = (size_t)count,
                    .width = width,
                    .stride = (size_t)count,
                    .ids = (int64_t *)values.bytes,
                    .weights = (double *)values.bytes + count,
                    .values = (double *)values.bytes + 2 * count};
    bc_data data = {.model = self->setting.model, .runtime = &runtime, .rows = &rows};
    BC_TRY(
        kind->run(&data, (bc_reader){self->input->bytes, self->input->size, false}, result, error));
    return bc_buffer_status(result, error);
}

static bc_status add_block(const bc_pass *pass, int64_t first, int64_t count, bc_buffer *result,
                           bc_error *error) {
    static const char padding[8];
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(records);
    double *sums = BC_NEW(&scratch, double, pass->sum_count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_pass_run_block(pass, first, count, sums, &records, error));
    uint64_t size = records.size;
    bc_buffer_append(result, &size, sizeof size);
    bc_buffer_append(result, sums, pass->sum_count * sizeof *sums);
    bc_buffer_append(result, records.bytes, size);
    bc_buffer_append(result, padding, remote_padded(size) - size);
    return bc_buffer_status(result, error);
}

/* Holds a shard for each column in `held`. */
static bc_status run_blocks(const work *self, worker_shard **held, bc_buffer *result,
                            bc_error *error) {
    const remote_setting *setting = &self->setting;
    const char *name;
    int purpose;
    json_int_t first, rows, block_rows, sums, thinning;
    json_t *hashes;
    bc_data data = {.model = setting->model, .runtime = self->means->runtime};
    bc_pass pass = {.data = &data, .input = self->input->bytes, .input_size = self->input->size};
    if (json_unpack(self->order, "{s:s, s:i, s:I, s:I, s:I, s:I, s:I, s:o}", "pass", &name,
                    "purpose", &purpose, "first_row", &first, "rows", &rows, "block_rows",
                    &block_rows, "sums", &sums, "thinning", &thinning, "columns", &hashes) != 0 ||
        block_rows < 1 || purpose < 0 || purpose > BC_BIND_POPULATION ||
        !(pass.kind = bc_pass_kind_named(name))) {
        return fail_unreadable(error);
    }
    pass.sum_count = (size_t)sums;
    data.thinning = thinning;
    for (size_t c = 0; c < setting->column_count; c++) {
        BC_TRY(hold(self->means, json_array_get(hashes, c), &held[c], error));
        if (held[c]->size != (size_t)rows * sizeof(double)) {
            return fail_unreadable(error);
        }
        setting->columns[c].values = held[c]->bytes;
    }
    bc_table table = {first, rows, setting->column_count, .columns = setting->columns};
    BC_TRY(bc_model_bind(data.model, &table, (bc_bind_purpose)purpose, data.runtime, self->arena,
                         &data.binding, error));
    for (int64_t done = 0; done < rows; done += block_rows) {
        int64_t count = rows - done < block_rows ? rows - done : block_rows;
        BC_TRY(add_block(&pass, first + done, count, result, error));
    }
    return BC_OK;
}

static bc_status run_pass(const work *self, bc_buffer *result, bc_error *error) {
    worker_shard **held = BC_NEW(self->arena, worker_shard *, self->setting.column_count);
    BC_TRY(bc_arena_status(self->arena, error));
    bc_status status = run_blocks(self, held, result, error);
    for (size_t c = 0; c < self->setting.column_count && held[c]; c++) {
        worker_cache_release(self->means->cache, held[c]);
    }
    return status;
}

void worker_setting_free(worker_setting *setting) {
    json_decref(setting->hashes);
    bc_arena_free(&setting->arena);
    *setting = (worker_setting){0};
}

static bc_status restore_setting(work *self, bc_error *error) {
    worker_setting *kept = self->means->setting;
    json_t *hashes = json_object_get(self->order, "setting");
    if (!json_equal(hashes, kept->hashes)) {
        BC_SCRATCH_BUFFER(text);
        worker_setting_free(kept);
        BC_TRY(join_shards(self, "setting", &text, error));
        BC_TRY(remote_setting_restore(&text, &kept->arena, &kept->restored, error));
        kept->hashes = json_incref(hashes);
    }
    self->setting = kept->restored;
    return BC_OK;
}

bc_status worker_order_run(json_t *order, const worker_means *means, bc_buffer *result,
                           bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_BUFFER(input);
    work self = {order, means, &scratch, .input = &input};
    BC_TRY(restore_setting(&self, error));
    BC_TRY(join_shards(&self, "input", &input, error));
    return json_object_get(order, "task") ? run_task(&self, result, error)
                                          : run_pass(&self, result, error);
}
