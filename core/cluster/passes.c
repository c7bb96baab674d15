#include "core/cluster/passes.h"

bc_status bc_cluster_block_begin(bc_block *block, size_t size, bc_reader *rest, bc_error *error) {
    bc_kernels kernels;
    *rest = block->input;
    BC_TRY(bc_kernels_unpack(rest, block->model->width, &kernels, error));
    bc_assignment *assignment = block->state = bc_arena_alloc(block->arena, 1, size);
    if (!assignment) {
        return BC_FAIL_MEMORY(error);
    }
    *assignment = bc_assignment_new(&kernels, block->arena);
    return BC_OK;
}

bc_status bc_cluster_block_plain(bc_block *block, bc_error *error) {
    bc_reader rest;
    return bc_cluster_block_begin(block, sizeof(bc_assignment), &rest, error);
}

bc_status bc_cluster_block_sampling(bc_block *block, const char *purpose, size_t extra_rates,
                                    bc_error *error) {
    bc_reader rest;
    BC_TRY(bc_cluster_block_begin(block, sizeof(bc_sampling_block), &rest, error));
    bc_sampling_block *state = block->state;
    const uint64_t *seed = BC_TAKE(&rest, uint64_t, 1);
    state->rates = BC_TAKE(&rest, double, state->assignment.kernels.count + extra_rates);
    state->random = bc_random_stream(seed ? *seed : 0, purpose, 0);
    return bc_reader_status(&rest, error);
}

bc_status bc_cluster_pass_run(bc_pass pass, const bc_buffer *input, bc_error *error) {
    BC_TRY(bc_buffer_status(input, error));
    pass.input = input->bytes;
    pass.input_size = input->size;
    return bc_pass_run(&pass, error);
}
