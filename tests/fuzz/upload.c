#include "tests/fuzz/upload.h"

#include "api/problem.h"

#include <math.h>
#include <string.h>

static void check_value(const bc_column *column, double value, const char *text) {
    FUZZ_REQUIRE(!text == !!isnan(value));
    if (text && column->type == BC_COLUMN_NUMBER) {
        char *end;
        FUZZ_REQUIRE(isfinite(value) && strtod(text, &end) == value && !*end);
    } else if (text && !column->too_many_levels) {
        FUZZ_REQUIRE(value >= 0 && value < (double)column->level_count);
    }
}

static void check_levels(const bc_column *column) {
    STORE_DICTIONARY(seen);
    bool *taken = calloc(column->level_count + 1, 1);
    for (size_t level = 0; level < column->level_count; level++) {
        const char *text = column->levels[level];
        FUZZ_REQUIRE(store_dictionary_find(&seen, text, strlen(text)) < 0);
        store_dictionary_add(&seen, text, strlen(text), 0);
        size_t place = column->places ? column->places[level] : level;
        FUZZ_REQUIRE(place < column->level_count && !taken[place]);
        taken[place] = true;
    }
    free(taken);
}

static void check_numerals(const bc_table *table, size_t c) {
    const bc_column *numerals;
    bc_error error;
    FUZZ_REQUIRE(table->source->spell(table->source, c, false, &(bc_runtime){0}, &numerals,
                                      &error) == BC_OK);
    for (int64_t row = 0; row < table->rows; row++) {
        double code = numerals->values[row];
        check_value(&table->columns[c], table->columns[c].values[row],
                    isnan(code) ? NULL : numerals->levels[(size_t)code]);
    }
}

void fuzz_check_stored(const test_upload *upload) {
    STORE_DICTIONARY(whole);
    FUZZ_REQUIRE(store_dataset_verify(upload->folder, &whole, &(bc_error){0}) == BC_OK);
    const api_dataset *dataset = upload->dataset;
    const bc_table *table = &dataset->table;
    FUZZ_REQUIRE(table->rows > 0 && table->column_count > 0);
    BC_SCRATCH(scratch);
    int64_t *missing = BC_NEW(&scratch, int64_t, table->column_count);
    for (int64_t row = 0; row < table->rows; row++) {
        const char **fields;
        bc_error error;
        FUZZ_REQUIRE(dataset->row_text(dataset, &(int64_t){row}, 1, &scratch, &fields, &error) ==
                     BC_OK);
        for (size_t c = 0; c < table->column_count; c++) {
            check_value(&table->columns[c], table->columns[c].values[row], fields[c]);
            missing[c] += !fields[c];
        }
    }
    for (size_t c = 0; c < table->column_count; c++) {
        const bc_column *column = &table->columns[c];
        FUZZ_REQUIRE(*column->name && column->missing == missing[c]);
        FUZZ_REQUIRE((column->type == BC_COLUMN_MIXED) == (column->first_text != NULL));
        check_levels(column);
        if (column->type == BC_COLUMN_NUMBER) {
            check_numerals(table, c);
        }
    }
}

void fuzz_upload(ingest_options options, const uint8_t *data, size_t size) {
    options.max_bytes = FUZZ_MAX_BYTES;
    TEST_UPLOAD(whole);
    TEST_UPLOAD(pieces);
    bc_status status = test_upload_run(&whole, options, data, size, SIZE_MAX);
    bc_status again = test_upload_run(&pieces, options, data, size, 1 + size % 7);
    FUZZ_REQUIRE((status == BC_OK) == (again == BC_OK));
    if (status == BC_OK) {
        fuzz_check_stored(&whole);
        FUZZ_REQUIRE(json_equal(whole.summary, pieces.summary));
        FUZZ_REQUIRE(strcmp(test_upload_values(&whole), test_upload_values(&pieces)) == 0);
    } else {
        json_auto_t *problem = api_problem(&whole.error);
        FUZZ_REQUIRE(problem && whole.error.status == status && api_problem_status(status) < 500);
    }
}
