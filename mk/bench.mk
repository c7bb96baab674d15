# The figures of docs/performance.md. ADULT and FLIGHTS are the paths of two tables that are not in
# the repository. PARTS picks some of the benchmarks.

ADULT ?=
FLIGHTS ?=
PARTS ?=
WITH_CMDSTAN = $(and $(filter stan verbagg,$(or $(PARTS),stan)),$(shell command -v micromamba))
# Peers and matrix products get one thread, as the daemons do.
RUN_BENCHMARK = BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/bench:tests/e2e \
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(PYTHON) -m

.PHONY: bench
bench: $(BUILD)/bcored
	scripts/setup.sh bench
	$(if $(WITH_CMDSTAN),$(MAKE) $(INTEROP_ENV)/bin/cmdstan)
	$(RUN_BENCHMARK) speed $(addprefix --adult=,$(ADULT)) $(addprefix --flights=,$(FLIGHTS)) $(PARTS) \
		$(if $(WITH_CMDSTAN),--conda=$(abspath $(INTEROP_ENV)))
