/* A column of several segments is one array in memory. The pages of a large piece are mapped into
 * their place in it, and small pieces and the pages that two pieces share are copied. */
#include "server/store/dataset_state.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Of all open datasets. A piece takes two of the 65,530 mappings that Linux gives a process. */
    MOST_MAPPED_PIECES = 16384,
    /* What one dataset copies beyond this goes to a temporary file, which can be paged out. */
    MOST_BYTES_IN_MEMORY = 256 << 20,
};

static atomic_size_t all_mapped_pieces;

static size_t page_below(size_t offset) {
    return offset - offset % (size_t)getpagesize();
}

static size_t page_above(size_t offset) {
    return page_below(offset + (size_t)getpagesize() - 1);
}

static bc_status reserve(size_t size, char **start, bc_error *error) {
    void *space = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space == MAP_FAILED) {
        return BC_FAIL_MEMORY(error);
    }
    *start = space;
    return BC_OK;
}

bc_status store_space_open(stored_dataset *self, bc_column *columns, bc_error *error) {
    const store_segment *last = store_last_segment(self);
    size_t count = self->base.table.column_count;
    self->column_bytes = page_above((size_t)self->base.table.rows * sizeof(double));
    if (self->segments.count > 1) {
        BC_TRY(reserve(count * self->column_bytes, &self->space, error));
    } else {
        BC_TRY(store_segment_open_values(last, &self->values, error));
        BC_TRY(store_part_map(&self->values, error));
    }
    for (size_t c = 0; c < count; c++) {
        size_t offset = store_field_offset(&last->facts, last->columns[c].entry.field);
        columns[c].values = (const double *)(self->space ? self->space + c * self->column_bytes
                                                         : (char *)self->values.map + offset);
    }
    return BC_OK;
}

void store_space_close(stored_dataset *self) {
    size_t count = self->base.table.column_count;
    for (size_t c = 0; c < count; c++) {
        if (self->column_states[c].numerals.values) {
            munmap((void *)self->column_states[c].numerals.values, self->column_bytes);
        }
    }
    if (self->space) {
        munmap(self->space, count * self->column_bytes);
    }
    store_part_close(&self->values);
    all_mapped_pieces -= self->mapped_pieces;
}

/* Makes a column's reserved space writable, for `copied` bytes. Opens `file` if that backs it. */
static bc_status back(stored_dataset *self, char *start, size_t copied, store_part *file,
                      bc_error *error) {
    if (self->copied_bytes + copied > MOST_BYTES_IN_MEMORY) {
        BC_TRY(store_part_create_temporary(file, store_last_segment(self)->folder, error));
        BC_TRY(store_part_resize(file, self->column_bytes, error));
        return store_part_map_at(file, 0, self->column_bytes, start, error);
    }
    self->copied_bytes += copied;
    return mprotect(start, self->column_bytes, PROT_READ | PROT_WRITE) == 0 ? BC_OK
                                                                            : BC_FAIL_MEMORY(error);
}

/* A segment's bytes of a column. Those from `first_mapped` to `end_mapped` can be mapped. */
typedef struct {
    size_t first, first_mapped, end_mapped, end;
    uint64_t offset; /* of the first, in the segment's file */
} piece;

static piece piece_of(const store_segment *segment, size_t column, bool may_map) {
    const store_manifest *facts = &segment->facts;
    size_t first = facts->first_row * sizeof(double), end = first + facts->rows * sizeof(double);
    uint64_t offset = store_field_offset(facts, segment->columns[column].entry.field);
    bool mapped = may_map && end - first >= STORE_MAPPED_BYTES &&
                  offset - page_below(offset) == first - page_below(first);
    return (piece){first, mapped ? page_above(first) : end, mapped ? page_below(end) : end, end,
                   offset};
}

static bc_status place(const store_segment *segment, piece own, char *start,
                       const store_part *backing, bc_error *error) {
    STORE_PART(values);
    BC_TRY(store_segment_open_values(segment, &values, error));
    const size_t copies[2][2] = {{own.first, own.first_mapped}, {own.end_mapped, own.end}};
    for (size_t i = 0; i < BC_COUNT(copies); i++) {
        size_t at = copies[i][0], size = copies[i][1] - at;
        if (backing->open && size > 0) {
            BC_TRY(store_part_allocate(backing, at, size, error));
        }
        BC_TRY(store_part_read(&values, own.offset + (at - own.first), start + at, size, error));
    }
    return own.first_mapped == own.end_mapped
               ? BC_OK
               : store_part_map_at(&values, own.offset + (own.first_mapped - own.first),
                                   own.end_mapped - own.first_mapped, start + own.first_mapped,
                                   error);
}

bc_status store_space_fill(stored_dataset *self, size_t column, bc_error *error) {
    if (!self->space) {
        return BC_OK;
    }
    size_t pieces = 0, mapped_bytes = 0;
    for (size_t s = 0; s < self->segments.count; s++) {
        piece own = piece_of(&self->segments.items[s], column, true);
        pieces += own.end_mapped > own.first_mapped;
        mapped_bytes += own.end_mapped - own.first_mapped;
    }
    bool may_map = atomic_fetch_add(&all_mapped_pieces, pieces) + pieces <= MOST_MAPPED_PIECES;
    if (may_map) {
        self->mapped_pieces += pieces;
    } else {
        all_mapped_pieces -= pieces;
    }
    STORE_PART(backing);
    char *start = self->space + column * self->column_bytes;
    /* A load that failed may have left pieces here. */
    if (mmap(start, self->column_bytes, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED) {
        return BC_FAIL_MEMORY(error);
    }
    BC_TRY(back(self, start, self->column_bytes - (may_map ? mapped_bytes : 0), &backing, error));
    for (size_t s = 0; s < self->segments.count; s++) {
        const store_segment *segment = &self->segments.items[s];
        BC_TRY(place(segment, piece_of(segment, column, may_map), start, &backing, error));
    }
    return BC_OK;
}

bc_status store_space_add(stored_dataset *self, double **values, bc_error *error) {
    STORE_PART(backing);
    char *start = NULL;
    BC_TRY(reserve(self->column_bytes, &start, error));
    bc_status status = back(self, start, self->column_bytes, &backing, error);
    if (status == BC_OK && backing.open) {
        status = store_part_allocate(&backing, 0, self->column_bytes, error);
    }
    if (status != BC_OK) {
        munmap(start, self->column_bytes);
        return status;
    }
    *values = (double *)start;
    return BC_OK;
}
