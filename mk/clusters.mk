# The figures of docs/clustering.md.

.PHONY: bench-clusters
bench-clusters: $(BUILD)/bcored
	scripts/setup.sh bench
	$(RUN_BENCHMARK) recovery
