# The main job on a real table, with a private daemon.

.PHONY: demo
demo: all
	$(BUILD)/bcore-client --local coreset docs/examples/randhie.csv.gz \
		--family negative_binomial --response mdvis \
		-o $(BUILD)/demo-coreset.csv --report $(BUILD)/demo-report.html
