/* A model's `where`. As in R, a test of a missing value is neither true nor false, and & and |
 * decide without it where they can. */
#pragma once

#include "core/model/design/reader.h"

/* In this order, "and" is the least of two and "or" the greatest. */
enum { BC_FALSE, BC_UNDECIDED, BC_TRUE };

typedef struct bc_condition {
    enum {
        BC_TEST,       /* the variable is not 0 */
        BC_MEMBERSHIP, /* the same, and false where it is missing */
        BC_ABSENCE,    /* the variable is missing */
        BC_NOT,
        BC_AND,
        BC_OR
    } kind;
    size_t variable;
    const struct bc_condition *operands;
    size_t operand_count;
} bc_condition;

/* Sets truths[i] for each of the rows. */
void bc_condition_holds(const bc_table_reader *reader, const bc_condition *condition,
                        const bc_row_subset *rows, uint8_t *truths, double *work);
