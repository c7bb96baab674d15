/* One cluster's factor q(μ, Λ): the prior, updated by the cluster's moments. */
#pragma once

#include "core/cluster/prior.h"

/* A kernel is a record (offset, centre, W) that scores a row by offset - ½ |W (x - centre)|².
 * A full W is lower triangular. */

typedef struct {
    double evidence;      /* log ∫ p(rows | μ, Λ) p(μ, Λ) */
    double divergence;    /* KL(q ‖ prior) */
    double log_precision; /* E log |Λ| */
    double remoteness;    /* E (μ - prior mean)ᵀ Λ (μ - prior mean) */
    double offset;        /* the kernel's */
} bc_component;

/* Sets the record (ν, m, Ψ): q's degrees of freedom, mean, and inverse scale matrix. With a fixed
 * covariance only m has a meaning. */
void bc_component_posterior(const bc_cluster_prior *prior, const double *moments, double *record);
/* Sets the kernel whose score is E log p(x | μ, Λ). The evidence is not finite on overflow. */
bc_component bc_component_fit(const bc_cluster_prior *prior, const double *moments, double *kernel);
/* Sets the record (weight, E μ, E Λ⁻¹), with both triangles. */
void bc_component_summary(const bc_cluster_prior *prior, const double *moments, double *record);
/* Sets the kernel of a new row's density, and returns its power p. With y = W (x - centre), the
 * log density is offset - p log(1 + |y|²) if the covariance is full, offset - p Σ log(1 + y²) if it
 * is diagonal, and the kernel's own score if it is fixed. */
double bc_component_predictive(const bc_cluster_prior *prior, const double *moments,
                               double *kernel);

/* (WᵀW)[j, j], which is E Λ[j, j] for a fitted kernel. */
double bc_kernel_precision(bc_shape shape, const double *kernel, size_t j);
/* |W (point - centre)|². */
double bc_kernel_distance(bc_shape shape, const double *kernel, const double *point);
/* Σ f((degrees - j) / 2) over the columns, where j is 0 unless the covariance is full. */
double bc_wishart_sum(bc_shape shape, double (*f)(double), double degrees);
