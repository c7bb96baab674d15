/* A group's parameters. Each level's effects are N(0, Λ Λᵀ), where row t of the lower triangular Λ
 * is the standard deviation of term t times a unit vector. θ holds the logs of those, and the
 * inverse tanh of the partial correlations (Lewandowski, Kurowicka and Joe 2009), row by row.
 *
 * Matrices here are width × width and row-major. */
#pragma once

#include "core/model/model.h"

enum { BC_MAX_GROUP_TERMS = 32, BC_GROUP_SQUARE = BC_MAX_GROUP_TERMS * BC_MAX_GROUP_TERMS };

typedef struct bc_group {
    const bc_term_list *list;
    size_t predictor;
    size_t levels, width;
    size_t first_sd, first_correlation, correlation_count;
    size_t first_effect; /* level by level */
    double lkj;          /* the shape of the correlations' prior */
} bc_group;

/* Λ */
void bc_group_root(const bc_group *group, const double *theta, double *root);
/* (Λ Λᵀ)⁻¹ */
void bc_group_precision(const bc_group *group, const double *theta, double *precision);
/* Adds to `gradient` what follows from a function's derivatives by the entries of that precision.
 */
void bc_group_pull_back(const bc_group *group, const double *theta, const double *by_precision,
                        double *gradient);

/* Of the effects and the correlations. The standard deviations have priors of their own. */
void bc_group_add_log_prior(const bc_model *model, const bc_group *group, const double *theta,
                            bc_derivatives *sums);
/* Sets the group's correlations among the model's reported values. */
void bc_group_report(const bc_group *group, const double *theta, double *reported);

/* The effects of a level that the fit never saw: a function of θ and the level's key alone. */
void bc_group_draw_level(const bc_group *group, const double *theta, uint64_t key, double *effects);
