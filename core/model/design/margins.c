#include "core/model/design/margins.h"

#include "core/model/walk.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { QR_PANEL = 16 };
/* Of a term's size: what is left below this is rounding. And of the largest margin's. */
static const double least_residual = 1e-13, least_margin = 1e-10;

/* An effect with the columns that it reads, which are distinct and ascending. */
typedef struct {
    size_t effect, *columns, count;
    bool computed;
} footprint;

static int by_value(const void *left, const void *right) {
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static footprint footprint_of(const bc_design *design, size_t index, bc_arena *arena) {
    const bc_effect *effect = &design->effects[index];
    footprint own = {.effect = index};
    size_t all = 0;
    for (size_t p = 0; p < effect->count; p++) {
        all += design->variables[effect->parts[p].variable].source_count;
    }
    own.columns = BC_NEW(arena, size_t, all);
    for (size_t p = 0, at = 0; p < effect->count && own.columns; p++) {
        const bc_variable *variable = &design->variables[effect->parts[p].variable];
        own.computed |= variable->program != NULL;
        for (size_t s = 0; s < variable->source_count; s++) {
            own.columns[at++] = variable->sources[s].position;
        }
    }
    if (own.columns) {
        qsort(own.columns, all, sizeof *own.columns, by_value);
    }
    for (size_t c = 0; c < all && own.columns; c++) {
        if (c == 0 || own.columns[c] != own.columns[own.count - 1]) {
            own.columns[own.count++] = own.columns[c];
        }
    }
    return own;
}

/* Fewer columns first, and a column before what is computed from it, however they were written. */
static int by_simplicity(const void *left, const void *right) {
    const footprint *a = left, *b = right;
    if (a->count != b->count) {
        return a->count < b->count ? -1 : 1;
    }
    return a->computed != b->computed ? a->computed - b->computed
                                      : by_value(&a->effect, &b->effect);
}

static bool is_within(const footprint *part, const footprint *whole) {
    size_t found = 0;
    for (size_t c = 0; c < whole->count && found < part->count; c++) {
        found += whole->columns[c] == part->columns[found];
    }
    return found == part->count;
}

/* Each column of a basis is built from the same variable as the earlier ones. */
static bool is_own_margin(const bc_design *design, const bc_effect *effect) {
    return bc_effect_width(design, effect) > 1;
}

/* Marks the margins of order[e]. The first effect in a constant has no column of its own, so the
 * others stand for it. A margin's margins are margins too. */
static void mark_margins(const bc_design *design, const footprint *order, size_t e,
                         size_t first_constant, bool *marked) {
    bool needs_constant = false;
    for (size_t m = 0; m < e; m++) {
        marked[order[m].effect] = is_within(&order[m], &order[e]);
        needs_constant |= marked[order[m].effect] && order[m].effect == first_constant;
    }
    for (size_t m = e; needs_constant && m-- > 0;) {
        const bc_effect *margin = &design->effects[order[m].effect];
        marked[order[m].effect] |= margin->in_constant;
        for (size_t k = 0; marked[order[m].effect] && k < margin->margin_count; k++) {
            marked[margin->margins[k]] = true;
        }
    }
}

static bc_status link_list(bc_design *design, const bc_effect_list *list, size_t *reduced,
                           bc_arena *arena, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t count = list->effect_count;
    footprint *order = BC_NEW(&scratch, footprint, count);
    size_t *margins = BC_NEW(&scratch, size_t, count);
    bool *marked = BC_NEW(&scratch, bool, design->effect_count);
    size_t first_constant = SIZE_MAX;
    for (size_t e = count; order && e-- > 0;) {
        order[e] = footprint_of(design, list->first_effect + e, &scratch);
        first_constant =
            design->effects[order[e].effect].in_constant ? order[e].effect : first_constant;
    }
    BC_TRY(bc_arena_status(&scratch, error));
    qsort(order, count, sizeof *order, by_simplicity);
    for (size_t e = 0; e < count; e++) {
        bc_effect *effect = &design->effects[order[e].effect];
        mark_margins(design, order, e, first_constant, marked);
        for (size_t m = 0; m < e; m++) {
            if (marked[order[m].effect]) {
                margins[effect->margin_count++] = order[m].effect;
                effect->linked = design->effects[order[m].effect].linked = true;
            }
        }
        if (effect->margin_count > 0 || is_own_margin(design, effect)) {
            effect->linked = true;
            effect->margins = BC_COPY(arena, size_t, margins, effect->margin_count);
            reduced[design->reduced_count++] = order[e].effect;
        }
    }
    return bc_arena_status(arena, error);
}

bc_status bc_design_link_effects(const bc_model *model, bc_design *design, bc_arena *arena,
                                 bc_error *error) {
    if (!model->family->distribution || !model->spec->standardize || design->summary.plain) {
        return BC_OK;
    }
    size_t *reduced = BC_NEW(arena, size_t, design->effect_count);
    BC_TRY(bc_arena_status(arena, error));
    design->reduced = reduced;
    for (size_t i = 0; i < design->list_count; i++) {
        if (!design->lists[i].group) {
            BC_TRY(link_list(design, &design->lists[i], reduced, arena, error));
        }
    }
    return BC_OK;
}

bool bc_design_ignores_margins(const bc_model *model, bc_arena *arena) {
    const bc_design *design = model->design;
    if (!model->family->distribution || !model->spec->standardize || !design->summary.plain) {
        return false;
    }
    footprint *seen = BC_NEW(arena, footprint, design->effect_count);
    for (size_t e = 0; e < design->effect_count && seen; e++) {
        seen[e] = footprint_of(design, e, arena);
        if (!design->lists[0].intercept && bc_has_only_factors(design, &design->effects[e], true)) {
            return true;
        }
        for (size_t m = 0; m < e; m++) {
            if (is_within(&seen[m], &seen[e]) || is_within(&seen[e], &seen[m])) {
                return true;
            }
        }
    }
    return false;
}

/* Gives the number of terms among an effect's margins, and lists them unless `terms` is NULL. */
static size_t margin_terms(const bc_design *design, const bc_effect *effect, size_t *terms) {
    size_t count = 0;
    for (size_t m = 0; m < effect->margin_count; m++) {
        const bc_effect *margin = &design->effects[effect->margins[m]];
        for (size_t t = 0; t < margin->term_count; t++, count++) {
            if (terms) {
                terms[count] = margin->first_term + t;
            }
        }
    }
    return count;
}

/* How many of an effect's own terms are margins of its term j, after those of other effects. */
static size_t own_margins(const bc_design *design, const bc_effect *effect, size_t j) {
    return is_own_margin(design, effect) ? j : 0;
}

static size_t summary_size(const bc_design *design) {
    size_t size = 0;
    for (size_t r = 0; r < design->reduced_count; r++) {
        const bc_effect *effect = &design->effects[design->reduced[r]];
        size += effect->term_count * (1 + margin_terms(design, effect, NULL));
        for (size_t j = 0; j < effect->term_count; j++) {
            size += own_margins(design, effect, j);
        }
    }
    return size;
}

/* R of the QR factorisation of the linked terms' weighted columns. Their sums of squares would lose
 * every digit of what a year's cube adds to its square. */
typedef struct {
    const bc_model *model;
    size_t count;
    size_t *terms, *place_of_term;
    double *r; /* column-major */
    double *chunk, *reflectors, *work;
} triangle;

static void add_rows(void *context, const bc_rows *chunk, const int64_t *positions, double *work) {
    (void)positions, (void)work;
    const triangle *t = context;
    size_t n = chunk->count;
    double roots[BC_CHUNK_ROWS];
    for (size_t i = 0; i < n; i++) {
        roots[i] = sqrt(chunk->weights[i] / t->model->total_weight);
    }
    for (size_t c = 0; c < t->count; c++) {
        const double *column = bc_rows_column(chunk, (size_t)t->model->terms[t->terms[c]].column);
        for (size_t i = 0; i < n; i++) {
            t->chunk[c * n + i] = roots[i] * column[i];
        }
    }
    int m = (int)t->count, panel = (int)bc_min(QR_PANEL, t->count);
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, (int)n, m, 0, panel, t->r, m, t->chunk, (int)n,
                        t->reflectors, panel, t->work);
}

static bc_status factor_terms(const bc_data *data, bc_arena *arena, triangle *t, bc_error *error) {
    const bc_design *design = data->model->design;
    size_t most = design->cell_count + design->list_count;
    *t = (triangle){data->model, 0, BC_NEW(arena, size_t, most), BC_NEW(arena, size_t, most),
                    .r = NULL};
    BC_TRY(bc_arena_status(arena, error));
    for (const bc_effect *e = design->effects; e < design->effects + design->effect_count; e++) {
        for (size_t j = e->first_term; e->linked && j < e->first_term + e->term_count; j++) {
            t->place_of_term[j] = t->count;
            t->terms[t->count++] = j;
        }
    }
    if (t->count > BC_MAX_LINKED_TERMS) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, "/formula",
                             "The interactions and their margins have %zu parameters, and the most "
                             "is %d. A group term, such as (1 + x | g), takes more.",
                             t->count, BC_MAX_LINKED_TERMS);
    }
    t->r = BC_NEW(arena, double, t->count * t->count);
    t->chunk = BC_RESERVE(arena, double, t->count *BC_CHUNK_ROWS);
    t->reflectors = BC_NEW(arena, double, t->count *QR_PANEL);
    t->work = BC_NEW(arena, double, t->count *QR_PANEL);
    BC_TRY(bc_arena_status(arena, error));
    return t->count > 0 ? bc_data_walk(data, add_rows, t, error) : BC_OK;
}

static double *column_of(const triangle *t, size_t term) {
    return t->r + t->place_of_term[term] * t->count;
}

/* Writes the term's scale and weights to `out`, and leaves in R its column as rows will hold it.
 * The `own` terms before it are margins too, if they were `reduced` and so are orthogonal. A term
 * that its margins explain wholly stays as it is, and gives false. */
static bool reduce_term(const triangle *t, size_t j, bc_mix margins, size_t own,
                        const bool *reduced, double *out) {
    const bc_term *term = &t->model->terms[j];
    int m = (int)t->count;
    double *residual = memcpy(t->chunk, column_of(t, j), t->count * sizeof *residual);
    double *weights = out + 1;
    for (size_t k = 0; k < margins.count + own; k++) {
        const double *column =
            column_of(t, k < margins.count ? margins.at[k] : j - own + (k - margins.count));
        if (k < margins.count) {
            weights[k] = margins.weights[k];
        } else if (reduced[k - margins.count]) {
            weights[k] =
                cblas_ddot(m, column, 1, residual, 1) / cblas_ddot(m, column, 1, column, 1);
        }
        cblas_daxpy(m, -weights[k], column, 1, residual, 1);
    }
    double sd = cblas_dnrm2(m, residual, 1) * term->scale;
    bool remains = sd > least_residual * hypot(term->mean, term->sd);
    out[0] = !remains ? term->scale : term->indicator ? 1 : sd;
    for (size_t k = 0; k < margins.count + own; k++) {
        weights[k] = remains ? weights[k] * term->scale : 0;
    }
    if (remains) {
        cblas_dscal(m, term->scale / out[0], residual, 1);
        cblas_dcopy(m, residual, 1, column_of(t, j), 1);
    }
    return remains;
}

static bc_status reduce_effect(const triangle *t, const bc_effect *effect, double **out,
                               bc_error *error) {
    const bc_design *design = t->model->design;
    size_t m = t->count, count = margin_terms(design, effect, NULL), own = effect->term_count;
    if (own == 0) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    size_t *margins = BC_NEW(&scratch, size_t, count);
    double *basis = BC_NEW(&scratch, double, m *count);
    double *weights = BC_COPY(&scratch, double, column_of(t, effect->first_term), m *own);
    lapack_int *pivots = BC_NEW(&scratch, lapack_int, count), rank;
    size_t room = 64 * (count + own + 1);
    double *work = BC_RESERVE(&scratch, double, room);
    bool *reduced = BC_NEW(&scratch, bool, own);
    BC_TRY(bc_arena_status(&scratch, error));
    margin_terms(design, effect, margins);
    for (size_t k = 0; k < count; k++) {
        memcpy(basis + k * m, column_of(t, margins[k]), m * sizeof *basis);
    }
    LAPACKE_dgelsy_work(LAPACK_COL_MAJOR, (int)m, (int)count, (int)own, basis, (int)m, weights,
                        (int)m, pivots, least_margin, &rank, work, (int)room);
    for (size_t j = 0; j < own; j++) {
        size_t earlier = own_margins(design, effect, j);
        reduced[j] = reduce_term(t, effect->first_term + j,
                                 (bc_mix){count, margins, weights + j * m}, earlier, reduced, *out);
        *out += 1 + count + earlier;
    }
    return BC_OK;
}

bc_status bc_design_measure_margins(const bc_data *data, bc_design *design, bc_arena *arena,
                                    bc_error *error) {
    BC_SCRATCH(scratch);
    triangle t;
    BC_TRY(factor_terms(data, &scratch, &t, error));
    size_t size = summary_size(design);
    double *out = BC_NEW(arena, double, size);
    BC_TRY(bc_arena_status(arena, error));
    design->summary.margins = (bc_numbers){out, size};
    for (size_t r = 0; r < design->reduced_count; r++) {
        BC_TRY(bc_checkpoint(data->runtime, error));
        BC_TRY(reduce_effect(&t, &design->effects[design->reduced[r]], &out, error));
    }
    return BC_OK;
}

bc_status bc_design_set_margins(bc_model *model, const bc_design *design, bc_arena *arena,
                                bc_error *error) {
    if (design->summary.margins.count != summary_size(design)) {
        return BC_FAIL(error, BC_ERR_CORRUPT, "The saved margins do not fit the model.");
    }
    double *next = design->summary.margins.items;
    for (size_t r = 0; r < design->reduced_count; r++) {
        const bc_effect *effect = &design->effects[design->reduced[r]];
        size_t count = margin_terms(design, effect, NULL),
               *at = BC_NEW(arena, size_t, count + effect->term_count);
        BC_TRY(bc_arena_status(arena, error));
        margin_terms(design, effect, at);
        for (size_t j = 0; j < effect->term_count; j++) {
            bc_term *term = (bc_term *)&model->terms[effect->first_term + j];
            term->scale = next[0];
            term->margins = (bc_mix){count + own_margins(design, effect, j), at, next + 1};
            at[count + j] = effect->first_term + j;
            next += 1 + term->margins.count;
        }
    }
    return BC_OK;
}
