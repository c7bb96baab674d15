/* Nodes compiled to instructions, each of which works on a whole column of values. */
#pragma once

#include "core/model/expression/graph.h"
#include "core/model/special.h"

typedef enum { BC_IN_DATA, BC_IN_VARIABLES, BC_IN_REGISTERS, BC_SPACE_COUNT } bc_space;

typedef struct {
    bc_space space;
    uint32_t column;
} bc_operand;

typedef struct {
    const struct bc_instruction *code;
    size_t fixed_count, count; /* the instructions that read no variable come first */
    size_t registers;
    const bc_operand *outputs;
} bc_program;

/* The columns that a program works on, each of `count` values. */
typedef struct {
    size_t count;
    const double *spaces[BC_SPACE_COUNT];
    size_t strides[BC_SPACE_COUNT];
    double *registers;
} bc_frame;

/* `variables` and `registers` hold columns with no gaps between them. */
static inline bc_frame bc_frame_of(size_t count, const double *data, size_t data_stride,
                                   const double *variables, double *registers) {
    return (bc_frame){count, {data, variables, registers}, {data_stride, count, count}, registers};
}

BC_INLINE const double *bc_frame_column(const bc_frame *frame, bc_operand operand) {
    return frame->spaces[operand.space] + operand.column * frame->strides[operand.space];
}

BC_INLINE const double *bc_program_output(const bc_program *program, const bc_frame *frame,
                                          size_t index) {
    return bc_frame_column(frame, program->outputs[index]);
}

bc_status bc_program_compile(bc_graph *graph, bc_node *const *outputs, size_t count,
                             bc_arena *arena, bc_program *program, bc_error *error);
/* Once for the frame's data, and then once for each value of its variables. */
void bc_program_run_fixed(const bc_program *program, const bc_frame *frame);
void bc_program_run_varying(const bc_program *program, const bc_frame *frame);
/* Both. */
void bc_program_run(const bc_program *program, const bc_frame *frame);
