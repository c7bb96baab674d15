#include "core/linalg/symmetric.h"

#include <cblas.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bc_symmetric bc_symmetric_dense(size_t order, double *values) {
    for (size_t i = 0; i < order; i++) {
        for (size_t j = 0; j < i; j++) {
            values[j * order + i] = values[i * order + j];
        }
    }
    return (bc_symmetric){.order = order, .dense = values};
}

/* A stable counting sort. `starts` has room for order + 1 counts. */
static void sort_entries(const bc_entry *from, size_t count, size_t order, bool by_column,
                         size_t *starts, bc_entry *to) {
    memset(starts, 0, (order + 1) * sizeof *starts);
    for (size_t e = 0; e < count; e++) {
        starts[1 + (by_column ? from[e].column : from[e].row)]++;
    }
    for (size_t k = 0; k < order; k++) {
        starts[k + 1] += starts[k];
    }
    for (size_t e = 0; e < count; e++) {
        to[starts[by_column ? from[e].column : from[e].row]++] = from[e];
    }
}

static uint64_t place_of(bc_entry entry) {
    return (uint64_t)entry.column << 32 | entry.row;
}

static void append_entry(bc_entry *entries, size_t *count, bc_entry entry) {
    if (*count > 0 && place_of(entries[*count - 1]) == place_of(entry)) {
        entries[*count - 1].value += entry.value;
    } else {
        entries[(*count)++] = entry;
    }
}

bc_status bc_symmetric_sparse(size_t order, const bc_entry *entries, size_t count, bc_arena *arena,
                              bc_symmetric *matrix, bc_error *error) {
    BC_SCRATCH(scratch);
    size_t *starts = BC_RESERVE(&scratch, size_t, order + 1), distinct = 0;
    bc_entry *by_row = BC_RESERVE(&scratch, bc_entry, count);
    bc_entry *sorted = BC_RESERVE(&scratch, bc_entry, count);
    BC_TRY(bc_arena_status(&scratch, error));
    sort_entries(entries, count, order, false, starts, by_row);
    sort_entries(by_row, count, order, true, starts, sorted);
    for (size_t e = 0; e < count; e++) {
        append_entry(sorted, &distinct, sorted[e]);
    }
    *matrix = (bc_symmetric){order, NULL, BC_COPY(arena, bc_entry, sorted, distinct), distinct};
    return bc_arena_status(arena, error);
}

bc_status bc_symmetric_sum(const bc_symmetric *a, double scale, const bc_symmetric *b,
                           bc_arena *arena, bc_symmetric *sum, bc_error *error) {
    bc_symmetric made = {.order = a->order};
    size_t square = a->dense ? a->order * a->order : 0;
    made.dense = a->dense ? BC_RESERVE(arena, double, square) : NULL;
    made.entries = BC_RESERVE(arena, bc_entry, a->count + b->count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t k = 0; k < square; k++) {
        made.dense[k] = a->dense[k] + scale * b->dense[k];
    }
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a =
            j == b->count || (i < a->count && place_of(a->entries[i]) <= place_of(b->entries[j]));
        bc_entry entry = from_a ? a->entries[i++] : b->entries[j++];
        entry.value *= from_a ? 1 : scale;
        append_entry(made.entries, &made.count, entry);
    }
    *sum = made;
    return BC_OK;
}

void bc_symmetric_add_product(const bc_symmetric *matrix, double scale, const double *x,
                              double *y) {
    if (matrix->dense) {
        int n = (int)matrix->order;
        cblas_dsymv(CblasColMajor, CblasLower, n, scale, matrix->dense, n, x, 1, 1, y, 1);
        return;
    }
    for (const bc_entry *e = matrix->entries, *end = e + matrix->count; e < end;) {
        uint32_t column = e->column;
        double own = scale * x[column], sum = e->row == column ? e++->value * x[column] : 0;
        for (; e < end && e->column == column; e++) {
            sum += e->value * x[e->row];
            y[e->row] += e->value * own;
        }
        y[column] += scale * sum;
    }
}

static int by_place(const void *left, const void *right) {
    uint64_t a = place_of(*(const bc_entry *)left), b = place_of(*(const bc_entry *)right);
    return (a > b) - (a < b);
}

double bc_symmetric_diagonal_entry(const bc_symmetric *matrix, size_t index) {
    if (matrix->dense) {
        return matrix->dense[index * matrix->order + index];
    }
    bc_entry wanted = {(uint32_t)index, (uint32_t)index, 0};
    const bc_entry *found =
        bsearch(&wanted, matrix->entries, matrix->count, sizeof wanted, by_place);
    return found ? found->value : 0;
}

void bc_symmetric_diagonal(const bc_symmetric *matrix, double *diagonal) {
    for (size_t j = 0; j < matrix->order; j++) {
        diagonal[j] = matrix->dense ? matrix->dense[j * matrix->order + j] : 0;
    }
    for (size_t k = 0; k < matrix->count; k++) {
        const bc_entry *e = &matrix->entries[k];
        if (e->row == e->column) {
            diagonal[e->row] = e->value;
        }
    }
}

bool bc_symmetric_is_finite(const bc_symmetric *matrix) {
    bool finite = true;
    for (size_t k = 0; matrix->dense && k < matrix->order * matrix->order; k++) {
        finite &= isfinite(matrix->dense[k]) != 0;
    }
    for (size_t e = 0; e < matrix->count; e++) {
        finite &= isfinite(matrix->entries[e].value) != 0;
    }
    return finite;
}

void bc_symmetric_clear(bc_symmetric *matrix, const bool *cleared) {
    size_t n = matrix->order, kept = 0;
    for (size_t i = 0; matrix->dense && i < n; i++) {
        for (size_t j = 0; cleared[i] && j < n; j++) {
            matrix->dense[i * n + j] = matrix->dense[j * n + i] = 0;
        }
    }
    for (size_t e = 0; e < matrix->count; e++) {
        bc_entry entry = matrix->entries[e];
        matrix->entries[kept] = entry;
        kept += !cleared[entry.row] && !cleared[entry.column];
    }
    matrix->count = kept;
}

size_t bc_symmetric_cost(const bc_symmetric *matrix) {
    return matrix->dense ? matrix->order * matrix->order : 2 * matrix->count;
}

typedef struct {
    uint64_t order, dense, count;
} packed_head;

void bc_symmetric_pack(const bc_symmetric *matrix, bc_buffer *packed) {
    packed_head head = {matrix->order, matrix->dense != NULL, matrix->count};
    bc_buffer_append(packed, &head, sizeof head);
    if (matrix->dense) {
        bc_buffer_append(packed, matrix->dense, matrix->order * matrix->order * sizeof(double));
    } else if (matrix->count > 0) {
        bc_buffer_append(packed, matrix->entries, matrix->count * sizeof(bc_entry));
    }
}

bc_status bc_symmetric_unpack(bc_reader *packed, bc_arena *arena, bc_symmetric *matrix,
                              bc_error *error) {
    const packed_head *head = BC_TAKE(packed, packed_head, 1);
    BC_TRY(bc_reader_status(packed, error));
    size_t square = head->dense ? head->order * head->order : 0;
    const double *values = BC_TAKE(packed, double, square);
    const bc_entry *entries = BC_TAKE(packed, bc_entry, head->count);
    for (size_t e = 0; entries && e < head->count; e++) {
        packed->failed |= entries[e].row >= head->order || entries[e].column > entries[e].row;
    }
    BC_TRY(bc_reader_status(packed, error));
    *matrix =
        (bc_symmetric){head->order, head->dense ? BC_COPY(arena, double, values, square) : NULL,
                       BC_COPY(arena, bc_entry, entries, head->count), head->count};
    return bc_arena_status(arena, error);
}
