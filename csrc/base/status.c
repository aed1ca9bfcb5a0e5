#include "status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

crp_status crp_fail(crp_error *error, crp_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return status;
}

crp_shown crp_show(double value) {
    crp_shown shown;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(shown.text, sizeof shown.text, "%.*g", digits, value);
        if (strtod(shown.text, NULL) == value)
            break;
    }
    return shown;
}
