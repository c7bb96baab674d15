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
