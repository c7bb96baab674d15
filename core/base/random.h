/* Counter-based random numbers (Philox). A stream is fixed by its seed, purpose and index, such as
 * a row or a chain, so no result depends on the order in which work runs. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key[2], index, position;
    uint64_t ready[4];
} bc_random;

bc_random bc_random_stream(uint64_t seed, const char *purpose, uint64_t index);
/* Moves to the start of the stream with the same seed and purpose, and this index. */
void bc_random_seek(bc_random *random, uint64_t index);

uint64_t bc_random_bits(bc_random *random);
/* In (0, 1). */
double bc_random_uniform(bc_random *random);
/* In [0, bound). */
uint64_t bc_random_below(bc_random *random, uint64_t bound);
double bc_random_normal(bc_random *random);
/* With rate 1. */
double bc_random_gamma(bc_random *random, double shape);
