/* The command line. */
#include "options.h"

#include <errno.h>
#include <string.h>

#include "restaurant/restaurant.h"

static crp_status read_config(crp_options *options, const char *path, crp_error *error) {
    FILE *file = fopen(path, "rb");
    if (!file)
        return crp_fail(error, CRP_INVALID, "cannot open config %.150s: %s", path, strerror(errno));
    crp_status status = crp_options_read(options, file, path, error);
    fclose(file);
    return status;
}

/* One pass over the arguments, for either the config files or all the other options. */
static crp_status read_arguments(crp_options *options, int argc, char **argv, bool configs,
                                 crp_error *error) {
    static const char *const classic[] = {"seed", "concentration", "discount", "customers"};
    const char *first = NULL;
    int n_classic = 0;
    for (int i = 1; i < argc; i++) {
        char name[64];
        const char *argument = argv[i], *value;
        if (strncmp(argument, "--", 2) == 0) {
            int length = (int)strcspn(argument + 2, "=");
            snprintf(name, sizeof name, "%.*s", length, argument + 2);
            if (argument[2 + length] == '=')
                value = argument + 3 + length;
            else if (crp_same_word(name, "trace"))
                value = "true";
            else
                value = i + 1 < argc && strncmp(argv[i + 1], "--", 2) != 0 ? argv[++i] : "";
        } else if (argument[0] == '-' && !strchr("0123456789.", argument[1]) && n_classic == 0) {
            return crp_fail(error, CRP_INVALID, "unknown option '%.60s' (see crp --help)",
                            argument);
        } else if (n_classic == 4) {
            return crp_fail(error, CRP_INVALID, "unexpected '%.60s' after SEED THETA ALPHA N",
                            argument);
        } else {
            strcpy(name, classic[n_classic++]);
            first = first ? first : argument;
            value = argument;
        }
        if (crp_same_word(name, "config") == configs)
            CRP_TRY(configs ? read_config(options, value, error)
                            : crp_options_set(options, name, value, error));
    }
    if (n_classic != 0 && n_classic != 4)
        return crp_fail(error, CRP_INVALID,
                        "expected the 4 values SEED THETA ALPHA N or none, not %d from '%.60s' on "
                        "(see crp --help)",
                        n_classic, first);
    return CRP_OK;
}

crp_status crp_options_parse(crp_options *options, int argc, char **argv, crp_error *error) {
    *options = (crp_options){.customers = -1,
                             .seed = -1,
                             .max_tables = CRP_MOST_TABLES,
                             .capacity = CRP_MOST_CUSTOMERS,
                             .concentration = 1};
    for (int i = 1; i < argc; i++) {
        options->help |= crp_same_word(argv[i], "--help") || crp_same_word(argv[i], "-h");
        options->version |= crp_same_word(argv[i], "--version");
    }
    if (options->help || options->version)
        return CRP_OK;
    /* Config files go first, so that the command line wins. */
    CRP_TRY(read_arguments(options, argc, argv, true, error));
    CRP_TRY(read_arguments(options, argc, argv, false, error));
    if (options->customers < 0)
        return crp_fail(error, CRP_INVALID,
                        "how many customers? Give --customers N, or SEED THETA ALPHA N "
                        "(see crp --help)");
    return CRP_OK;
}
