# libnats carries the work queue, over OpenSSL, and libcurl a worker's requests to its coordinator.
SERVER_LIBS += $(call flags_of,--libs,libnats openssl libcurl)

.PHONY: bench-workers
bench-workers: $(BUILD)/bcored
	scripts/setup.sh bench
	$(RUN_BENCHMARK) workers $(BENCH_FLAGS)
