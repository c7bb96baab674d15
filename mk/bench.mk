# The figures of docs/performance.md. ADULT is the path of the UCI Adult table, which is not in the
# repository. PARTS picks some of the benchmarks.

ADULT ?=
PARTS ?=
WITH_CMDSTAN = $(and $(filter stan verbagg,$(or $(PARTS),stan)),$(shell command -v micromamba))
# Peers and matrix products get one thread, as the daemons do.
RUN_BENCHMARK = BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/bench:tests/e2e \
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(PYTHON) -m

.PHONY: bench
bench: $(BUILD)/bcored
	scripts/setup.sh bench
	$(if $(WITH_CMDSTAN),$(MAKE) $(INTEROP_ENV)/bin/cmdstan)
	$(RUN_BENCHMARK) speed $(addprefix --adult=,$(ADULT)) $(PARTS) \
		$(if $(WITH_CMDSTAN),--conda=$(abspath $(INTEROP_ENV)))
