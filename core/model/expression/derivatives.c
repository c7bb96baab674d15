/* Reverse mode, done once on the graph: the adjoints are nodes, so they can be differentiated in
 * turn. */
#include "core/model/expression/derivatives.h"

typedef struct {
    bc_graph *graph;
    bc_buffer nodes, entries, walked;
    size_t count;
} outputs;

static void free_outputs(outputs *list) {
    bc_buffer_free(&list->nodes);
    bc_buffer_free(&list->entries);
    bc_buffer_free(&list->walked);
}

static void add_output(outputs *list, bc_node *node, bc_derivative entry) {
    bc_buffer_append(&list->nodes, &node, sizeof(bc_node *));
    bc_buffer_append(&list->entries, &entry, sizeof entry);
    list->graph->arena.failed |= list->nodes.failed || list->entries.failed;
    list->count += bc_graph_spend(list->graph, 8);
}

/* An adjoint of 0, as in the branch that ifelse does not take, stays 0 whatever the partial is. */
static void pass_back(bc_graph *graph, bc_node *node) {
    for (size_t a = 0; a < BC_MAX_OPERANDS && node->args[a]; a++) {
        bc_node *arg = node->args[a];
        if (arg->depends & BC_ON_VARIABLES) {
            bc_node *partial = bc_graph_partial(graph, node, a);
            bc_node *share = bc_graph_op(graph, BC_OP_TIMES, node->image, partial, NULL);
            if (!bc_node_is(share, 0)) {
                arg->image =
                    arg->image ? bc_graph_op(graph, BC_OP_ADD, arg->image, share, NULL) : share;
            }
        }
    }
}

/* Adds the derivatives of output `index`, which is a value or else a first derivative. */
static void add_gradient(outputs *list, size_t index, bool of_value) {
    bc_graph *graph = list->graph;
    if (!bc_graph_spend(graph, 1)) {
        return;
    }
    bc_node *root = ((bc_node **)list->nodes.bytes)[index];
    bc_derivative of = ((bc_derivative *)list->entries.bytes)[index];
    size_t count = bc_graph_walk(graph, &root, 1, BC_ON_VARIABLES, &list->walked);
    root->image = bc_graph_constant(graph, 1);
    while (count--) {
        bc_node *node = ((bc_node **)list->walked.bytes)[count];
        if (!node->image) {
            continue;
        }
        if (node->op != BC_OP_VARIABLE) {
            pass_back(graph, node);
        } else if (of_value) {
            add_output(list, node->image, (bc_derivative){of.value, (size_t)node->value, 0});
        } else if (node->value <= of.by) {
            add_output(list, node->image, (bc_derivative){of.value, of.by, (size_t)node->value});
        }
    }
}

bc_status bc_differentiate(bc_graph *graph, bc_node *const *values, size_t count, bc_arena *arena,
                           bc_differentiated *out, bc_error *error) {
    outputs list __attribute__((cleanup(free_outputs))) = {.graph = graph};
    size_t *firsts = BC_NEW(arena, size_t, count + 1);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t v = 0; v < count; v++) {
        add_output(&list, values[v], (bc_derivative){.value = v});
    }
    for (size_t v = 0; v < count; v++) {
        firsts[v] = list.count;
        add_gradient(&list, v, true);
    }
    firsts[count] = list.count;
    for (size_t first = count; first < firsts[count]; first++) {
        add_gradient(&list, first, false);
    }
    BC_TRY(bc_graph_status(graph, error));

    *out = (bc_differentiated){.firsts = firsts, .value_count = count, .count = list.count};
    out->entries = BC_COPY(arena, bc_derivative, list.entries.bytes, list.count);
    size_t ends[] = {count, firsts[count], list.count};
    for (size_t order = 0; order < BC_COUNT(ends); order++) {
        BC_TRY(bc_program_compile(graph, (bc_node **)list.nodes.bytes, ends[order], arena,
                                  &out->programs[order], error));
        out->registers = bc_max(out->registers, out->programs[order].registers);
    }
    return BC_OK;
}
