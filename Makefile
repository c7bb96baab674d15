# `make` builds the two programs. The other targets are in mk/, one file a subject.

BUILD ?= build
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
# SANITIZE=address,undefined or thread. Give each its own BUILD folder.
SANITIZE ?=
WERROR ?=

CORE_PACKAGES := openblas lapacke
SERVER_PACKAGES := jansson libmicrohttpd libuv sqlite3 zlib
CLIENT_PACKAGES := jansson libcurl
flags_of = $(shell pkg-config --silence-errors $(1) $(2))

INCLUDES := -I. -I$(BUILD)/generated -D_GNU_SOURCE $(patsubst -I%,-isystem %,\
	$(call flags_of,--cflags,$(CORE_PACKAGES) $(SERVER_PACKAGES) $(CLIENT_PACKAGES)))
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral -Wvla $(WERROR)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
COMMON_FLAGS := $(INCLUDES) $(WARNINGS) $(SANITIZE_FLAGS) -pthread -MMD -MP
# No errno or traps from maths, so that loops vectorise. Results stay IEEE.
C_FLAGS := -std=c11 -fopenmp-simd -fno-math-errno -fno-trapping-math -ffp-contract=fast \
	-Wstrict-prototypes -Wmissing-prototypes
LINK = $(CC) $(SANITIZE_FLAGS) -pthread -Wl,--as-needed $(LDFLAGS)

CORE_LIBS := $(call flags_of,--libs,$(CORE_PACKAGES)) -lcholmod -lm
SERVER_LIBS := $(call flags_of,--libs,$(SERVER_PACKAGES)) -lcsv -lstdc++ $(CORE_LIBS)
CLIENT_LIBS := $(call flags_of,--libs,$(CLIENT_PACKAGES)) -lm

# R builds its package's own C.
sources_in = $(filter-out client/r/%,\
	$(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c' -o -name '*.cpp')))
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(filter-out %/main.c,$(1))))
LAYERS := core api server client
library = $(patsubst %,$(BUILD)/lib%.a,$(1))

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(BUILD)/bcored $(BUILD)/bcore-client

include $(sort $(wildcard mk/*.mk))

$(BUILD)/bcored: $(BUILD)/obj/server/main.o $(call library,server api core)
	$(LINK) -o $@ $^ $(SERVER_LIBS)

$(BUILD)/bcore-client: $(BUILD)/obj/client/main.o $(call library,client api core)
	$(LINK) -o $@ $^ $(CLIENT_LIBS)

$(foreach layer,$(LAYERS),\
	$(eval $(call library,$(layer)): $(call objects_of,$(call sources_in,$(layer)))))

$(BUILD)/lib%.a:
	@mkdir -p $(@D) && rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D) && echo "CC $<"
	@$(CC) $(C_FLAGS) $(COMMON_FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D) && echo "CXX $<"
	@$(CXX) -std=c++17 -fno-exceptions $(COMMON_FLAGS) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

clean:
	rm -rf $(BUILD)

-include $(shell find $(wildcard $(BUILD)/obj) /dev/null -name '*.d')
