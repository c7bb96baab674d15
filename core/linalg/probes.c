#include "core/linalg/probes.h"

#include "core/base/random.h"

#include <math.h>

void bc_probe(size_t order, size_t most, size_t index, double *z) {
    bc_random random = bc_random_stream(0, "probes", index);
    const double sizes[] = {-1 / sqrt((double)most), 1 / sqrt((double)most)};
    uint64_t bits = 0;
    for (size_t j = 0; j < order; j++) {
        bits = j % 64 == 0 ? bc_random_bits(&random) : bits >> 1;
        z[j] = order <= most ? j == index : sizes[bits & 1];
    }
}
