/* Successes in trials, with the chance P(Z ≤ η) for a normal or extreme Z: the probit and cloglog
 * links. With no trials in the rows, each has one. */
#pragma once

#include "core/model/families/distribution.h"

extern const bc_distribution bc_bernoulli_probit, bc_bernoulli_cloglog;
extern const bc_distribution bc_binomial_probit, bc_binomial_cloglog;

/* out[i] = log (trials choose y) */
void bc_log_ways(const bc_outcomes *outcomes, double *out);
/* As bc_family.pearson, for rows with trials. */
double bc_successes_pearson(const bc_model *model, const bc_rows *rows, const double *theta,
                            double *work);
