/* How close a coreset's posterior is to the full one, measured on all rows. */
#pragma once

#include "core/select/evidence.h"
#include "core/select/reference.h"
#include "core/select/verdict.h"

typedef enum {
    BC_CHECK_LAPLACE, /* at draws from the two Laplace approximations */
    BC_CHECK_NUTS,    /* at NUTS draws of the coreset's posterior, beside any of those */
    BC_CHECK_HELD_OUT /* at the user's draws of the full posterior */
} bc_check;

/* The most draws in one check's evidence. */
enum { BC_CHECK_EVIDENCE = 320 };

typedef struct {
    double kl; /* in nats: the largest of the check's estimates */
    /* What the error at other modes could add. It is part of `kl`, except in a family whose
     * likelihood has no bound: there any weighted rows have higher modes, that chains seldom find.
     */
    double other_modes_kl;
    double quantiles_kl; /* the largest of its comparisons': part of `kl` */
    double escape_kl;    /* what a chain that leaves a corrected coreset would add: part of `kl` */
    bc_verdict verdict;
    bc_doubt doubt;
    bc_check check;
    const bc_laplace *posterior; /* the coreset's, or NULL if it has no proper mode */
    bc_comparison at_own_draws;  /* with BC_CHECK_NUTS */
    bc_evidence evidence;
} bc_quality;

/* Each `attempt` has draws of its own. */
bc_status bc_quality_check(const bc_reference *reference, const bc_data *coreset, uint64_t attempt,
                           bc_arena *arena, bc_quality *quality, bc_error *error);
/* The KL of a uniform sample of as many rows, with no remainder. Beside a corrected coreset, it is
 * from the reference's draws alone. */
bc_status bc_uniform_kl(const bc_reference *reference, const bc_rows *coreset, double *kl,
                        bc_error *error);
/* About how many bytes a reference and its checks need. */
size_t bc_quality_memory(const bc_model *model);
