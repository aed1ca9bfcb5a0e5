/* What the binary writes. Rows and listings can run to millions, so their digits bypass printf. */
#ifndef CRP_PRINT_H
#define CRP_PRINT_H

#include "options.h"
#include "restaurant/restaurant.h"

/* The most customers in one call of crp_print_rows. */
enum { CRP_MOST_ROWS = 8 * CRP_PARTY };

/* CSV rows for the n customers who followed the first `customers` at `opened` tables. */
void crp_print_rows(int64_t customers, int64_t opened, const int32_t *tables, const double *rolls,
                    int n);

/* The classic program's last line. */
void crp_print_listing(const crp_restaurant *restaurant);

/* The start of a trace, and one customer's part of it. */
void crp_print_parameters(FILE *file, const crp_options *options);
void crp_print_step(FILE *file, int64_t customer, const double *line, int64_t length, double roll,
                    int32_t table);

#endif
