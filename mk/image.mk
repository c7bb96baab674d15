# Builds docker/Dockerfile with buildah, and tests the image and the compose file. It needs root
# and `scripts/setup.sh image`, but no container engine or registry. Debian 12's compose is too old
# for the file, so unless COMPOSE names another, micromamba installs conda-forge's.

COMPOSE ?= $(abspath $(BUILD))/compose/bin/docker-compose

.PHONY: test-image
test-image: $(filter $(abspath $(BUILD))/%,$(COMPOSE))
	nice tests/image/build_image.sh $(BUILD)/image
	BCORE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/e2e COMPOSE='$(COMPOSE)' \
		$(PYTHON) -m pytest -q tests/image $(PYTEST_FLAGS)

$(abspath $(BUILD))/compose/bin/docker-compose:
	$(MICROMAMBA) create --yes --prefix $(abspath $(BUILD))/compose --override-channels \
		--channel conda-forge docker-compose
