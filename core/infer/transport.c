#include "core/infer/transport.h"

#include "core/base/simd.h"
#include "core/linalg/columns.h"
#include "core/linalg/small.h"
#include "core/model/groups.h"

#include <string.h>

/* So that a population-level variance keeps a part that no φ can take away. */
static const double most_share = 0.98;

/* Successive pivots: one population-level parameter, or all of a group's effects. */
typedef struct {
    size_t first;
    const bc_group *group;
    double pivot;
    double *levels; /* for each: the factor's diagonal block B, then B Bᵀ - P̂, then B Bᵀ mode */
} stage;

struct bc_transport {
    const bc_model *model;
    const double *mode;
    bc_marginal marginal;
    size_t *marginal_at;
    stage *stages; /* in the order of elimination */
    size_t stage_count;
    bc_factor_columns columns;
    double log_volume; /* at the mode */
};

static size_t level_size(size_t q) {
    return 2 * q * q + q;
}

static void set_level(const bc_factor *f, size_t step, size_t q, const double *precision,
                      const double *mode, double *level) {
    double *block = level, *from_data = level + q * q, *moment = level + 2 * q * q;
    double trial[BC_GROUP_SQUARE];
    for (size_t j = 0; j < q; j++) {
        for (size_t p = f->starts[step + j]; p < f->starts[step + j + 1] && f->steps[p] < step + q;
             p++) {
            block[(f->steps[p] - step) * q + j] = f->values[p];
        }
    }
    for (size_t k = 0; k < q * q; k++) {
        double product = 0;
        for (size_t m = 0; m < q; m++) {
            product += block[k / q * q + m] * block[k % q * q + m];
        }
        moment[k / q] += product * mode[k % q];
        trial[k] = from_data[k] = product * (k % (q + 1) == 0 ? 1 + 1e-9 : 1) - precision[k];
    }
    /* A likelihood that is not concave here says nothing of the level's scale. */
    bc_small_factor(q, trial);
    if (!(trial[q * q - 1] > 0)) {
        memset(from_data, 0, q * q * sizeof *from_data);
    }
}

static const bc_group *group_at(const bc_model *model, size_t variable) {
    for (const bc_group *g = model->groups; g < model->groups + model->group_count; g++) {
        if (g->first_effect == variable) {
            return g;
        }
    }
    return NULL;
}

static bc_status set_stages(bc_transport *t, const bc_factor *f, uint32_t *skipped, bc_arena *arena,
                            bc_error *error) {
    for (size_t step = 0; step < f->order;) {
        size_t j = f->pivots[step];
        const bc_group *group = group_at(t->model, j);
        stage *s = &t->stages[t->stage_count];
        *s = (stage){j, group, f->values[f->starts[step]], NULL};
        t->stage_count += !t->model->parameters[j].marginal;
        if (!group) {
            step++;
            continue;
        }
        size_t q = group->width;
        double precision[BC_GROUP_SQUARE];
        s->levels = BC_NEW(arena, double, group->levels *level_size(q));
        BC_TRY(bc_arena_status(arena, error));
        bc_group_precision(group, t->mode, precision);
        for (size_t l = 0; l < group->levels; l++, step += q, j += q) {
            set_level(f, step, q, precision, t->mode + j, s->levels + l * level_size(q));
            for (size_t i = 0; i < q; i++) {
                skipped[j + i] = (uint32_t)(q - 1 - i);
            }
        }
    }
    return BC_OK;
}

bc_status bc_transport_of(const bc_model *model, const double *mode, const bc_factor *factor,
                          const bc_marginal *marginal, bc_arena *arena,
                          const bc_transport **transport, bc_error *error) {
    size_t d = model->dimension, fixed = d - model->effect_count;
    BC_SCRATCH(scratch);
    uint32_t *skipped = BC_NEW(&scratch, uint32_t, d);
    double *origin = BC_NEW(&scratch, double, d);
    bc_transport t = {model, mode, *marginal, BC_NEW(arena, size_t, marginal->count),
                      .stages = BC_NEW(arena, stage, fixed + model->group_count + 1)};
    BC_TRY(bc_arena_status(&scratch, error));
    BC_TRY(bc_arena_status(arena, error));
    for (size_t j = 0, a = 0; j < fixed; j++) {
        if (model->parameters[j].marginal) {
            t.marginal_at[a++] = j;
        }
    }
    BC_TRY(set_stages(&t, factor, skipped, arena, error));
    BC_TRY(bc_factor_columns_of(factor, skipped, arena, &t.columns, error));
    t.log_volume = bc_transport_forward(&t, origin, origin);
    *transport = BC_COPY(arena, bc_transport, &t, 1);
    return bc_arena_status(arena, error);
}

size_t bc_transport_cost(const bc_transport *transport) {
    return transport->columns.cost + 10 * transport->model->dimension;
}

/* Moves the leading coordinates to the marginal parameters' places, or back. */
static void exchange(const bc_transport *t, bool back, double *x) {
    for (size_t n = 0; n < t->marginal.count; n++) {
        size_t a = back ? n : t->marginal.count - 1 - n;
        double kept = x[a];
        x[a] = x[t->marginal_at[a]];
        x[t->marginal_at[a]] = kept;
    }
}

/* The weight that exp(2φ_a) has in the variance of θ[j]. */
static double share_of(const bc_transport *t, size_t j, size_t a) {
    const double *shares = t->marginal.shares + j * t->marginal.count;
    double total = 0;
    for (size_t b = 0; b < t->marginal.count; b++) {
        total += shares[b];
    }
    return shares[a] * fmin(1, most_share / total);
}

static double growth_of(const bc_transport *t, size_t a, const double *theta) {
    return exp(2 * (theta[t->marginal_at[a]] - t->mode[t->marginal_at[a]]));
}

/* The variance of θ[j] at this φ, over that at the mode's. */
static double variance_ratio(const bc_transport *t, size_t j, const double *theta) {
    double ratio = 1;
    for (size_t a = 0; a < t->marginal.count; a++) {
        if (t->marginal.shares[j * t->marginal.count + a] > 0) {
            ratio += share_of(t, j, a) * (growth_of(t, a, theta) - 1);
        }
    }
    return ratio;
}

/* A product whose log is taken only before it would overflow. */
typedef struct {
    double log, rest;
} product;

BC_INLINE void multiply(product *p, double factor) {
    p->rest *= factor;
    if (!(p->rest < 1e100 && p->rest > 1e-100)) {
        *p = (product){p->log + log(p->rest), 1};
    }
}

/* C, with C Cᵀ = the level's precision at this φ. */
BC_INLINE void level_factor(size_t q, const double *level, const double *precision, double *c) {
    for (size_t k = 0; k < q * q; k++) {
        c[k] = level[q * q + k] + precision[k];
    }
    bc_small_factor(q, c);
}

/* A level's effects are C⁻ᵀ (w + z), where C w is its precision times its mean at the fitted φ.
 * `x` holds θ - mode for the later stages, and at the level z, or if `inverse` θ - mode. */
BC_INLINE double map_levels(const bc_transport *t, const stage *s, size_t q, bool inverse,
                            double *x) {
    double precision[BC_GROUP_SQUARE], c[BC_GROUP_SQUARE], w[BC_MAX_GROUP_TERMS];
    product volume = {0, 1};
    bc_group_precision(s->group, x, precision);
    for (size_t n = 0; n < s->group->levels; n++) {
        size_t l = inverse ? n : s->group->levels - 1 - n, j = s->first + l * q;
        const double *level = s->levels + l * level_size(q);
        level_factor(q, level, precision, c);
        memcpy(w, level + 2 * q * q, q * sizeof *w);
        for (size_t i = 0; i < q; i++) {
            double later = bc_factor_column_dot(&t->columns, j + i, x);
            for (size_t m = i; m < q; m++) {
                w[m] -= level[m * q + i] * later;
            }
            multiply(&volume, c[i * q + i]);
        }
        bc_small_solve_lower(q, c, w);
        for (size_t i = 0; i < q; i++) {
            for (size_t m = i; inverse && m < q; m++) {
                w[i] -= c[m * q + i] * (x[j + m] + t->mode[j + m]);
            }
            w[i] = inverse ? -w[i] : w[i] + x[j + i];
        }
        if (!inverse) {
            bc_small_solve_upper(q, c, w);
        }
        for (size_t i = 0; i < q; i++) {
            x[j + i] = inverse ? w[i] : w[i] - t->mode[j + i];
        }
    }
    return -volume.log - log(volume.rest);
}

/* `x` holds φ itself. */
static double map_stage(const bc_transport *t, const stage *s, bool inverse, double *x) {
    if (s->group) {
        return s->group->width == 1 ? map_levels(t, s, 1, inverse, x)
                                    : map_levels(t, s, s->group->width, inverse, x);
    }
    double later = bc_factor_column_dot(&t->columns, s->first, x), *own = &x[s->first];
    double scale = t->marginal.count ? sqrt(variance_ratio(t, s->first, x)) : 1;
    *own = inverse ? (*own * s->pivot + later) / scale : (*own * scale - later) / s->pivot;
    return t->marginal.count ? log(scale) : 0;
}

static void add_mode(const bc_transport *t, double sign, double *x) {
    size_t a = 0;
    for (size_t j = 0; j < t->model->dimension; j++) {
        bool marginal = a < t->marginal.count && t->marginal_at[a] == j;
        x[j] += marginal ? 0 : sign * t->mode[j];
        a += marginal;
    }
}

double bc_transport_forward(const bc_transport *t, const double *z, double *theta) {
    memmove(theta, z, t->model->dimension * sizeof *theta);
    bc_small_solve_upper(t->marginal.count, t->marginal.factor, theta);
    for (size_t a = 0; a < t->marginal.count; a++) {
        theta[a] += t->mode[t->marginal_at[a]];
    }
    exchange(t, false, theta);
    double log_volume = -t->log_volume;
    for (size_t s = t->stage_count; s-- > 0;) {
        log_volume += map_stage(t, &t->stages[s], false, theta);
    }
    add_mode(t, 1, theta);
    return log_volume;
}

double bc_transport_inverse(const bc_transport *t, const double *theta, double *z) {
    size_t k = t->marginal.count;
    memmove(z, theta, t->model->dimension * sizeof *z);
    add_mode(t, -1, z);
    double log_volume = -t->log_volume;
    for (size_t s = 0; s < t->stage_count; s++) {
        log_volume += map_stage(t, &t->stages[s], true, z);
    }
    exchange(t, true, z);
    for (size_t a = 0; a < k; a++) {
        double sum = 0;
        for (size_t b = a; b < k; b++) {
            sum += t->marginal.factor[b * k + a] * (z[b] - t->mode[t->marginal_at[b]]);
        }
        z[a] = sum;
    }
    return log_volume;
}

/* With z̄ = C⁻¹ (the gradient) and Φ(·) a lower triangle with half its diagonal, the derivatives by
 * the prior's precision are -C⁻ᵀ (Φ(z z̄ᵀ) + z̄ wᵀ + I / 2) C⁻¹. */
BC_INLINE void add_by_precision(size_t q, const double *c, const double *z, const double *effects,
                                const double *by_z, double *sums) {
    double inner[BC_GROUP_SQUARE], column[BC_MAX_GROUP_TERMS];
    for (size_t j = 0; j < q; j++) {
        double w = -z[j];
        for (size_t m = j; m < q; m++) {
            w += c[m * q + j] * effects[m];
        }
        for (size_t i = 0; i < q; i++) {
            double own = z[i] * by_z[j];
            column[i] = by_z[i] * w + (i > j ? own : 0) + (i == j ? (own + 1) / 2 : 0);
        }
        bc_small_solve_upper(q, c, column);
        for (size_t i = 0; i < q; i++) {
            inner[i * q + j] = column[i];
        }
    }
    for (size_t i = 0; i < q; i++) {
        bc_small_solve_upper(q, c, inner + i * q);
        for (size_t j = 0; j < q; j++) {
            sums[i * q + j] -= inner[i * q + j];
        }
    }
}

BC_INLINE void pull_back_levels(const bc_transport *t, const stage *s, size_t q, const double *z,
                                const double *theta, double *gradient) {
    double precision[BC_GROUP_SQUARE], c[BC_GROUP_SQUARE], by_precision[BC_GROUP_SQUARE];
    double by_moment[BC_MAX_GROUP_TERMS];
    bc_group_precision(s->group, theta, precision);
    memset(by_precision, 0, q * q * sizeof *by_precision);
    for (size_t l = 0, j = s->first; l < s->group->levels; l++, j += q) {
        const double *level = s->levels + l * level_size(q);
        level_factor(q, level, precision, c);
        bc_small_solve_lower(q, c, gradient + j);
        add_by_precision(q, c, z + j, theta + j, gradient + j, by_precision);
        memcpy(by_moment, gradient + j, q * sizeof *by_moment);
        bc_small_solve_upper(q, c, by_moment);
        for (size_t i = 0; i < q; i++) {
            double by_later = 0;
            for (size_t m = i; m < q; m++) {
                by_later -= level[m * q + i] * by_moment[m];
            }
            bc_factor_column_add(&t->columns, j + i, by_later, gradient);
        }
    }
    bc_group_pull_back(s->group, theta, by_precision, gradient);
}

static void pull_back_one(const bc_transport *t, const stage *s, const double *z,
                          const double *theta, double *gradient) {
    size_t j = s->first;
    double own = gradient[j] / s->pivot, ratio = variance_ratio(t, j, theta);
    bc_factor_column_add(&t->columns, j, -own, gradient);
    gradient[j] = own * sqrt(ratio);
    for (size_t a = 0; a < t->marginal.count; a++) {
        if (t->marginal.shares[j * t->marginal.count + a] > 0) {
            gradient[t->marginal_at[a]] +=
                (gradient[j] * z[j] + 1) / ratio * share_of(t, j, a) * growth_of(t, a, theta);
        }
    }
}

void bc_transport_pull_back(const bc_transport *t, const double *z, const double *theta,
                            double *gradient, double *work) {
    memcpy(work, z, t->model->dimension * sizeof *work);
    exchange(t, false, work);
    for (const stage *s = t->stages; s < t->stages + t->stage_count; s++) {
        if (!s->group) {
            pull_back_one(t, s, work, theta, gradient);
        } else if (s->group->width == 1) {
            pull_back_levels(t, s, 1, work, theta, gradient);
        } else {
            pull_back_levels(t, s, s->group->width, work, theta, gradient);
        }
    }
    exchange(t, true, gradient);
    bc_small_solve_lower(t->marginal.count, t->marginal.factor, gradient);
}
