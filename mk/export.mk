# The exports' templates are assembled into their object file.

$(BUILD)/obj/api/export/templates.o: $(wildcard api/export/templates/*.in api/export/templates/parts/*.in)
