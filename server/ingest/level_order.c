#include "server/ingest/level_order.h"

typedef struct {
    uint32_t *levels;
    size_t count;
    bool *has; /* for each level of the column */
} sequence;

static sequence new_sequence(size_t levels, bc_arena *arena) {
    return (sequence){BC_NEW(arena, uint32_t, levels), 0, BC_NEW(arena, bool, levels)};
}

static void add(sequence *self, uint32_t level) {
    if (!self->has[level]) {
        self->has[level] = true;
        self->levels[self->count++] = level;
    }
}

static bool is_sorted(sequence self, const char *const *texts) {
    for (size_t i = 1; i < self.count; i++) {
        if (strcmp(texts[self.levels[i - 1]], texts[self.levels[i]]) > 0) {
            return false;
        }
    }
    return true;
}

/* Keeps both orders. Where they leave a choice, sorted lists stay sorted, and otherwise the old
 * level comes first. */
static bc_status merge(sequence old, sequence given, const store_column *column, uint32_t *places,
                       bc_error *error) {
    const char *const *texts = column->levels;
    bool sorted = is_sorted(old, texts) && is_sorted(given, texts);
    uint32_t place = 0;
    for (size_t i = 0, j = 0; i < old.count || j < given.count; place++) {
        bool only_old = i < old.count && !given.has[old.levels[i]];
        bool only_given = j < given.count && !old.has[given.levels[j]];
        if (only_given &&
            (!only_old || (sorted && strcmp(texts[given.levels[j]], texts[old.levels[i]]) < 0))) {
            places[given.levels[j++]] = place;
        } else if (only_old || old.levels[i] == given.levels[j]) {
            places[old.levels[i++]] = place;
            j += !only_old;
        } else {
            return BC_FAIL_ROW(error, BC_ERR_DATA, -1, column->name,
                               "Column '%s' declares '%.80s' before '%.80s', and the dataset that "
                               "it extends has them the other way. Declare one order for both.",
                               column->name, texts[given.levels[j]], texts[old.levels[i]]);
        }
    }
    return BC_OK;
}

bc_status ingest_order_levels(ingest_draft *draft, const ingest_tally *tally, const double *codes,
                              store_column *column, bc_error *error) {
    size_t count = column->entry.level_count, inherited = ingest_inherited_levels(tally);
    if (!tally->declared && (!tally->inherited_places || count == inherited)) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    sequence old = new_sequence(count, &scratch), given = new_sequence(count, &scratch);
    uint32_t *places = BC_NEW(&draft->arena, uint32_t, count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(&draft->arena, error));
    for (uint32_t level = 0; tally->inherited_places && level < inherited; level++) {
        old.levels[tally->inherited_places[level]] = level;
        old.has[level] = true;
        old.count++;
    }
    for (size_t d = 0; tally->declared && d < tally->declared_count; d++) {
        add(&given, (uint32_t)codes[tally->declared[d]]);
    }
    for (size_t level = inherited; level < count; level++) {
        add(&given, (uint32_t)level);
    }
    if (count == 0 || (!tally->inherited_places && given.count < count)) {
        return BC_OK; /* the order leaves out levels of a base that had none */
    }
    if (!tally->declared) {
        bc_strings_add(&draft->warnings, &draft->arena,
                       "Column '%s' has a declared order, and '%.80s' is not in it. To give a new "
                       "level its place, declare the levels again, or use 'levels' in the model.",
                       column->name, column->levels[inherited]);
    }
    BC_TRY(merge(old, given, column, places, error));
    column->entry.ordered = true;
    column->places = count > inherited || !tally->inherited_places ? places : NULL;
    return BC_OK;
}
