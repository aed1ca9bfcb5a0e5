#include "stirling.h"

double crp_stirling_excess_alone(double z, double h) {
    return crp_stirling_excess_body(CRP_ALONE, z, h);
}

double crp_stirling_bend_alone(double z, double gap) {
    return crp_stirling_bend_body(CRP_ALONE, z, gap);
}
