/* The softmax of each row's scores, for classes and for a mixture's components. Score k of row i is
 * scores[k * rows + i], for at most BC_CHUNK_ROWS rows. */
#pragma once

#include <stddef.h>

/* log_totals[i] = log Σ_k exp(score). The scores are overwritten. */
void bc_log_totals(double *scores, size_t count, size_t rows, double *log_totals);
/* The same, and each score becomes its share: exp(score - log total). */
void bc_shares(double *scores, size_t count, size_t rows, double *log_totals);
