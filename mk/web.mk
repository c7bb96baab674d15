# The pages that bcored embeds. Chart.js 3 comes from Debian's libjs-chart.js.

CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
WEB_OUTPUT := $(BUILD)/generated/web
WEB_PAGES := $(patsubst server/web/%/index.html,$(WEB_OUTPUT)/%.html,\
	$(wildcard server/web/*/index.html))
WEB_SOURCES := $(shell find server/web -name '*.js' -o -name '*.css' -o -name '*.html')

$(CHART_JS):
	$(error There is no $@. Run scripts/setup.sh, or set CHART_JS to Chart.js 3's chart.min.js)

$(WEB_OUTPUT)/%.html: server/web/bundle.sh $(WEB_SOURCES) $(CHART_JS)
	@mkdir -p $(@D) && echo "WEB $@"
	@$< server/web/$* $(basename $@) $(if $(filter reference,$*),,$(CHART_JS))

$(BUILD)/obj/server/web/pages.o: $(WEB_PAGES)
$(BUILD)/obj/server/web/pages.o: C_FLAGS += -Wa,-I$(WEB_OUTPUT)

# The linters come from npm, at the versions in package-lock.json. Building needs none of them.
NODE_TOOLS := node_modules/.bin
node_modules/.package-lock.json: package.json package-lock.json
	command -v npm >/dev/null || scripts/setup.sh node
	npm ci --ignore-scripts --no-audit --no-fund

# server/web/types.d.ts names this path, so it does not follow BUILD.
build/lint-web/api.d.ts: api/openapi.yaml node_modules/.package-lock.json
	$(NODE_TOOLS)/openapi-typescript $< --output $@

.PHONY: lint-web test-web
lint: lint-web
test-extra: test-web

lint-web: export REDOCLY_TELEMETRY := off
lint-web: export REDOCLY_SUPPRESS_UPDATE_NOTICE := true
lint-web: build/lint-web/api.d.ts
	$(NODE_TOOLS)/prettier --check 'server/web/**/*.{js,ts,css}'
	$(NODE_TOOLS)/eslint --max-warnings 0 server/web
	$(NODE_TOOLS)/tsc
	$(NODE_TOOLS)/redocly lint api/openapi.yaml

test-web: all
	PYTHONPATH=tests/e2e BCORE_BUILD=$(abspath $(BUILD)) \
		$(PYTHON) -m pytest -q tests/web $(PYTEST_FLAGS)
