/* From cells and their spreads to a model's named and scaled terms. */
#include "core/model/design/design.h"
#include "core/model/design/names.h"

#include <float.h>
#include <math.h>

/* Many cells of an interaction can be empty, so there may be more cells than parameters. */
enum { MAX_CELLS = 10 * BC_MAX_PARAMETERS, NAMED_IN_WARNING = 20 };

static const char *effects_pointer(const bc_model *model) {
    if (model->family->input != BC_INPUT_REGRESSION) {
        return model->family->input == BC_INPUT_COLUMNS ? "/columns" : "";
    }
    return model->spec->formula ? "/formula" : "/predictors";
}

static bc_status fail_too_many(const bc_model *model, const bc_design *design, bc_error *error) {
    const bc_variable *widest = design->variables + design->effects->parts->variable;
    for (size_t v = 0; v < design->variable_count; v++) {
        if (design->variables[v].levels.count > widest->levels.count) {
            widest = &design->variables[v];
        }
    }
    if (!widest->factor) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, effects_pointer(model),
                             "The model has more than %d parameters. Use fewer columns.",
                             BC_MAX_PARAMETERS);
    }
    return BC_FAIL_DATA(error, BC_ERR_LIMIT, effects_pointer(model), -1, widest->sources->column,
                        "The model has more than %d parameters. Use fewer terms or levels: "
                        "\"%.100s\" has the most, %zu.",
                        BC_MAX_PARAMETERS, widest->label, widest->levels.count);
}

bc_status bc_design_count_cells(const bc_model *model, bc_design *design, bc_error *error) {
    for (bc_effect *e = design->effects; e < design->effects + design->effect_count; e++) {
        e->first_cell = design->cell_count;
        e->cell_count = 1;
        for (size_t p = 0; p < e->count && e->cell_count <= MAX_CELLS; p++) {
            e->cell_count *= bc_part_width(design, e->parts[p]);
        }
        design->cell_count += e->cell_count;
        if (design->cell_count > MAX_CELLS && model->family->input != BC_INPUT_DRAWS) {
            return fail_too_many(model, design, error);
        }
    }
    return BC_OK;
}

size_t bc_cell_level(const bc_design *design, const bc_effect *effect, size_t cell,
                     size_t position) {
    for (size_t p = 0; p < position; p++) {
        cell /= bc_part_width(design, effect->parts[p]);
    }
    bc_effect_part part = effect->parts[position];
    bool skips = design->variables[part.variable].factor && !part.all_levels;
    return cell % bc_part_width(design, part) + skips;
}

/* An effect with no cells is named without levels. */
static bc_term term_of(const bc_design *design, const bc_effect *effect, size_t cell,
                       bc_arena *arena) {
    BC_SCRATCH_BUFFER(name);
    bc_term term = {.scale = 1, .indicator = true};
    for (size_t p = 0; p < effect->count; p++) {
        const bc_variable *variable = &design->variables[effect->parts[p].variable];
        bc_buffer_printf(&name, "%s%s", p ? ":" : "", variable->label);
        if (variable->factor && effect->cell_count) {
            bc_buffer_printf(&name, "[%s]",
                             variable->levels.items[bc_cell_level(design, effect, cell, p)]);
        }
        term.indicator &= variable->factor || (!variable->program && variable->sources->equals);
    }
    arena->failed |= name.failed;
    term.name = bc_arena_printf(arena, "%s", name.failed ? "" : name.bytes);
    if (effect->cell_count) {
        term.mean = design->summary.cells[effect->first_cell + cell].mean;
        term.sd = design->summary.cells[effect->first_cell + cell].sd;
    }
    return term;
}

/* Variation at the level of rounding is none. */
static bool is_constant(double mean, double sd) {
    return sd <= DBL_EPSILON * fabs(mean);
}

static bool can_shift(const bc_model *model) {
    return model->has_intercept || model->family->input == BC_INPUT_COLUMNS;
}

/* With no intercept to take up a shift, the scale is the root mean square, as in R's scale(). */
static void standardize(const bc_model *model, bc_spread spread, double *center, double *scale) {
    *center = can_shift(model) ? spread.mean : 0;
    *scale = can_shift(model) ? spread.sd : hypot(spread.mean, spread.sd);
}

static bc_status fail_overflow(const bc_variable *variable, const char *name, bc_error *error) {
    return BC_FAIL_DATA(error, BC_ERR_DATA, variable->pointer, -1, variable->sources->column,
                        "The values of \"%.200s\" are too large to square. Rescale them.", name);
}

static bc_status set_response(bc_model *model, const bc_design *design, bc_error *error) {
    model->width = model->term_count;
    model->response_at = design->response < 0 ? -1 : (ptrdiff_t)model->width++;
    model->offset_at = design->offset < 0 ? -1 : (ptrdiff_t)model->width++;
    model->trials_at = design->trials < 0 ? -1 : (ptrdiff_t)model->width++;
    model->response_scale = 1;
    if (design->response < 0) {
        return BC_OK;
    }
    const bc_variable *response = &design->variables[design->response];
    bc_spread spread = design->summary.response;
    model->classes = response->levels;
    if (model->family->response != BC_RESPONSE_REAL) {
        return BC_OK;
    }
    if (!isfinite(spread.sd) || !isfinite(spread.mean)) {
        return fail_overflow(response, response->label, error);
    }
    if (is_constant(spread.mean, spread.sd)) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, response->pointer, -1, response->sources->column,
                            "The response \"%.100s\"%s is %.15g in every used row, so there is "
                            "nothing to model.",
                            response->label, design->offset < 0 ? "" : ", less its offset,",
                            spread.mean);
    }
    if (model->spec->standardize) {
        standardize(model, spread, &model->response_center, &model->response_scale);
    }
    return BC_OK;
}

typedef struct {
    bc_buffer names;
    size_t count;
} dropped_terms;

static void free_dropped(dropped_terms *dropped) {
    bc_buffer_free(&dropped->names);
}

static void drop(dropped_terms *dropped, const char *name) {
    if (dropped->count < NAMED_IN_WARNING) {
        bc_buffer_printf(&dropped->names, "%s\"%s\"", dropped->count ? ", " : "", name);
    } else if (dropped->count == NAMED_IN_WARNING) {
        bc_buffer_printf(&dropped->names, ", and more");
    }
    dropped->count++;
}

static bc_status add_terms(bc_model *model, const bc_design *design, bc_term *terms,
                           ptrdiff_t *term_of_cell, dropped_terms *dropped, bc_arena *arena,
                           bc_error *error) {
    bc_input input = model->family->input;
    bool as_is = input == BC_INPUT_EXPRESSION || input == BC_INPUT_DRAWS;
    for (const bc_effect *e = design->effects; e < design->effects + design->effect_count; e++) {
        for (size_t cell = 0; cell < bc_max(e->cell_count, 1); cell++) {
            bc_term term = term_of(design, e, cell, arena);
            BC_TRY(bc_arena_status(arena, error));
            if (!isfinite(term.sd) || !isfinite(term.mean)) {
                return fail_overflow(&design->variables[e->parts->variable], term.name, error);
            }
            /* With no intercept, a constant that is not 0 stands in for one. */
            if (!as_is && is_constant(term.mean, term.sd) && (can_shift(model) || term.mean == 0)) {
                drop(dropped, term.name);
                continue;
            }
            if (!as_is && model->spec->standardize) {
                standardize(model, (bc_spread){term.mean, term.sd}, &term.center, &term.scale);
                term.scale = term.indicator ? 1 : term.scale;
            }
            term_of_cell[e->first_cell + cell] = (ptrdiff_t)model->term_count;
            terms[model->term_count++] = term;
        }
    }
    return bc_buffer_status(&dropped->names, error);
}

bc_status bc_design_set_terms(bc_model *model, bc_design *design, bc_arena *arena,
                              bc_strings *warnings, bc_error *error) {
    const bc_table_summary *summary = &design->summary;
    bool normalize = model->spec->normalize_weights;
    model->rows_used = summary->rows;
    model->total_weight = normalize ? (double)summary->rows : summary->weight;
    design->weight_scale = model->total_weight / summary->weight;

    bc_term *terms = BC_NEW(arena, bc_term, design->cell_count + 1);
    ptrdiff_t *term_of_cell = BC_NEW(arena, ptrdiff_t, design->cell_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t cell = 0; cell < design->cell_count; cell++) {
        term_of_cell[cell] = -1;
    }
    model->terms = terms;
    design->term_of_cell = term_of_cell;
    model->has_intercept = design->intercept;
    if (design->intercept) {
        terms[model->term_count++] = (bc_term){"Intercept", .scale = 1, .mean = 1};
    }
    dropped_terms dropped __attribute__((cleanup(free_dropped))) = {0};
    BC_TRY(add_terms(model, design, terms, term_of_cell, &dropped, arena, error));
    if (!model->term_count) {
        return BC_FAIL_FIELD(error, BC_ERR_DATA, effects_pointer(model), "%s",
                             model->family->input == BC_INPUT_REGRESSION
                                 ? "The model has no intercept, and no term that varies. Add one."
                                 : "There is no numeric column that varies. The model needs one.");
    }
    if (model->term_count > BC_MAX_PARAMETERS && model->family->input != BC_INPUT_DRAWS) {
        return fail_too_many(model, design, error);
    }
    if (dropped.count) {
        bc_strings_add(warnings, arena, "Dropped %zu constant term%s: %s.", dropped.count,
                       dropped.count == 1 ? "" : "s", dropped.names.bytes);
    }
    BC_TRY(bc_arena_status(arena, error));
    return set_response(model, design, error);
}
