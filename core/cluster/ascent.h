/* Full-batch steps that leap ahead. Overlapping clusters trade rows so slowly that hundreds of
 * plain steps each gain next to nothing. So every third step starts from where the two before it
 * were heading: SQUAREM (Varadhan and Roland 2008), on the moments. */
#pragma once

#include "core/cluster/mixture.h"
#include "core/model/data.h"

enum { BC_STEPS_A_LEAP = 3 };

typedef struct {
    double *path[2]; /* the moments before each plain step since the last leap */
    size_t known;    /* how many of those there are */
    size_t count;    /* of their clusters */
    double longest;  /* the next leap's bound, in plain steps */
    bc_mixture trial;
} bc_ascent;

/* For this mixture, or a copy, with no more clusters than its capacity. */
bc_status bc_ascent_new(const bc_mixture *mixture, bc_arena *arena, bc_ascent *ascent,
                        bc_error *error);
/* A step that gains at least as much as none. */
bc_status bc_ascent_step(bc_ascent *ascent, const bc_data *data, bc_mixture *mixture,
                         bc_error *error);
