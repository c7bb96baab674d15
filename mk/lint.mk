# Format and lint checks. `make lint-c FILES='a.c b.h'` checks only those files.

FILES ?= $(filter-out client/r/%,\
	$(sort $(shell find $(wildcard $(LAYERS) tests) -name '*.[ch]' -o -name '*.cpp')))
PYTHON_FILES = $(shell git ls-files '*.py')
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES)) $(filter tests/bench/%,$(PYTHON_FILES))
SHELL_FILES = $(shell git ls-files '*.sh' '*.bash' .ci/run)

.PHONY: lint lint-c lint-python lint-shell lint-layers format
lint: lint-c lint-python lint-shell lint-layers

lint-c: $(patsubst %,$(BUILD)/tidy/%.ok,$(filter %.c %.cpp,$(FILES)))
	@clang-format --dry-run --Werror $(FILES)

# Each check follows its object file, so that a changed header checks its users again.
$(BUILD)/tidy/%.c.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D) && echo "TIDY $<"
	@clang-tidy --quiet $< -- -std=c11 -fopenmp-simd $(INCLUDES) 2>/dev/null && touch $@

$(BUILD)/tidy/%.cpp.ok: %.cpp $(BUILD)/obj/%.o .clang-tidy
	@mkdir -p $(@D) && echo "TIDY $<"
	@clang-tidy --quiet $< -- -std=c++17 $(INCLUDES) 2>/dev/null && touch $@

lint-python:
	$(PYTHON) -m flake8 $(PYTHON_FILES)
	$(PYTHON) -m mypy $(TYPED_PYTHON_FILES)

lint-shell:
	shellcheck $(SHELL_FILES)

lint-layers:
	$(PYTHON) scripts/check_layers.py

format:
	clang-format -i $(FILES)
