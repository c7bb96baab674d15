#include "core/model/design/reader.h"

#include "core/base/products.h"
#include "core/base/simd.h"
#include "core/model/design/condition.h"

/* The columns of `work`. An expression's sources and registers follow. At its end are an effect's
 * columns, and a basis to multiply them by. */
enum { CELLS, PRODUCT, LEVELS, VALUES, FIXED_COLUMNS };

static double *work_column(double *work, size_t column) {
    return work + column * BC_CHUNK_ROWS;
}

size_t bc_reader_work_size(const bc_design *design) {
    size_t most = 0;
    for (size_t v = 0; v < design->variable_count; v++) {
        const bc_variable *variable = &design->variables[v];
        if (variable->program) {
            most = bc_max(most, variable->source_count + variable->program->registers);
        }
    }
    size_t widest = 0;
    for (size_t e = 0; e < design->effect_count; e++) {
        widest = bc_max(widest, bc_effect_width(design, &design->effects[e]));
    }
    return (FIXED_COLUMNS + most + 2 * widest) * BC_CHUNK_ROWS;
}

const bc_column_summary *bc_known_summary(const bc_table_reader *reader, size_t variable) {
    const bc_variable *plan = &reader->design->variables[variable];
    const bc_bound_source *source = reader->variables[variable].sources;
    if (reader->predicting || reader->incomplete_count || reader->weights ||
        reader->design->where || plan->program || source->map ||
        source->column->type != BC_COLUMN_NUMBER) {
        return NULL;
    }
    const bc_column_summary *summary = source->column->summary;
    return summary && isfinite(summary->sd) && (summary->whole || !plan->counts) ? summary : NULL;
}

BC_KERNEL void bc_rescale(size_t count, const double *values, double center, double factor,
                          double *out) {
    if (values) {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = (values[i] - center) * factor;
        }
    } else {
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            out[i] = (0 - center) * factor;
        }
    }
}

BC_KERNEL static void multiply(size_t count, const double *x, double *product) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        product[i] *= x[i];
    }
}

/* The column's values in place, or gathered into `room`. */
static const double *read_column(const bc_table *table, const double *values,
                                 const bc_row_subset *rows, double *room) {
    if (!rows->ids) {
        return values + (rows->first - table->first_row);
    }
    for (size_t i = 0; i < rows->count; i++) {
        room[i] = values[rows->ids[i] - table->first_row];
    }
    return room;
}

bc_row_subset bc_filter(const bc_table_reader *reader, bc_row_subset rows, int64_t *ids,
                        double *work) {
    if (!reader->design->where || reader->predicting) {
        return rows;
    }
    bc_table_reader as_stored = *reader;
    uint8_t truths[BC_CHUNK_ROWS];
    as_stored.override = NULL;
    bc_condition_holds(&as_stored, reader->design->where, &rows, truths, work);
    bc_row_subset kept = {.ids = ids};
    for (size_t i = 0; i < rows.count; i++) {
        ids[kept.count] = bc_selected_row(&rows, i);
        kept.count += truths[i] == BC_TRUE;
        kept.undecided += truths[i] == BC_UNDECIDED;
    }
    kept.unwanted = rows.count - kept.count;
    return kept.unwanted ? kept : rows;
}

bc_row_subset bc_select(const bc_table_reader *reader, bc_row_subset rows, int64_t *ids,
                        double *work) {
    rows = bc_filter(reader, rows, ids, work);
    if (!reader->incomplete_count && !reader->weights) {
        return rows;
    }
    /* 0 times a finite value is 0, and times a missing one is NaN. */
    double *probe = work_column(work, PRODUCT), *room = work_column(work, VALUES);
    bc_rescale(rows.count, NULL, 0, 0, probe);
    for (size_t c = 0; c < reader->incomplete_count; c++) {
        const double *values = reader->incomplete[c]->values;
        multiply(rows.count, read_column(reader->table, values, &rows, room), probe);
    }
    const double *weights =
        reader->weights ? read_column(reader->table, reader->weights, &rows, room) : NULL;
    bc_row_subset kept = {.ids = ids, .unwanted = rows.unwanted, .undecided = rows.undecided};
    for (size_t i = 0; i < rows.count; i++) {
        bool complete = probe[i] == 0, weightless = weights && weights[i] == 0;
        ids[kept.count] = bc_selected_row(&rows, i);
        kept.count += complete & !weightless;
        kept.weightless += complete & weightless;
    }
    return kept.count == rows.count ? rows : kept;
}

static const double *look_up(size_t count, const double *codes, const double *map, double *out) {
    for (size_t i = 0; i < count; i++) {
        out[i] = isnan(codes[i]) ? NAN : map[(ptrdiff_t)codes[i]];
    }
    return out;
}

static const double *read_source(const bc_table_reader *reader, const bc_bound_source *source,
                                 const bc_row_subset *rows, double *room) {
    const double *values = reader->override && reader->override->column == source->column
                               ? reader->override->values
                               : read_column(reader->table, source->column->values, rows, room);
    return source->map ? look_up(rows->count, values, source->map, room) : values;
}

const double *bc_read_argument(const bc_table_reader *reader, size_t variable,
                               const bc_row_subset *rows, double *work) {
    const bc_variable *plan = &reader->design->variables[variable];
    const bc_bound_source *sources = reader->variables[variable].sources;
    if (!plan->program) {
        return read_source(reader, sources, rows, work_column(work, VALUES));
    }
    double *inputs = work_column(work, FIXED_COLUMNS);
    for (size_t s = 0; s < plan->source_count; s++) {
        double *input = work_column(inputs, s);
        bc_rescale(rows->count, read_source(reader, &sources[s], rows, input), 0, 1, input);
    }
    bc_frame frame = bc_frame_of(rows->count, inputs, BC_CHUNK_ROWS, inputs,
                                 work_column(inputs, plan->source_count));
    bc_program_run(plan->program, &frame);
    return bc_program_output(plan->program, &frame, 0);
}

/* The tolerance is R's, up to a thousandth: 0.58 * 100 is 57.99999999999999. */
BC_KERNEL static void round_counts(size_t count, const double *values, double *out) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double value = values[i], whole = (value + 0x1p52) - 0x1p52, off = fabs(value - whole);
        bool near = (off <= 1e-7) | ((off <= 1e-7 * value) & (off <= 1e-3));
        out[i] = near ? whole : value;
    }
}

const double *bc_read_values(const bc_table_reader *reader, size_t variable,
                             const bc_row_subset *rows, double *work) {
    double *room = work_column(work, VALUES);
    if (reader->variables[variable].one_trial) {
        bc_rescale(rows->count, NULL, -1, 1, room);
        return room;
    }
    const bc_variable *plan = &reader->design->variables[variable];
    const double *values = bc_read_argument(reader, variable, rows, work);
    if (plan->transform && plan->transform->width && !bc_basis_width(plan)) {
        plan->transform->kind->evaluate(plan->transform, rows->count, values, room);
        values = room;
    }
    if (!plan->counts) {
        return values;
    }
    round_counts(rows->count, values, room);
    return room;
}

const double *bc_read_levels(const bc_table_reader *reader, size_t variable,
                             const bc_row_subset *rows, double *work) {
    const bc_bound_variable *bound = &reader->variables[variable];
    const double *values = bc_read_values(reader, variable, rows, work);
    double *levels = work_column(work, LEVELS);
    if (bound->level_of_code) {
        look_up(rows->count, values, bound->level_of_code, levels);
    } else {
        bc_number_index_find(&bound->level_of_value, rows->count, values, levels);
    }
    return levels;
}

BC_KERNEL static void add_cells(size_t count, const double *levels, double first, double stride,
                                double *cells) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double cell = cells[i] + (levels[i] - first) * stride;
        cells[i] = levels[i] >= first ? cell : -INFINITY;
    }
}

/* Multiplies the effect's columns by each of each basis's. */
static void add_bases(const bc_table_reader *reader, const bc_effect *effect,
                      const bc_row_subset *rows, double *work, bc_effect_values *out) {
    const bc_design *design = reader->design;
    size_t room = bc_effect_width(design, effect);
    double *columns = work + design->work_size - 2 * room * BC_CHUNK_ROWS;
    double *basis = work_column(columns, room);
    for (size_t p = 0; p < effect->count; p++) {
        const bc_variable *variable = &design->variables[effect->parts[p].variable];
        size_t width = bc_basis_width(variable);
        if (width == 0) {
            continue;
        }
        variable->transform->kind->evaluate(
            variable->transform, rows->count,
            bc_read_argument(reader, effect->parts[p].variable, rows, work),
            out->values ? basis : columns);
        for (size_t c = width * out->width; out->values && c-- > 0;) {
            bc_multiply(out->values + c % out->width * BC_CHUNK_ROWS,
                        work_column(basis, c / out->width), rows->count, work_column(columns, c));
        }
        out->values = columns;
        out->width *= width;
    }
}

bc_effect_values bc_read_effect(const bc_table_reader *reader, const bc_effect *effect,
                                const bc_row_subset *rows, double *work) {
    double *cells = work_column(work, CELLS), *product = work_column(work, PRODUCT);
    bc_effect_values out = {.width = 1};
    size_t stride = 1;
    for (size_t p = 0; p < effect->count; p++) {
        bc_effect_part part = effect->parts[p];
        const bc_variable *variable = &reader->design->variables[part.variable];
        if (variable->factor) {
            if (!out.cells) {
                bc_rescale(rows->count, NULL, 0, 0, cells);
                out.cells = cells;
            }
            add_cells(rows->count, bc_read_levels(reader, part.variable, rows, work),
                      !part.all_levels, stride, cells);
        }
        stride *= bc_part_width(reader->design, part);
        if (variable->factor || bc_basis_width(variable)) {
            continue;
        }
        const double *values = bc_read_values(reader, part.variable, rows, work);
        if (effect->count == 1) {
            out.values = values;
        } else if (out.values) {
            multiply(rows->count, values, product);
        } else {
            bc_rescale(rows->count, values, 0, 1, product);
            out.values = product;
        }
    }
    add_bases(reader, effect, rows, work, &out);
    return out;
}
