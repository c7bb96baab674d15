# The main job on a real table, with a private daemon.

.PHONY: demo
demo: all
	$(BUILD)/bcore-client --local posterior docs/examples/flights.csv.gz --family logistic \
		--formula 'I(arr_delay > 15) ~ hour + log(distance) + origin + (1 | date) + (1 | dest) + (1 | carrier)' \
		-o $(BUILD)/demo-draws.csv --report $(BUILD)/demo-report.html
