#include "core/infer/flow.h"

#include "core/base/simd.h"
#include "core/infer/draws.h"
#include "core/infer/metric.h"

#include <cblas.h>
#include <string.h>

/* Of position + gradient, which for a standard normal is its centre at every draw. */
static const double most_variance = 0.1, skewed_variance = 0.3;

bc_flow bc_flow_new(bc_arena *arena, size_t dimension, size_t adapted) {
    return (bc_flow){.dimension = dimension,
                     .adapted = adapted,
                     .drifting = adapted,
                     .center = BC_NEW(arena, double, adapted),
                     .rotates = BC_NEW(arena, double, adapted),
                     .thetas = BC_NEW(arena, double, (BC_FLOW_DRAWS * adapted)),
                     .gradients = BC_NEW(arena, double, (BC_FLOW_DRAWS * adapted))};
}

void bc_flow_observe(bc_flow *flow, const double *theta, const double *gradient) {
    size_t d = flow->adapted, place = flow->observed++ % BC_FLOW_DRAWS * d;
    memcpy(flow->thetas + place, theta, d * sizeof *theta);
    memcpy(flow->gradients + place, gradient, d * sizeof *gradient);
}

void bc_flow_choose(bc_flow *flow, const double *root, const double *origin) {
    int d = (int)flow->adapted;
    bool enough = flow->observed >= BC_FLOW_DRAWS;
    for (size_t s = 0; s < BC_FLOW_DRAWS && enough; s++) {
        double *sum = flow->thetas + s * d;
        cblas_daxpy(d, -1, origin, 1, sum, 1);
        cblas_dtrsv(CblasRowMajor, CblasUpper, CblasNoTrans, CblasNonUnit, d, root, d, sum, 1);
        bc_metric_force(root, d, flow->gradients + s * d, flow->center);
        cblas_daxpy(d, 1, flow->center, 1, sum, 1);
    }
    flow->observed = flow->drifting = 0;
    flow->skewed = false;
    for (int j = 0; j < d; j++) {
        double sums[BC_FLOW_DRAWS], mean = 0;
        for (size_t s = 0; s < BC_FLOW_DRAWS; s++) {
            sums[s] = flow->thetas[s * d + j];
            mean += sums[s] / BC_FLOW_DRAWS;
        }
        /* A chain that has not moved shows no variance, and nothing else either. */
        double variance = bc_variance(sums, BC_FLOW_DRAWS);
        bool moved = flow->gradients[j] != flow->gradients[(BC_FLOW_DRAWS - 1) * d + j];
        bool rotates = enough && moved && variance < most_variance;
        flow->rotates[j] = rotates;
        flow->center[j] = rotates ? mean : 0;
        flow->drifting += !rotates;
        flow->skewed |= enough && variance > skewed_variance;
    }
}

BC_KERNEL void bc_flow_subtract(const bc_flow *flow, const double *position, double *force) {
    for (size_t j = 0; j < flow->adapted; j++) {
        force[j] += flow->rotates[j] * (position[j] - flow->center[j]);
    }
#pragma omp simd
    for (size_t j = flow->adapted; j < flow->dimension; j++) {
        force[j] += position[j];
    }
}

BC_KERNEL void bc_flow_move(const bc_flow *flow, double time, double *position, double *momentum) {
    bool any = flow->drifting < flow->dimension;
    double cosine = any ? cos(time) : 1, sine = any ? sin(time) : 0;
    for (size_t j = 0; j < flow->adapted; j++) {
        double offset = position[j] - flow->center[j];
        if (flow->rotates[j] > 0) {
            position[j] = flow->center[j] + cosine * offset + sine * momentum[j];
            momentum[j] = cosine * momentum[j] - sine * offset;
        } else {
            position[j] += time * momentum[j];
        }
    }
#pragma omp simd
    for (size_t j = flow->adapted; j < flow->dimension; j++) {
        double earlier = position[j];
        position[j] = cosine * earlier + sine * momentum[j];
        momentum[j] = cosine * momentum[j] - sine * earlier;
    }
}
