/* A level's rows move with its effect, so their errors beyond second order add up to two numbers.
 * A few rows can match both, where a sample would need dozens to come near (Deville and Särndal
 * 1992). */
#pragma once

#include "core/select/roughness.h"

/* factors[i] is 1 over candidate i's chance if it is in the sample, and otherwise 0. Those above 1
 * are changed as little as makes each stratum's errors add up to all rows'. They stay positive. */
bc_status bc_calibrate(bc_candidates candidates, double *factors, bc_error *error);
