#include "core/model/binding.h"

#include "core/base/simd.h"
#include "core/model/design/censoring.h"
#include "core/model/design/groupings.h"
#include "core/model/design/sweep.h"

#include <math.h>

struct bc_binding {
    const bc_model *model;
    bc_table_reader reader;
};

static bc_status check_new_rows(void *context, size_t block, const bc_row_subset *rows,
                                double *work, bc_error *error) {
    (void)block;
    const bc_binding *binding = context;
    return bc_check_rows(binding->model->family, &binding->reader, rows, work, error);
}

bc_status bc_model_bind(const bc_model *model, const bc_table *table, bc_bind_purpose purpose,
                        const bc_runtime *runtime, bc_arena *arena, const bc_binding **binding,
                        bc_error *error) {
    bc_binding *made = BC_NEW(arena, bc_binding, 1);
    BC_TRY(bc_arena_status(arena, error));
    made->model = model;
    BC_TRY(bc_reader_open(model->design, table, purpose, runtime, arena, &made->reader, error));
    BC_TRY(bc_reader_match_levels(&made->reader, arena, error));
    *binding = made;
    bc_sweep check = {&made->reader, model->design->work_size, check_new_rows, made};
    return made->reader.predicting ? bc_sweep_run(&check, runtime, error) : BC_OK;
}

const bc_table_reader *bc_binding_reader(const bc_binding *binding) {
    return &binding->reader;
}

const bc_table *bc_binding_table(const bc_binding *binding) {
    return binding->reader.table;
}

bc_bind_purpose bc_binding_purpose(const bc_binding *binding) {
    return binding->reader.purpose;
}

bool bc_binding_uses(const bc_binding *binding, size_t column) {
    return binding->reader.used[column];
}

void bc_binding_carry(const bc_binding *binding, size_t column) {
    binding->reader.used[column] = true;
}

const bc_binding *bc_binding_override(const bc_binding *binding, const bc_override *override,
                                      bc_arena *arena) {
    bc_binding view = *binding;
    view.reader.override = override;
    return BC_COPY(arena, bc_binding, &view, 1);
}

/* An indexed term's level is its place among its effect's terms. */
static void load_levels(const bc_effect *effect, const ptrdiff_t *term_of_cell, const double *cells,
                        size_t count, double *levels) {
    ptrdiff_t first = (ptrdiff_t)effect->first_term;
    for (size_t i = 0; i < count; i++) {
        ptrdiff_t t = cells[i] >= 0 ? term_of_cell[(ptrdiff_t)cells[i]] : -1;
        levels[i] = t >= 0 ? (double)(t - first) : BC_NO_LEVEL;
    }
}

static double *column_of(const bc_rows *rows, const bc_term *term) {
    return bc_rows_column(rows, (size_t)term->column);
}

static void load_cells(const bc_term *terms, const ptrdiff_t *term_of_cell, bc_effect_values read,
                       bc_rows *rows) {
    if (!read.cells && *term_of_cell >= 0) {
        const bc_term *term = &terms[*term_of_cell];
        bc_rescale(rows->count, read.values, term->center, 1 / term->scale, column_of(rows, term));
    }
    for (size_t i = 0; read.cells && i < rows->count; i++) {
        ptrdiff_t t = read.cells[i] >= 0 ? term_of_cell[(ptrdiff_t)read.cells[i]] : -1;
        if (t >= 0) {
            column_of(rows, &terms[t])[i] =
                ((read.values ? read.values[i] : 1) - terms[t].center) * (1 / terms[t].scale);
        }
    }
}

static void load_effect(const bc_binding *binding, const bc_effect *effect,
                        const bc_row_subset *selected, bc_rows *rows, double *work) {
    const bc_term *terms = binding->model->terms, *first = terms + effect->first_term;
    const ptrdiff_t *term_of_cell = binding->model->design->term_of_cell + effect->first_cell;
    if (effect->term_count == 0) {
        return;
    }
    bc_effect_values read = bc_read_effect(&binding->reader, effect, selected, work);
    if (first->level >= 0 && read.cells) {
        load_levels(effect, term_of_cell, read.cells, rows->count, column_of(rows, first));
        return;
    }
    /* With factors, each cell is first filled as if it were 0, and then a row's own is set. */
    for (const bc_term *term = first; read.cells && term < first + effect->term_count; term++) {
        bc_rescale(rows->count, NULL, term->center, 1 / term->scale, column_of(rows, term));
    }
    for (size_t c = 0; c < read.width; c++) {
        load_cells(terms, term_of_cell + bc_column_cell(binding->model->design, effect, c),
                   bc_effect_column(read, c), rows);
    }
}

/* BLAS rounds a vector's last few entries another way, so a row would depend on its place. */
BC_KERNEL static void subtract_multiple(size_t count, double factor, const double *x, double *y) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        y[i] -= factor * x[i];
    }
}

static void take_out_margins(const bc_model *model, bc_rows *rows) {
    const bc_design *design = model->design;
    for (size_t r = 0; r < design->reduced_count; r++) {
        const bc_effect *effect = &design->effects[design->reduced[r]];
        const bc_term *term = model->terms + effect->first_term, *end = term + effect->term_count;
        for (; term < end; term++) {
            for (size_t k = 0; k < term->margins.count; k++) {
                subtract_multiple(rows->count, term->margins.weights[k] / term->scale,
                                  column_of(rows, &model->terms[term->margins.at[k]]),
                                  column_of(rows, term));
            }
        }
    }
}

/* Sets `out` to (variable - center) · factor, or to NaN if the table does not have the variable. */
static void load_variable(const bc_table_reader *reader, ptrdiff_t variable, double center,
                          double factor, const bc_row_subset *selected, double *out, double *work) {
    size_t v = (size_t)variable;
    if (!reader->variables[v].sources) {
        bc_rescale(selected->count, NULL, NAN, 1, out);
    } else if (reader->design->variables[v].factor) {
        bc_rescale(selected->count, bc_read_levels(reader, v, selected, work), 0, 1, out);
    } else {
        bc_rescale(selected->count, bc_read_values(reader, v, selected, work), center, factor, out);
    }
}

/* A list's columns that belong to no effect. */
static void load_list(const bc_binding *binding, size_t index, const bc_row_subset *selected,
                      bc_rows *rows, double *work) {
    const bc_model *model = binding->model;
    const bc_term_list *list = &model->lists[index];
    const bc_effect_list *plan = &model->design->lists[index];
    if (list->constant >= 0 && model->terms[list->constant].column >= 0) {
        bc_rescale(rows->count, NULL, -1, 1, column_of(rows, &model->terms[list->constant]));
    }
    if (list->offset_at >= 0) {
        load_variable(&binding->reader, plan->offset, 0,
                      list->parameter ? 1 : 1 / model->response_scale, selected,
                      bc_rows_column(rows, (size_t)list->offset_at), work);
    }
    if (list->level_at >= 0 && binding->reader.purpose == BC_BIND_POPULATION) {
        bc_rescale(rows->count, NULL, -BC_NO_LEVEL, 1,
                   bc_rows_column(rows, (size_t)list->level_at));
    } else if (list->level_at >= 0) {
        bc_read_group(&binding->reader, plan, selected,
                      bc_rows_column(rows, (size_t)list->level_at), work);
    }
}

static void load_censoring(const bc_binding *binding, const bc_row_subset *selected, bc_rows *rows,
                           double *work) {
    const bc_model *model = binding->model;
    const ptrdiff_t bounds[][2] = {{model->design->upper, model->upper_at},
                                   {model->design->start, model->start_at}};
    bc_read_censoring(&binding->reader, selected, bc_rows_column(rows, (size_t)model->censoring_at),
                      work);
    for (size_t b = 0; b < BC_COUNT(bounds); b++) {
        if (bounds[b][0] >= 0) {
            load_variable(&binding->reader, bounds[b][0], model->response_center,
                          1 / model->response_scale, selected,
                          bc_rows_column(rows, (size_t)bounds[b][1]), work);
        }
    }
    bc_settle_censored_rows(model, rows);
}

void bc_binding_read(const bc_binding *binding, bc_row_subset wanted, bc_rows *rows, double *work) {
    const bc_model *model = binding->model;
    const bc_design *design = model->design;
    const bc_table_reader *reader = &binding->reader;
    bc_row_subset selected = bc_select(reader, wanted, rows->ids, work);
    int64_t *ids = rows->ids;
    rows->count = selected.count;
    if (!selected.ids) {
#pragma omp simd
        for (size_t i = 0; i < selected.count; i++) {
            ids[i] = selected.first + (int64_t)i;
        }
    } else if (selected.ids != ids) {
        for (size_t i = 0; i < selected.count; i++) {
            ids[i] = selected.ids[i];
        }
    }
    if (reader->weights) {
        load_variable(reader, design->weights, 0, design->weight_scale, &selected, rows->weights,
                      work);
    } else {
        bc_rescale(rows->count, NULL, -1, 1, rows->weights);
    }
    for (size_t i = 0; i < model->list_count; i++) {
        load_list(binding, i, &selected, rows, work);
    }
    for (size_t e = 0; e < design->effect_count; e++) {
        load_effect(binding, &design->effects[e], &selected, rows, work);
    }
    take_out_margins(model, rows);
    double factor = 1 / model->response_scale;
    if (model->response_at >= 0) {
        load_variable(reader, design->response, model->response_center, factor, &selected,
                      bc_rows_column(rows, (size_t)model->response_at), work);
    }
    if (model->censoring_at >= 0) {
        load_censoring(binding, &selected, rows, work);
    }
    if (model->trials_at >= 0) {
        load_variable(reader, design->trials, 0, 1, &selected,
                      bc_rows_column(rows, (size_t)model->trials_at), work);
    }
}

void bc_binding_load(const bc_binding *binding, int64_t first, size_t count, bc_rows *rows,
                     double *work) {
    bc_binding_read(binding, (bc_row_subset){.first = first, .count = count}, rows, work);
}

void bc_binding_gather(const bc_binding *binding, const int64_t *ids, size_t count, bc_rows *rows,
                       double *work) {
    bc_binding_read(binding, (bc_row_subset){.ids = ids, .count = count}, rows, work);
}
