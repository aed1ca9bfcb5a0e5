# `make` builds the standalone binary, ./crp, with nothing but a C11 compiler.

# Without contraction, a * b + c rounds twice on every platform, so one seed gives one seating.
REQUIRED = -std=c11 -O3 -ffp-contract=off -I.
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow
BINARY ?= crp

$(BINARY): Makefile $(wildcard base/*.[ch] restaurant/*.[ch] cli/*.[ch])
	$(CC) $(REQUIRED) $(WARNINGS) $(CFLAGS) $(filter %.c,$^) -o $@ $(LDFLAGS) -lm

clean:
	rm -f $(BINARY)

.PHONY: clean
