#include "server/store/dataset_format.h"
#include "server/store/dataset_part.h"
#include "tests/server/ingest/expect.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const parts[] = {"manifest", "values", "text", "index"};

static void store_small_table(test_upload *upload) {
    assert_stored(*upload, LITERAL("x,g\n1.5,a\n2,b\n"));
    store_dataset_close(upload->dataset);
    upload->dataset = NULL;
}

static int open_part(const test_upload *upload, const char *name) {
    char path[512];
    snprintf(path, sizeof path, "%s/%s", upload->folder, name);
    int file = open(path, O_RDWR);
    assert_true(file >= 0);
    return file;
}

static bc_status read_everything(test_upload *upload) {
    api_dataset *dataset;
    bc_status status = store_dataset_open(upload->folder, &dataset, &upload->error);
    for (size_t c = 0; status == BC_OK && c < dataset->table.column_count; c++) {
        status = bc_table_load(&dataset->table, c, &(bc_runtime){0}, &upload->error);
    }
    for (int64_t row = 0; status == BC_OK && row < dataset->table.rows; row++) {
        BC_SCRATCH(scratch);
        const char **fields;
        status = dataset->row_text(dataset, &(int64_t){row}, 1, &scratch, &fields, &upload->error);
    }
    store_dataset_close(dataset);
    return status;
}

static void flip(int file, off_t offset) {
    char byte;
    assert_int_equal(pread(file, &byte, 1, offset), 1);
    byte ^= 4;
    assert_int_equal(pwrite(file, &byte, 1, offset), 1);
}

static void every_flipped_byte_and_every_cut_is_noticed(void **state) {
    (void)state;
    for (size_t i = 0; i < BC_COUNT(parts); i++) {
        TEST_UPLOAD(upload);
        store_small_table(&upload);
        int file = open_part(&upload, parts[i]);
        off_t size = lseek(file, 0, SEEK_END);
        assert_true(size > 0);
        for (off_t offset = 0; offset < size; offset++) {
            flip(file, offset);
            assert_refused(read_everything(&upload), BC_ERR_CORRUPT, upload.error, parts[i]);
            flip(file, offset);
        }
        assert_ok(read_everything(&upload), upload.error);
        while (size-- > 0) {
            assert_int_equal(ftruncate(file, size), 0);
            assert_refused(read_everything(&upload), BC_ERR_CORRUPT, upload.error, parts[i]);
        }
        close(file);
    }
}

static bool never(bc_monitor *monitor) {
    (void)monitor;
    return false;
}

/* A mapped page past the end of its file faults as one on a bad sector does. */
static void a_page_that_cannot_be_read_is_damage(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    store_small_table(&upload);
    store_part part __attribute__((cleanup(store_part_close))) = {0};
    assert_ok(store_part_open(&part, upload.folder, "values", &upload.error), upload.error);
    assert_ok(store_part_map(&part, &upload.error), upload.error);
    if (madvise(part.map, part.size, MADV_POPULATE_READ) != 0) {
        skip();
    }
    uint64_t checksum = store_checksum(part.map, part.size);
    bc_runtime cancelled = {.monitor = &(bc_monitor){.proceed = never}};
    assert_int_equal(store_part_verify(&part, checksum, &cancelled, &upload.error),
                     BC_ERR_CANCELLED);
    assert_ok(store_part_verify(&part, checksum, &(bc_runtime){0}, &upload.error), upload.error);
    int file = open_part(&upload, "values");
    assert_int_equal(ftruncate(file, 0), 0);
    close(file);
    assert_refused(store_part_verify(&part, checksum, &(bc_runtime){0}, &upload.error),
                   BC_ERR_CORRUPT, upload.error, "'values'");
}

static void pieces_that_change_places_change_the_checksum(void **state) {
    (void)state;
    enum { MIB = 1 << 20 };
    static char bytes[2 * MIB + 1];
    bytes[0] = 1;
    uint64_t before = store_checksum(bytes, sizeof bytes);
    bytes[0] = 0;
    bytes[MIB] = 1;
    assert_true(store_checksum(bytes, sizeof bytes) != before);
}

static void a_lost_folder_is_damage(void **state) {
    (void)state;
    test_upload upload = {.folder = "/nonexistent"};
    assert_refused(read_everything(&upload), BC_ERR_CORRUPT, upload.error, "upload it again");
}

static void a_newer_format_is_refused(void **state) {
    (void)state;
    TEST_UPLOAD(upload);
    store_small_table(&upload);
    int file = open_part(&upload, "manifest");
    store_manifest manifest = {.magic = STORE_DATASET_MAGIC, .version = STORE_DATASET_VERSION + 1};
    manifest.checksum = store_checksum(&manifest.version, sizeof manifest.version);
    assert_int_equal(ftruncate(file, 0), 0);
    assert_int_equal(write(file, &manifest, 24), 24);
    close(file);
    assert_refused(read_everything(&upload), BC_ERR_UNSUPPORTED, upload.error, "newer bcored");
}

static void any_row_is_found_among_many_blocks(void **state) {
    (void)state;
    enum { ROWS = 150000 };
    BC_SCRATCH_BUFFER(csv);
    test_repeat(&csv, "id\n", 1);
    for (int row = 0; row < ROWS; row++) {
        bc_buffer_printf(&csv, "%07d\n\n", row);
    }
    TEST_UPLOAD(upload);
    assert_stored(upload, BUFFER(csv));
    const api_dataset *dataset = upload.dataset;
    BC_SCRATCH(scratch);
    const char **fields;
    for (int row = ROWS - 1; row >= 0; row -= row > 1100 ? 97 : 1) {
        assert_ok(dataset->row_text(dataset, &(int64_t){row}, 1, &scratch, &fields, &upload.error),
                  upload.error);
        assert_string_equal(fields[0], bc_arena_printf(&scratch, "%07d", row));
        assert_int_equal(test_line_of(dataset, row), 2 * row + 2);
    }
    assert_refused(
        dataset->row_text(dataset, &(int64_t){ROWS}, 1, &scratch, &fields, &upload.error),
        BC_ERR_INTERNAL, upload.error, "no row");
    assert_int_equal(test_line_of(dataset, -1), -1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flipped_byte_and_every_cut_is_noticed),
        cmocka_unit_test(a_page_that_cannot_be_read_is_damage),
        cmocka_unit_test(pieces_that_change_places_change_the_checksum),
        cmocka_unit_test(a_lost_folder_is_damage),
        cmocka_unit_test(a_newer_format_is_refused),
        cmocka_unit_test(any_row_is_found_among_many_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
