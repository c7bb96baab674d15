# Repeats the experiments of "Distributed Bayesian Coresets" through a daemon: docs/experiments.md.

SEEDS ?= 20

.PHONY: experiments
experiments: $(BUILD)/bcored
	scripts/setup.sh bench
	$(RUN_BENCHMARK) experiments --seeds $(SEEDS) $(BUILD)/experiments
