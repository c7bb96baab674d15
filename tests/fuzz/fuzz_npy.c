#include "tests/fuzz/upload.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ingest_options options = {.content_type = "application/x-npy"};
    fuzz_upload(options, data, size);
    options.transpose = "true";
    fuzz_upload(options, data, size);
    return 0;
}
