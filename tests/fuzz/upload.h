/* What must hold for any upload. */
#pragma once

#include "tests/fuzz/fuzz.h"
#include "tests/server/ingest/upload.h"

/* It is refused as bad input or stored as a sound table, and the same whole and in pieces. */
void fuzz_upload(ingest_options options, const uint8_t *data, size_t size);

enum { FUZZ_MAX_BYTES = 1 << 15 };

/* Its values, texts, levels and checksums agree with each other. */
void fuzz_check_stored(const test_upload *upload);
