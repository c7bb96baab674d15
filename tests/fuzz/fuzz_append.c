/* Uploads, separated by "+++", of which each extends the one before. Then a byte of the last one's
 * manifest is changed under a fresh checksum, which may be refused but must do no harm. */
#include "api/problem.h"
#include "server/store/dataset_segment.h"
#include "tests/fuzz/upload.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PIECES = 4 };

static void check_keeps_rows(test_upload *base, test_upload *longer) {
    const char *values = test_upload_values(base);
    FUZZ_REQUIRE(strncmp(values, test_upload_values(longer), strlen(values)) == 0);
    const char *texts = test_upload_texts(base);
    FUZZ_REQUIRE(strncmp(texts, test_upload_texts(longer), strlen(texts)) == 0);
}

static void change_manifest(const char *folder, uint64_t choice) {
    static char bytes[1 << 16];
    char path[512];
    snprintf(path, sizeof path, "%s/manifest", folder);
    FILE *file = fopen(path, "r+");
    FUZZ_REQUIRE(file);
    size_t size = fread(bytes, 1, sizeof bytes, file), start = offsetof(store_manifest, version);
    bytes[start + (choice >> 8) % (size - start)] = (char)choice;
    uint64_t checksum = store_checksum(bytes + start, size - start);
    memcpy(bytes + offsetof(store_manifest, checksum), &checksum, sizeof checksum);
    FUZZ_REQUIRE(fseek(file, 0, SEEK_SET) == 0 && fwrite(bytes, 1, size, file) == size);
    fclose(file);
}

static void read_what_opens(const char *folder) {
    STORE_DICTIONARY(whole);
    api_dataset *dataset;
    bc_error error;
    bc_status verified = store_dataset_verify(folder, &whole, &error);
    FUZZ_REQUIRE(verified == BC_OK || verified == BC_ERR_CORRUPT || verified == BC_ERR_UNSUPPORTED);
    if (store_dataset_open(folder, &dataset, &error) == BC_OK) {
        for (size_t c = 0; c < dataset->table.column_count; c++) {
            bc_status status = bc_table_load(&dataset->table, c, &(bc_runtime){0}, &error);
            FUZZ_REQUIRE(status == BC_OK || status == BC_ERR_CORRUPT);
        }
        store_dataset_close(dataset);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    test_upload pieces[MOST_PIECES] = {0};
    size_t count = 0;
    for (size_t at = 0, length; at < size && count < MOST_PIECES; at += length + 3) {
        const uint8_t *stop = memmem(data + at, size - at, "+++", 3);
        length = stop ? (size_t)(stop - data) - at : size - at;
        test_upload *piece = &pieces[count], *base = count ? piece - 1 : NULL;
        ingest_options options = {.content_type = data[at] == 'b' ? "application/vnd.bcore.columns"
                                                                  : "text/csv",
                                  .extends = base ? base->id.text : NULL,
                                  .max_bytes = FUZZ_MAX_BYTES};
        bc_status status = test_upload_run(piece, options, data + at, length, SIZE_MAX);
        if (status != BC_OK) {
            FUZZ_REQUIRE(api_problem_status(status) < 500);
            continue;
        }
        fuzz_check_stored(piece);
        if (base) {
            check_keeps_rows(base, piece);
        }
        count++;
    }
    if (count > 0) {
        change_manifest(pieces[count - 1].folder, store_checksum(data, size));
        read_what_opens(pieces[count - 1].folder);
    }
    for (size_t p = 0; p < MOST_PIECES; p++) {
        test_upload_free(&pieces[p]);
    }
    return 0;
}
