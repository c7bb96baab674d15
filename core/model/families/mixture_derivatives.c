/* With r_k a row's share of component k, and g_k and H_k that component's own gradient and Hessian,
 * the row's gradient is g = Σ r_k g_k, and its curvature is g gᵀ - Σ r_k (H_k + g_k g_kᵀ).
 *
 * Within a component, x = A v for the matrix A = (μ | L) and v = (1, z). With M = L⁻¹ and u = Mᵀ z,
 * the gradient of -|z|²/2 in A[a][b] is u_a v_b, and its curvature in A[a][b] and A[c][e] is
 *
 *     (Mᵀ M)[a][c] v_b v_e + M[e - 1][a] u_c v_b + M[b - 1][c] u_a v_e
 *
 * where row -1 of M is zero. So Σ r_k g_k and Σ r_k H_k need only the moments of v. */
#include "core/model/families/mixture_derivatives.h"

#include "core/base/products.h"
#include "core/model/families/mixture_components.h"
#include "core/model/special.h"

#include <string.h>

typedef struct {
    size_t columns;
    double *factor;  /* L, d × d */
    double *inverse; /* Mᵀ, d × d */
    double *vv;      /* Σ w r v vᵀ, (d + 1) × (d + 1), lower triangle */
    double *uv;      /* Σ w r u vᵀ, d × (d + 1) */
    double *scores;  /* a column a parameter */
} component;

/* A parameter's place in A. */
typedef struct {
    size_t a, b;
} entry;

static size_t square_size(const bc_model *model) {
    return (model->term_count + 1) * (model->term_count + 1);
}

size_t bc_mixture_derivatives_work(const bc_model *model) {
    return bc_mixture_chunk_work(model) + model->dimension * BC_CHUNK_ROWS +
           model->dimension * BC_CHUNK_ROWS + 4 * square_size(model);
}

static component component_of(const bc_model *model, const double *theta, size_t k,
                              const bc_mixture_chunk *chunk) {
    size_t d = model->term_count, square = square_size(model);
    double *scores = chunk->rest + model->dimension * BC_CHUNK_ROWS;
    double *small = scores + model->dimension * BC_CHUNK_ROWS;
    component own = {d, small, small + square, small + 2 * square, small + 3 * square, scores};
    bc_component_factor(d, theta + bc_component_at(model, k), own.factor);
    /* Row a of Mᵀ solves L m = e_a. */
    memset(own.inverse, 0, d * d * sizeof *own.inverse);
    for (size_t a = 0; a < d; a++) {
        double *m = own.inverse + a * d;
        for (size_t b = a; b < d; b++) {
            const double *row = own.factor + b * d;
            m[b] = ((a == b) - bc_dot(row + a, m + a, b - a)) / row[b];
        }
    }
    return own;
}

/* The entry after `at` in the order of θ: the means, and then L by rows. */
static entry next_entry(entry at, size_t columns) {
    if (at.b == 0) {
        return at.a + 1 < columns ? (entry){at.a + 1, 0} : (entry){0, 1};
    }
    return at.b <= at.a ? (entry){at.a, at.b + 1} : (entry){at.a + 1, 1};
}

static bool on_diagonal(entry at) {
    return at.b == at.a + 1;
}

/* ∂A[a][b] / ∂θ */
static double stretch(const component *own, entry at) {
    return on_diagonal(at) ? own->factor[at.a * (own->columns + 1)] : 1;
}

static double vv_at(const component *own, size_t b, size_t e) {
    return own->vv[bc_max(b, e) * (own->columns + 1) + bc_min(b, e)];
}

static double uv_at(const component *own, size_t a, size_t b) {
    return own->uv[a * (own->columns + 1) + b];
}

static void find_moments(component *own, const bc_mixture_chunk *chunk, size_t k,
                         const double *weights) {
    size_t d = own->columns;
    memset(own->vv, 0, (d + 1) * (d + 1) * sizeof *own->vv);
    bc_add_component_moments(chunk, k, weights, own->vv);
    for (size_t a = 0; a < d; a++) {
        for (size_t b = 0; b <= d; b++) {
            double sum = 0;
            for (size_t c = a; c < d; c++) {
                sum += own->inverse[a * d + c] * vv_at(own, c + 1, b);
            }
            own->uv[a * (d + 1) + b] = sum;
        }
    }
}

/* Σ w r g_k. The -1 on the diagonal is from the determinant. */
static double summed_score(const component *own, entry at) {
    return stretch(own, at) * uv_at(own, at.a, at.b) - (on_diagonal(at) ? own->vv[0] : 0);
}

/* Adds -Σ w r H_k to `block`. */
static void add_own_curvature(const component *own, double *block, size_t stride) {
    size_t d = own->columns, size = bc_component_size(d);
    entry p = {0, 0};
    for (size_t i = 0; i < size; i++, p = next_entry(p, d)) {
        const double *m_p = own->inverse + p.a * d;
        entry q = {0, 0};
        for (size_t j = 0; j <= i; j++, q = next_entry(q, d)) {
            const double *m_q = own->inverse + q.a * d;
            double second = bc_dot(m_p, m_q, d) * vv_at(own, p.b, q.b) +
                            (q.b > 0 ? m_p[q.b - 1] * uv_at(own, q.a, p.b) : 0) +
                            (p.b > 0 ? m_q[p.b - 1] * uv_at(own, p.a, q.b) : 0);
            block[i * stride + j] += stretch(own, p) * stretch(own, q) * second;
        }
        if (on_diagonal(p)) {
            block[i * stride + i] -= stretch(own, p) * uv_at(own, p.a, p.b);
        }
    }
}

/* One coordinate of g_k, for each row. */
BC_KERNEL static void find_score(const component *own, const bc_rows *whitened, entry at,
                                 double *out) {
    size_t d = own->columns, count = whitened->count;
    bc_rows later = *whitened;
    later.values = bc_rows_column(whitened, 1 + at.a);
    bc_combine(bc_leading_columns(&later, d - at.a), count,
               (bc_columns){own->inverse + at.a * (d + 1), 1, d}, NULL, out);
    const double *v = bc_rows_column(whitened, at.b);
    double scale = stretch(own, at), determinant = on_diagonal(at);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] = scale * out[i] * v[i] - determinant;
    }
}

/* Adds -Σ w r g_k g_kᵀ to `block`, and leaves r g_k in the columns at `scores`. */
static void add_own_spread(const component *own, const bc_mixture_chunk *chunk, size_t k,
                           const double *weights, double *scores, double *block, size_t stride) {
    size_t count = chunk->count, size = bc_component_size(own->columns);
    const double *share = chunk->shares + k * count;
    bc_rows whitened = bc_whitened_rows(chunk, k);
    bc_rows columns = {.count = count, .width = size, .stride = count, .values = scores};
    entry at = {0, 0};
    for (size_t j = 0; j < size; j++, at = next_entry(at, own->columns)) {
        find_score(own, &whitened, at, scores + j * count);
    }
    double negated[BC_CHUNK_ROWS];
    for (size_t i = 0; i < count; i++) {
        negated[i] = -weights[i] * share[i];
    }
    bc_add_gram(bc_leading_columns(&columns, size), negated, columns.count, block, stride,
                chunk->rest);
    for (size_t j = 0; j < size; j++) {
        bc_multiply(share, scores + j * count, count, scores + j * count);
    }
}

/* The terms of -W log Σ exp(logit), which makes the weights add up to 1. */
static void add_normaliser(const bc_model *model, const double *theta, double weight,
                           bc_derivatives *sums) {
    double log_total = bc_mixture_log_total(model, theta);
    for (size_t k = 0; k + 1 < model->spec->components; k++) {
        double expected = weight * exp(theta[k] - log_total);
        sums->gradient[k] -= expected;
        for (size_t l = 0; sums->curvature && l <= k; l++) {
            sums->curvature[k * model->dimension + l] +=
                expected * ((k == l) - exp(theta[l] - log_total));
        }
    }
}

void bc_mixture_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                                bc_derivatives *sums, double *work) {
    size_t count = rows->count, d = model->term_count, dimension = model->dimension;
    size_t components = model->spec->components;
    bc_mixture_chunk chunk = bc_mixture_evaluate(model, rows, theta, true, work);
    bc_rows scores = {.count = count, .width = dimension, .stride = count};
    double weight = 0, *curvature = sums->curvature;
    sums->value += bc_dot(rows->weights, chunk.log_density, count);

    for (size_t k = 0; k < components; k++) {
        size_t first = bc_component_at(model, k);
        component own = component_of(model, theta, k, &chunk);
        find_moments(&own, &chunk, k, rows->weights);
        weight += own.vv[0];
        /* A logit is one more parameter of its component, with score 1. */
        if (k > 0) {
            sums->gradient[k - 1] += own.vv[0];
        }
        if (k > 0 && curvature) {
            curvature[(k - 1) * (dimension + 1)] -= own.vv[0];
        }
        entry at = {0, 0};
        for (size_t j = 0; j < bc_component_size(d); j++, at = next_entry(at, d)) {
            sums->gradient[first + j] += summed_score(&own, at);
            if (k > 0 && curvature) {
                curvature[(first + j) * dimension + k - 1] -= summed_score(&own, at);
            }
        }
        if (curvature) {
            double *block = curvature + first * (dimension + 1);
            scores.values = own.scores;
            add_own_curvature(&own, block, dimension);
            add_own_spread(&own, &chunk, k, rows->weights, own.scores + first * count, block,
                           dimension);
        }
    }
    add_normaliser(model, theta, weight, sums);
    if (scores.values) {
        memcpy(scores.values, chunk.shares + count, (components - 1) * count * sizeof(double));
        bc_add_gram(bc_leading_columns(&scores, dimension), rows->weights, scores.count, curvature,
                    dimension, chunk.rest);
    }
}

void bc_mixture_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                        size_t coordinate, double *out, double *work) {
    size_t count = rows->count, d = model->term_count, logits = model->spec->components - 1;
    bc_mixture_chunk chunk = bc_mixture_evaluate(model, rows, theta, true, work);
    if (coordinate < logits) {
        double weight = exp(theta[coordinate] - bc_mixture_log_total(model, theta));
        for (size_t i = 0; i < count; i++) {
            out[i] = chunk.shares[(coordinate + 1) * count + i] - weight;
        }
        return;
    }
    size_t k = (coordinate - logits) / bc_component_size(d);
    entry at = {0, 0};
    for (size_t j = bc_component_at(model, k); j < coordinate; j++) {
        at = next_entry(at, d);
    }
    component own = component_of(model, theta, k, &chunk);
    bc_rows whitened = bc_whitened_rows(&chunk, k);
    find_score(&own, &whitened, at, out);
    bc_multiply(chunk.shares + k * count, out, count, out);
}
