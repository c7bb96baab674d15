/* One pass draws a weighted sample of each cluster's rows. Each sample is then cut in several ways,
 * and the cut that two clusters fit best is proposed. */
#include "core/cluster/proposal.h"

#include "core/cluster/ascent.h"
#include "core/cluster/cells.h"
#include "core/cluster/passes.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { ROWS = BC_CHUNK_ROWS, TRIAL_LEAPS = 2, FINAL_LEAPS = 6, POWER_STEPS = 8 };

size_t bc_proposal_rows(size_t dimension, size_t clusters) {
    size_t affordable = ((size_t)2 << 20) / (clusters * (dimension + 2));
    return bc_max(bc_min(bc_max(1024, 32 * dimension), affordable), 64);
}

/* The input is kernels, a seed, and each cluster's rate of sampling. Records are packed rows, whose
 * id is the cluster. */
static bc_status begin_members(bc_block *block, bc_error *error) {
    return bc_cluster_block_sampling(block, "cluster members", 0, error);
}

/* Half of a row's chance follows its distance, so that a few outliers are not missed. */
static bc_status add_members(bc_block *block, const bc_rows *chunk, bc_error *error) {
    (void)error;
    bc_sampling_block *state = block->state;
    bc_assignment *assignment = &state->assignment;
    bc_assignment_share(assignment, chunk);
    bc_random_seek(&state->random, (uint64_t)chunk->ids[0]);
    for (size_t i = 0; i < chunk->count; i++) {
        double luck = bc_random_uniform(&state->random);
        for (size_t k = 0; k < assignment->kernels.count; k++) {
            double weight = chunk->weights[i] * assignment->shares[k * ROWS + i];
            double chance = state->rates[k] * weight *
                            (1 + assignment->distances[k * ROWS + i] / chunk->width) / 2;
            if (luck < chance) {
                int64_t cluster = (int64_t)k;
                bc_rows row = bc_rows_slice(chunk, i, 1);
                row.ids = &cluster;
                bc_rows_pack_row(&row, 0, weight / fmin(chance, 1), block->records);
            }
        }
    }
    return BC_OK;
}

const bc_pass_kind bc_cluster_members_pass = {
    .name = "cluster_members", .begin = begin_members, .add = add_members};

static bc_status sample_members(const bc_data *data, const bc_mixture *mixture, uint64_t seed,
                                bc_arena *arena, bc_rows *members, bc_error *error) {
    bc_kernels kernels = bc_mixture_kernels(mixture);
    BC_SCRATCH_BUFFER(input);
    BC_SCRATCH_BUFFER(records);
    bc_kernels_pack(&kernels, &input);
    bc_buffer_append(&input, &seed, sizeof seed);
    size_t wanted = bc_proposal_rows(kernels.shape.dimension, mixture->count);
    bool every_row = (size_t)bc_data_count(data) <= wanted;
    for (size_t k = 0; k < mixture->count; k++) {
        double rate = every_row ? BC_FARTHEST : wanted / fmax(mixture->sticks.sizes[k], 1e-6);
        bc_buffer_append(&input, &rate, sizeof rate);
    }
    bc_pass pass = {.kind = &bc_cluster_members_pass, .data = data, .records = &records};
    BC_TRY(bc_cluster_pass_run(pass, &input, error));
    return bc_rows_unpack(records.bytes, records.size, kernels.shape.dimension, arena, members,
                          error);
}

/* One cluster's sample. */
typedef struct {
    bc_data data;
    bc_rows rows;
    bc_mixture parent;
    double *whitened; /* rows by columns, of unit covariance */
    double *lengths;  /* squared, of those rows */
    double *side;     /* a cut: positive for the second child */
    double *axis;
    bc_random random;
} cluster_sample;

/* Fits `count` clusters: the rows on either side of the cut, or all of them. */
static bc_status start_from_cut(const cluster_sample *sample, size_t count, bc_mixture *mixture,
                                bc_error *error) {
    BC_SCRATCH(scratch);
    bc_shape shape = mixture->prior.shape;
    size_t record = bc_record_size(shape);
    double *origins = BC_NEW(&scratch, double, count *record);
    bc_kernels kernels = {shape, count, origins};
    bc_assignment assignment = bc_assignment_new(&kernels, &scratch);
    double *totals = BC_NEW(&scratch, double, bc_totals_size(&kernels));
    BC_TRY(bc_arena_status(&scratch, error));
    /* Each side is summed about one of its own rows. */
    for (size_t i = 0; i < sample->rows.count; i++) {
        cblas_dcopy((int)shape.dimension, sample->rows.values + i, (int)sample->rows.stride,
                    origins + (count > 1 && sample->side[i] > 0) * record + 1, 1);
    }
    for (size_t first = 0; first < sample->rows.count; first += ROWS) {
        bc_rows chunk = bc_rows_slice(&sample->rows, first, ROWS);
        for (size_t i = 0; i < chunk.count; i++) {
            for (size_t k = 0; k < count; k++) {
                assignment.shares[k * ROWS + i] = k == (count > 1 && sample->side[first + i] > 0);
            }
            assignment.log_totals[i] = assignment.entropies[i] = 0;
        }
        bc_assignment_add(&assignment, &chunk, totals);
    }
    bc_totals_centre(&kernels, totals);
    mixture->count = count;
    return bc_mixture_absorb(mixture, totals, sample->data.runtime, error);
}

static bc_status whiten_sample(cluster_sample *sample, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_kernels parent = bc_mixture_kernels(&sample->parent);
    bc_assignment assignment = bc_assignment_new(&parent, &scratch);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t n = sample->rows.count;
    for (size_t first = 0; first < n; first += ROWS) {
        bc_rows chunk = bc_rows_slice(&sample->rows, first, ROWS);
        bc_assignment_whiten(&assignment, &chunk, 0);
        for (size_t j = 0; j < chunk.width; j++) {
            for (size_t i = 0; i < chunk.count; i++) {
                double y = assignment.work[j * BC_WORK_STRIDE + i];
                sample->whitened[j * n + first + i] = y;
                sample->lengths[first + i] += y * y;
            }
        }
    }
    return BC_OK;
}

/* side = whitened · axis - offset. */
static void cut_across(cluster_sample *sample, double offset) {
    int n = (int)sample->rows.count;
    for (int i = 0; i < n; i++) {
        sample->side[i] = -offset;
    }
    cblas_dgemv(CblasColMajor, CblasNoTrans, n, (int)sample->rows.width, 1, sample->whitened, n,
                sample->axis, 1, 1, sample->side, 1);
}

static void draw_axis(cluster_sample *sample) {
    for (size_t j = 0; j < sample->rows.width; j++) {
        sample->axis[j] = bc_random_normal(&sample->random);
    }
}

static void cut_at_random(cluster_sample *sample) {
    draw_axis(sample);
    cut_across(sample, 0);
}

/* Across the direction in which the cluster most exceeds the prior's variance. */
static void cut_longest_axis(cluster_sample *sample) {
    const bc_rows *rows = &sample->rows;
    const double *centre = sample->parent.kernels + 1, *variance = sample->parent.prior.variance;
    draw_axis(sample);
    for (int step = 0; step < POWER_STEPS; step++) {
        double length = fmax(cblas_dnrm2((int)rows->width, sample->axis, 1), 1e-300);
        memset(sample->side, 0, rows->count * sizeof *sample->side);
        for (size_t j = 0; j < rows->width; j++) {
            double *x = bc_rows_column(rows, j),
                   scale = sample->axis[j] / length / sqrt(variance[j]);
            for (size_t i = 0; i < rows->count; i++) {
                sample->side[i] += scale * (x[i] - centre[j]);
            }
        }
        for (size_t j = 0; j < rows->width; j++) {
            double *x = bc_rows_column(rows, j), sum = 0;
            for (size_t i = 0; i < rows->count; i++) {
                sum += rows->weights[i] * sample->side[i] * (x[i] - centre[j]);
            }
            sample->axis[j] = sum / sqrt(variance[j]);
        }
    }
}

/* Around a row that the cluster explains badly: the rows nearer to it than to the centre. */
static void cut_off_far_row(cluster_sample *sample) {
    size_t n = sample->rows.count;
    double *odds = sample->side, total = 0;
    for (size_t i = 0; i < n; i++) {
        odds[i] = pow(sample->lengths[i], 3);
        total += sample->rows.weights[i] * odds[i];
    }
    size_t chosen = bc_draw_row(&sample->rows, odds, total, &sample->random);
    cblas_dcopy((int)sample->rows.width, sample->whitened + chosen, (int)n, sample->axis, 1);
    cut_across(sample, sample->lengths[chosen] / 2);
}

/* The core from the tails: χ² above its mean by a standard deviation. */
static void cut_off_tails(cluster_sample *sample) {
    double d = sample->rows.width;
    for (size_t i = 0; i < sample->rows.count; i++) {
        sample->side[i] = sample->lengths[i] - d - sqrt(2 * d);
    }
}

static void (*const CUTS[])(cluster_sample *) = {cut_longest_axis, cut_off_far_row, cut_off_far_row,
                                                 cut_off_tails, cut_at_random};

static bc_status refine(const cluster_sample *sample, int leaps, bc_mixture *pair,
                        bc_error *error) {
    BC_SCRATCH(scratch);
    bc_ascent ascent;
    BC_TRY(bc_ascent_new(pair, &scratch, &ascent, error));
    double least_gain = 1e-5 * sample->parent.sticks.sizes[0], before = -INFINITY;
    for (int i = 0; i < leaps && pair->elbo - before > least_gain; i++) {
        before = pair->elbo;
        for (int step = 0; step < BC_STEPS_A_LEAP; step++) {
            BC_TRY(bc_ascent_step(&ascent, &sample->data, pair, error));
        }
    }
    return BC_OK;
}

typedef struct {
    const bc_data *data;
    const bc_mixture *mixture;
    bc_rows members;
    uint64_t seed;
    double *children;
    bool *promising;
} proposals;

static bc_status best_pair(cluster_sample *sample, bc_arena *arena, bc_mixture *best,
                           bc_error *error) {
    bc_mixture trial;
    BC_TRY(bc_mixture_new(&sample->parent.prior, 2, arena, &trial, error));
    BC_TRY(bc_mixture_new(&sample->parent.prior, 2, arena, best, error));
    for (size_t c = 0; c < BC_COUNT(CUTS); c++) {
        CUTS[c](sample);
        BC_TRY(start_from_cut(sample, 2, &trial, error));
        BC_TRY(refine(sample, TRIAL_LEAPS, &trial, error));
        if (c == 0 || trial.elbo > best->elbo) {
            bc_mixture_copy(best, &trial);
        }
    }
    return refine(sample, FINAL_LEAPS, best, error);
}

static bc_status propose(void *context, size_t k, bc_error *error) {
    const proposals *all = context;
    const bc_rows *members = &all->members;
    size_t n = 0, d = members->width;
    for (size_t i = 0; i < members->count; i++) {
        n += members->ids[i] == (int64_t)k;
    }
    if (n < 2) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    cluster_sample sample = {.rows = bc_rows_new(&scratch, n, d),
                             .whitened = BC_RESERVE(&scratch, double, n *d),
                             .lengths = BC_NEW(&scratch, double, n),
                             .side = BC_NEW(&scratch, double, n),
                             .axis = BC_NEW(&scratch, double, d),
                             .random = bc_random_stream(all->seed, "cluster cuts", k)};
    BC_TRY(bc_mixture_new(&all->mixture->prior, 1, &scratch, &sample.parent, error));
    for (size_t i = 0; i < members->count; i++) {
        if (members->ids[i] == (int64_t)k) {
            bc_rows_append(&sample.rows, members, i, members->weights[i]);
        }
    }
    bc_runtime runtime = bc_runtime_inline(all->data->runtime);
    sample.data = bc_data_of_rows(all->data, &sample.rows);
    sample.data.runtime = &runtime;
    BC_TRY(start_from_cut(&sample, 1, &sample.parent, error));
    BC_TRY(whiten_sample(&sample, error));

    bc_mixture pair;
    BC_TRY(best_pair(&sample, &scratch, &pair, error));
    size_t size = 2 * bc_record_size(pair.prior.shape);
    memcpy(all->children + k * size, pair.kernels, size * sizeof(double));
    /* A stick costs a few nats more or less here than among all the clusters. */
    const double slack = 3;
    all->promising[k] = pair.elbo > sample.parent.elbo - slack &&
                        fmin(pair.sticks.sizes[0], pair.sticks.sizes[1]) > 1e-3;
    return BC_OK;
}

bc_status bc_propose_splits(const bc_data *data, const bc_mixture *mixture, uint64_t seed,
                            double *children, bool *promising, bc_error *error) {
    BC_SCRATCH(scratch);
    proposals all = {data, mixture, .seed = seed, .children = children, .promising = promising};
    memset(promising, 0, mixture->count * sizeof *promising);
    BC_TRY(sample_members(data, mixture, seed, &scratch, &all.members, error));
    return bc_for_each(data->runtime, mixture->count, propose, &all, error);
}
