/* The first byte chooses the options: '@' gives none. */
#include "tests/fuzz/upload.h"

#include <string.h>

/* A byte at a time goes through libcsv, and whole lines mostly past it. The two must agree. */
static void compare_splits(const char *csv, size_t size, char delimiter) {
    BC_SCRATCH_BUFFER(whole);
    BC_SCRATCH_BUFFER(bytes);
    FUZZ_REQUIRE(test_split_records(csv, size, delimiter, SIZE_MAX, &whole) ==
                 test_split_records(csv, size, delimiter, 1, &bytes));
    FUZZ_REQUIRE(strcmp(whole.bytes, bytes.bytes) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0) {
        return 0;
    }
    static const char *const types[] = {"text/csv; charset=utf-16", "text/csv",
                                        "text/csv; charset=cp1252", "text/csv; charset=shift_jis"};
    static const char *const decimals[] = {NULL, NULL, "point", "comma"};
    static const char *const headers[] = {NULL, "true", "false", "unique"};
    unsigned choice = data[0];
    fuzz_upload((ingest_options){.content_type = types[choice >> 6],
                                 .decimal = decimals[choice & 3],
                                 .header = headers[choice >> 2 & 3],
                                 .skip = choice & 16 ? "1" : NULL,
                                 .footer = choice & 32 ? "1" : NULL,
                                 .empty = size % 2 ? "keep" : NULL,
                                 .keep = size % 3 ? NULL : "NA",
                                 .na = choice & 32 ? "-9,n/a" : NULL},
                data + 1, size - 1);
    compare_splits((const char *)data + 1, size - 1, ",;\t "[choice & 3]);
    return 0;
}
