#include "core/model/expression/linear_forms.h"

/* 32 MB for a chunk of rows. */
enum { MAX_FORMS = 8192 };

/* A product of something of the row alone and something of θ alone. */
typedef struct {
    bc_node *coefficient, *scalar;
} term;

typedef struct {
    bc_node *node;
    bool negated;
} summand;

/* The nodes that depend on θ are visited operands first. A node's `slot` is its place in
 * `products`, and its `image` is the same value as a function of the forms and the row. */
typedef struct {
    bc_graph *graph;
    bc_node *one;
    term *products; /* with a NULL scalar where a node is no such product */
    bool *needed;   /* whether a node must have an image */
    bc_buffer walked, summands, coefficients, scalars, first_terms;
} splitter;

static void free_splitter(splitter *s) {
    bc_buffer *buffers[] = {&s->walked, &s->summands, &s->coefficients, &s->scalars,
                            &s->first_terms};
    for (size_t b = 0; b < BC_COUNT(buffers); b++) {
        bc_buffer_free(buffers[b]);
    }
}

static void append(splitter *s, bc_buffer *buffer, const void *item, size_t size) {
    bc_buffer_append(buffer, item, size);
    s->graph->arena.failed |= buffer->failed;
}

static bool varies(const bc_node *node) {
    return node && (node->depends & BC_ON_VARIABLES);
}

static term product_of(const splitter *s, bc_node *node) {
    return varies(node) ? s->products[node->slot] : (term){node, s->one};
}

static term find_product(const splitter *s, bc_node *node) {
    if (node->depends == BC_ON_VARIABLES) {
        return (term){s->one, node};
    }
    if (node->op == BC_OP_NEGATE || node->op == BC_OP_MULTIPLY || node->op == BC_OP_DIVIDE) {
        term x = product_of(s, node->args[0]);
        if (x.scalar && node->op == BC_OP_NEGATE) {
            return (term){x.coefficient, bc_graph_op(s->graph, node->op, x.scalar, NULL, NULL)};
        }
        term y = x.scalar ? product_of(s, node->args[1]) : x;
        if (y.scalar) {
            return (term){bc_graph_op(s->graph, node->op, x.coefficient, y.coefficient, NULL),
                          bc_graph_op(s->graph, node->op, x.scalar, y.scalar, NULL)};
        }
    }
    return (term){0};
}

static bool is_sum(const splitter *s, bc_node *node) {
    return !product_of(s, node).scalar &&
           (node->op == BC_OP_ADD || node->op == BC_OP_SUBTRACT || node->op == BC_OP_NEGATE);
}

/* Lists the parts of a sum. An inner sum that is also used elsewhere stays whole, to be computed
 * once; it is replaced by NULL otherwise. */
static size_t list_summands(splitter *s, bc_node *node, const summand **list) {
    s->summands.size = 0;
    append(s, &s->summands, &(summand){node, false}, sizeof(summand));
    size_t count = 0;
    for (; count < s->summands.size / sizeof(summand); count++) {
        summand *place = (summand *)s->summands.bytes + count, part = *place;
        if (is_sum(s, part.node) && (part.node == node || part.node->uses == 1)) {
            place->node = NULL;
            bool negates = part.node->op != BC_OP_ADD;
            for (size_t a = 0; a < 2 && part.node->args[a]; a++) {
                bool last = !part.node->args[a + 1];
                summand inner = {part.node->args[a], part.negated != (negates && last)};
                append(s, &s->summands, &inner, sizeof inner);
            }
        }
    }
    *list = (const summand *)s->summands.bytes;
    return count;
}

static void mark_needs(splitter *s, bc_node *node) {
    if (is_sum(s, node)) {
        const summand *parts;
        for (size_t p = list_summands(s, node, &parts); p-- > 0;) {
            if (parts[p].node && !product_of(s, parts[p].node).scalar) {
                s->needed[parts[p].node->slot] = true;
            }
        }
    } else if (!product_of(s, node).scalar) {
        for (size_t a = 0; a < BC_MAX_OPERANDS; a++) {
            if (varies(node->args[a])) {
                s->needed[node->args[a]->slot] = true;
            }
        }
    }
}

static bc_node *image_of(bc_node *node) {
    return varies(node) ? node->image : node;
}

static bc_node *accumulate(const splitter *s, bc_node *sum, bc_node *part, bool negated) {
    if (!sum) {
        return negated ? bc_graph_op(s->graph, BC_OP_NEGATE, part, NULL, NULL) : part;
    }
    return bc_graph_op(s->graph, negated ? BC_OP_SUBTRACT : BC_OP_ADD, sum, part, NULL);
}

static void add_term(splitter *s, term product, bool negated) {
    bc_node *scalar = accumulate(s, NULL, product.scalar, negated);
    append(s, &s->coefficients, &product.coefficient, sizeof(bc_node *));
    append(s, &s->scalars, &scalar, sizeof(bc_node *));
}

/* The parts that are products become one form, with the parts that are fixed. */
static bc_node *image_of_sum(splitter *s, bc_node *node) {
    const summand *parts;
    size_t count = list_summands(s, node, &parts), first = s->scalars.size / sizeof(bc_node *);
    bc_node *sum = NULL;
    for (size_t p = 0; p < count; p++) {
        bc_node *part = parts[p].node;
        if (part && !varies(part)) {
            sum = accumulate(s, sum, part, parts[p].negated);
        } else if (part && product_of(s, part).scalar) {
            add_term(s, product_of(s, part), parts[p].negated);
        }
    }
    if (s->scalars.size / sizeof(bc_node *) > first) {
        if (sum) {
            add_term(s, product_of(s, sum), false);
        }
        sum = bc_graph_input(s->graph, BC_OP_VARIABLE, s->first_terms.size / sizeof first);
        append(s, &s->first_terms, &first, sizeof first);
    }
    for (size_t p = 0; p < count; p++) {
        if (parts[p].node && !product_of(s, parts[p].node).scalar) {
            sum = accumulate(s, sum, parts[p].node->image, parts[p].negated);
        }
    }
    return sum ? sum : &s->graph->zero;
}

static bc_status find_kernel(splitter *s, bc_node *function, bc_node **kernel, bc_error *error) {
    bc_graph *graph = s->graph;
    size_t count = bc_graph_walk(graph, &function, 1, BC_ON_VARIABLES, &s->walked);
    bc_node **nodes = (bc_node **)s->walked.bytes;
    s->products = BC_NEW(&graph->arena, term, count);
    s->needed = BC_NEW(&graph->arena, bool, count);
    BC_TRY(bc_graph_status(graph, error));
    for (size_t n = 0; n < count; n++) {
        nodes[n]->slot = n;
        s->products[n] = find_product(s, nodes[n]);
    }
    for (size_t n = count; n-- > 0;) {
        s->needed[n] |= nodes[n] == function;
        if (s->needed[n]) {
            mark_needs(s, nodes[n]);
        }
    }
    for (size_t n = 0; n < count && bc_graph_spend(graph, 1); n++) {
        bc_node *node = nodes[n], **args = node->args;
        if (s->needed[n] && (s->products[n].scalar || is_sum(s, node))) {
            node->image = image_of_sum(s, node);
        } else if (s->needed[n]) {
            node->image = bc_graph_op(graph, node->op, image_of(args[0]), image_of(args[1]),
                                      image_of(args[2]));
        }
    }
    *kernel = image_of(function);
    return bc_graph_status(graph, error);
}

bc_status bc_linear_forms_compile(bc_graph *graph, bc_node *function, bc_arena *arena,
                                  bc_linear_forms *forms, bc_error *error) {
    splitter s
        __attribute__((cleanup(free_splitter))) = {graph, .one = bc_graph_constant(graph, 1)};
    bc_node *kernel;
    BC_TRY(find_kernel(&s, function, &kernel, error));
    size_t terms = s.scalars.size / sizeof(bc_node *);
    *forms =
        (bc_linear_forms){.form_count = s.first_terms.size / sizeof terms, .term_count = terms};
    append(&s, &s.first_terms, &terms, sizeof terms);
    append(&s, &s.coefficients, &kernel, sizeof(bc_node *));
    graph->too_large |= forms->form_count > MAX_FORMS;
    BC_TRY(bc_graph_status(graph, error));
    forms->first_terms = BC_COPY(arena, size_t, s.first_terms.bytes, forms->form_count + 1);
    BC_TRY(bc_differentiate(graph, (bc_node **)s.coefficients.bytes, terms + 1, arena,
                            &forms->kernel, error));
    return bc_differentiate(graph, (bc_node **)s.scalars.bytes, terms, arena, &forms->scalars,
                            error);
}
