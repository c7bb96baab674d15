#include "core/select/stand_in.h"

#include "core/select/corrected.h"

enum { FEWEST_DRAWS = 900, ROWS_A_CHOSEN_ROW = 5, FEWEST_ROWS = 4000, MOST_ROWS = 16384 };

static const double share_of_goal = 0.1;

size_t bc_stand_in_size(const bc_model *model, size_t draws) {
    size_t size = bc_min((size_t)model->rows_used / ROWS_A_CHOSEN_ROW, MOST_ROWS);
    bool dense_regression = model->predictor_count > 0 && !model->pivots;
    return dense_regression && draws >= FEWEST_DRAWS && size >= FEWEST_ROWS ? size : 0;
}

bc_status bc_stand_in_for(const bc_reference *reference, size_t draws, double goal_kl,
                          bc_stand_in *stand_in, const bc_data **data, bc_error *error) {
    size_t size = bc_stand_in_size(reference->data->model, draws);
    *data = NULL;
    if (size == 0 || reference->normality == BC_GAUSSIAN || !reference->posterior->proper) {
        return BC_OK;
    }
    if (!stand_in->tried) {
        double kl = 0;
        BC_TRY(bc_corrected_sample(reference, size, &stand_in->arena, &stand_in->rows, error));
        stand_in->data = bc_data_of_rows(reference->data, &stand_in->rows);
        BC_TRY(bc_held_out_kl(reference, &stand_in->data, &kl, error));
        stand_in->tried = true;
        stand_in->usable = kl <= share_of_goal * goal_kl;
    }
    *data = stand_in->usable ? &stand_in->data : NULL;
    return BC_OK;
}
