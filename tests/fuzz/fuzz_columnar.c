#include "tests/fuzz/upload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_upload((ingest_options){.content_type = "application/vnd.bcore.columns"}, data, size);
    return 0;
}
