/* The options' names, and their values from text. */
#include "options.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "restaurant/restaurant.h"

bool crp_same_word(const char *text, const char *word) {
    for (; *text && *word; text++, word++)
        if ((*text == '_' || *text == ' ' ? '-' : tolower((unsigned char)*text)) != *word)
            return false;
    return *text == *word;
}

static crp_status read_real(const char *name, const char *text, double *value, crp_error *error) {
    char *end;
    *value = strtod(text, &end);
    if (end != text && *end == '\0')
        return CRP_OK;
    return crp_fail(error, CRP_INVALID, "%s must be a number, not '%.60s'%s", name, text,
                    *end == ','   ? ": write no comma, and a point for decimals"
                    : *end & 0x80 ? ": it has a character outside ASCII, such as a no-break space"
                                  : "");
}

static crp_status read_whole(const char *name, const char *text, int64_t least, int64_t most,
                             int64_t *value, crp_error *error) {
    double real;
    CRP_TRY(read_real(name, text, &real, error));
    if (!(real >= (double)least && real <= (double)most && real == floor(real)))
        return crp_fail(error, CRP_INVALID,
                        "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%.60s'",
                        name, least, most, text);
    /* In much of the world 1.000 is a thousand. */
    const char *point = strchr(text, '.');
    if (point && real > 0 && real < 1000 && strcmp(point, ".000") == 0)
        return crp_fail(error, CRP_INVALID, "%s '%.60s' is ambiguous: write %.0f or %.0f", name,
                        text, real, 1000 * real);
    *value = (int64_t)real;
    return CRP_OK;
}

static crp_status read_switch(const char *name, const char *text, bool *value, crp_error *error) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (crp_same_word(text, words[i])) {
            *value = i % 2;
            return CRP_OK;
        }
    return crp_fail(error, CRP_INVALID, "%s must be true or false, not '%.60s'", name, text);
}

crp_status crp_options_set(crp_options *options, const char *name, const char *value,
                           crp_error *error) {
    /* One less than the limit, to which 2^53 + 1 would round unnoticed. */
    const int64_t most = CRP_MOST_CUSTOMERS - 1;
    if (crp_same_word(name, "customers"))
        return read_whole("customers", value, 0, most, &options->customers, error);
    if (crp_same_word(name, "seed"))
        return read_whole("seed", value, 0, UINT32_MAX, &options->seed, error);
    if (crp_same_word(name, "max-tables"))
        return read_whole("max-tables", value, 1, CRP_MOST_TABLES, &options->max_tables, error);
    if (crp_same_word(name, "capacity"))
        return read_whole("capacity", value, 1, most, &options->capacity, error);
    if (crp_same_word(name, "concentration"))
        return read_real("concentration", value, &options->concentration, error);
    if (crp_same_word(name, "discount"))
        return read_real("discount", value, &options->discount, error);
    if (crp_same_word(name, "trace"))
        return read_switch("trace", value, &options->trace, error);
    if (!crp_same_word(name, "format"))
        return crp_fail(error, CRP_INVALID, "unknown option '%.60s' (see crp --help)", name);
    options->csv = crp_same_word(value, "csv");
    if (!options->csv && !crp_same_word(value, "text"))
        return crp_fail(error, CRP_INVALID, "format must be text or csv, not '%.60s'", value);
    return CRP_OK;
}
