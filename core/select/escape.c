/* In the coordinates z of the Laplace approximation, a ridge is the highest point of each sphere.
 */
#include "core/select/escape.h"

#include "core/infer/whitened.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { RIDGES = 8, RIDGES_A_RISE = 4, MOST_RIDGES = 20, FIRST_STEPS = 8, LATER_STEPS = 2 };

static const double nearest = 3, farthest = 1000, stride = 1.3;
/* Ridges are sought on these spheres in turn. Near the mode, skewness decides which is highest, and
 * far out the remainder does. */
static const double first_radii[] = {6, 24};
/* Groups hold their levels least where their spreads are large. So more ridges are followed with
 * all marginal parameters this many standard deviations up, each at the cost of one. */
static const double rises[] = {0, 2, 3, 4};
/* In nats: a fall that no chain crosses, and a difference that is more than a ripple. */
static const double wall = 20, clear = 3;
static const double long_run_draws = 1e5, escaped_kl = 10;

typedef struct {
    bc_whitened whitened;
    size_t held, free; /* the marginal parameters lead z, and stay as they are */
    double *z, *pull, *trial, *trial_pull;
} walker;

static void set_length(const walker *w, double *vector, double length) {
    int count = (int)w->free;
    cblas_dscal(count, length / cblas_dnrm2(count, vector + w->held, 1), vector + w->held, 1);
}

/* Moves z to the sphere, and up on it by the power method, shifted whenever a step fails. */
static double climb_sphere(const walker *w, double radius, int steps) {
    size_t d = w->held + w->free;
    set_length(w, w->z, radius);
    double height = bc_whitened_height(&w->whitened, w->z, w->pull), shift = 0;
    for (int step = 0; step < steps && isfinite(height); step++) {
        set_length(w, w->pull, radius);
        for (size_t j = 0; j < d; j++) {
            w->trial[j] = j < w->held ? w->z[j] : w->pull[j] + shift * w->z[j];
        }
        set_length(w, w->trial, radius);
        double next = bc_whitened_height(&w->whitened, w->trial, w->trial_pull);
        if (next > height) {
            height = next;
            memcpy(w->z, w->trial, d * sizeof(double));
            memcpy(w->pull, w->trial_pull, d * sizeof(double));
        } else {
            shift = 2 * shift + 1;
        }
    }
    return height;
}

/* The fall to the pass from `top`, of which `spent` nats lie behind `start`. It leaves z higher
 * than the top; or gives infinity if the ridge does not lead there. */
static double follow_ridge(const walker *w, double top, double start, double spent) {
    double fall = spent;
    for (int k = 0; nearest * pow(stride, k) < farthest && fall < wall; k++) {
        double height = climb_sphere(w, nearest * pow(stride, k), LATER_STEPS);
        if (height > top + clear) {
            return fall;
        }
        fall = fmax(fall, spent + start - height);
    }
    return INFINITY;
}

/* The first of `thetas` is the top. A rise that all rows have too is another mode, and no fault. */
static bc_status least_false_barrier(const bc_data *all_rows, const bc_data *coreset,
                                     const double *thetas, const double *barriers, size_t count,
                                     double *least, bc_error *error) {
    double full[1 + MOST_RIDGES], own[1 + MOST_RIDGES];
    BC_TRY(bc_log_likelihood_sums(all_rows, thetas, count, full, error));
    BC_TRY(bc_log_likelihood_sums(coreset, thetas, count, own, error));
    for (size_t k = 1; k < count; k++) {
        bool shared = (own[k] - own[0]) - (full[k] - full[0]) < clear;
        *least = shared ? *least : fmin(*least, barriers[k]);
    }
    return BC_OK;
}

bc_status bc_escape_barrier(const bc_data *all_rows, const bc_data *coreset, const bc_laplace *own,
                            uint64_t seed, double *barrier, bc_error *error) {
    size_t d = own->dimension, held = own->marginal.count, count = 1;
    BC_SCRATCH(scratch);
    walker w = {.whitened = bc_whitened_new(coreset, own, &scratch),
                .held = held,
                .free = d - held,
                .z = BC_NEW(&scratch, double, d),
                .pull = BC_NEW(&scratch, double, d),
                .trial = BC_NEW(&scratch, double, d),
                .trial_pull = BC_NEW(&scratch, double, d)};
    double *thetas = BC_NEW(&scratch, double, (1 + MOST_RIDGES) * d),
           barriers[1 + MOST_RIDGES] = {0};
    BC_TRY(bc_arena_status(&scratch, error));
    double top = bc_whitened_height(&w.whitened, w.z, w.pull);
    bc_laplace_point(own, w.z, thetas);
    bc_random random = bc_random_stream(seed, "ridges", 0);
    for (size_t ridge = 0; ridge < (held > 0 ? MOST_RIDGES : RIDGES); ridge++) {
        BC_TRY(bc_checkpoint(coreset->runtime, error));
        double rise = rises[ridge < RIDGES ? 0 : 1 + (ridge - RIDGES) / RIDGES_A_RISE];
        for (size_t j = 0; j < d; j++) {
            w.z[j] = j < held ? rise : 0;
        }
        double start = bc_whitened_height(&w.whitened, w.z, w.pull);
        double spent = fmax(top - start, 0) / (double)bc_max(held, 1);
        /* The other parameters have more room up there, which their highest point does not show. */
        spent = fmin(spent, rise * rise / 2);
        for (size_t j = held; j < d; j++) {
            w.z[j] = bc_random_normal(&random);
        }
        climb_sphere(&w, first_radii[ridge % BC_COUNT(first_radii)], FIRST_STEPS);
        barriers[count] = follow_ridge(&w, top, start, spent);
        if (isfinite(barriers[count])) {
            bc_laplace_point(own, w.z, thetas + count++ * d);
        }
    }
    *barrier = INFINITY;
    return count > 1
               ? least_false_barrier(all_rows, coreset, thetas, barriers, count, barrier, error)
               : BC_OK;
}

/* A draw crosses with a chance of about exp(-barrier), and a chain that has crossed is lost. */
double bc_escape_kl(double barrier) {
    return escaped_kl * fmin(long_run_draws * exp(-barrier), 1);
}
