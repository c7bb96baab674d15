# Each tests/{core,api,server,client}/**/test_*.c is a CMocka program. Any other C file in those
# folders or in tests/support is shared by them.

UNIT_SOURCES := $(call sources_in,$(addprefix tests/,$(LAYERS) support))
UNIT_MAINS := $(foreach f,$(UNIT_SOURCES),$(if $(filter test_%,$(notdir $(f))),$(f)))
UNIT_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(UNIT_MAINS))

.PHONY: test test-unit test-e2e test-extra
test: test-unit test-e2e

# Slower checks that need no second run under the sanitisers. Other files in mk/ add theirs.
test-extra:

test-unit: $(UNIT_PROGRAMS)
	@set -e; for program in $^; do echo "== $$program"; OPENBLAS_NUM_THREADS=1 $$program; done

test-e2e: all
	BCORE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest -q tests/e2e $(PYTEST_FLAGS)

$(call library,support): $(call objects_of,$(filter-out $(UNIT_MAINS),$(UNIT_SOURCES)))

$(filter $(BUILD)/tests/core/%,$(UNIT_PROGRAMS)): $(call library,support core)
$(filter $(BUILD)/tests/api/%,$(UNIT_PROGRAMS)): $(call library,support api core)
$(filter $(BUILD)/tests/server/%,$(UNIT_PROGRAMS)): $(call library,support server api core)
$(filter $(BUILD)/tests/client/%,$(UNIT_PROGRAMS)): $(call library,support client api core)

$(UNIT_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o
	@mkdir -p $(@D) && echo "LINK $@"
	@$(LINK) -o $@ $^ -lcmocka $(SERVER_LIBS) $(CLIENT_LIBS)
