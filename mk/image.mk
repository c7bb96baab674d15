# Builds docker/Dockerfile with buildah, and tests the image and the compose file. It needs root
# and `scripts/setup.sh image`, but no container engine or registry.

.PHONY: test-image
test-image:
	nice tests/image/build_image.sh $(BUILD)/image
	BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e \
		$(PYTHON) -m pytest -q tests/image $(PYTEST_FLAGS)
