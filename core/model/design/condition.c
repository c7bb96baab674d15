#include "core/model/design/condition.h"

#include <math.h>

static void test_variable(const bc_table_reader *reader, const bc_condition *test,
                          const bc_row_subset *rows, uint8_t *truths, double *work) {
    const double *values = bc_read_values(reader, test->variable, rows, work);
    uint8_t if_missing = test->kind == BC_TEST      ? BC_UNDECIDED
                         : test->kind == BC_ABSENCE ? BC_TRUE
                                                    : BC_FALSE;
    uint8_t if_not_zero = test->kind == BC_ABSENCE ? BC_FALSE : BC_TRUE;
    for (size_t i = 0; i < rows->count; i++) {
        truths[i] = isnan(values[i]) ? if_missing : values[i] != 0 ? if_not_zero : BC_FALSE;
    }
    /* A comparison gives 0 or 1 whatever it reads. */
    for (size_t s = 0; s < reader->design->variables[test->variable].source_count; s++) {
        const bc_column *column = reader->variables[test->variable].sources[s].column;
        for (size_t i = 0; column->missing && i < rows->count; i++) {
            int64_t row = bc_selected_row(rows, i) - reader->table->first_row;
            truths[i] = isnan(column->values[row]) ? if_missing : truths[i];
        }
    }
}

void bc_condition_holds(const bc_table_reader *reader, const bc_condition *condition,
                        const bc_row_subset *rows, uint8_t *truths, double *work) {
    if (condition->operand_count == 0) {
        test_variable(reader, condition, rows, truths, work);
        return;
    }
    bc_condition_holds(reader, condition->operands, rows, truths, work);
    for (size_t i = 0; condition->kind == BC_NOT && i < rows->count; i++) {
        truths[i] = (uint8_t)(BC_TRUE - truths[i]);
    }
    for (size_t k = 1; k < condition->operand_count; k++) {
        uint8_t other[BC_CHUNK_ROWS];
        bc_condition_holds(reader, &condition->operands[k], rows, other, work);
        for (size_t i = 0; i < rows->count; i++) {
            truths[i] =
                (other[i] < truths[i]) == (condition->kind == BC_AND) ? other[i] : truths[i];
        }
    }
}
