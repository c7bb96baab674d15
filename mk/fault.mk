# Fault injection, on a bcored that is linked with tests/fault/inject.c and a leak checker.
#
# `make test-fault` fails every disk call, and one allocation from each place in the code.
# `make test-fault-full` fails every allocation too, and `make test-fault-short` keeps to the uploads
# and one job of each type. PYTEST_FLAGS='-k dpmm' chooses among the cases.

FAULT_PYTEST = BCORE_BUILD=$(abspath $(BUILD)/fault) PYTHONPATH=tests/e2e \
	$(PYTHON) -m pytest -q tests/fault $(PYTEST_FLAGS)

.PHONY: test-fault test-fault-full test-fault-short
test-extra: test-fault-short

test-fault-short: $(BUILD)/fault/bcored
	$(FAULT_PYTEST) -m 'not variant'

test-fault: $(BUILD)/fault/bcored
	$(FAULT_PYTEST)

test-fault-full: $(BUILD)/fault/bcored
	$(FAULT_PYTEST) --every-call

# It runs before a sanitizer has set itself up.
$(BUILD)/obj/tests/fault/inject.o: CFLAGS += -fno-sanitize=all -fno-omit-frame-pointer

$(BUILD)/fault/bcored: $(BUILD)/obj/tests/fault/inject.o $(BUILD)/obj/tests/fault/power.o \
		$(BUILD)/obj/server/main.o $(call library,server api core)
	@mkdir -p $(@D) && echo "LINK $@"
	@$(LINK) $(if $(SANITIZE),,-fsanitize=leak) -o $@ $^ $(SERVER_LIBS)
