/* Finding columns that add up to the constant in a formula with no intercept, as hand-made
 * indicators of every level do. */
#include "core/base/products.h"
#include "core/model/design/sweep.h"

#include <math.h>

/* Of a column's sum of squares: less than this is rounding. */
static const double least_residual = 1e-11;

/* The Gram matrix of the candidates, and after them the constant. */
typedef struct {
    const bc_table_reader *reader;
    size_t *effects, count;
    double *gram; /* [(count + 1)²], the lower half */
    double *columns, *work;
} candidates;

/* Values from 0 to 1 have a variance of at most mean (1 - mean). */
static bool may_be_share(const bc_design *design, const bc_effect *effect) {
    for (size_t p = 0; p < effect->count; p++) {
        if (design->variables[effect->parts[p].variable].factor || effect->cell_count != 1) {
            return false;
        }
    }
    bc_spread spread = design->summary.cells[effect->first_cell];
    return spread.mean > 0 && spread.sd * spread.sd <= spread.mean * (1 - spread.mean) + 1e-9;
}

static bc_status add_rows(void *context, size_t block, const bc_row_subset *rows, double *work,
                          bc_error *error) {
    (void)block, (void)error;
    const candidates *c = context;
    for (size_t k = 0; k < c->count; k++) {
        const bc_effect *effect = &c->reader->design->effects[c->effects[k]];
        bc_rescale(rows->count, bc_read_effect(c->reader, effect, rows, work).values, 0, 1,
                   c->columns + k * BC_CHUNK_ROWS);
    }
    double *ones = c->columns + c->count * BC_CHUNK_ROWS;
    bc_rescale(BC_CHUNK_ROWS, NULL, -1, 1, ones);
    if (rows->count > 0) {
        bc_add_gram((bc_columns){c->columns, c->count + 1, BC_CHUNK_ROWS}, ones, rows->count,
                    c->gram, c->count + 1, c->work);
    }
    return BC_OK;
}

/* Regresses the constant on the candidates, by a Cholesky factorisation that passes over those
 * which earlier ones explain. Leaves the weights in the last row, and gives whether they fit. */
static bool explains_constant(const candidates *c) {
    size_t size = c->count + 1;
    double *last = c->gram + c->count * size;
    for (size_t i = 0; i < size; i++) {
        double *row = c->gram + i * size;
        for (size_t j = 0; j < i; j++) {
            const double *earlier = c->gram + j * size;
            row[j] = earlier[j] > 0 ? (row[j] - bc_dot(row, earlier, j)) / earlier[j] : 0;
        }
        double residual = row[i] - bc_dot(row, row, i);
        row[i] = residual > least_residual * row[i] ? sqrt(residual) : 0;
    }
    for (size_t j = c->count; j-- > 0;) {
        const double *row = c->gram + j * size;
        last[j] = row[j] > 0 ? last[j] / row[j] : 0;
        for (size_t k = 0; k < j; k++) {
            last[k] -= last[j] * row[k];
        }
    }
    bool fits = last[c->count] == 0;
    for (size_t j = 0; j < c->count; j++) {
        fits &= fmin(fabs(last[j]), fabs(last[j] - 1)) < 1e-6;
    }
    return fits;
}

static bc_status search_list(bc_design *design, const bc_effect_list *list, const bc_table *table,
                             const bc_runtime *runtime, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_table_reader reader;
    candidates c = {&reader, .effects = BC_NEW(&scratch, size_t, list->effect_count)};
    double means = 0;
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t e = list->first_effect; e < list->first_effect + list->effect_count; e++) {
        if (may_be_share(design, &design->effects[e])) {
            c.effects[c.count++] = e;
            means += design->summary.cells[design->effects[e].first_cell].mean;
        }
    }
    if (means < 1 - 1e-9) {
        return BC_OK;
    }
    size_t size = c.count + 1;
    c.gram = BC_NEW(&scratch, double, size *size);
    c.columns = BC_NEW(&scratch, double, size *BC_CHUNK_ROWS);
    c.work = BC_NEW(&scratch, double, size *BC_CHUNK_ROWS);
    BC_TRY(bc_reader_open(design, table, BC_BIND_FIT, runtime, &scratch, &reader, error));
    bc_runtime in_order = bc_runtime_inline(runtime);
    BC_TRY(bc_sweep_run(&(bc_sweep){&reader, design->work_size, add_rows, &c}, &in_order, error));
    bc_numbers *found = &design->summary.constant_effects;
    for (size_t k = 0, count = explains_constant(&c) ? c.count : 0; k < count; k++) {
        if (c.gram[c.count * size + k] > 0.5) {
            found->items[found->count++] = (double)c.effects[k];
        }
    }
    return BC_OK;
}

/* The effect of factors that keep all their levels, as g in 0 + g + x, or NULL. */
static bc_effect *spanning_factors(const bc_design *design, const bc_effect_list *list) {
    for (size_t e = list->first_effect; e < list->first_effect + list->effect_count; e++) {
        if (bc_has_only_factors(design, &design->effects[e], true)) {
            return &design->effects[e];
        }
    }
    return NULL;
}

static bool lacks_constant(const bc_model *model, const bc_effect_list *list) {
    return !list->intercept && !list->group && model->family->input == BC_INPUT_REGRESSION &&
           model->spec->standardize && !model->design->summary.plain;
}

bc_status bc_design_find_constants(const bc_model *model, bc_design *design, const bc_table *table,
                                   const bc_runtime *runtime, bc_arena *arena, bc_error *error) {
    design->summary.constant_effects.items = BC_NEW(arena, double, design->effect_count);
    BC_TRY(bc_arena_status(arena, error));
    for (const bc_effect_list *l = design->lists; l < design->lists + design->list_count; l++) {
        if (lacks_constant(model, l) && !spanning_factors(design, l)) {
            BC_TRY(search_list(design, l, table, runtime, error));
        }
    }
    return BC_OK;
}

bc_status bc_design_mark_constants(const bc_model *model, bc_design *design, bc_error *error) {
    bc_numbers found = design->summary.constant_effects;
    for (size_t k = 0; k < found.count; k++) {
        if (!(found.items[k] >= 0 && found.items[k] < (double)design->effect_count)) {
            return BC_FAIL(error, BC_ERR_CORRUPT, "The saved constant does not fit the model.");
        }
        design->effects[(size_t)found.items[k]].in_constant = true;
    }
    for (const bc_effect_list *l = design->lists; l < design->lists + design->list_count; l++) {
        bc_effect *spanning = lacks_constant(model, l) ? spanning_factors(design, l) : NULL;
        if (spanning) {
            spanning->in_constant = true;
        }
    }
    return BC_OK;
}
