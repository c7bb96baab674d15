#include "core/base/random.h"

#include <Random123/philox.h>
#include <math.h>

bc_random bc_random_stream(uint64_t seed, const char *purpose, uint64_t index) {
    uint64_t hash = 0xCBF29CE484222325U; /* FNV-1a */
    for (const char *letter = purpose; *letter; letter++) {
        hash = (hash ^ (unsigned char)*letter) * 0x100000001B3U;
    }
    return (bc_random){.key = {seed, hash}, .index = index};
}

void bc_random_seek(bc_random *random, uint64_t index) {
    random->index = index;
    random->position = 0;
}

uint64_t bc_random_bits(bc_random *random) {
    if (random->position % 4 == 0) {
        philox4x64_ctr_t counter = {{random->position / 4, random->index, 0, 0}};
        philox4x64_key_t key = {{random->key[0], random->key[1]}};
        philox4x64_ctr_t bits = philox4x64(counter, key);
        for (size_t i = 0; i < 4; i++) {
            random->ready[i] = bits.v[i];
        }
    }
    return random->ready[random->position++ % 4];
}

double bc_random_uniform(bc_random *random) {
    return ((double)(bc_random_bits(random) >> 12) + 0.5) * 0x1p-52;
}

uint64_t bc_random_below(bc_random *random, uint64_t bound) {
    /* The bias is at most bound / 2^64. */
    return (uint64_t)(((__uint128_t)bc_random_bits(random) * bound) >> 64);
}

double bc_random_normal(bc_random *random) {
    double radius = sqrt(-2 * log(bc_random_uniform(random))); /* Box-Muller */
    return radius * cos(2 * M_PI * bc_random_uniform(random));
}

/* Marsaglia and Tsang 2000. Below shape 1, Gamma(a) = Gamma(a + 1) · U^(1/a). */
double bc_random_gamma(bc_random *random, double shape) {
    if (!(shape > 0) || isinf(shape)) {
        return shape >= 0 ? shape : NAN;
    }
    double boost = shape < 1 ? pow(bc_random_uniform(random), 1 / shape) : 1;
    double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double x = bc_random_normal(random), root = 1 + c * x, v = root * root * root;
        if (v > 0 && log(bc_random_uniform(random)) < x * x / 2 + d * (1 - v + log(v))) {
            return boost * d * v;
        }
    }
}
