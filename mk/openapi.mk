# The API's reference, which bcored serves as JSON.

$(BUILD)/generated/openapi.json: api/openapi.yaml
	@mkdir -p $(@D) && echo "YQ $<"
	@yq --compact-output . $< >$@

$(BUILD)/obj/server/http/openapi_route.o: $(BUILD)/generated/openapi.json
$(BUILD)/obj/server/http/openapi_route.o: C_FLAGS += -Wa,-I$(BUILD)/generated
