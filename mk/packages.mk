# The Python and R packages of client/. They need `scripts/setup.sh packages`.
#
# Debian has no ArviZ, Polars or Arrow, so those and the latest pandas come from conda-forge, into
# EXTRAS_ENV. CI tests them where there is micromamba. `make test-package-installs` is slow.

EXTRAS_ENV ?= build/extras-env
R_LIBRARY := $(BUILD)/r-library
R_SOURCES := $(wildcard $(addprefix client/r/,DESCRIPTION NAMESPACE R/*.R src/*.[ch]))
PACKAGE_SETTINGS = BCORE_BUILD=$(abspath $(BUILD)) BCORE_DAEMON=$(abspath $(BUILD))/bcored \
	PYTHONPATH=$(CURDIR)/client/python:$(CURDIR)/tests/e2e:$(CURDIR)/tests/packages \
	R_LIBS=$(abspath $(R_LIBRARY))

.PHONY: wheel r-package test-packages test-r test-python-extras test-package-installs lint-r-c
.PHONY: bench-packages
test-extra: test-packages test-r $(if $(shell command -v $(MICROMAMBA)),test-python-extras)
lint: lint-r-c

# lintr finds the package's own functions in its installed copy.
lint-r: $(R_LIBRARY)/bcore/DESCRIPTION
lint-r: export R_LIBS := $(abspath $(R_LIBRARY))

wheel:
	BCORE_BUILD=$(BUILD) $(PYTHON) -m pip wheel --quiet --no-deps --no-build-isolation \
		--wheel-dir $(BUILD)/dist client/python

r-package:
	mkdir -p $(BUILD)/dist && cd $(BUILD)/dist && R CMD build $(CURDIR)/client/r

$(R_LIBRARY)/bcore/DESCRIPTION: $(R_SOURCES)
	@mkdir -p $(R_LIBRARY) && echo "R INSTALL client/r"
	@MAKEFLAGS= R CMD INSTALL --clean --no-docs --no-test-load --library=$(R_LIBRARY) client/r \
		>$(R_LIBRARY).log 2>&1 || { cat $(R_LIBRARY).log; exit 1; }

test-packages: $(BUILD)/bcored $(R_LIBRARY)/bcore/DESCRIPTION
	$(PACKAGE_SETTINGS) $(PYTHON) -m pytest -q $(wildcard tests/packages/test_*.py) $(PYTEST_FLAGS)

test-r: $(BUILD)/bcored $(R_LIBRARY)/bcore/DESCRIPTION
	cd client/r/tests && $(PACKAGE_SETTINGS) Rscript testthat.R

test-python-extras: $(BUILD)/bcored $(EXTRAS_ENV)/bin/pytest
	$(PACKAGE_SETTINGS) $(EXTRAS_ENV)/bin/pytest -q tests/packages/extras \
		tests/packages/test_python_tables.py $(PYTEST_FLAGS)

test-package-installs: $(BUILD)/bcored wheel r-package
	BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=client/python:tests/e2e \
		$(PYTHON) -m pytest -v tests/packages/installs $(PYTEST_FLAGS)

bench-packages: $(BUILD)/bcored $(R_LIBRARY)/bcore/DESCRIPTION
	scripts/setup.sh bench
	$(PACKAGE_SETTINGS) BCORED_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 \
		$(PYTHON) tests/bench/packages.py

$(EXTRAS_ENV)/bin/pytest:
	$(MICROMAMBA) create --quiet --yes --prefix $(abspath $(EXTRAS_ENV)) --override-channels \
		--channel conda-forge python=3.12 'arviz>=1' matplotlib-base pandas polars pyarrow tqdm \
		urllib3 pytest

# R compiles these files, with its own headers.
lint-r-c:
	clang-format --dry-run --Werror client/r/src/*.[ch]
	clang-tidy --quiet client/r/src/*.c -- -std=c11 $(WARNINGS) \
		-isystem "$$(Rscript -e 'cat(R.home("include"))')" 2>/dev/null
