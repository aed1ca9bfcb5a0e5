/* A libFuzzer target: the input is read once as a config file and once as a command line. */
#define _POSIX_C_SOURCE 200809L

#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "restaurant/restaurant.h"

/* Either the values are in range, or there is a message. */
static void judge(crp_status status, const crp_options *options, const crp_error *error) {
    bool in_range = options->customers >= -1 && options->seed >= -1 &&
                    options->seed <= UINT32_MAX && options->capacity >= 1 &&
                    options->max_tables >= 1 && options->max_tables <= CRP_MOST_TABLES;
    if (status == CRP_OK ? !in_range : status != CRP_INVALID || strlen(error->message) == 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = malloc(size + 1), *argv[32] = {"crp"};
    memcpy(text, data, size);
    text[size] = '\0';
    crp_error error;
    crp_options options = {.capacity = 1, .max_tables = 1};
    FILE *file = fmemopen(text, size, "rb");
    if (file) {
        judge(crp_options_read(&options, file, "fuzzed", &error), &options, &error);
        fclose(file);
    }

    /* Without slashes, --config can name nothing outside the empty folder that this runs in. */
    if (!memchr(text, '/', size)) {
        int argc = 1;
        for (char *word = strtok(text, " "); word && argc < 31; word = strtok(NULL, " "))
            argv[argc++] = word;
        judge(crp_options_parse(&options, argc, argv, &error), &options, &error);
    }
    free(text);
    return 0;
}
