# Each tests/fuzz/fuzz_NAME.c is a libFuzzer target, built by clang with ASan and UBSan. It starts
# from tests/fuzz/seeds/NAME/ and, if there is one, the words of tests/fuzz/NAME.dict. Any other C
# file in that folder is shared by the targets.
#
# `make fuzz` runs each for FUZZ_SECONDS, and `make fuzz-NAME` runs one. An input that fails is kept
# in $(FUZZ_BUILD)/findings: give it to $(FUZZ_BUILD)/fuzz_NAME to see the failure again.

FUZZ_SECONDS ?= 10
FUZZ_FLAGS ?=
# The upload targets sync files for every input, which is quick only in memory.
FUZZ_TMPDIR ?= $(firstword $(wildcard /dev/shm) /tmp)
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_MAINS := $(wildcard tests/fuzz/fuzz_*.c)
FUZZ_NAMES := $(FUZZ_MAINS:tests/fuzz/fuzz_%.c=%)
FUZZ_RUNS := $(FUZZ_NAMES:%=fuzz-%)

.PHONY: fuzz fuzz-short fuzz-programs $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

test-extra: fuzz-short

fuzz-short:
	@$(MAKE) --no-print-directory fuzz FUZZ_SECONDS=5 FUZZ_FLAGS='-seed=1 -runs=3000 -timeout=120'

fuzz-programs:
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=clang CXX=clang++ \
		CFLAGS='-O1 -g1 -Wno-pass-failed' SANITIZE=fuzzer-no-link,address,undefined \
		$(FUZZ_NAMES:%=$(FUZZ_BUILD)/fuzz_%)

$(FUZZ_RUNS): fuzz-%: fuzz-programs
	@mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/findings
	TMPDIR=$(FUZZ_TMPDIR) OPENBLAS_NUM_THREADS=1 $(FUZZ_BUILD)/fuzz_$* \
		-max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_funcs=0 \
		-print_final_stats=1 -artifact_prefix=$(FUZZ_BUILD)/findings/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(FUZZ_FLAGS) \
		$(FUZZ_BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)

$(call library,fuzzing): $(call objects_of,$(filter-out $(FUZZ_MAINS),$(call sources_in,tests/fuzz)))

$(FUZZ_NAMES:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o \
		$(call library,fuzzing support server api core)
	@echo "LINK $@"
	@$(LINK) -fsanitize=fuzzer -o $@ $^ -lcmocka $(SERVER_LIBS)
