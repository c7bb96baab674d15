#include "core/base/random.h"
#include "server/store/dataset_state.h"
#include "tests/server/ingest/expect.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS = 80000, PIECES = 5 };
/* Pieces that are copied and mapped, and that end inside a page, on one and on a run. */
static const int ends[PIECES] = {3, 33000, 33280, 9 * BC_RUN_ROWS, ROWS};

typedef struct {
    test_upload items[PIECES];
} chain;

static void free_chain(chain *self) {
    for (size_t p = 0; p < PIECES; p++) {
        test_upload_free(&self->items[p]);
    }
}

#define CHAIN(name) chain name __attribute__((cleanup(free_chain))) = {0}

/* x is 1e9 + 0, 1, 2, … with every fifth missing. A field with no name is empty. */
static void store_rows(test_upload *upload, int first, int end, const test_upload *base) {
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "x,,g\n", 1);
    for (int row = first; row < end; row++) {
        bc_buffer_printf(&csv, row % 5 == 4 ? "NA" : "%d", 1000000000 + row);
        bc_buffer_printf(&csv, ",,%c\n", 'z' - row / 20000);
    }
    assert_stored(*upload, BUFFER(csv), .extends = base ? base->id.text : NULL);
}

static test_upload *store_chain(chain *self) {
    for (size_t p = 0; p < PIECES; p++) {
        store_rows(&self->items[p], p ? ends[p - 1] : 0, ends[p], p ? &self->items[p - 1] : NULL);
    }
    return &self->items[PIECES - 1];
}

static void pieces_have_the_digests_and_the_summary_of_the_whole(void **state) {
    (void)state;
    CHAIN(pieces);
    TEST_UPLOAD(whole);
    test_upload *last = store_chain(&pieces);
    store_rows(&whole, 0, ROWS, NULL);
    assert_string_equal(test_upload_values(last), test_upload_values(&whole));
    const bc_column *joined = last->dataset->table.columns, *plain = whole.dataset->table.columns;
    assert_memory_equal(joined->digests, plain->digests,
                        (ROWS / BC_RUN_ROWS + 1) * sizeof(bc_digest));
    assert_close(joined->summary->mean, plain->summary->mean, 0);
    assert_close(joined->summary->sd, plain->summary->sd, 0);
    /* The row is 5 u + v, for independent uniform u below ROWS / 5 and v below 4. */
    double groups = ROWS / 5.0;
    assert_close(plain->summary->mean - 1e9, 5 * (groups - 1) / 2 + 1.5, 1e-6);
    assert_close(plain->summary->sd, sqrt((25 * (groups * groups - 1) + 15) / 12), 1e-6);
    assert_true(joined->summary->whole && joined->summary->least == 1e9 &&
                joined->summary->most == 1e9 + ROWS - 2);
    assert_int_equal(test_line_of(last->dataset, ends[1] + 1), 3);
}

static void a_temporary_file_backs_what_is_copied_beyond_the_limit(void **state) {
    (void)state;
    CHAIN(pieces);
    test_upload *last = store_chain(&pieces);
    api_dataset *dataset;
    assert_ok(store_dataset_open(last->folder, &dataset, &last->error), last->error);
    const bc_table *table = &dataset->table;
    store_dataset_of(table->source)->copied_bytes = SIZE_MAX / 2;
    const bc_column *numerals;
    assert_ok(
        table->source->spell(table->source, 0, false, &(bc_runtime){0}, &numerals, &last->error),
        last->error);
    assert_memory_equal(table->columns->values, last->dataset->table.columns->values,
                        ROWS * sizeof(double));
    assert_string_equal(numerals->levels[(size_t)numerals->values[ROWS - 2]], "1000079998");
    store_dataset_close(dataset);
}

static off_t flip(const test_upload *upload, const char *name, uint64_t where) {
    char path[512], byte = 0;
    snprintf(path, sizeof path, "%s/%s", upload->folder, name);
    int file = open(path, O_RDWR);
    off_t offset = (off_t)(where % (uint64_t)lseek(file, 0, SEEK_END));
    assert_int_equal(pread(file, &byte, 1, offset), 1);
    byte ^= 16;
    assert_int_equal(pwrite(file, &byte, 1, offset), 1);
    close(file);
    return offset;
}

static bc_status verify(test_upload *upload) {
    STORE_DICTIONARY(whole);
    return store_dataset_verify(upload->folder, &whole, &upload->error);
}

static bc_status load(test_upload *upload, size_t column) {
    api_dataset *dataset;
    BC_TRY(store_dataset_open(upload->folder, &dataset, &upload->error));
    bc_status status = bc_table_load(&dataset->table, column, &(bc_runtime){0}, &upload->error);
    store_dataset_close(dataset);
    return status;
}

static void any_flip_in_any_segment_is_found(void **state) {
    (void)state;
    static const char *const parts[] = {"manifest", "values", "text", "index"};
    CHAIN(pieces);
    test_upload *last = store_chain(&pieces);
    bc_random random = bc_random_stream(1, "test", 0);
    for (size_t trial = 0; trial < 10 * BC_COUNT(parts) * PIECES; trial++) {
        const test_upload *victim = &pieces.items[trial % PIECES];
        const char *part = parts[trial % BC_COUNT(parts)];
        /* The first of them are at the start of each file, which may be padding. */
        off_t at = flip(victim, part, trial < 20 ? 0 : bc_random_below(&random, 1 << 30));
        assert_refused(verify(last), BC_ERR_CORRUPT, last->error, part);
        flip(victim, part, (uint64_t)at);
    }
    assert_ok(verify(last), last->error);
}

static void damage_fails_only_its_column(void **state) {
    (void)state;
    CHAIN(pieces);
    test_upload *last = store_chain(&pieces);
    for (size_t p = 0; p < PIECES; p++) {
        uint64_t at = p % 2 ? STORE_MAPPED_BYTES / 2 : 8; /* in x, mapped or copied */
        flip(&pieces.items[p], "values", at);
        assert_refused(load(last, 0), BC_ERR_CORRUPT, last->error, "'values'");
        assert_refused(store_dataset_recheck(last->dataset, &(bc_runtime){0}, &last->error),
                       BC_ERR_CORRUPT, last->error, "'values'");
        assert_ok(load(last, 1), last->error);
        flip(&pieces.items[p], "values", at);
    }
}

static void a_trusted_column_is_verified_once_its_file_changes(void **state) {
    (void)state;
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "x\n", 1);
    test_repeat(&csv, "1\n", 600000);
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    char path[512];
    struct stat before;
    snprintf(path, sizeof path, "%s/values", upload.folder);
    assert_int_equal(stat(path, &before), 0);
    usleep(1050000); /* a file is trusted from the second after its last change */
    assert_ok(load(&upload, 0), upload.error);
    flip(&upload, "values", 1 << 20);
    const struct timespec times[] = {before.st_atim, before.st_mtim};
    assert_int_equal(utimensat(AT_FDCWD, path, times, 0), 0);
    assert_refused(load(&upload, 0), BC_ERR_CORRUPT, upload.error, "'values'");
}

static void an_accent_finds_its_level_in_the_base(void **state) {
    (void)state;
    TEST_UPLOAD(base);
    TEST_UPLOAD(more);
    assert_stored(base, LITERAL("g\ncaf\u00e9\n"));
    assert_stored(more, LITERAL("g\ncafe\u0301\nbar\n"), .extends = base.id.text);
    assert_string_equal(test_upload_values(&more), "g\n'caf\u00e9'\n'caf\u00e9'\n'bar'\n");
    assert_int_equal(more.dataset->table.columns[0].level_count, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_have_the_digests_and_the_summary_of_the_whole),
        cmocka_unit_test(a_temporary_file_backs_what_is_copied_beyond_the_limit),
        cmocka_unit_test(any_flip_in_any_segment_is_found),
        cmocka_unit_test(damage_fails_only_its_column),
        cmocka_unit_test(a_trusted_column_is_verified_once_its_file_changes),
        cmocka_unit_test(an_accent_finds_its_level_in_the_base),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
