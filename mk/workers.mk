# libnats carries the work queue, over OpenSSL, and libcurl a worker's requests to its coordinator.
SERVER_LIBS += $(call flags_of,--libs,libnats openssl libcurl)

# The figures of docs/performance.md. bench-workers needs root, for its network namespaces, and
# bench-large 80 bytes a row of disk in TMPDIR.
LARGE_ROWS ?= 140000000

.PHONY: bench-workers bench-speedup bench-large
bench-workers: $(BUILD)/bcored
	scripts/setup.sh bench
	unshare --net env $(RUN_BENCHMARK) scale spread $(BENCH_FLAGS)

bench-speedup: $(BUILD)/bcored
	scripts/setup.sh bench
	$(RUN_BENCHMARK) speedup $(BENCH_FLAGS)

bench-large: $(BUILD)/bcored
	scripts/setup.sh bench
	$(RUN_BENCHMARK) scale large --rows $(LARGE_ROWS)
