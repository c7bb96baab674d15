#include "core/assess/derived.h"

#include <string.h>

enum { BATCH_DRAWS = 64, MOST_INPUTS = 2000 };

typedef struct {
    const bc_strings *names;
    size_t inputs[MOST_INPUTS], count;
} scope;

static bc_status resolve_name(bc_syntax *node, scope *known, bc_error *error) {
    const bc_strings *names = known->names;
    ptrdiff_t found = bc_strings_find(names, node->text);
    if (found < 0 && strcmp(node->text, "pi") == 0) {
        node->kind = BC_SYNTAX_NUMBER;
        node->number = M_PI;
        return BC_OK;
    }
    if (found < 0) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, node,
                          "The model has no parameter \"%.100s\". The nearest is `%.100s`. "
                          "Backticks quote a name that has punctuation.",
                          node->text, bc_nearest_name(node->text, names->items, names->count));
    }
    if (known->count == MOST_INPUTS) {
        return BC_FAIL_AT(error, BC_ERR_LIMIT, node,
                          "An expression can name parameters at most %d times.", MOST_INPUTS);
    }
    node->meaning = BC_MEANS_DATA;
    node->index = known->count;
    known->inputs[known->count++] = (size_t)found;
    return BC_OK;
}

static bc_status resolve(bc_syntax *node, scope *known, bc_error *error) {
    for (size_t a = 0; a < node->count; a++) {
        BC_TRY(resolve(node->args[a], known, error));
    }
    return node->kind == BC_SYNTAX_NAME ? resolve_name(node, known, error) : BC_OK;
}

bc_status bc_derived_compile(const char *text, const char *pointer, const bc_strings *names,
                             bc_arena *arena, bc_derived *derived, bc_error *error) {
    BC_SCRATCH(scratch);
    BC_SCRATCH_GRAPH(graph, pointer);
    scope known = {.names = names};
    bc_syntax *tree = NULL;
    bc_node *root = NULL;
    BC_TRY(bc_parse(text, pointer, &scratch, &tree, error));
    BC_TRY(resolve(tree, &known, error));
    BC_TRY(bc_graph_lower(&graph, tree, NULL, &root, error));
    BC_TRY(bc_program_compile(&graph, &root, 1, arena, &derived->program, error));
    derived->inputs = BC_COPY(arena, size_t, known.inputs, known.count);
    derived->input_count = known.count;
    return bc_arena_status(arena, error);
}

bc_status bc_derived_evaluate(const bc_derived *derived, const double *values, size_t stride,
                              size_t draws, const bc_runtime *runtime, double *out,
                              bc_error *error) {
    BC_SCRATCH(scratch);
    double *inputs = BC_NEW(&scratch, double, derived->input_count *BATCH_DRAWS);
    double *registers = BC_NEW(&scratch, double, derived->program.registers *BATCH_DRAWS);
    BC_TRY(bc_arena_status(&scratch, error));
    for (size_t first = 0; first < draws; first += BATCH_DRAWS) {
        BC_TRY(bc_checkpoint(runtime, error));
        size_t count = bc_min(BATCH_DRAWS, draws - first);
        for (size_t j = 0; j < derived->input_count; j++) {
            for (size_t s = 0; s < count; s++) {
                inputs[j * BATCH_DRAWS + s] = values[(first + s) * stride + derived->inputs[j]];
            }
        }
        bc_frame frame = bc_frame_of(count, inputs, BATCH_DRAWS, inputs, registers);
        bc_program_run(&derived->program, &frame);
        memcpy(out + first, bc_program_output(&derived->program, &frame, 0), count * sizeof *out);
    }
    return BC_OK;
}
