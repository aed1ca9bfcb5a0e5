#include "product.h"

#include <stdlib.h>
#include <string.h>

/* Operations between pauses: 2 to 20 milliseconds' worth. */
#define SHIFT 20000000

#define EACH_GROUP(g) for (int g = 0; g < product->n_groups; g++)
#define FAMILY(g) product->groups[g]->family
#define GROUP(g) product->groups[g]

void crp_group_free(crp_group *group) {
    free(group);
}

int64_t crp_group_summary_length(const crp_group *group) {
    return (int64_t)group->summary_length;
}

crp_status crp_mixture_no_memory(crp_error *error) {
    return crp_fail(error, CRP_NO_MEMORY, "not enough memory for the mixture's tables");
}

crp_component *crp_component_new(const crp_product *product) {
    size_t head = sizeof(crp_component) + (size_t)product->n_groups * sizeof(void *), bytes = head;
    EACH_GROUP(g) {
        bytes += GROUP(g)->part_bytes;
    }
    crp_component *table = calloc(1, bytes);
    if (!table)
        return NULL;
    EACH_GROUP(g) {
        table->parts[g] = (char *)table + head;
        head += GROUP(g)->part_bytes;
    }
    crp_component_clear(product, table);
    return table;
}

void crp_component_clear(const crp_product *product, crp_component *table) {
    table->size = 0;
    EACH_GROUP(g) {
        FAMILY(g)->clear(GROUP(g), table->parts[g]);
    }
}

void crp_component_observe(const crp_product *product, crp_component *table, int32_t row) {
    table->size++;
    EACH_GROUP(g) {
        FAMILY(g)->observe(GROUP(g), table->parts[g], row);
    }
}

void crp_component_forget(const crp_product *product, crp_component *table, int32_t row) {
    if (!--table->size) {
        crp_component_clear(product, table);
        return;
    }
    EACH_GROUP(g) {
        FAMILY(g)->forget(GROUP(g), table->parts[g], row);
    }
}

void crp_component_merge(const crp_product *product, crp_component *both, const crp_component *one,
                         const crp_component *other) {
    both->size = one->size + other->size;
    EACH_GROUP(g) {
        FAMILY(g)->merge(GROUP(g), both->parts[g], one->parts[g], other->parts[g]);
    }
}

void crp_product_load(const crp_product *product, const int32_t *rows, int32_t n, crp_view view) {
    int32_t padded[CRP_LANES];
    CRP_EACH(lane) {
        padded[lane] = rows[lane < n ? lane : 0];
    }
    EACH_GROUP(g) {
        FAMILY(g)->load(GROUP(g), padded, view);
    }
}

void crp_component_predict(const crp_product *product, crp_component *table, const int32_t *held,
                           double *scores) {
    static const int32_t none[CRP_LANES];
    memset(scores, 0, CRP_LANES * sizeof *scores);
    EACH_GROUP(g) {
        FAMILY(g)->predict(GROUP(g), table->parts[g], held ? held : none, scores);
    }
}

void crp_component_distance(const crp_product *product, crp_component *table, double *squares) {
    memset(squares, 0, CRP_LANES * sizeof *squares);
    EACH_GROUP(g) {
        FAMILY(g)->distance(GROUP(g), table->parts[g], squares);
    }
}

double crp_component_marginal(const crp_product *product, crp_component *table) {
    double total = 0;
    EACH_GROUP(g) {
        total += FAMILY(g)->marginal(GROUP(g), table->parts[g]);
    }
    return total;
}

void crp_component_imitate(const crp_product *product, crp_component *table, crp_component *model) {
    EACH_GROUP(g) {
        if (FAMILY(g)->imitate)
            FAMILY(g)->imitate(GROUP(g), table->parts[g], model->parts[g]);
    }
}

bool crp_component_propose(const crp_product *product, crp_component *table, int32_t row) {
    EACH_GROUP(g) {
        if (FAMILY(g)->propose && !FAMILY(g)->propose(GROUP(g), table->parts[g], row))
            return false;
    }
    return true;
}

void crp_product_adopt(const crp_product *product, int32_t row) {
    EACH_GROUP(g) {
        if (FAMILY(g)->adopt)
            FAMILY(g)->adopt(GROUP(g), row);
    }
}

crp_status crp_product_pause(const crp_product *product) {
    EACH_GROUP(g) {
        if (GROUP(g)->work > SHIFT) {
            GROUP(g)->work = 0;
            return CRP_PAUSED;
        }
    }
    return CRP_OK;
}
