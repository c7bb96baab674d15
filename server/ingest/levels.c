#include "server/ingest/levels.h"

#include "api/unicode.h"
#include "server/ingest/level_order.h"

#include <stdlib.h>

/* More new levels than this stay in the order in which they came. */
enum { MOST_SORTED_LEVELS = 1 << 16 };

static void drop_levels(ingest_draft *draft, ingest_tally *tally) {
    draft->level_bytes -= store_dictionary_bytes(&tally->levels);
    store_dictionary_free(&tally->levels);
    tally->dropped = true;
}

/* IDs and free text make room for the other columns. */
static bc_status drop_largest(ingest_draft *draft, int64_t line, bc_error *error) {
    ingest_tally *largest = draft->tallies;
    for (ingest_tally *tally = largest; tally < draft->tallies + draft->writer.fields; tally++) {
        if (store_dictionary_bytes(&tally->levels) > store_dictionary_bytes(&largest->levels)) {
            largest = tally;
        }
    }
    if (largest->levels.count <= INGEST_SURE_LEVELS &&
        largest->levels.texts.size <= INGEST_SURE_LEVEL_BYTES) {
        return INGEST_FAIL(error, BC_ERR_LIMIT, line, "",
                           "The levels of the text columns take more than the limit of %d MiB. "
                           "Leave out the text columns that no model needs.",
                           INGEST_MAX_TOTAL_LEVEL_BYTES >> 20);
    }
    drop_levels(draft, largest);
    return BC_OK;
}

bc_status ingest_add_level(ingest_draft *draft, ingest_tally *tally, ingest_field text,
                           ingest_kind kind, int64_t line, size_t *number, bc_error *error) {
    *number = 0;
    if (tally->dropped) {
        return BC_OK;
    }
    draft->level_bytes -= store_dictionary_bytes(&tally->levels);
    ptrdiff_t added = store_dictionary_add(&tally->levels, text.text, text.size, kind);
    draft->level_bytes += store_dictionary_bytes(&tally->levels);
    if (added == STORE_DICTIONARY_NO_MEMORY) {
        return BC_FAIL_MEMORY(error);
    }
    if (added == STORE_DICTIONARY_FULL) {
        drop_levels(draft, tally);
    }
    while (draft->level_bytes > INGEST_MAX_TOTAL_LEVEL_BYTES) {
        BC_TRY(drop_largest(draft, line, error));
    }
    *number = tally->dropped ? 0 : (size_t)added;
    return BC_OK;
}

typedef struct {
    const char *text;
    size_t number;
} numbered_text;

static int by_text(const void *a, const void *b) {
    return strcmp(((const numbered_text *)a)->text, ((const numbered_text *)b)->text);
}

static const char *composed(const char *text, bc_arena *arena) {
    const char *at = text;
    while ((signed char)*at > 0) {
        at++;
    }
    if (!*at) {
        return text;
    }
    BC_SCRATCH(scratch);
    const char *form = api_composed(text, strlen(text), &scratch);
    arena->failed |= !form;
    return !form || strcmp(form, text) == 0 ? text : bc_arena_printf(arena, "%s", form);
}

/* `codes` gets the final position of each of the tally's levels. */
static bc_status list_levels(const ingest_tally *tally, bc_arena *arena, store_column *column,
                             double *codes, bc_error *error) {
    BC_SCRATCH(scratch);
    const store_dictionary *all = &tally->levels;
    size_t old = ingest_inherited_levels(tally), added = all->count - old, count = old;
    const char **levels = BC_NEW(arena, const char *, all->count);
    const char *texts = all->count ? BC_COPY(arena, char, all->texts.bytes, all->texts.size) : "";
    numbered_text *news = BC_NEW(&scratch, numbered_text, added);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    bool changed = false;
    for (size_t number = 0; number < all->count; number++) {
        levels[number] = texts + store_word_at(all, number)->offset;
        codes[number] = (double)number;
        if (number >= old) {
            news[number - old] = (numbered_text){composed(levels[number], arena), number};
            changed |= news[number - old].text != levels[number];
        }
    }
    BC_TRY(bc_arena_status(arena, error));
    if (changed || added <= MOST_SORTED_LEVELS) {
        qsort(news, added, sizeof *news, by_text);
    }
    for (const numbered_text *own = news; own < news + added; own++) {
        ptrdiff_t known = changed ? store_dictionary_find(all, own->text, strlen(own->text)) : -1;
        if (known >= 0 && (size_t)known < old) {
            codes[own->number] = (double)known;
            continue;
        }
        if (count == old || strcmp(levels[count - 1], own->text) != 0) {
            levels[count++] = own->text;
        }
        codes[own->number] = (double)(count - 1);
    }
    column->levels = levels;
    column->entry.level_count = count;
    return BC_OK;
}

bc_status ingest_settle_levels(ingest_draft *draft, ingest_tally *tally, store_column *column,
                               bc_error *error) {
    size_t field = column->entry.field;
    if (tally->dropped) {
        column->entry.too_many_levels = true;
        return tally->form == STORE_AS_NUMBERS
                   ? BC_OK
                   : store_dataset_recode(&draft->writer, field, NULL, error);
    }
    BC_SCRATCH(scratch);
    double *codes = BC_NEW(&scratch, double, tally->levels.count);
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(list_levels(tally, &draft->arena, column, codes, error));
    BC_TRY(ingest_order_levels(draft, tally, codes, column, error));
    bool moved = false;
    for (size_t number = 0; number < tally->levels.count; number++) {
        moved |= codes[number] != (double)number;
    }
    store_dictionary_free(&tally->levels);
    return moved ? store_dataset_recode(&draft->writer, field, codes, error) : BC_OK;
}
