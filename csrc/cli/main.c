/* The standalone binary: it parses, seats with the library's own restaurant, and prints. */
#include "system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/grow.h"
#include "base/version.h"
#include "print.h"

enum { EXIT_WRONG_INPUT = 2 };

static const char HELP[] =
    "Seats customers by the Chinese restaurant process.\n"
    "\n"
    "usage: crp SEED THETA ALPHA N     THETA is the concentration, ALPHA the discount\n"
    "       crp --customers N [options]\n"
    "\n"
    "  --customers N       how many to seat\n"
    "  --concentration X   the weight of a new table (default 1)\n"
    "  --discount X        taken from each table and given to a new one; below 1 (default 0)\n"
    "  --seed S            0 to 4294967295 (default: picked, and shown on standard error)\n"
    "  --max-tables M      open no more than M tables\n"
    "  --capacity C        seat no more than C at a table\n"
    "  --trace             show each customer's cumulative line, roll and table\n"
    "  --format text|csv   csv gives customer,table,roll,opened (and a trace on standard error)\n"
    "  --config FILE       read 'name = value' lines; the command line wins\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0; 1 for a full restaurant or a failed write; 2 for wrong input.\n";

typedef struct {
    crp_restaurant restaurant;
    double *line; /* for a trace */
    int64_t line_room;
} run;

static crp_status seat_everyone(run *state, const crp_options *options, crp_error *error) {
    crp_restaurant *restaurant = &state->restaurant;
    FILE *trace = options->csv ? stderr : stdout;
    if (options->trace)
        crp_print_parameters(trace, options);
    if (options->csv)
        puts("customer,table,roll,opened");
    while (restaurant->n_customers < options->customers && !ferror(stdout) && !ferror(trace)) {
        int32_t tables[CRP_MOST_ROWS];
        double rolls[CRP_MOST_ROWS];
        int64_t seated = restaurant->n_customers, opened = restaurant->n_tables;
        int64_t waiting = options->trace ? 1 : options->customers - seated;
        int n = waiting < CRP_MOST_ROWS ? (int)waiting : CRP_MOST_ROWS;
        if (options->trace) {
            CRP_GROW(state->line, state->line_room, opened + 1, error);
            crp_restaurant_cumulative(restaurant, state->line, opened + 1);
        }
        CRP_TRY(crp_restaurant_seat(restaurant, tables, rolls, n, error));
        if (options->trace)
            crp_print_step(trace, seated + 1, state->line, opened + 1, rolls[0], tables[0]);
        if (options->csv)
            crp_print_rows(seated, opened, tables, rolls, n);
    }
    if (!options->csv)
        crp_print_listing(restaurant);
    return CRP_OK;
}

static crp_status execute(run *state, int argc, char **argv, crp_error *error) {
    crp_options options;
    CRP_TRY(crp_options_parse(&options, argc, argv, error));
    if (options.help || options.version) {
        fputs(options.help ? HELP : "crp " CRP_VERSION "\n", stdout);
        return CRP_OK;
    }
    crp_process process;
    crp_restaurant *restaurant = &state->restaurant;
    CRP_TRY(crp_process_init(&process, options.concentration, options.discount, error));
    CRP_TRY(crp_restaurant_init(restaurant, &process, options.max_tables, options.capacity, error));
    CRP_TRY(crp_restaurant_prepare(restaurant, options.customers, error));
    if (options.seed < 0) {
        options.seed = crp_pick_seed();
        fprintf(stderr, "crp: seed %" PRId64 "\n", options.seed);
    }
    crp_twister_seed(&restaurant->twister, (uint32_t)options.seed);
    return seat_everyone(state, &options, error);
}

/* One line, whatever characters the message quotes. */
static void complain(crp_error *error) {
    for (char *at = error->message; *at; at++)
        if ((unsigned char)*at < ' ')
            *at = '?';
    fprintf(stderr, "crp: %s\n", error->message);
}

int main(int argc, char **argv) {
    crp_set_up_output();
    run state = {0};
    crp_error error;
    crp_status status = execute(&state, argc, argv, &error);
    /* A reader that closed the pipe has all it wants, unless it was only reading the trace. */
    bool write_failed =
        fflush(stdout) != 0 || ferror(stdout) ? !crp_is_closed_pipe(errno) : ferror(stderr);
    if (status == CRP_OK && write_failed)
        crp_fail(&error, CRP_OK, "cannot write the output: %s", strerror(errno));
    crp_restaurant_free(&state.restaurant);
    free(state.line);
    if (status == CRP_OK && !write_failed)
        return EXIT_SUCCESS;
    complain(&error);
    return status == CRP_INVALID ? EXIT_WRONG_INPUT : EXIT_FAILURE;
}
