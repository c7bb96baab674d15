/* From cells and their spreads to a model's named and scaled terms. */
#include "core/model/design/groupings.h"
#include "core/model/design/margins.h"
#include "core/model/design/names.h"

#include <float.h>
#include <math.h>

/* Many cells of an interaction can be empty, so there may be more cells than parameters. With fewer
 * cells than FEWEST_INDEXED, dense columns are quicker than looking each row's level up. */
enum { MAX_CELLS = 2 * BC_MAX_LEVELS, FEWEST_INDEXED = 8, NAMED_IN_WARNING = 20 };

static const char *effects_pointer(const bc_model *model) {
    if (model->family->input != BC_INPUT_REGRESSION) {
        return model->family->input == BC_INPUT_COLUMNS ? "/columns" : "";
    }
    return model->spec->formula ? "/formula" : "/predictors";
}

static bc_status fail_too_many(const bc_model *model, const bc_design *design, int most,
                               const char *what, bc_error *error) {
    const bc_variable *widest = design->variables + design->effects->parts->variable;
    for (size_t v = 0; v < design->variable_count; v++) {
        if (design->variables[v].levels.count > widest->levels.count &&
            !design->variables[v].grouping) {
            widest = &design->variables[v];
        }
    }
    if (!widest->factor) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, effects_pointer(model),
                             "The model has more than %d parameters. Use fewer columns.", most);
    }
    return BC_FAIL_DATA(error, BC_ERR_LIMIT, effects_pointer(model), -1, widest->sources->column,
                        "The model has more than %d parameters%s. Use fewer terms or levels: "
                        "\"%.100s\" has the most, %zu. A group term, such as (1 + x | g), takes "
                        "more.",
                        most, what, widest->label, widest->levels.count);
}

bc_status bc_design_count_cells(const bc_model *model, bc_design *design, bc_error *error) {
    for (bc_effect *e = design->effects; e < design->effects + design->effect_count; e++) {
        e->first_cell = design->cell_count;
        e->cell_count = 1;
        for (size_t p = 0; p < e->count && e->cell_count <= MAX_CELLS; p++) {
            e->cell_count *= bc_part_width(design, e->parts[p]);
        }
        design->cell_count += e->cell_count;
        if (bc_effect_width(design, e) > BC_MAX_PARAMETERS) {
            return BC_FAIL_FIELD(error, BC_ERR_LIMIT, effects_pointer(model),
                                 "An interaction of splines or polynomials has more than %d "
                                 "columns. Lower their `df` or degree.",
                                 BC_MAX_PARAMETERS);
        }
        if (design->cell_count > MAX_CELLS && model->family->input != BC_INPUT_DRAWS) {
            return fail_too_many(model, design, MAX_CELLS, "", error);
        }
    }
    design->work_size = bc_reader_work_size(design);
    return BC_OK;
}

size_t bc_effect_width(const bc_design *design, const bc_effect *effect) {
    size_t width = 1;
    for (size_t p = 0; p < effect->count && width <= MAX_CELLS; p++) {
        width *= bc_max(bc_basis_width(&design->variables[effect->parts[p].variable]), 1);
    }
    return width;
}

size_t bc_column_cell(const bc_design *design, const bc_effect *effect, size_t column) {
    size_t cell = 0, stride = 1;
    for (size_t p = 0; column > 0; p++) {
        size_t width = bc_max(bc_basis_width(&design->variables[effect->parts[p].variable]), 1);
        cell += column % width * stride;
        column /= width;
        stride *= bc_part_width(design, effect->parts[p]);
    }
    return cell;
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

/* An effect with no cells is named without levels. So is a basis of one column, as in R. */
static bc_term term_of(const bc_design *design, const bc_effect *effect, size_t cell,
                       bc_arena *arena) {
    BC_SCRATCH_BUFFER(name);
    bc_term term = {.scale = 1, .indicator = true, .level = -1};
    for (size_t p = 0; p < effect->count; p++) {
        const bc_variable *variable = &design->variables[effect->parts[p].variable];
        bc_buffer_printf(&name, "%s%s", p ? ":" : "", variable->label);
        if (variable->factor && effect->cell_count) {
            bc_buffer_printf(&name, "[%s]",
                             variable->levels.items[bc_cell_level(design, effect, cell, p)]);
        } else if (bc_basis_width(variable) > 1 && effect->cell_count) {
            bc_buffer_printf(&name, "[%zu]", bc_cell_level(design, effect, cell, p) + 1);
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

static const char *label_of(const bc_design *design, const bc_effect *effect, bc_arena *arena) {
    bc_effect whole = *effect;
    whole.cell_count = 0;
    return term_of(design, &whole, 0, arena).name;
}

/* Variation at the level of rounding is none. */
static bool is_constant(double mean, double sd) {
    return sd <= DBL_EPSILON * fabs(mean);
}

static bool can_shift(const bc_model *model, const bc_term_list *list) {
    return !list->group && (list->constant >= 0 || model->family->input == BC_INPUT_COLUMNS);
}

/* With no intercept to take up a shift, the scale is the root mean square, as in R's scale(). A
 * group's slope is scaled as the population's is, and never shifted. */
static void standardize(const bc_model *model, const bc_term_list *list, bc_spread spread,
                        double *center, double *scale) {
    bool by_sd = can_shift(model, list) || (list->group && !is_constant(spread.mean, spread.sd));
    *center = can_shift(model, list) ? spread.mean : 0;
    *scale = by_sd ? spread.sd : hypot(spread.mean, spread.sd);
}

static bc_status fail_overflow(const bc_variable *variable, const char *name, bc_error *error) {
    return BC_FAIL_DATA(error, BC_ERR_DATA, variable->pointer, -1, variable->sources->column,
                        "The values of \"%.200s\" are too large to square. Rescale them.", name);
}

static bc_status set_bounded_response(bc_model *model, const bc_variable *response,
                                      bc_spread spread, bc_error *error) {
    if (!isfinite(spread.sd) || !isfinite(spread.mean)) {
        return fail_overflow(response, response->label, error);
    }
    if (is_constant(spread.mean, spread.sd)) {
        return BC_FAIL_DATA(error, BC_ERR_DATA, response->pointer, -1, response->sources->column,
                            "The response \"%.100s\" needs two different values above 0 in the "
                            "used rows, or a %s model has no spread to fit.",
                            response->label, model->family->name);
    }
    if (model->spec->standardize && model->family->response != BC_RESPONSE_SHARE) {
        model->typical_eta = spread.mean;
    }
    return BC_OK;
}

static bc_status set_response(bc_model *model, const bc_design *design, bc_error *error) {
    model->response_scale = 1;
    if (design->response < 0) {
        return BC_OK;
    }
    const bc_variable *response = &design->variables[design->response];
    bc_spread spread = design->summary.response;
    model->classes = response->levels;
    if (!bc_has_continuous_response(model->family)) {
        return BC_OK;
    }
    if (model->family->response != BC_RESPONSE_REAL) {
        return set_bounded_response(model, response, spread, error);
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
        standardize(model, model->lists, spread, &model->response_center, &model->response_scale);
    }
    return BC_OK;
}

typedef struct {
    bc_buffer names;
    size_t count;
} dropped_terms;

static void drop(dropped_terms *dropped, const char *name) {
    if (dropped->count < NAMED_IN_WARNING) {
        bc_buffer_printf(&dropped->names, "%s\"%s\"", dropped->count ? ", " : "", name);
    } else if (dropped->count == NAMED_IN_WARNING) {
        bc_buffer_printf(&dropped->names, ", and more");
    }
    dropped->count++;
}

typedef struct {
    bc_model *model;
    bc_design *design;
    bc_term *terms;
    size_t count;
    ptrdiff_t *term_of_cell;
    dropped_terms dropped;
    bc_arena *arena;
    bc_error *error;
} builder;

static void free_builder(builder *b) {
    bc_buffer_free(&b->dropped.names);
}

static ptrdiff_t new_column(bc_model *model, bool wanted) {
    return wanted ? (ptrdiff_t)model->width++ : -1;
}

bool bc_has_only_factors(const bc_design *design, const bc_effect *effect, bool all_levels) {
    bool holds = true;
    for (size_t p = 0; p < effect->count; p++) {
        holds &= design->variables[effect->parts[p].variable].factor &&
                 (!all_levels || effect->parts[p].all_levels);
    }
    return holds;
}

/* Where cells add up to the constant, as g's do in 0 + g + x, the first of them serves as an
 * intercept, so that the fit is that of the model with one. This is its effect, or NULL. */
static const bc_effect *find_constant(const bc_design *design, const bc_effect_list *list) {
    for (size_t e = list->first_effect; e < list->first_effect + list->effect_count; e++) {
        if (design->effects[e].in_constant) {
            return &design->effects[e];
        }
    }
    return NULL;
}

static void add_constant(builder *b, const char *name, bool has_column, bc_term_list *list) {
    list->constant = (ptrdiff_t)b->count;
    b->terms[b->count++] = (bc_term){name, .scale = 1, .mean = 1,
                                     .column = new_column(b->model, has_column), .level = -1};
}

static bc_status add_terms(builder *b, bc_effect *e, bool wants_constant, bc_term_list *list) {
    bc_model *model = b->model;
    bc_input input = model->family->input;
    bool as_is = input == BC_INPUT_EXPRESSION || input == BC_INPUT_DRAWS;
    bool indexed = !list->group && !e->linked && !b->design->summary.plain &&
                   e->cell_count >= FEWEST_INDEXED && bc_has_only_factors(b->design, e, false);
    const char *label = label_of(b->design, e, b->arena);
    e->first_term = b->count;
    for (size_t cell = 0; cell < bc_max(e->cell_count, 1); cell++) {
        bc_term term = term_of(b->design, e, cell, b->arena);
        BC_TRY(bc_arena_status(b->arena, b->error));
        if (!isfinite(term.sd) || !isfinite(term.mean)) {
            return fail_overflow(&b->design->variables[e->parts->variable], term.name, b->error);
        }
        if (wants_constant && term.mean > 0) {
            add_constant(b, term.name, true, list);
            b->terms[b->count - 1].effect = label;
            wants_constant = false;
            e->first_term++;
            continue;
        }
        /* With no intercept, a constant that is not 0 stands in for one. */
        bool redundant = list->constant >= 0 || can_shift(model, list) || term.mean == 0;
        if (!as_is && is_constant(term.mean, term.sd) && redundant) {
            drop(&b->dropped, term.name);
            continue;
        }
        if (!as_is && model->spec->standardize) {
            standardize(model, list, (bc_spread){term.mean, term.sd}, &term.center, &term.scale);
            term.scale = term.indicator ? 1 : term.scale;
        }
        term.effect = label;
        term.in_constant = e->in_constant;
        term.level = indexed ? (ptrdiff_t)e->term_count : -1;
        term.column = term.level > 0 ? b->terms[b->count - 1].column : new_column(model, true);
        b->term_of_cell[e->first_cell + cell] = (ptrdiff_t)b->count;
        b->terms[b->count++] = term;
        e->term_count++;
    }
    return bc_buffer_status(&b->dropped.names, b->error);
}

/* A smooth's coefficients have one variance, so its columns keep their sizes beside each other. */
static bc_status scale_smooth(builder *b, const bc_effect_list *plan, const bc_term_list *list) {
    bc_term *terms = b->terms + list->first_term;
    double scale = 0;
    for (size_t t = 0; t < list->term_count; t++) {
        scale = hypot(scale, hypot(terms[t].mean, terms[t].sd));
    }
    for (size_t t = 0; t < list->term_count; t++) {
        terms[t].scale = b->model->spec->standardize ? scale : 1;
    }
    return list->term_count
               ? BC_OK
               : BC_FAIL_AT(b->error, BC_ERR_DATA, plan->syntax,
                            "%.100s is 0 in every used row. Leave it out.", plan->group);
}

static bc_status add_list(builder *b, size_t index, bc_term_list *list) {
    bc_model *model = b->model;
    bc_effect_list *plan = &b->design->lists[index];
    const bc_effect *spanning = find_constant(b->design, plan);
    *list = (bc_term_list){.parameter = plan->parameter,
                           .first_term = b->count,
                           .constant = spanning ? 0 : -1, /* placed when its turn comes */
                           .group = plan->group,
                           .correlated = plan->correlated};
    if (plan->intercept) {
        add_constant(b, "Intercept", !plan->group || plan->effect_count > 0, list);
    }
    for (size_t e = plan->first_effect; e < plan->first_effect + plan->effect_count; e++) {
        BC_TRY(add_terms(b, &b->design->effects[e], &b->design->effects[e] == spanning, list));
    }
    list->term_count = b->count - list->first_term;
    if (index == 0) {
        model->response_at = new_column(model, b->design->response >= 0);
    }
    list->offset_at = new_column(model, plan->offset >= 0);
    list->level_at = new_column(model, plan->factor_count > 0);
    if (index == 0) {
        model->trials_at = new_column(model, b->design->trials >= 0);
        model->censoring_at = new_column(model, b->design->censoring >= 0);
        model->upper_at = new_column(model, b->design->upper >= 0);
        model->start_at = new_column(model, b->design->start >= 0);
    }
    if (plan->group && !plan->factor_count) {
        return scale_smooth(b, plan, list);
    }
    return plan->group ? bc_settle_group(b->design, index, b->arena, list, b->error) : BC_OK;
}

static bc_status check_size(const bc_model *model, bc_error *error) {
    bc_input input = model->family->input;
    bool grouped = false;
    for (size_t i = 0; i < model->list_count; i++) {
        grouped |= model->lists[i].group && !model->lists[i].parameter;
    }
    if (!model->term_count && !grouped) {
        return BC_FAIL_FIELD(error, BC_ERR_DATA, effects_pointer(model), "%s",
                             input == BC_INPUT_REGRESSION
                                 ? "The model has no intercept, and no term that varies. Add one."
                                 : "There is no numeric column that varies. The model needs one.");
    }
    if (input == BC_INPUT_REGRESSION && model->width > BC_MAX_DENSE_PARAMETERS) {
        return fail_too_many(model, model->design, BC_MAX_DENSE_PARAMETERS,
                             " for numbers, or for factors that interact", error);
    }
    return input != BC_INPUT_REGRESSION && input != BC_INPUT_DRAWS &&
                   model->term_count > BC_MAX_PARAMETERS
               ? fail_too_many(model, model->design, BC_MAX_PARAMETERS, "", error)
               : BC_OK;
}

bc_status bc_design_set_terms(bc_model *model, bc_design *design, bc_arena *arena,
                              bc_strings *warnings, bc_error *error) {
    const bc_table_summary *summary = &design->summary;
    bool normalize = model->spec->normalize_weights;
    model->rows_used = summary->rows;
    model->weighted = design->weights >= 0;
    model->total_weight = normalize ? (double)summary->rows : summary->weight;
    design->weight_scale = model->total_weight / summary->weight;

    builder b __attribute__((cleanup(free_builder))) = {
        .model = model,
        .design = design,
        .terms = BC_NEW(arena, bc_term, design->cell_count + design->list_count),
        .term_of_cell = BC_NEW(arena, ptrdiff_t, design->cell_count),
        .arena = arena,
        .error = error};
    bc_term_list *lists = BC_NEW(arena, bc_term_list, design->list_count);
    BC_TRY(bc_arena_status(arena, error));
    BC_TRY(bc_design_mark_constants(model, design, error));
    BC_TRY(bc_design_link_effects(model, design, arena, error));
    for (size_t cell = 0; cell < design->cell_count; cell++) {
        b.term_of_cell[cell] = -1;
    }
    design->term_of_cell = b.term_of_cell;
    model->terms = b.terms;
    model->lists = lists;
    for (; model->list_count < design->list_count; model->list_count++) {
        BC_TRY(add_list(&b, model->list_count, &lists[model->list_count]));
    }
    model->has_intercept = design->lists->intercept;
    model->term_count = lists->term_count;
    model->offset_at = lists->offset_at;
    BC_TRY(check_size(model, error));
    if (b.dropped.count) {
        bc_strings_add(warnings, arena, "Dropped %zu constant term%s: %s.", b.dropped.count,
                       b.dropped.count == 1 ? "" : "s", b.dropped.names.bytes);
    }
    BC_TRY(bc_arena_status(arena, error));
    return set_response(model, design, error);
}
