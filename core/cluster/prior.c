#include "core/cluster/prior.h"

#include <string.h>

bc_cluster_prior bc_cluster_prior_new(bc_shape shape, bc_arena *arena) {
    return (bc_cluster_prior){.shape = shape,
                              .mean = BC_NEW(arena, double, shape.dimension),
                              .variance = BC_NEW(arena, double, shape.dimension),
                              .strength = BC_NEW(arena, double, shape.dimension),
                              .resolution = BC_NEW(arena, double, shape.dimension)};
}

void bc_cluster_prior_copy(bc_cluster_prior *to, const bc_cluster_prior *from) {
    size_t bytes = from->shape.dimension * sizeof(double);
    bc_cluster_prior copy = *from;
    copy.mean = memcpy(to->mean, from->mean, bytes);
    copy.variance = memcpy(to->variance, from->variance, bytes);
    copy.strength = memcpy(to->strength, from->strength, bytes);
    copy.resolution = memcpy(to->resolution, from->resolution, bytes);
    *to = copy;
}
