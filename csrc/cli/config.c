/* The config file: `name = value` lines, with comments from # on. */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

enum { LONGEST_FILE = 1 << 16 };

static char *trim(char *text) {
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = '\0';
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

static char *unquote(char *text) {
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static crp_status read_line(crp_options *options, char *line, crp_error *error) {
    line[strcspn(line, "#")] = '\0';
    line = trim(line);
    if (*line == '\0')
        return CRP_OK;
    char *equals = strchr(line, '=');
    if (!equals)
        return crp_fail(error, CRP_INVALID, "expected name = value, not '%.60s'", line);
    *equals = '\0';
    return crp_options_set(options, trim(line + strspn(line, "-")), unquote(trim(equals + 1)),
                           error);
}

crp_status crp_options_read(crp_options *options, FILE *file, const char *path, crp_error *error) {
    char text[LONGEST_FILE + 1];
    size_t length = fread(text, 1, sizeof text, file);
    if (ferror(file))
        return crp_fail(error, CRP_INVALID, "cannot read config %.150s: %s", path, strerror(errno));
    if (length > LONGEST_FILE)
        return crp_fail(error, CRP_INVALID, "config %.150s is longer than the limit of %d bytes",
                        path, LONGEST_FILE);
    if (memchr(text, '\0', length))
        return crp_fail(error, CRP_INVALID,
                        "config %.150s has NUL bytes, as UTF-16 does: save it as UTF-8", path);
    text[length] = '\0';

    char *line = text + (strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0); /* a byte-order mark */
    for (int number = 1; *line; number++) {
        char *end = line + strcspn(line, "\r\n");
        char *next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
        crp_error cause;
        if (read_line(options, line, &cause) != CRP_OK)
            return crp_fail(error, CRP_INVALID, "%.120s, line %d: %.170s", path, number,
                            cause.message);
        line = next;
    }
    return CRP_OK;
}
