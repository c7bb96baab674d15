/* The derivatives of a Gaussian mixture's log-likelihood, as entries of bc_family. */
#pragma once

#include "core/model/model.h"

size_t bc_mixture_derivatives_work(const bc_model *model);
void bc_mixture_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                bc_derivatives *sums, double *work);
void bc_mixture_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                        size_t coordinate, double *out, double *work);
