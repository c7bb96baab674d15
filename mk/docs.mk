# Checks of the manual's commands, links and examples. They need `scripts/setup.sh docs`.

DOCS_PYTEST = BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q

.PHONY: test-docs lint-links lint-r
test-extra: test-docs
lint: lint-r lint-links

test-docs: all
	$(DOCS_PYTEST) tests/docs/test_manual.py $(PYTEST_FLAGS)

lint-links:
	$(DOCS_PYTEST) tests/docs/test_links.py

lint-r:
	Rscript -e 'found <- lapply(commandArgs(TRUE), lintr::lint)' \
		-e 'for (file in found) print(file); quit(status = any(lengths(found)))' \
		$$(git ls-files '*.R')
