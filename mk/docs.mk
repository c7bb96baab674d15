# Checks of the manual's commands and examples. They need `scripts/setup.sh docs`.

.PHONY: test-docs lint-r
test-docs: all
	BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e \
		$(PYTHON) -m pytest -q tests/docs $(PYTEST_FLAGS)

lint-r:
	Rscript -e 'found <- lintr::lint_dir("docs"); print(found); quit(status = length(found) > 0)'
