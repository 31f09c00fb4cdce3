VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build

CFLAGS ?= -O2 -g
CXXFLAGS ?= $(CFLAGS)
LIBRARIES := libcurl jansson libcrypto avro-c zlib libpcre2-8 libisal snappy libzstd liblzma
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
PROJECT_CPPFLAGS = -Isrc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DTAP_VERSION='"$(VERSION)"' \
	$(shell pkg-config --cflags $(LIBRARIES))
PROJECT_LIBS = $(shell pkg-config --libs $(LIBRARIES)) -lbz2 -lstdc++ -lm -pthread

SOURCES := $(sort $(shell find src -name '*.c' -o -name '*.cpp'))
OBJECTS := $(SOURCES:%=$(BUILD)/%.o)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: all clean
.SECONDARY:
all: $(BUILD)/tap-gcs-files

$(BUILD)/tap-gcs-files: $(BUILD)/tap-gcs-files.c.o $(BUILD)/libtap.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

$(BUILD)/libtap.a: $(OBJECTS)
	$(RM) $@
	$(AR) qcs $@ $^

$(BUILD)/%.c.o: %.c
	@mkdir -p $(@D)
	$(CC) -std=c11 $(C_WARNINGS) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) -std=c++17 $(WARNINGS) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c -o $@ $<

# The assembler embeds the schema, so the compiler's dependency list lacks it.
$(BUILD)/src/cli/config_schema.c.o: schemas/config.schema.json

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.c.o $(BUILD)/libtap.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS) -lcmocka

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
