# Each tests/{core,api,server,client}/**/test_*.c is a CMocka program. Any other C file in those
# folders or in tests/support is shared by them.
#
# `make test ONLY='csv test_start'` keeps the test files that have one of these words in their path.

UNIT_SOURCES := $(call sources_in,$(addprefix tests/,$(LAYERS) support))
UNIT_MAINS := $(foreach f,$(UNIT_SOURCES),$(if $(filter test_%,$(notdir $(f))),$(f)))
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(UNIT_MAINS))

ONLY ?=
TEST_JOBS ?= $(shell nproc)
containing = $(foreach path,$(2),$(if $(findstring $(1),$(path)),$(path)))
chosen = $(sort $(if $(ONLY),$(foreach part,$(ONLY),$(call containing,$(part),$(1))),$(1)))
UNIT_RUNS := $(patsubst %.c,run/%,$(call chosen,$(UNIT_MAINS)))
E2E_FILES := $(call chosen,$(wildcard tests/e2e/test_*.py))
# -O1 compiles in two thirds of the time.
SANITIZED = $(MAKE) BUILD=$(BUILD)/asan SANITIZE=address,undefined CFLAGS='$(CFLAGS) -O1'

.PHONY: test test-unit test-e2e test-extra test-programs test-sanitized sanitized-programs
.PHONY: $(UNIT_RUNS)
test: test-e2e test-unit
	$(if $(UNIT_RUNS)$(E2E_FILES),,$(error No test file has "$(ONLY)" in its path))

# Slower checks that need no second run under the sanitisers. Other files in mk/ add theirs.
test-extra:

test-programs: all $(UNIT_PROGRAMS)

test-sanitized:
	+$(SANITIZED) test

sanitized-programs:
	+$(SANITIZED) test-programs

test-unit: $(UNIT_RUNS)

# Programs run side by side, so each one's output is held until it ends.
$(UNIT_RUNS): run/%: $(BUILD)/%
	@OPENBLAS_NUM_THREADS=1 $< >$<.log 2>&1 || { cat $<.log; exit 1; }
	@echo "PASS $<: $$(grep -c '^\[ *OK \]' $<.log) tests"

# A file's tests share fixtures, so they stay in one process.
test-e2e: all
	$(if $(E2E_FILES),BCORE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q \
		--numprocesses $(TEST_JOBS) --dist loadfile $(E2E_FILES) $(PYTEST_FLAGS))

$(call library,support): $(call objects_of,$(filter-out $(UNIT_MAINS),$(UNIT_SOURCES)))

$(filter $(BUILD)/tests/core/%,$(UNIT_PROGRAMS)): $(call library,support core)
$(filter $(BUILD)/tests/api/%,$(UNIT_PROGRAMS)): $(call library,support api core)
$(filter $(BUILD)/tests/server/%,$(UNIT_PROGRAMS)): $(call library,support server api core)
$(filter $(BUILD)/tests/client/%,$(UNIT_PROGRAMS)): $(call library,support client api core)

$(UNIT_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	@mkdir -p $(@D) && echo "LINK $@"
	@$(LINK) -o $@ $^ -lcmocka $(SERVER_LIBS) $(CLIENT_LIBS)
