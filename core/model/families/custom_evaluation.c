/* A custom model's values and derivatives. With η_k = Σ_t c_t u_t(θ) and f the kernel,
 *
 *     ∇  = Σ_t G_t ∇u_t,                         G_t  = Σ_i w_i c_t ∂f/∂η_k(t)
 *     ∇² = Σ_ts H_ts ∇u_t ∇u_sᵀ + Σ_t G_t ∇²u_t,  H_ts = Σ_i w_i c_t c_s ∂²f/∂η_k(t)∂η_k(s) */
#include "core/model/families/custom.h"
#include "core/model/special.h"

#include <string.h>

/* The terms that are added to a form in one loop, and that share one in a product with a column. */
enum { GROUP = 4 };

typedef struct {
    const bc_linear_forms *forms;
    const bc_program *kernel, *scalars;
    bc_frame of_rows, of_theta;
    double *etas;
    double *weighted, *scaled; /* a column each */
    double *slopes;            /* G */
} evaluation;

size_t bc_custom_work_size(const bc_custom_model *custom) {
    const bc_linear_forms *forms = &custom->likelihood;
    size_t columns = forms->form_count + forms->kernel.registers + 2;
    return bc_max(columns * BC_CHUNK_ROWS + forms->term_count + forms->scalars.registers,
                  bc_max(custom->priors[BC_EXACT_PRIOR].registers,
                         custom->priors[BC_ROUNDED_PRIOR].registers));
}

/* Computes what depends on the rows alone. */
static evaluation begin(const bc_model *model, const bc_rows *rows, size_t order, double *work) {
    const bc_linear_forms *forms = &((const bc_custom_model *)model->family_state)->likelihood;
    size_t count = rows->count;
    evaluation e = {forms, &forms->kernel.programs[order], &forms->scalars.programs[order],
                    .etas = work};
    double *registers = e.etas + forms->form_count * count;
    e.weighted = registers + e.kernel->registers * count;
    e.scaled = e.weighted + count;
    e.slopes = e.scaled + count;
    e.of_rows = bc_frame_of(count, rows->values, rows->stride, e.etas, registers);
    e.of_theta = bc_frame_of(1, NULL, 0, NULL, e.slopes + forms->term_count);
    bc_program_run_fixed(e.kernel, &e.of_rows);
    bc_program_run_fixed(e.scalars, &e.of_theta);
    return e;
}

BC_INLINE const double *column(const evaluation *e, size_t output) {
    return bc_program_output(e->kernel, &e->of_rows, output);
}

BC_INLINE double scalar(const evaluation *e, size_t output) {
    return *bc_program_output(e->scalars, &e->of_theta, output);
}

BC_KERNEL static void set_form(const evaluation *e, size_t first, size_t end, double *eta) {
    size_t count = e->of_rows.count;
    const double *leading = column(e, first);
    double factor = scalar(e, first);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        eta[i] = factor * leading[i];
    }
    for (first++; first + GROUP <= end; first += GROUP) {
        const double *a = column(e, first), *b = column(e, first + 1);
        const double *c = column(e, first + 2), *d = column(e, first + 3);
        double ua = scalar(e, first), ub = scalar(e, first + 1);
        double uc = scalar(e, first + 2), ud = scalar(e, first + 3);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            eta[i] = eta[i] + ua * a[i] + ub * b[i] + uc * c[i] + ud * d[i];
        }
    }
    for (; first < end; first++) {
        const double *a = column(e, first);
        double ua = scalar(e, first);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            eta[i] += ua * a[i];
        }
    }
}

static void evaluate_at(evaluation *e, const double *theta) {
    const size_t *first_terms = e->forms->first_terms;
    e->of_theta.spaces[BC_IN_VARIABLES] = theta;
    bc_program_run_varying(e->scalars, &e->of_theta);
    for (size_t k = 0; k < e->forms->form_count; k++) {
        set_form(e, first_terms[k], first_terms[k + 1], e->etas + k * e->of_rows.count);
    }
    bc_program_run_varying(e->kernel, &e->of_rows);
}

void bc_custom_log_likelihood(const bc_model *model, const bc_rows *rows, const double *thetas,
                              size_t draws, double *out, double *work) {
    evaluation e = begin(model, rows, 0, work);
    for (size_t s = 0; s < draws; s++) {
        evaluate_at(&e, thetas + s * model->dimension);
        memcpy(out + s * rows->count, column(&e, e.forms->term_count), rows->count * sizeof *out);
    }
}

/* A coefficient may be NaN in a row whose branch of ifelse does not use it. Its factor is then 0.
 */
static double times(double x, double y) {
    return x == 0 || y == 0 ? 0 : x * y;
}

static double careful_dot(size_t count, const double *x, const double *y) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += times(x[i], y[i]);
    }
    return sum;
}

/* sums[g] = x · (output first + g), for up to GROUP outputs before `end`. */
BC_KERNEL static void dot_group(const evaluation *e, const double *x, size_t first, size_t end,
                                double *sums) {
    size_t count = e->of_rows.count, last = end - 1;
    const double *a = column(e, first), *b = column(e, bc_min(first + 1, last));
    const double *c = column(e, bc_min(first + 2, last)), *d = column(e, bc_min(first + 3, last));
    double sa = 0, sb = 0, sc = 0, sd = 0;
#pragma omp simd reduction(+ : sa, sb, sc, sd)
    for (size_t i = 0; i < count; i++) {
        sa += x[i] * a[i];
        sb += x[i] * b[i];
        sc += x[i] * c[i];
        sd += x[i] * d[i];
    }
    const double found[GROUP] = {sa, sb, sc, sd};
    for (size_t g = 0; g < GROUP && first + g < end; g++) {
        sums[g] = isnan(found[g]) ? careful_dot(count, x, column(e, first + g)) : found[g];
    }
}

static void add_gradient(const evaluation *e, const double *weights, double *gradient) {
    const bc_linear_forms *forms = e->forms;
    const bc_differentiated *kernel = &forms->kernel, *scalars = &forms->scalars;
    size_t terms = forms->term_count;
    memset(e->slopes, 0, terms * sizeof *e->slopes);
    for (size_t d = kernel->firsts[terms]; d < kernel->firsts[terms + 1]; d++) {
        const size_t *range = forms->first_terms + kernel->entries[d].by;
        bc_op_apply(BC_OP_MULTIPLY, e->of_rows.count, weights, column(e, d), NULL, e->weighted);
        for (size_t t = range[0]; t < range[1]; t += GROUP) {
            dot_group(e, e->weighted, t, range[1], e->slopes + t);
        }
    }
    for (size_t d = terms; d < scalars->firsts[terms]; d++) {
        bc_derivative entry = scalars->entries[d];
        gradient[entry.by] += times(e->slopes[entry.value], scalar(e, d));
    }
}

/* Takes H_ts ∇u_t ∇u_sᵀ, and its mirror image if t ≠ s, from the lower triangle. */
static void subtract_outer(const evaluation *e, size_t t, size_t s, double second, size_t dimension,
                           double *curvature) {
    const bc_differentiated *scalars = &e->forms->scalars;
    for (size_t a = scalars->firsts[t]; a < scalars->firsts[t + 1]; a++) {
        for (size_t b = scalars->firsts[s]; b < scalars->firsts[s + 1]; b++) {
            size_t p = scalars->entries[a].by, q = scalars->entries[b].by;
            double copies = t == s ? p >= q : 1 + (p == q);
            curvature[bc_max(p, q) * dimension + bc_min(p, q)] -=
                times(copies * second, scalar(e, a) * scalar(e, b));
        }
    }
}

static void add_curvature(const evaluation *e, const double *weights, size_t dimension,
                          double *curvature) {
    const bc_linear_forms *forms = e->forms;
    const bc_differentiated *kernel = &forms->kernel, *scalars = &forms->scalars;
    size_t terms = forms->term_count, count = e->of_rows.count;
    for (size_t d = kernel->firsts[terms + 1]; d < kernel->count; d++) {
        const size_t *down = forms->first_terms + kernel->entries[d].by;
        const size_t *across = forms->first_terms + kernel->entries[d].then_by;
        bc_op_apply(BC_OP_MULTIPLY, count, weights, column(e, d), NULL, e->weighted);
        for (size_t t = down[0]; t < down[1]; t++) {
            bc_op_apply(BC_OP_TIMES, count, e->weighted, column(e, t), NULL, e->scaled);
            size_t end = bc_min(across[1], t + 1);
            for (size_t s = across[0]; s < end; s += GROUP) {
                double seconds[GROUP];
                dot_group(e, e->scaled, s, end, seconds);
                for (size_t g = 0; g < GROUP && s + g < end; g++) {
                    subtract_outer(e, t, s + g, seconds[g], dimension, curvature);
                }
            }
        }
    }
    for (size_t d = scalars->firsts[terms]; d < scalars->count; d++) {
        bc_derivative entry = scalars->entries[d];
        curvature[entry.by * dimension + entry.then_by] -=
            times(e->slopes[entry.value], scalar(e, d));
    }
}

void bc_custom_add_derivatives(const bc_model *model, const bc_rows *rows, const double *theta,
                               bc_derivatives *sums, double *work) {
    evaluation e = begin(model, rows, sums->curvature ? 2 : 1, work);
    evaluate_at(&e, theta);
    double value = 0;
    dot_group(&e, rows->weights, e.forms->term_count, e.forms->term_count + 1, &value);
    sums->value += value;
    add_gradient(&e, rows->weights, sums->gradient);
    if (sums->curvature) {
        add_curvature(&e, rows->weights, model->dimension, sums->curvature);
    }
}

void bc_custom_partial(const bc_model *model, const bc_rows *rows, const double *theta,
                       size_t coordinate, double *out, double *work) {
    evaluation e = begin(model, rows, 1, work);
    evaluate_at(&e, theta);
    const bc_differentiated *kernel = &e.forms->kernel, *scalars = &e.forms->scalars;
    size_t terms = e.forms->term_count;
    memset(out, 0, rows->count * sizeof *out);
    for (size_t d = kernel->firsts[terms]; d < kernel->firsts[terms + 1]; d++) {
        const size_t *range = e.forms->first_terms + kernel->entries[d].by;
        for (size_t a = scalars->firsts[range[0]]; a < scalars->firsts[range[1]]; a++) {
            if (scalars->entries[a].by == coordinate) {
                bc_op_apply(BC_OP_TIMES, rows->count, column(&e, d),
                            column(&e, scalars->entries[a].value), NULL, e.scaled);
                double slope = scalar(&e, a);
#pragma omp simd
                for (size_t i = 0; i < rows->count; i++) {
                    out[i] += slope * e.scaled[i];
                }
            }
        }
    }
}

void bc_custom_add_log_prior(const bc_model *model, const double *theta, bc_derivatives *sums,
                             double *work) {
    const bc_custom_model *custom = model->family_state;
    size_t order = sums->gradient ? 1 + (sums->curvature != NULL) : 0;
    const bc_differentiated *prior =
        &custom->priors[order == 2 ? BC_ROUNDED_PRIOR : BC_EXACT_PRIOR];
    const bc_program *program = &prior->programs[order];
    bc_frame frame = bc_frame_of(1, NULL, 0, theta, work);
    bc_program_run(program, &frame);
    sums->value += *bc_program_output(program, &frame, 0);
    for (size_t d = 1; order >= 1 && d < prior->firsts[1]; d++) {
        sums->gradient[prior->entries[d].by] += *bc_program_output(program, &frame, d);
    }
    for (size_t d = prior->firsts[1]; order == 2 && d < prior->count; d++) {
        bc_derivative entry = prior->entries[d];
        sums->curvature[entry.by * model->dimension + entry.then_by] -=
            *bc_program_output(program, &frame, d);
    }
}
