#include "core/select/algorithms.h"

#include <math.h>

enum {
    /* Rows times their width, that a sampler gets through as quickly as a coreset is found. */
    FEW_VALUES = 4000,
    /* Parameters. Rows alone need about half their square. */
    NARROW = 16,
    MOST_FOR_SELECTOR = 48,
    /* Memory is asked for up to this many rows. More are taken only if it happens to be there. */
    MOST_RESERVED_ROWS = 1000000
};

/* Past this share of the rows, the remainder and the check cost as much as they save. */
static const double most_corrected_share = 0.4;

static bc_coreset_settings for_selector(const bc_coreset_settings *settings) {
    bc_coreset_settings own = *settings;
    own.size = settings->target_kl > 0 ? bc_min(settings->size, BC_DEFAULT_MOST_ROWS) : own.size;
    return own;
}

static bool selector_may_serve(const bc_model *model) {
    return !model->pivots && model->dimension <= MOST_FOR_SELECTOR;
}

void bc_coreset_memory(const bc_model *model, const bc_coreset_settings *settings, size_t threads,
                       size_t *least, size_t *wanted) {
    *least = *wanted = 0;
    if (settings->algorithm == BC_BY_SELECTOR) {
        bc_selector_search_memory(model, settings, threads, least, wanted);
        return;
    }
    if (settings->algorithm == BC_AUTOMATIC && selector_may_serve(model)) {
        bc_coreset_settings own = for_selector(settings);
        bc_selector_search_memory(model, &own, threads, least, wanted);
    }
    size_t most = bc_min(bc_min(settings->size, (size_t)model->rows_used), MOST_RESERVED_ROWS);
    *least = bc_max(*least, bc_corrected_memory(model, bc_corrected_first_size(model, settings)));
    *wanted = bc_max(bc_max(*least, *wanted), bc_corrected_memory(model, most));
}

static bc_status take_all_rows(const bc_coreset_settings *settings, bc_arena *arena,
                               bc_coreset *coreset, bc_error *error) {
    bc_coreset_settings all = *settings;
    all.target_kl = 0;
    return bc_corrected_search(&all, 1, arena, coreset, error);
}

static bool is_final(const bc_coreset *coreset) {
    return coreset->quality.verdict == BC_GOOD || coreset->quality.doubt != BC_NO_DOUBT;
}

/* A remainder is quickest wherever the posterior is near a Gaussian, and a selector where it is not
 * and has few parameters. What is not good is followed by the next choice. */
static bc_status choose(const bc_coreset_settings *settings, bc_arena *arena, bc_coreset *coreset,
                        bc_error *error) {
    const bc_reference *reference = &coreset->reference;
    const bc_model *model = reference->data->model;
    size_t rows = (size_t)model->rows_used, budget = reference->data->runtime->memory_budget;
    bool may_take_all =
        settings->size >= rows && (budget == 0 || bc_corrected_memory(model, rows) <= budget);
    if (may_take_all && rows * model->width <= FEW_VALUES) {
        return take_all_rows(settings, arena, coreset, error);
    }
    bool general = !model->family->distribution;
    bool by_selector =
        selector_may_serve(model) && !bc_remainder_is_exact(model) &&
        (general || (model->dimension <= NARROW && reference->normality != BC_GAUSSIAN));
    if (by_selector) {
        bc_coreset_settings own = for_selector(settings);
        BC_TRY(bc_selector_search(&own, arena, coreset, error));
        if (is_final(coreset) || !may_take_all) {
            return BC_OK;
        }
        *coreset = (bc_coreset){.reference = *reference};
    }
    return general && by_selector
               ? take_all_rows(settings, arena, coreset, error)
               : bc_corrected_search(settings, most_corrected_share, arena, coreset, error);
}

static bc_status search(const bc_coreset_settings *settings, bc_arena *arena, bc_coreset *coreset,
                        bc_error *error) {
    switch (settings->algorithm) {
    case BC_CORRECTED:
        return bc_corrected_search(settings, 1, arena, coreset, error);
    case BC_AUTOMATIC:
        return choose(settings, arena, coreset, error);
    default:
        return bc_selector_search(settings, arena, coreset, error);
    }
}

bc_status bc_coreset_build(const bc_data *data, const bc_coreset_settings *settings,
                           bc_arena *arena, bc_coreset *coreset, bc_error *error) {
    *coreset = (bc_coreset){0};
    BC_TRY(bc_reference_fit(data, settings->seed, arena, &coreset->reference, error));
    BC_TRY(search(settings, arena, coreset, error));
    bc_stop_reason *reason = &coreset->selection.stop_reason;
    if (coreset->quality.kl <= settings->target_kl && settings->target_kl > 0) {
        *reason = BC_STOP_TARGET_KL;
    } else if (*reason == BC_STOP_TARGET_KL) {
        *reason = BC_STOP_CONVERGED; /* on its own draws, which the check did not bear out */
    }
    bc_progress(data->runtime, "check", 0.92);
    return bc_uniform_kl(&coreset->reference, &coreset->selection.rows, &coreset->uniform_kl,
                         error);
}
