# Runs every export in its real tool. Debian has brms on RStan, and R's posterior package. The
# other tools come from conda-forge, into INTEROP_ENV, which needs micromamba. Compiled models are
# kept in $(BUILD)/interop.

INTEROP_ENV ?= build/interop-env
MICROMAMBA ?= micromamba

.PHONY: test-interop
test-interop: all $(INTEROP_ENV)/bin/cmdstan
	scripts/setup.sh interop
	BCORE_BUILD=$(abspath $(BUILD)) INTEROP_ENV=$(abspath $(INTEROP_ENV)) MICROMAMBA=$(MICROMAMBA) \
		PYTHONPATH=tests/e2e $(PYTHON) -m pytest -v tests/interop $(PYTEST_FLAGS)

$(INTEROP_ENV)/bin/cmdstan:
	@command -v $(MICROMAMBA) >/dev/null || { echo "test-interop needs micromamba:" \
		"install it, or give its path as MICROMAMBA=…" >&2; exit 2; }
	$(MICROMAMBA) create --yes --prefix $(abspath $(INTEROP_ENV)) --override-channels \
		--channel conda-forge python=3.12 cmdstan=2.39 cmdstanpy=1.3 pymc=5.28 numpyro=0.21 \
		r-brms=2.23 r-cmdstanr=0.9
