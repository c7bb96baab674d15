/* Expressions as one graph of operations, in which equal subexpressions are one node and constants
 * are folded. Derivatives are more nodes of the same graph.
 *
 * Like an arena, a graph remembers a failure. Every node is then the constant 0, so a caller builds
 * all that it needs and checks once. */
#pragma once

#include "core/model/expression/functions.h"
#include "core/model/expression/syntax.h"

enum { BC_ON_DATA = 1, BC_ON_VARIABLES = 2 };

typedef struct bc_node {
    bc_op op;
    struct bc_node *args[BC_MAX_OPERANDS]; /* NULL after the last */
    double value;                          /* a constant, or the index of another leaf */
    size_t id;                             /* above its operands' */
    unsigned depends;                      /* BC_ON_DATA | BC_ON_VARIABLES */

    /* For whichever walk is under way. bc_graph_walk clears them. */
    size_t walk, uses, slot;
    struct bc_node *image;
} bc_node;

typedef struct {
    bc_arena arena;
    const char *pointer; /* to the field that a failure is about */
    bc_node zero;
    bc_node **table; /* open addressing */
    size_t capacity, count, walks, steps;
    bc_syntax **rules;   /* definitions and partials, parsed on first use */
    bool rounds_corners; /* calls take a function's `rounded` definition */
    bool too_large;
} bc_graph;

void bc_graph_free(bc_graph *graph);
#define BC_SCRATCH_GRAPH(name, field)                                                              \
    bc_graph name                                                                                  \
        __attribute__((cleanup(bc_graph_free))) = {.pointer = (field), .zero.op = BC_OP_CONSTANT}
bc_status bc_graph_status(const bc_graph *graph, bc_error *error);
/* Counts work against the graph's limit. False once the graph has failed. */
bool bc_graph_spend(bc_graph *graph, size_t steps);

bc_node *bc_graph_constant(bc_graph *graph, double value);
/* Column `index` of BC_OP_DATA or BC_OP_VARIABLE. */
bc_node *bc_graph_input(bc_graph *graph, bc_op op, size_t index);
bc_node *bc_graph_op(bc_graph *graph, bc_op op, bc_node *x, bc_node *y, bc_node *z);
bool bc_node_is(const bc_node *node, double constant);

/* Sets `nodes` to the bc_node pointers that `roots` are computed from, operands first, with their
 * `uses` counted. Unless `mask` is 0, only to those that depend on it. Gives how many there are. */
size_t bc_graph_walk(bc_graph *graph, bc_node *const *roots, size_t count, unsigned mask,
                     bc_buffer *nodes);

bc_node *bc_graph_call(bc_graph *graph, const bc_function *function, bc_node *const *args);
/* ∂node / ∂(its operand `position`). */
bc_node *bc_graph_partial(bc_graph *graph, bc_node *node, size_t position);
/* The node of a tree whose names have their meanings. Parameter i is parameters[i]. */
bc_status bc_graph_lower(bc_graph *graph, const bc_syntax *tree, bc_node *const *parameters,
                         bc_node **node, bc_error *error);
