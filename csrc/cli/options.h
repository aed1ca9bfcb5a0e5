/* What the command line and a config file ask for. */
#ifndef CRP_OPTIONS_H
#define CRP_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/status.h"

typedef struct {
    int64_t customers, seed; /* -1 if not given */
    int64_t max_tables, capacity;
    double concentration, discount;
    bool trace, csv, help, version;
} crp_options;

crp_status crp_options_parse(crp_options *options, int argc, char **argv, crp_error *error);

/* Applies the `name = value` lines of a file, which messages call `path`. */
crp_status crp_options_read(crp_options *options, FILE *file, const char *path, crp_error *error);

/* Sets one option from its text. Names ignore letter case, and take _ for -. */
crp_status crp_options_set(crp_options *options, const char *name, const char *value,
                           crp_error *error);

bool crp_same_word(const char *text, const char *word);

#endif
