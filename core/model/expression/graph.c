#include "core/model/expression/graph.h"

#include <stdlib.h>
#include <string.h>

/* These keep the building of a graph to about a second and 50 MB. */
enum { MAX_NODES = 300000, MAX_STEPS = 8000000 };

void bc_graph_free(bc_graph *graph) {
    bc_arena_free(&graph->arena);
}

bc_status bc_graph_status(const bc_graph *graph, bc_error *error) {
    if (graph->too_large) {
        return BC_FAIL_FIELD(error, BC_ERR_LIMIT, graph->pointer,
                             "This expression and its derivatives are too large. Use fewer "
                             "parts that are not linear in the parameters.");
    }
    return bc_arena_status(&graph->arena, error);
}

bool bc_graph_spend(bc_graph *graph, size_t steps) {
    graph->steps += steps;
    graph->too_large |= graph->steps > MAX_STEPS || graph->count > MAX_NODES;
    return !graph->too_large && !graph->arena.failed;
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Where a node like this one is, or belongs. */
static bc_node **place_of(bc_node **table, size_t capacity, const bc_node *like) {
    uint64_t hash = bits_of(like->value) ^ like->op;
    for (size_t a = 0; a < BC_MAX_OPERANDS; a++) {
        hash =
            (hash ^ (hash >> 31) ^ (like->args[a] ? like->args[a]->id : 0)) * 0x9E3779B97F4A7C15U;
    }
    for (size_t at = hash >> 32;; at++) {
        bc_node **place = &table[at & (capacity - 1)];
        if (!*place || ((*place)->op == like->op && (*place)->args[0] == like->args[0] &&
                        (*place)->args[1] == like->args[1] && (*place)->args[2] == like->args[2] &&
                        bits_of((*place)->value) == bits_of(like->value))) {
            return place;
        }
    }
}

static bool make_room(bc_graph *graph) {
    if (2 * graph->count < graph->capacity) {
        return true;
    }
    size_t capacity = bc_max(256, 2 * graph->capacity);
    bc_node **table = BC_NEW(&graph->arena, bc_node *, capacity);
    if (!table) {
        return false;
    }
    for (size_t i = 0; i < graph->capacity; i++) {
        if (graph->table[i]) {
            *place_of(table, capacity, graph->table[i]) = graph->table[i];
        }
    }
    graph->table = table;
    graph->capacity = capacity;
    return true;
}

static bc_node *intern(bc_graph *graph, bc_node node) {
    if (!bc_graph_spend(graph, 1) || !make_room(graph)) {
        return &graph->zero;
    }
    bc_node **place = place_of(graph->table, graph->capacity, &node);
    if (!*place) {
        node.id = ++graph->count;
        *place = BC_COPY(&graph->arena, bc_node, &node, 1);
    }
    return *place ? *place : &graph->zero;
}

bc_node *bc_graph_constant(bc_graph *graph, double value) {
    return intern(graph, (bc_node){.op = BC_OP_CONSTANT, .value = value});
}

bc_node *bc_graph_input(bc_graph *graph, bc_op op, size_t index) {
    unsigned depends = op == BC_OP_DATA ? BC_ON_DATA : BC_ON_VARIABLES;
    return intern(graph, (bc_node){.op = op, .value = (double)index, .depends = depends});
}

bool bc_node_is(const bc_node *node, double constant) {
    return node->op == BC_OP_CONSTANT && node->value == constant;
}

static bool is_comparison(const bc_node *node) {
    return node->op == BC_OP_LESS || node->op == BC_OP_AT_MOST || node->op == BC_OP_EQUAL;
}

/* Here and below, NULL means that there is nothing simpler. */
static bc_node *simpler_product(bc_graph *graph, bc_op op, bc_node *x, bc_node *y) {
    bc_node *constant = x->depends ? y : x, *other = x->depends ? x : y;
    if (constant->depends) {
        return NULL;
    }
    if (constant->value == 1) {
        return other;
    }
    if (constant->value == -1) {
        return bc_graph_op(graph, BC_OP_NEGATE, other, NULL, NULL);
    }
    return op == BC_OP_TIMES && constant->value == 0 ? constant : NULL;
}

static bc_node *simpler(bc_graph *graph, bc_op op, bc_node *x, bc_node *y, bc_node *z) {
    if (!y) {
        return op == BC_OP_NEGATE && x->op == BC_OP_NEGATE ? x->args[0] : NULL;
    }
    switch (op) {
    case BC_OP_ADD:
        if (bc_node_is(x, 0)) {
            return y;
        }
        return bc_node_is(y, 0) ? x : NULL;
    case BC_OP_SUBTRACT:
        return bc_node_is(y, 0) ? x : NULL;
    case BC_OP_MULTIPLY:
    case BC_OP_TIMES:
        return simpler_product(graph, op, x, y);
    case BC_OP_DIVIDE:
        return bc_node_is(y, 1) ? x : NULL;
    case BC_OP_POWER:
        if (bc_node_is(y, 2) || bc_node_is(y, 3)) {
            bc_node *square = bc_graph_op(graph, BC_OP_MULTIPLY, x, x, NULL);
            return y->value == 2 ? square : bc_graph_op(graph, BC_OP_MULTIPLY, square, x, NULL);
        }
        return bc_node_is(y, 1) ? x : NULL;
    case BC_OP_EQUAL: /* the negation of a comparison */
        return is_comparison(x) && bc_node_is(y, 0)
                   ? bc_graph_op(graph, BC_OP_SUBTRACT, bc_graph_constant(graph, 1), x, NULL)
                   : NULL;
    case BC_OP_IFELSE:
        if (bc_node_is(x, 1)) {
            return y;
        }
        return bc_node_is(x, 0) ? z : NULL;
    default:
        return NULL;
    }
}

bc_node *bc_graph_op(bc_graph *graph, bc_op op, bc_node *x, bc_node *y, bc_node *z) {
    unsigned depends = x->depends | (y ? y->depends : 0) | (z ? z->depends : 0);
    if (!depends) {
        double value;
        bc_op_apply(op, 1, &x->value, y ? &y->value : NULL, z ? &z->value : NULL, &value);
        return bc_graph_constant(graph, value);
    }
    bc_node *same = simpler(graph, op, x, y, z);
    return same ? same : intern(graph, (bc_node){.op = op, .args = {x, y, z}, .depends = depends});
}

static void visit(bc_graph *graph, bc_node *node, unsigned mask, bc_buffer *nodes) {
    if (!node || (mask && !(node->depends & mask))) {
        return;
    }
    if (node->walk != graph->walks) {
        node->walk = graph->walks;
        node->uses = node->slot = 0;
        node->image = NULL;
        bc_buffer_append(nodes, &node, sizeof(bc_node *));
    }
    node->uses++;
}

static int by_id(const void *a, const void *b) {
    size_t first = (*(bc_node *const *)a)->id, second = (*(bc_node *const *)b)->id;
    return (first > second) - (first < second);
}

size_t bc_graph_walk(bc_graph *graph, bc_node *const *roots, size_t count, unsigned mask,
                     bc_buffer *nodes) {
    graph->walks++;
    nodes->size = 0;
    for (size_t r = 0; r < count; r++) {
        visit(graph, roots[r], mask, nodes);
    }
    size_t found = 0;
    for (; found < nodes->size / sizeof(bc_node *); found++) {
        bc_node *node = ((bc_node **)nodes->bytes)[found];
        for (size_t a = 0; a < BC_MAX_OPERANDS; a++) {
            visit(graph, node->args[a], mask, nodes);
        }
    }
    graph->arena.failed |= nodes->failed;
    if (!found || !bc_graph_spend(graph, found)) {
        return 0;
    }
    qsort(nodes->bytes, found, sizeof(bc_node *), by_id);
    return found;
}
