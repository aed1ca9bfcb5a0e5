#include "buffet.h"

#include <math.h>

#include "sticks.h"
#include "math/variates.h"

enum { STEPS_BETWEEN_PAUSES = 1 << 16 };

void crp_buffet_init(crp_buffet *buffet, const crp_process *process, double mass, int64_t n,
                     const crp_twister *twister) {
    *buffet =
        (crp_buffet){.process = *process, .twister = *twister, .n = n, .rate = mass, .taker = n};
    buffet->next_dish = crp_draw_exponential(&buffet->twister);
}

/* The weight against a dish that the present customer was the first to try. */
static double against(const crp_buffet *buffet) {
    return buffet->process.concentration + buffet->process.discount + (double)buffet->first;
}

static void next_customer(crp_buffet *buffet) {
    buffet->next_dish -= buffet->rate;
    buffet->rate *= against(buffet) / (buffet->process.concentration + (double)(buffet->first + 1));
    buffet->first++;
}

static void new_dish(crp_buffet *buffet) {
    crp_break sides =
        crp_stick_break(&buffet->twister, 1 - buffet->process.discount, against(buffet));
    buffet->hazard = sides.taken < sides.left ? -log1p(-sides.taken) : -log(sides.left);
    buffet->taker = buffet->first;
    buffet->dishes++;
    buffet->next_dish += crp_draw_exponential(&buffet->twister);
}

static void next_taker(crp_buffet *buffet) {
    double passing = crp_draw_exponential(&buffet->twister) / buffet->hazard;
    int64_t behind = buffet->n - buffet->taker - 1;
    buffet->taker += 1 + (passing < (double)behind ? (int64_t)passing : behind);
}

crp_status crp_buffet_run(crp_buffet *buffet, int32_t *places, int32_t *dishes, crp_error *error) {
    for (int step = 0; step < STEPS_BETWEEN_PAUSES; step++) {
        if (buffet->taker < buffet->n) {
            if (buffet->taken++ == INT32_MAX)
                return crp_fail(error, CRP_INVALID,
                                "this buffet passed the limit of 2^31 - 1 dishes taken");
            int32_t place = places[buffet->taker]++;
            if (dishes)
                dishes[place] = (int32_t)(buffet->dishes - 1);
            next_taker(buffet);
        } else if (buffet->first == buffet->n) {
            return CRP_OK;
        } else if (buffet->next_dish < buffet->rate) {
            new_dish(buffet);
        } else {
            next_customer(buffet);
        }
    }
    return CRP_PAUSED;
}
