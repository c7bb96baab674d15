/* Greedy iterative geodesic ascent (Campbell and Broderick 2018). The sum x stays on the unit
 * sphere. Each step follows the geodesic toward the row whose direction from x is closest to the
 * goal's, to the point nearest the goal. One scaling at the end gives x its length. */
#include "core/select/support.h"

#include <cblas.h>
#include <math.h>

/* The goal is cosine · x + residual, where the residual is orthogonal to x. */
typedef struct {
    double *toward_goal; /* u_i · goal, for every row */
    double cosine;
} ascent;

/* In the order of the cosine between the two geodesics, (u · residual) / √(1 - (u · x)²). Since
 * u · x follows from u · goal and u · residual, a step needs one product with the vectors. */
static double alignment(const void *context, size_t index, double product) {
    const ascent *at = context;
    double along = (at->toward_goal[index] - product) / at->cosine;
    return product * fabs(product) / fmax(1 - along * along, 1e-14);
}

/* Sets the cosine and the residual, and gives the residual's norm. */
static double split_goal(bc_support *support, ascent *at) {
    size_t length = support->vectors.length;
    cblas_dcopy(length, support->vectors.goal, 1, support->residual, 1);
    at->cosine = 0;
    /* Twice, as the first leaves rounding along x that would swamp a short residual. */
    for (int round = 0; round < 2; round++) {
        double along = cblas_ddot(length, support->residual, 1, support->sum, 1);
        cblas_daxpy(length, -along, support->sum, 1, support->residual, 1);
        at->cosine += along;
    }
    return cblas_dnrm2(length, support->residual, 1);
}

/* Moves x to the goal's projection on the plane of x and u. False if that gains nothing. */
static bool ascend(bc_support *support, const ascent *at, size_t place) {
    size_t length = support->vectors.length;
    const double *unit = support->units + place * length;
    double along = cblas_ddot(length, unit, 1, support->sum, 1);
    double gain = cblas_ddot(length, unit, 1, support->residual, 1), across = 0;
    for (size_t s = 0; s < length; s++) {
        double part = unit[s] - along * support->sum[s];
        across += part * part;
    }
    if (!(gain > 0 && across > 0)) {
        return false;
    }
    double add = gain / across, keep = fmax(0, at->cosine - add * along);
    bc_support_step(support, place, keep, add);
    bc_support_step(support, place, 1 / cblas_dnrm2(length, support->sum, 1), 0);
    return true;
}

static void giga_memory(const bc_model *model, int64_t rows, size_t size, size_t length,
                        size_t *least, size_t *wanted) {
    bc_support_memory(model, rows, size, length, least, wanted);
    *least += (size_t)rows * sizeof(double);
    *wanted += (size_t)rows * sizeof(double);
}

static bc_status giga_select(const bc_selection_problem *problem, bc_arena *arena,
                             bc_selection *selection, bc_error *error) {
    BC_SCRATCH(scratch);
    bc_support support;
    size_t reserved = (size_t)bc_data_count(problem->data) * sizeof(double);
    BC_TRY(bc_support_open(problem, problem->size, reserved, &scratch, &support, error));
    bc_vectors *vectors = &support.vectors;
    BC_TRY(bc_vectors_multiply(vectors, vectors->goal, error));
    ascent at = {.toward_goal = BC_COPY(&scratch, double, vectors->products, vectors->rows.count)};
    BC_TRY(bc_arena_status(&scratch, error));

    size_t iterations = 0;
    double distance = split_goal(&support, &at);
    for (; distance > vectors->tolerance && iterations < problem->max_iterations; iterations++) {
        BC_TRY(bc_support_checkpoint(&support, iterations, error));
        size_t place;
        bc_score *score = iterations > 0 ? alignment : NULL;
        BC_TRY(bc_support_pick(&support, support.residual, score, &at, 0, &place, error));
        if (place == SIZE_MAX || !ascend(&support, &at, place)) {
            break;
        }
        distance = split_goal(&support, &at);
    }
    cblas_dscal(support.count, at.cosine, support.amounts, 1);
    return bc_support_finish(&support, distance, iterations, arena, selection, error);
}

const bc_selector bc_giga_selector = {.name = "giga", .select = giga_select, .memory = giga_memory};
