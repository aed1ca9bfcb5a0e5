/* A frozen line: once the tables' long-run shares are drawn, customers are independent.
 *
 * The line is given by left[k], the share that remains after table k, falling from left[0] = 1.
 * A guide table (Chen and Asau, 1974) cuts it into equal cells. 16 random bits pick a cell, and
 * most cells lie within one table; only in the others does a full roll place the point, so nothing
 * is approximated. */
#ifndef CRP_FROZEN_H
#define CRP_FROZEN_H

#include "base/twister.h"

enum { CRP_FROZEN_MOST_TABLES = INT16_MAX, CRP_FROZEN_MOST_CELLS = 1 << 16 };

/* A good number to roll at a time: the labels and the list of strays stay in the nearest cache. */
enum { CRP_FROZEN_BLOCK = 16 * CRP_PARTY, CRP_FROZEN_SPARE = 4 };

typedef struct {
    int32_t tables, cells;
    /* The cell's table; 0 for the remainder; or minus the first table of several. */
    int16_t *guide;
    int64_t room;
} crp_frozen;

/* The cells that pay for themselves over n rolls: a power of two. */
int32_t crp_frozen_cells(double tables, double n);

/* Builds the guide to the first `tables` of a line, for about n rolls. All zeros is a valid start.
 */
crp_status crp_frozen_build(crp_frozen *frozen, const double *left, int32_t tables, int64_t n,
                            crp_error *error);
void crp_frozen_free(crp_frozen *frozen);

/* Writes n labels. The strays, who land in the remainder, get 0. */
void crp_frozen_roll(const crp_frozen *frozen, const double *left, crp_twister *twister,
                     int32_t *labels, int32_t n);

/* Lists the places of the strays among n <= CRP_FROZEN_BLOCK labels, and returns their number.
 * The list needs room for n + CRP_FROZEN_SPARE. */
int32_t crp_frozen_strays(crp_path path, const int32_t *labels, int32_t n, int32_t *places);

#endif
