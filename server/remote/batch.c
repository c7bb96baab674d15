#include "server/remote/batch.h"

#include "server/store/store.h"

#include <string.h>
#include <xxhash.h>

enum {
    /* Each unit costs the coordinator two requests, so a large table has larger ones. */
    USUAL_UNIT_BLOCKS = 4,
    MOST_UNIT_BLOCKS = 16,
    UNITS_WANTED = 16,
    MOST_UNIT_BYTES = 128 << 20, /* of columns, unless one block has more */
    GUESSED_RECORD_BYTES = 64
};

struct remote_column {
    const double *values;
    const bc_digest *digests; /* or NULL */
    int64_t unit_rows;
    remote_shard *shards; /* one a unit, zeroed until it is needed */
    struct remote_column *next;
};

static remote_shard shard_of(const void *bytes, size_t size) {
    return (remote_shard){bytes, size, remote_hash(bytes, size)};
}

static void cut(const void *bytes, size_t size, bc_buffer *shards) {
    for (size_t at = 0; at < size; at += REMOTE_SHARD_BYTES) {
        remote_shard shard =
            shard_of((const char *)bytes + at, bc_min(REMOTE_SHARD_BYTES, size - at));
        bc_buffer_append(shards, &shard, sizeof shard);
    }
}

/* Lets the unit's worker fetch these shards, and gives their hashes. */
static json_t *attach(remote_unit *unit, const bc_buffer *shards) {
    const remote_shard *items = (const remote_shard *)shards->bytes;
    bc_buffer_append(&unit->shards, items, shards->size);
    json_t *hashes = shards->failed || unit->shards.failed ? NULL : json_array();
    for (size_t i = 0; i < shards->size / sizeof *items; i++) {
        api_append(&hashes, json_string(items[i].hash.text));
    }
    return hashes;
}

/* Adds what every order has. */
static bc_status finish_order(const remote_batch *self, json_t **order, remote_unit *unit,
                              bc_error *error) {
    remote_stamp(order);
    api_set(order, "setting", attach(unit, &self->setting));
    api_set(order, "input", attach(unit, &self->input));
    BC_TRY(api_built(*order, error));
    return store_dump(*order, &unit->order, error);
}

static bc_status save_setting(remote_batch *self, const bc_model *model, const bc_binding *binding,
                              bc_error *error) {
    BC_TRY(remote_setting_save(model, binding, &self->setting_text, error));
    cut(self->setting_text.bytes, self->setting_text.size, &self->setting);
    return BC_OK;
}

static int64_t rows_of_unit(const remote_batch *self, size_t index) {
    int64_t left = bc_data_span(self->pass->data) - (int64_t)index * self->unit_rows;
    return left < self->unit_rows ? left : self->unit_rows;
}

static remote_shard shard_of_column(const struct remote_column *column, int64_t first,
                                    int64_t rows) {
    size_t size = (size_t)rows * sizeof(double);
    if (!column->digests || column->unit_rows % BC_RUN_ROWS != 0) {
        return shard_of(column->values + first, size);
    }
    size_t runs = ((size_t)rows + BC_RUN_ROWS - 1) / BC_RUN_ROWS;
    return (remote_shard){column->values + first, size,
                          remote_hash_of_runs(column->digests + first / BC_RUN_ROWS, runs)};
}

static bc_status describe_blocks(remote_batch *self, size_t index, remote_unit *unit,
                                 bc_error *error) {
    const bc_pass *pass = self->pass;
    int64_t first = (int64_t)index * self->unit_rows, rows = rows_of_unit(self, index);
    self->values.size = 0;
    for (size_t c = 0; c < self->column_count; c++) {
        remote_shard *shard = &self->columns[c]->shards[index];
        if (!shard->bytes) {
            *shard = shard_of_column(self->columns[c], first, rows);
        }
        bc_buffer_append(&self->values, shard, sizeof *shard);
    }
    json_auto_t *order = json_pack(
        "{s:s, s:i, s:I, s:I, s:I, s:I, s:I}", "pass", pass->kind->name, "purpose",
        (int)bc_binding_purpose(pass->data->binding), "first_row", (json_int_t)first, "rows",
        (json_int_t)rows, "block_rows", (json_int_t)bc_block_rows(bc_data_span(pass->data)), "sums",
        (json_int_t)pass->sum_count, "thinning", (json_int_t)pass->data->thinning);
    unit->entry.claim = (remote_claim){.has_rows = true, .slot = self->first_slot + index};
    api_set(&order, "columns", attach(unit, &self->values));
    return finish_order(self, &order, unit, error);
}

static bc_status join_blocks(remote_batch *self, size_t index, bc_buffer *result, bc_error *error) {
    const bc_pass *pass = self->pass;
    int64_t block_rows = bc_block_rows(bc_data_span(pass->data));
    bc_reader reader = {result->bytes, result->size, false};
    for (int64_t done = 0; done < rows_of_unit(self, index); done += block_rows) {
        const uint64_t *size = BC_TAKE(&reader, uint64_t, 1);
        const double *sums = BC_TAKE(&reader, double, pass->sum_count);
        bool fits = size && *size <= reader.size;
        const char *records = fits ? BC_TAKE(&reader, char, remote_padded(*size)) : NULL;
        if (!records) {
            return BC_FAIL(error, BC_ERR_WORKER, "A worker's result ends early.");
        }
        BC_TRY(bc_pass_join(pass, sums, records, *size, error));
    }
    return reader.size == 0 ? BC_OK
                            : BC_FAIL(error, BC_ERR_WORKER, "A worker's result is too long.");
}

static struct remote_column *find_column(remote_columns *known, const bc_column *source,
                                         const remote_batch *batch) {
    struct remote_column *column = known->first;
    while (column && (column->values != source->values || column->unit_rows != batch->unit_rows)) {
        column = column->next;
    }
    if (!column) {
        struct remote_column added = {source->values, source->digests, batch->unit_rows,
                                      BC_NEW(&known->arena, remote_shard, batch->count),
                                      known->first};
        column = BC_COPY(&known->arena, struct remote_column, &added, 1);
        known->first = column ? column : known->first;
    }
    return column;
}

/* From the columns' names, so that rows keep their homes under any model, and when more are added.
 */
static size_t first_slot_of(const bc_table *table, int64_t unit_rows) {
    XXH64_hash_t hash = (XXH64_hash_t)unit_rows;
    for (size_t c = 0; c < table->column_count; c++) {
        hash = XXH64(table->columns[c].name, strlen(table->columns[c].name), hash);
    }
    return hash % REMOTE_SLOTS;
}

/* A power of two, so that cached shards serve every pass of a job, and most other models. */
static size_t blocks_in_unit(size_t rows, size_t block_rows, size_t columns) {
    size_t blocks = MOST_UNIT_BLOCKS;
    while (blocks > USUAL_UNIT_BLOCKS && rows < UNITS_WANTED * blocks * block_rows) {
        blocks /= 2;
    }
    while (blocks > 1 && blocks * block_rows * columns * sizeof(double) > MOST_UNIT_BYTES) {
        blocks /= 2;
    }
    return blocks;
}

bc_status remote_batch_of_pass(const bc_pass *pass, remote_columns *known, remote_batch *batch,
                               bc_error *error) {
    const bc_binding *binding = pass->data->binding;
    const bc_table *table = bc_binding_table(binding);
    *batch = (remote_batch){.describe = describe_blocks, .join = join_blocks, .pass = pass};
    size_t used = 0, block_rows = (size_t)bc_block_rows(table->rows);
    for (size_t c = 0; c < table->column_count; c++) {
        used += bc_binding_uses(binding, c);
    }
    size_t blocks = blocks_in_unit((size_t)table->rows, block_rows, used);
    batch->unit_rows = (int64_t)(blocks * block_rows);
    batch->count = (size_t)((table->rows + batch->unit_rows - 1) / batch->unit_rows);
    batch->first_slot = first_slot_of(table, batch->unit_rows);
    batch->result_bytes = blocks * (pass->sum_count * sizeof(double) +
                                    (pass->consume ? block_rows * GUESSED_RECORD_BYTES : 0));

    batch->columns = BC_NEW(&batch->arena, struct remote_column *, used);
    BC_TRY(bc_arena_status(&batch->arena, error));
    for (size_t c = 0; c < table->column_count; c++) {
        if (bc_binding_uses(binding, c)) {
            batch->columns[batch->column_count++] = find_column(known, &table->columns[c], batch);
        }
    }
    BC_TRY(bc_arena_status(&known->arena, error));
    cut(pass->input, pass->input_size, &batch->input);
    return save_setting(batch, pass->data->model, binding, error);
}

/* Chains share their rows, and partitions their input, which are then hashed only once. */
static bc_status describe_task(remote_batch *self, size_t index, remote_unit *unit,
                               bc_error *error) {
    const bc_task *task = &self->tasks->tasks[index], *before = index > 0 ? task - 1 : NULL;
    const bc_rows *rows = task->rows;
    if (!before || before->input != task->input || before->input_size != task->input_size) {
        self->input.size = 0;
        cut(task->input, task->input_size, &self->input);
    }
    if (!before || before->rows != rows) {
        self->values.size = 0;
        cut(rows->ids, rows->count * sizeof *rows->ids, &self->values);
        cut(rows->weights, rows->count * sizeof *rows->weights, &self->values);
        for (size_t c = 0; c < rows->width; c++) {
            cut(bc_rows_column(rows, c), rows->count * sizeof(double), &self->values);
        }
    }
    json_auto_t *order =
        json_pack("{s:s, s:I}", "task", self->tasks->kind->name, "rows", (json_int_t)rows->count);
    api_set(&order, "values", attach(unit, &self->values));
    return finish_order(self, &order, unit, error);
}

static bc_status join_task(remote_batch *self, size_t index, bc_buffer *result, bc_error *error) {
    (void)error;
    self->tasks->tasks[index].output = *result;
    *result = (bc_buffer){0};
    return BC_OK;
}

bc_status remote_batch_of_tasks(const bc_task_batch *tasks, remote_batch *batch, bc_error *error) {
    *batch = (remote_batch){
        .count = tasks->count, .describe = describe_task, .join = join_task, .tasks = tasks};
    return save_setting(batch, tasks->model, NULL, error);
}

void remote_batch_free(remote_batch *batch) {
    bc_buffer_free(&batch->setting_text);
    bc_buffer_free(&batch->setting);
    bc_buffer_free(&batch->input);
    bc_buffer_free(&batch->values);
    bc_arena_free(&batch->arena);
}
