/* The sweeps before a fit's survey, in which each term of a kind learns its knots or scales. */
#include "core/model/design/sweep.h"

#include <math.h>

typedef struct {
    const bc_table_reader *reader;
    size_t variable;
    const bc_runtime *runtime;
} value_source;

typedef struct {
    const value_source *source;
    bc_values_visit *visit;
    void *context;
} value_scan;

/* What this passes over, the survey refuses. */
static bc_status visit_rows(void *context, size_t block, const bc_row_subset *rows, double *work,
                            bc_error *error) {
    (void)block, (void)error;
    const value_scan *scan = context;
    const bc_table_reader *reader = scan->source->reader;
    const double *values = bc_read_argument(reader, scan->source->variable, rows, work);
    double x[BC_CHUNK_ROWS], weights[BC_CHUNK_ROWS];
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        int64_t row = bc_selected_row(rows, i) - reader->table->first_row;
        x[count] = values[i];
        weights[count] = reader->weights ? fabs(reader->weights[row]) : 1;
        count += isfinite(values[i]) != 0;
    }
    scan->visit(scan->context, count, x, weights);
    return BC_OK;
}

static bc_status scan_values(const bc_values *values, bc_values_visit *visit, void *context,
                             bc_error *error) {
    const value_source *source = values->source;
    value_scan scan = {source, visit, context};
    bc_runtime in_order = bc_runtime_inline(source->runtime);
    bc_sweep sweep = {source->reader, source->reader->design->work_size, visit_rows, &scan};
    return bc_sweep_run(&sweep, &in_order, error);
}

/* With no value to learn from, the term stays unbuilt, and the survey says why there is none. */
static bc_status learn_term(const value_source *source, bc_arena *arena, bc_numbers *learnt,
                            bc_error *error) {
    BC_SCRATCH(scratch);
    bc_transform *term = source->reader->design->variables[source->variable].transform;
    bc_values values = {scan_values, .source = source};
    BC_TRY(bc_values_summarize(&values, &scratch, error));
    if (values.count == 0) {
        return BC_OK;
    }
    BC_TRY(term->kind->learn(term, &values, arena, learnt, error));
    for (size_t k = 0; k < learnt->count; k++) {
        if (!isfinite(learnt->items[k])) {
            return BC_FAIL_AT(error, BC_ERR_DATA, term->call,
                              "The values of this term are too large or small to work with. "
                              "Rescale them.");
        }
    }
    return term->kind->build(term, *learnt, arena, error);
}

bc_status bc_design_learn(bc_design *design, const bc_table *table, const bc_runtime *runtime,
                          bc_arena *arena, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_table_reader reader = {0};
    bc_numbers *learnt = BC_NEW(arena, bc_numbers, design->variable_count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t v = 0; v < design->variable_count && table->rows > 0; v++) {
        if (!design->variables[v].transform) {
            continue;
        }
        if (!reader.design) {
            BC_TRY(bc_reader_open(design, table, BC_BIND_FIT, runtime, &scratch, &reader, error));
        }
        BC_TRY(learn_term(&(value_source){&reader, v, runtime}, arena,
                          &learnt[design->summary.learnt_count++], error));
    }
    design->summary.learnt = learnt;
    return BC_OK;
}

bc_status bc_design_recall(bc_design *design, bc_arena *arena, bc_error *error) {
    size_t next = 0;
    for (size_t v = 0; v < design->variable_count; v++) {
        bc_transform *term = design->variables[v].transform;
        if (term && next == design->summary.learnt_count) {
            return BC_FAIL_LEARNT(error);
        }
        if (term) {
            BC_TRY(term->kind->build(term, design->summary.learnt[next++], arena, error));
        }
    }
    return next == design->summary.learnt_count ? BC_OK : BC_FAIL_LEARNT(error);
}
