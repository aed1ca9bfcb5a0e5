/* A few rounds of k-means from k-means++ seeds. Plain distance sees gaps between groups that a
 * cluster's own covariance, stretched over all of them, hides. */
#ifndef CRP_MIXTURE_KMEANS_H
#define CRP_MIXTURE_KMEANS_H

#include "chain.h"

/* Gives each of the chain's first n members a side below k, which is at most 255. */
crp_status crp_kmeans(crp_chain *chain, int32_t n, int32_t k, crp_error *error);

#endif
