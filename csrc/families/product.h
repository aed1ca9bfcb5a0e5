/* A row's model is a product of families, over groups of its columns. What a table knows, its
 * component, has a part for each group, and each function here does for all the groups what its
 * namesake in family.h does. */
#ifndef CRP_FAMILIES_PRODUCT_H
#define CRP_FAMILIES_PRODUCT_H

#include "family.h"

typedef struct {
    crp_group *const *groups;
    int n_groups;
} crp_product;

typedef struct {
    int32_t size; /* rows */
    void *parts[];
} crp_component;

/* An empty table for free() to release, or NULL. */
crp_component *crp_component_new(const crp_product *product);

void crp_component_clear(const crp_product *product, crp_component *table);
void crp_component_observe(const crp_product *product, crp_component *table, int32_t row);
void crp_component_forget(const crp_product *product, crp_component *table, int32_t row);
void crp_component_merge(const crp_product *product, crp_component *both, const crp_component *one,
                         const crp_component *other);

/* Takes in the first of n >= 1 rows, up to CRP_LANES of them. */
void crp_product_load(const crp_product *product, const int32_t *rows, int32_t n, crp_view view);

/* These overwrite their last argument. Without `held`, the table holds none of the rows. */
void crp_component_predict(const crp_product *product, crp_component *table, const int32_t *held,
                           double *scores);
void crp_component_distance(const crp_product *product, crp_component *table, double *squares);

double crp_component_marginal(const crp_product *product, crp_component *table);
void crp_component_imitate(const crp_product *product, crp_component *table, crp_component *model);
bool crp_component_propose(const crp_product *product, crp_component *table, int32_t row);
void crp_product_adopt(const crp_product *product, int32_t row);

/* CRP_PAUSED, once the groups have worked for some milliseconds since they last said so. */
crp_status crp_product_pause(const crp_product *product);

#endif
