#include "print.h"

#include <inttypes.h>
#include <string.h>

/* Text on its way to a file. No item is longer than ITEM, so room is made once for each. */
enum { ITEM = 96 };

typedef struct {
    FILE *file;
    char *end;
    char text[1 << 16];
} buffer;

static void begin(buffer *out, FILE *file) {
    out->file = file;
    out->end = out->text;
}

static void flush(buffer *out) {
    fwrite(out->text, 1, (size_t)(out->end - out->text), out->file);
    out->end = out->text;
}

static char *next_item(buffer *out) {
    if (out->end > out->text + sizeof out->text - ITEM)
        flush(out);
    return out->end;
}

static char *put_text(char *at, const char *text) {
    memcpy(at, text, strlen(text));
    return at + strlen(text);
}

/* At least `width` digits. */
static char *put_whole(char *at, uint64_t value, int width) {
    int digits = 1;
    for (uint64_t power = 10; power <= value; power *= 10)
        digits++;
    digits = digits > width ? digits : width;
    for (int i = digits - 1; i >= 0; i--, value /= 10)
        at[i] = (char)('0' + value % 10);
    return at + digits;
}

/* 18 significant digits, which read back as the very same double. A roll is a whole number of
 * 2^-53ths, so each multiplication by 1000 lifts three exact digits above bit 53. */
static char *put_roll(char *at, double roll) {
    const uint64_t one = UINT64_C(1) << 53;
    uint64_t rest = (uint64_t)(int64_t)(roll * 0x1p53);
    at = put_text(at, "0.");
    for (; rest > 0 && rest * 10 < one; rest *= 10)
        *at++ = '0';
    for (int i = 0; i < 6; i++, rest %= one) {
        rest *= 1000;
        unsigned three = (unsigned)(rest >> 53);
        *at++ = (char)('0' + three / 100);
        *at++ = (char)('0' + three / 10 % 10);
        *at++ = (char)('0' + three % 10);
    }
    return at;
}

/* Six decimals of a value from 0 to 1. */
static char *put_share(char *at, double share) {
    uint64_t millionths = (uint64_t)(share * 1e6 + 0.5);
    at = put_text(put_whole(at, millionths / 1000000, 1), ".");
    return put_whole(at, millionths % 1000000, 6);
}

static char *put_table(char *at, int64_t table) {
    return put_text(put_whole(put_text(at, "T"), (uint64_t)table, 2), ":");
}

void crp_print_rows(int64_t customers, int64_t opened, const int32_t *tables, const double *rolls,
                    int n) {
    buffer out;
    begin(&out, stdout);
    for (int i = 0; i < n; i++) {
        bool opens = tables[i] > opened;
        opened += opens;
        char *at = put_text(put_whole(next_item(&out), (uint64_t)++customers, 1), ",");
        at = put_text(put_whole(at, (uint64_t)tables[i], 1), ",");
        out.end = put_text(put_roll(at, rolls[i]), opens ? ",1\n" : ",0\n");
    }
    flush(&out);
}

void crp_print_listing(const crp_restaurant *restaurant) {
    printf("Table listings (%" PRId64 " in total): ", restaurant->n_tables);
    buffer out;
    begin(&out, stdout);
    for (int64_t table = 1; table <= restaurant->highest; table++) {
        char *at = put_table(next_item(&out), table);
        out.end = put_text(put_whole(at, (uint64_t)restaurant->tables[table].size, 1), "|");
    }
    flush(&out);
    putchar('\n');
}

void crp_print_parameters(FILE *file, const crp_options *options) {
    fprintf(file, "concentration (theta) %s, discount (alpha) %s, seed %" PRId64,
            crp_show(options->concentration).text, crp_show(options->discount).text, options->seed);
    fprintf(file, ", customers %" PRId64, options->customers);
    if (options->max_tables < CRP_MOST_TABLES)
        fprintf(file, ", max-tables %" PRId64, options->max_tables);
    if (options->capacity < CRP_MOST_CUSTOMERS)
        fprintf(file, ", capacity %" PRId64, options->capacity);
    fputc('\n', file);
}

void crp_print_step(FILE *file, int64_t customer, const double *line, int64_t length, double roll,
                    int32_t table) {
    buffer out;
    begin(&out, file);
    char *at = put_whole(put_text(next_item(&out), "customer "), (uint64_t)customer, 1);
    out.end = put_share(put_text(at, ": line new:"), line[0]);
    for (int64_t k = 1; k < length; k++)
        out.end = put_share(put_table(put_text(next_item(&out), " "), k), line[k]);
    at = put_share(put_text(next_item(&out), ", roll "), roll);
    at = put_text(at, table == length ? ", opens T" : ", joins T");
    out.end = put_text(put_whole(at, (uint64_t)table, 2), "\n");
    flush(&out);
}
