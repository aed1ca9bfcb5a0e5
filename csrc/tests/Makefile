# The C tests, under AddressSanitizer (with its leak check) and UndefinedBehaviorSanitizer.
# `make check` needs a Python with NumPy, for npyrandom. `make fuzz` needs clang with libFuzzer.

PYTHON ?= python3
OUT ?= ../../build/c-tests
ask = $(shell $(PYTHON) -c "import numpy, sysconfig; print($(1))")
INCLUDES = -isystem $(call ask,numpy.get_include()) -isystem $(call ask,sysconfig.get_path('include'))
NPYRANDOM = $(call ask,numpy.__path__[0])/random/lib/libnpyrandom.a

FLAGS = -std=c11 -O1 -g -ffp-contract=off -I.. -Wall -Wextra -Wpedantic -Wshadow -Werror \
	-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
WRAP = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc

HEADERS = $(wildcard ../*/*.h)
CORE = $(filter-out ../cli/% ../tests/%,$(wildcard ../*/*.c))
OBJECTS = $(CORE:../%.c=$(OUT)/%.o)
TESTS = $(patsubst %.c,$(OUT)/%,$(wildcard test_*.c))

check: $(TESTS)
	set -e; for test in $^; do $$test; done

fuzz: $(OUT)/fuzz_options
	mkdir -p $(OUT)/empty && cd $(OUT)/empty && ../fuzz_options -seed=1 -runs=1000000 -max_len=200 \
		-dict=$(CURDIR)/fuzz_options.dict -verbosity=0 -artifact_prefix=../ 2>../fuzz.log \
		|| { cat ../fuzz.log; false; }
	@echo "options: fuzzed"

$(OUT)/%.o: ../%.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(INCLUDES) -c $< -o $@

$(OUT)/test_%: test_%.c $(OBJECTS) $(HEADERS)
	$(CC) $(FLAGS) $< $(OBJECTS) $(NPYRANDOM) $(WRAP) -lm -o $@

$(OUT)/fuzz_options: fuzz_options.c ../cli/options.c ../cli/config.c ../cli/values.c ../base/status.c $(HEADERS)
	@mkdir -p $(@D)
	clang $(FLAGS) -fsanitize=fuzzer $(filter %.c,$^) -lm -o $@

.PHONY: check fuzz
.SECONDARY: $(OBJECTS)
