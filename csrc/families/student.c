#include "student.h"

#include <stdlib.h>
#include <string.h>

#include "math/elementary.h"
#include "math/matrix.h"
#include "math/variates.h"

size_t crp_student_fill_space(size_t width) {
    return 2 * width * width + 4 * width;
}

size_t crp_student_block_space(size_t columns, size_t width) {
    return 8 + (columns + 2 * width) * CRP_LANES + crp_student_fill_space(width);
}

void crp_student_block_init(crp_student_block *block, size_t columns, size_t width, double *space) {
    /* The block starts on a 64-byte line, since a vector astride two is slow. */
    space += -(uintptr_t)space % 64 / sizeof *space;
    *block = (crp_student_block){columns, width, .values = (double (*)[CRP_LANES])space,
                                 .scratch = space + columns * CRP_LANES};
}

void crp_student_load(crp_student_block *block, const double *matrix, const double *weights,
                      const int32_t *rows) {
    size_t d = block->columns;
    block->most_gaps = 0;
    block->weighted = false;
    for (int lane = 0; lane < CRP_LANES; lane++)
        __builtin_prefetch(matrix + d * (size_t)rows[lane]);
    for (int lane = 0; lane < CRP_LANES; lane++) {
        const double *row = matrix + d * (size_t)rows[lane];
        int32_t gaps = 0;
        for (size_t j = 0; j < d; j++) {
            block->values[j][lane] = row[j];
            gaps += row[j] != row[j];
        }
        block->gaps[lane] = gaps;
        block->most_gaps = gaps > block->most_gaps ? gaps : block->most_gaps;
        block->weights[lane] = weights ? weights[rows[lane]] : 1;
        block->weighted |= block->weights[lane] != 1;
    }
}

/* Gaps are integrated out through the root, whose columns at the gaps span all that they could add
 * to a row's image. This makes those m columns orthogonal, by Gram and Schmidt, and takes them out
 * of the image. What is left is the image of the observed cells under their own marginal. */
typedef struct {
    size_t m;
    double *columns; /* the orthogonal ones, of `width` each */
    double *steps;  /* [a * m + b] of column a was taken from column b; [a * m + a] is a's square */
    double *shifts; /* and this much of each from the image */
    double square;  /* of what is left of the image */
    double log_ratio; /* of the observed cells' determinant to that of all */
} crp_gaps;

CRP_INLINE double dot(const double *one, const double *other, size_t first, size_t end) {
    double sum = 0;
    for (size_t i = first; i < end; i++)
        sum += one[i] * other[i];
    return sum;
}

CRP_INLINE crp_gaps project(const double *root, size_t w, const double *cells, size_t stride,
                            double *image, double *scratch) {
    crp_gaps gaps = {0, .columns = scratch + w, .steps = scratch + w + w * w, .shifts = scratch};
    for (size_t j = 0; j < w; j++)
        if (cells[j * stride] != cells[j * stride]) {
            for (size_t i = 0; i < w; i++)
                gaps.columns[gaps.m * w + i] = root[i * w + j];
            gaps.m++;
        }
    crp_log_product ratio = {1, 0};
    for (size_t a = 0, m = gaps.m; a < m; a++) {
        const double *column = gaps.columns + a * w;
        double square = gaps.steps[a * m + a] = dot(column, column, 0, w) + 1e-200;
        double reciprocal = 1 / square;
        crp_log_product_times(&ratio, square);
        gaps.shifts[a] = dot(column, image, 0, w) * reciprocal;
        crp_row_add(image, -gaps.shifts[a], column, 0, w);
        for (size_t b = a + 1; b < m; b++) {
            gaps.steps[a * m + b] = dot(column, gaps.columns + b * w, 0, w) * reciprocal;
            crp_row_add(gaps.columns + b * w, -gaps.steps[a * m + b], column, 0, w);
        }
    }
    gaps.square = dot(image, image, 0, w);
    gaps.log_ratio = ratio.logarithm + crp_log(ratio.product);
    return gaps;
}

static double log_peak(double degrees, double columns) {
    return lgamma((degrees + columns) / 2) - lgamma(degrees / 2) - columns / 2 * CRP_LOG_PI;
}

/* Taking a row out multiplies the determinant by 1 - stretch * q, so a held row's density has the
 * same form as another's, with a negative stretch. Rounding can take that factor to 0 or below when
 * the row is hopelessly far from the others. */
CRP_INLINE double base_of(double stretch, double q) {
    return fabs(1 + stretch * q) + 1e-30;
}

CRP_INLINE double offset_of(double value, double centre) {
    return value == value ? value - centre : 0;
}

/* The two kernels add to `scores` what the gaps change in the determinant, and write the sum over
 * the runs of log(base). */
CRP_INLINE void measure_together(const crp_student *student, const crp_student_block *block,
                                 bool has_gaps, const double *stretch, double *restrict logs,
                                 double *restrict scores) {
    size_t d = block->columns;
    double (*restrict values)[CRP_LANES] = block->values;
    double (*restrict offsets)[CRP_LANES] = (double (*)[CRP_LANES])block->scratch;
    double (*images)[CRP_LANES] = offsets + d, squares[CRP_LANES] = {0};
    for (size_t i = 0; i < d; i++) {
        const double *root = student->root + i * d;
        double image[CRP_LANES], centre = student->centre[i], diagonal = root[i];
        CRP_EACH(lane) {
            double offset =
                has_gaps ? offset_of(values[i][lane], centre) : values[i][lane] - centre;
            offsets[i][lane] = offset;
            image[lane] = diagonal * offset;
        }
        for (size_t j = 0; j < i; j++)
            CRP_EACH(lane) {
                image[lane] += root[j] * offsets[j][lane];
            }
        CRP_EACH(lane) {
            if (has_gaps)
                images[i][lane] = image[lane];
            squares[lane] += image[lane] * image[lane];
        }
    }
    double *image = (double *)(images + d);
    for (int lane = 0; has_gaps && lane < CRP_LANES; lane++) {
        if (!block->gaps[lane])
            continue;
        for (size_t i = 0; i < d; i++)
            image[i] = images[i][lane];
        crp_gaps gaps =
            project(student->root, d, block->values[0] + lane, CRP_LANES, image, image + d);
        squares[lane] = gaps.square;
        scores[lane] -= gaps.log_ratio / 2;
    }
    CRP_EACH(lane) {
        logs[lane] = crp_log(base_of(stretch[lane], squares[lane]));
    }
}

CRP_INLINE void measure_apart(const crp_student *student, const crp_student_block *block,
                              const double *stretch, double *restrict logs,
                              double *restrict scores) {
    /* So many columns share a logarithm. Their product is finite while each base is below 1e77. */
    enum { RUN = 4 };
    size_t d = block->columns;
    memset(logs, 0, CRP_LANES * sizeof *logs);
    for (size_t first = 0; first < d; first += RUN) {
        double products[CRP_LANES];
        CRP_EACH(lane) {
            products[lane] = 1;
        }
        for (size_t j = first; j < first + RUN && j < d; j++) {
            double centre = student->centre[j], root = student->root[j];
            CRP_EACH(lane) {
                double image = offset_of(block->values[j][lane], centre) * root;
                products[lane] *= base_of(stretch[lane], image * image);
            }
        }
        CRP_EACH(lane) {
            logs[lane] += crp_log(products[lane]);
        }
    }
    for (size_t j = 0; block->most_gaps && j < d; j++) {
        double log_root = crp_log(student->root[j]);
        CRP_EACH(lane) {
            scores[lane] -= block->values[j][lane] == block->values[j][lane] ? 0 : log_root;
        }
    }
}

/* What gaps change in each lane's peak. Each number of gaps is worked out once. */
static void lower_peaks(const crp_student *student, const crp_student_block *block,
                        const int32_t *held, double *scores) {
    double d = (double)block->columns, (*changes)[2] = (double (*)[2])block->scratch;
    for (int32_t gaps = 0; block->width > 1 && gaps <= block->most_gaps; gaps++)
        changes[gaps][0] = changes[gaps][1] = gaps ? NAN : 0;
    for (int lane = 0; lane < CRP_LANES; lane++) {
        const crp_student_peak *peak = &student->peaks[held[lane]];
        int32_t gaps = block->gaps[lane];
        if (block->width == 1) {
            scores[lane] -= gaps * peak->log_peak / d;
            continue;
        }
        double *change = &changes[gaps][held[lane]];
        if (isnan(*change))
            *change = log_peak(peak->degrees, d - gaps) - peak->log_peak;
        scores[lane] += *change;
    }
}

CRP_INLINE void predict_body(const crp_student *student, const crp_student_block *block,
                             const int32_t *held, double *restrict scores) {
    double d = (double)block->columns, inverse = 1 / student->weight,
           sharpness = student->sharpness;
    double stretch[CRP_LANES], log_shares[CRP_LANES], logs[CRP_LANES];
    /* A row's share is its weight, less what the uncertainty of the centre takes from it. */
    if (block->weighted) {
        CRP_EACH(lane) {
            double u = block->weights[lane], rest = fabs(1 - u * inverse) + 1e-30;
            double ratio = u / (held[lane] ? rest : 1 + u * inverse);
            stretch[lane] = held[lane] ? -ratio : ratio;
            log_shares[lane] = crp_log(held[lane] ? u * rest : ratio);
        }
    } else {
        double rest = fabs(1 - inverse) + 1e-30, ratio = sharpness / (1 + inverse);
        double inside = -1 / rest, log_rest = crp_log(rest), log_ratio = crp_log(ratio);
        CRP_EACH(lane) {
            stretch[lane] = held[lane] ? inside : ratio;
            log_shares[lane] = held[lane] ? log_rest : log_ratio;
        }
    }
    if (block->width > 1 && block->most_gaps)
        measure_together(student, block, true, stretch, logs, scores);
    else if (block->width > 1)
        measure_together(student, block, false, stretch, logs, scores);
    else
        measure_apart(student, block, stretch, logs, scores);
    double degrees = student->degrees, half = student->log_determinant / 2;
    double outer = student->peaks[0].log_peak - half, inner = student->peaks[1].log_peak - half;
    bool together = block->width > 1;
    CRP_EACH(lane) {
        double observed = d - block->gaps[lane], power = degrees + (together ? observed : 1);
        scores[lane] += (held[lane] ? inner : outer) + observed / 2 * log_shares[lane] +
                        (held[lane] ? power - 2 : -power) / 2 * logs[lane];
    }
}
CRP_VECTORISE(predict, predict_body,
              (const crp_student *student, const crp_student_block *block, const int32_t *held,
               double *restrict scores),
              (student, block, held, scores))

void crp_student_predict(crp_path path, crp_student *student, const crp_student_block *block,
                         const int32_t *held, double *scores) {
    /* When a row comes or goes, one of the two old peaks is still of use. */
    crp_student_peak old[2] = {student->peaks[0], student->peaks[1]};
    for (int inside = 0; inside < 2; inside++) {
        double degrees = student->degrees - inside, width = (double)block->width;
        student->peaks[inside] = old[old[1].degrees == degrees];
        if (student->peaks[inside].degrees != degrees && degrees > 0)
            student->peaks[inside] = (crp_student_peak){degrees, (double)block->columns / width *
                                                                     log_peak(degrees, width)};
    }
    predict(path, student, block, held, scores);
    if (block->most_gaps)
        lower_peaks(student, block, held, scores);
}

void crp_student_fill(const crp_student *student, size_t columns, size_t width, const double *row,
                      double row_weight, double *filled, double *scratch, crp_twister *twister) {
    double *image = scratch + width;
    memcpy(filled, row, columns * sizeof *filled);
    for (size_t first = 0; first < columns; first += width) {
        const double *root = student->root + first * width, *centre = student->centre + first;
        for (size_t j = 0; j < width; j++)
            scratch[j] = offset_of(row[first + j], centre[j]);
        crp_root_apply(root, width, scratch, image);
        crp_gaps gaps = project(root, width, row + first, 1, image, image + width);
        double variance = 1 / row_weight, degrees = student->degrees + (double)(width - gaps.m);
        if (twister && gaps.m && isfinite(degrees))
            variance = (variance + 1 / student->weight + gaps.square) /
                       (2 * crp_draw_gamma(twister, degrees / 2));
        /* Each orthogonal column gets its own draw; undoing the steps turns those into offsets. */
        for (size_t j = width, m = gaps.m, a = m; a > 0;) {
            if (j--, row[first + j] == row[first + j])
                continue;
            double offset = -gaps.shifts[--a];
            if (twister)
                offset += sqrt(variance / gaps.steps[a * m + a]) * crp_draw_normal(twister);
            gaps.shifts[a] = offset -= dot(gaps.steps + a * m, gaps.shifts, a + 1, m);
            filled[first + j] = centre[j] + offset;
        }
    }
}

static crp_student student_at(const crp_students *students, int64_t k) {
    size_t d = (size_t)students->columns, w = (size_t)students->width;
    const double *summary = students->summaries + (size_t)k * (1 + d + d * w);
    crp_student student = {summary[0], INFINITY, 1, summary + 1, summary + 1 + d, 0, {{0, 0}}};
    for (size_t j = 0; j < d; j++)
        student.log_determinant -= 2 * log(student.root[j * w + j % w]);
    return student;
}

crp_status crp_students_predict(const crp_students *students, const double *rows, int64_t n_rows,
                                double *scores, crp_path path, crp_error *error) {
    static const int32_t none[CRP_LANES];
    size_t d = (size_t)students->columns, w = (size_t)students->width;
    size_t count = (size_t)students->count;
    crp_student *all = malloc(count * sizeof *all + crp_student_block_space(d, w) * sizeof(double));
    if (!all)
        return crp_mixture_no_memory(error);
    crp_student_block block;
    crp_student_block_init(&block, d, w, (double *)(all + count));
    for (int64_t k = 0; k < students->count; k++)
        all[k] = student_at(students, k);
    for (int64_t first = 0; first < n_rows; first += CRP_LANES) {
        int32_t n = n_rows - first < CRP_LANES ? (int32_t)(n_rows - first) : CRP_LANES;
        int32_t lanes[CRP_LANES];
        CRP_EACH(lane) {
            lanes[lane] = lane < n ? lane : 0;
        }
        crp_student_load(&block, rows + (size_t)first * d, NULL, lanes);
        for (int64_t k = 0; k < students->count; k++) {
            double *line = scores + k * n_rows + first, last[CRP_LANES];
            if (n < CRP_LANES)
                memcpy(memset(last, 0, sizeof last), line, (size_t)n * sizeof *line);
            crp_student_predict(path, &all[k], &block, none, n < CRP_LANES ? last : line);
            if (n < CRP_LANES)
                memcpy(line, last, (size_t)n * sizeof *line);
        }
    }
    free(all);
    return CRP_OK;
}

crp_status crp_students_fill(const crp_students *students, double *rows, int64_t n_rows,
                             crp_error *error) {
    size_t d = (size_t)students->columns, w = (size_t)students->width;
    double *row = malloc((d + crp_student_fill_space(w)) * sizeof *row);
    if (!row)
        return crp_mixture_no_memory(error);
    crp_student student = student_at(students, 0);
    for (int64_t i = 0; i < n_rows; i++, rows += d) {
        memcpy(row, rows, d * sizeof *row);
        crp_student_fill(&student, d, w, row, 1, rows, row + d, NULL);
    }
    free(row);
    return CRP_OK;
}
