#include "core/model/expression/program.h"

/* 32 MB for a chunk of rows. A program that reads no data works on single values. */
enum { MAX_DATA_REGISTERS = 8192 };

struct bc_instruction {
    bc_op op;
    uint32_t target;
    bc_operand args[BC_MAX_OPERANDS];
    double constant;
};

static bool is_input(const bc_node *node) {
    return node->op == BC_OP_DATA || node->op == BC_OP_VARIABLE;
}

static bool varies(const bc_node *node) {
    return node->depends & BC_ON_VARIABLES;
}

static bc_operand operand_of(const bc_node *node) {
    if (is_input(node)) {
        bc_space space = node->op == BC_OP_DATA ? BC_IN_DATA : BC_IN_VARIABLES;
        return (bc_operand){space, (uint32_t)node->value};
    }
    return (bc_operand){BC_IN_REGISTERS, (uint32_t)node->slot};
}

typedef struct {
    size_t *spare, spare_count, count;
} register_file;

/* A register is free after its last use. Being an output, or a fixed operand of a varying
 * instruction, is a use that never ends. */
static struct bc_instruction emit(bc_node *node, register_file *file) {
    node->slot = file->spare_count ? file->spare[--file->spare_count] : file->count++;
    struct bc_instruction made = {node->op, (uint32_t)node->slot, .constant = node->value};
    for (size_t a = 0; a < BC_MAX_OPERANDS; a++) {
        bc_node *arg = node->args[a];
        made.args[a] = operand_of(arg ? arg : node);
        if (arg && !is_input(arg) && varies(arg) == varies(node) && --arg->uses == 0) {
            file->spare[file->spare_count++] = arg->slot;
        }
    }
    return made;
}

bc_status bc_program_compile(bc_graph *graph, bc_node *const *outputs, size_t count,
                             bc_arena *arena, bc_program *program, bc_error *error) {
    BC_SCRATCH_BUFFER(walked);
    size_t node_count = bc_graph_walk(graph, outputs, count, 0, &walked);
    bc_node **nodes = (bc_node **)walked.bytes;
    register_file file = {.spare = BC_NEW(&graph->arena, size_t, node_count)};
    struct bc_instruction *code = BC_NEW(arena, struct bc_instruction, node_count);
    bc_operand *places = BC_NEW(arena, bc_operand, count);
    BC_TRY(bc_graph_status(graph, error));
    BC_TRY(bc_arena_status(arena, error));

    *program = (bc_program){.code = code, .outputs = places};
    unsigned depends = 0;
    for (int varying = 0; varying <= 1; varying++) {
        program->fixed_count = program->count;
        for (size_t n = 0; n < node_count; n++) {
            depends |= nodes[n]->depends;
            if (!is_input(nodes[n]) && varies(nodes[n]) == varying) {
                code[program->count++] = emit(nodes[n], &file);
            }
        }
    }
    for (size_t o = 0; o < count; o++) {
        places[o] = operand_of(outputs[o]);
    }
    program->registers = file.count;
    graph->too_large |= (depends & BC_ON_DATA) && file.count > MAX_DATA_REGISTERS;
    return bc_graph_status(graph, error);
}

static void run(const struct bc_instruction *next, const struct bc_instruction *end,
                const bc_frame *frame) {
    size_t count = frame->count;
    for (; next < end; next++) {
        double *out = frame->registers + next->target * count;
        if (next->op == BC_OP_CONSTANT) {
            bc_op_apply(BC_OP_CONSTANT, count, &next->constant, NULL, NULL, out);
        } else {
            bc_op_apply(next->op, count, bc_frame_column(frame, next->args[0]),
                        bc_frame_column(frame, next->args[1]),
                        bc_frame_column(frame, next->args[2]), out);
        }
    }
}

void bc_program_run_fixed(const bc_program *program, const bc_frame *frame) {
    run(program->code, program->code + program->fixed_count, frame);
}

void bc_program_run_varying(const bc_program *program, const bc_frame *frame) {
    run(program->code + program->fixed_count, program->code + program->count, frame);
}

void bc_program_run(const bc_program *program, const bc_frame *frame) {
    run(program->code, program->code + program->count, frame);
}
