/* The second sweep of a fit: the weighted mean and population standard deviation of each cell.
 *
 * A block sums about the first value that it meets, so a large mean costs no precision and a
 * constant has a spread of exactly 0. Blocks are joined by the pairwise update of Chan, Golub and
 * LeVeque. A column that is used as it is, in every row, has its figures from its upload. */
#include "core/base/simd.h"
#include "core/model/design/sweep.h"

typedef struct {
    int64_t rows;
    double origin;
    double weight, sum, squares; /* Σw, Σw(x - origin), Σw(x - origin)² */
} shifted_sums;

typedef struct {
    bc_table_reader reader;
    const bc_family *family;
    size_t width;       /* the cells, and then the response */
    shifted_sums *sums; /* [blocks × width] */
} measurer;

BC_KERNEL static void add_column(size_t count, const double *values, const double *weights,
                                 shifted_sums *sums) {
    double origin = sums->rows ? sums->origin : values[0], weight = 0, sum = 0, squares = 0;
#pragma omp simd reduction(+ : weight, sum, squares)
    for (size_t i = 0; i < count; i++) {
        double distance = values[i] - origin, weighted = weights[i] * distance;
        weight += weights[i];
        sum += weighted;
        squares += weighted * distance;
    }
    *sums = (shifted_sums){sums->rows + (int64_t)count, origin, sums->weight + weight,
                           sums->sum + sum, sums->squares + squares};
}

static void add_to_cells(size_t count, bc_effect_values effect, const double *weights,
                         shifted_sums *cells) {
    for (size_t i = 0; i < count; i++) {
        if (effect.cells[i] >= 0) {
            shifted_sums *sums = &cells[(ptrdiff_t)effect.cells[i]];
            double value = effect.values ? effect.values[i] : 1;
            sums->origin = sums->rows++ ? sums->origin : value;
            double distance = value - sums->origin;
            sums->weight += weights[i];
            sums->sum += weights[i] * distance;
            sums->squares += weights[i] * distance * distance;
        }
    }
}

BC_KERNEL static void take_link(bool of_shares, size_t count, double *values) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        values[i] = log(of_shares ? values[i] / (1 - values[i]) : values[i]);
    }
}

/* On its link, so without the zeros of a positive one. `weights` lose those rows too. */
static void add_response(const measurer *m, const bc_row_subset *rows, double *weights,
                         double *work, shifted_sums *sums) {
    const bc_table_reader *reader = &m->reader;
    const bc_design *design = reader->design;
    double values[BC_CHUNK_ROWS];
    bc_rescale(rows->count, bc_read_values(reader, (size_t)design->response, rows, work), 0, 1,
               values);
    if (m->family->response != BC_RESPONSE_REAL) {
        take_link(m->family->response == BC_RESPONSE_SHARE, rows->count, values);
    }
    const double *offsets =
        design->offset < 0 ? NULL : bc_read_values(reader, (size_t)design->offset, rows, work);
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++) {
        bool positive = values[i] > -INFINITY;
        values[kept] = values[i] - (offsets ? offsets[i] : 0);
        weights[kept] = weights[i];
        kept += positive;
    }
    if (kept > 0) {
        add_column(kept, values, weights, sums);
    }
}

static const bc_column_summary *known_effect(const bc_table_reader *reader,
                                             const bc_effect *effect) {
    bool plain = effect->count == 1 && !reader->design->variables[effect->parts->variable].factor;
    return plain ? bc_known_summary(reader, effect->parts->variable) : NULL;
}

static const bc_column_summary *known_response(const measurer *m) {
    const bc_design *design = m->reader.design;
    bool plain = m->family->response == BC_RESPONSE_REAL && design->offset < 0;
    return plain ? bc_known_summary(&m->reader, (size_t)design->response) : NULL;
}

static bc_spread spread_known(const bc_column_summary *known) {
    return known->least == known->most ? (bc_spread){known->least, 0}
                                       : (bc_spread){known->mean, known->sd};
}

static bc_status add_rows(void *context, size_t block, const bc_row_subset *rows, double *work,
                          bc_error *error) {
    (void)error;
    const measurer *m = context;
    const bc_table_reader *reader = &m->reader;
    const bc_design *design = reader->design;
    shifted_sums *sums = m->sums + block * m->width;
    if (!rows->count) {
        return BC_OK;
    }
    double weights[BC_CHUNK_ROWS];
    if (design->weights >= 0) {
        bc_rescale(rows->count, bc_read_values(reader, (size_t)design->weights, rows, work), 0, 1,
                   weights);
    } else {
        bc_rescale(rows->count, NULL, -1, 1, weights);
    }
    for (const bc_effect *e = design->effects; e < design->effects + design->effect_count; e++) {
        if (known_effect(reader, e)) {
            continue;
        }
        bc_effect_values effect = bc_read_effect(reader, e, rows, work);
        for (size_t c = 0; c < effect.width; c++) {
            shifted_sums *first = sums + e->first_cell + bc_column_cell(design, e, c);
            if (effect.cells) {
                add_to_cells(rows->count, bc_effect_column(effect, c), weights, first);
            } else {
                add_column(rows->count, effect.values + c * BC_CHUNK_ROWS, weights, first);
            }
        }
    }
    if (bc_has_continuous_response(m->family) && !known_response(m)) {
        add_response(m, rows, weights, work, sums + design->cell_count);
    }
    return BC_OK;
}

typedef struct {
    double weight, mean, squares; /* about the mean */
} moments;

static moments joined(moments a, moments b) {
    if (a.weight == 0) {
        return b;
    }
    double weight = a.weight + b.weight, gap = b.mean - a.mean, share = b.weight / weight;
    return (moments){weight, a.mean + gap * share,
                     a.squares + b.squares + gap * gap * a.weight * share};
}

static bc_spread spread_of(const measurer *m, size_t cell) {
    const bc_table_summary *summary = &m->reader.design->summary;
    moments all = {0};
    int64_t rows = 0;
    for (size_t b = 0; b < bc_sweep_blocks(m->reader.table); b++) {
        shifted_sums sums = m->sums[b * m->width + cell];
        if (sums.rows) {
            double shift = sums.sum / sums.weight, squares = sums.squares - shift * sums.sum;
            all = joined(all, (moments){sums.weight, sums.origin + shift, squares});
            rows += sums.rows;
        }
    }
    if (rows < summary->rows && cell + 1 < m->width) { /* the cell is 0 in the others */
        all = joined(all, (moments){.weight = fmax(summary->weight - all.weight, 0)});
    }
    return (bc_spread){all.mean, all.squares <= 0 ? 0 : sqrt(all.squares / all.weight)};
}

bc_status bc_design_measure(const bc_model *model, bc_design *design, const bc_table *table,
                            const bc_runtime *runtime, bc_arena *arena, bc_error *error) {
    BC_SCRATCH(scratch);
    measurer m = {.family = model->family, .width = design->cell_count + 1};
    m.sums = BC_NEW(&scratch, shifted_sums, bc_sweep_blocks(table) * m.width);
    BC_TRY(bc_reader_open(design, table, BC_BIND_FIT, runtime, &scratch, &m.reader, error));
    BC_TRY(bc_reader_match_levels(&m.reader, &scratch, error));
    BC_TRY(bc_sweep_run(&(bc_sweep){&m.reader, design->work_size, add_rows, &m}, runtime, error));

    bc_table_summary *summary = &design->summary;
    summary->cell_count = design->cell_count;
    summary->cells = BC_NEW(arena, bc_spread, design->cell_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t cell = 0; cell < design->cell_count; cell++) {
        summary->cells[cell] = spread_of(&m, cell);
    }
    for (const bc_effect *e = design->effects; e < design->effects + design->effect_count; e++) {
        const bc_column_summary *known = known_effect(&m.reader, e);
        if (known) {
            summary->cells[e->first_cell] = spread_known(known);
        }
    }
    const bc_column_summary *response = known_response(&m);
    summary->response = response ? spread_known(response) : spread_of(&m, design->cell_count);
    return BC_OK;
}
