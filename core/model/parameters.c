/* The prior density of θ, and the values that are reported for it. */
#include "core/model/families/distribution.h"
#include "core/model/groups.h"
#include "core/model/priors.h"
#include "core/model/special.h"

/* In a sparse model, the curvature of a prior on a longer sum would fill the matrix. It is that of
 * an intercept, which the data outweigh, so only its own entry is kept. */
enum { MOST_SPARSE_MIX = 300 };

/* A linear function of θ, as up to four sums. */
typedef struct {
    bc_mix parts[4];
    size_t count, own[2];
    double scales[2];
} linear_form;

static void add_part(linear_form *form, size_t j, double scale, bc_mix mix) {
    size_t k = form->count / 2;
    form->own[k] = j;
    form->scales[k] = scale;
    form->parts[form->count++] = (bc_mix){1, &form->own[k], &form->scales[k]};
    form->parts[form->count++] = mix;
}

static void add_outer_product(const bc_model *model, bc_mix a, bc_mix b, double scale,
                              bc_derivatives *sums) {
    for (size_t i = 0; i < a.count; i++) {
        for (size_t j = 0; j < b.count; j++) {
            if (b.at[j] <= a.at[i]) {
                bc_add_curvature(model, sums, a.at[i], b.at[j],
                                 scale * a.weights[i] * b.weights[j]);
            }
        }
    }
}

/* Adds f(form(θ)), given f and its two derivatives there. */
static void add_through(const bc_model *model, const linear_form *form, const double f[3],
                        bc_derivatives *sums) {
    sums->value += f[0];
    for (size_t p = 0; p < form->count && sums->gradient; p++) {
        bc_mix part = form->parts[p];
        for (size_t k = 0; k < part.count; k++) {
            sums->gradient[part.at[k]] += f[1] * part.weights[k];
        }
        for (size_t q = 0; q < form->count && sums->curvature; q++) {
            if (!model->pivots || bc_max(part.count, form->parts[q].count) <= MOST_SPARSE_MIX) {
                add_outer_product(model, part, form->parts[q], -f[2], sums);
            }
        }
    }
}

double bc_parameter_value(const bc_model *model, size_t parameter, const double *theta) {
    const bc_parameter *own = &model->parameters[parameter];
    double u = own->shift + own->scale * theta[parameter] + bc_mix_of(own->mix, theta);
    return own->base ? u + bc_parameter_value(model, (size_t)(own->base - model->parameters), theta)
                     : u;
}

/* The first threshold, which is θ[0]'s, and the steps up to θ[j]. */
static double threshold_value(const bc_model *model, size_t j, const double *theta) {
    double value = bc_parameter_value(model, 0, theta);
    for (size_t k = 1; k <= j; k++) {
        value += exp(theta[k]);
    }
    return value;
}

/* Adds f of threshold j as add_through does, with the Jacobian exp(θ[j]). */
static void add_through_steps(const bc_model *model, size_t j, const double *theta,
                              const double f[3], bc_derivatives *sums) {
    size_t at[BC_MOST_ORDERED_CLASSES];
    double steps[BC_MOST_ORDERED_CLASSES];
    for (size_t k = 0; k < j; k++) {
        at[k] = k + 1;
        steps[k] = exp(theta[k + 1]);
        if (sums->curvature) {
            bc_add_curvature(model, sums, k + 1, k + 1, -f[1] * steps[k]);
        }
    }
    linear_form form = {0};
    add_part(&form, 0, model->parameters->scale, model->parameters->mix);
    form.parts[form.count++] = (bc_mix){j, at, steps};
    add_through(model, &form, f, sums);
    sums->value += theta[j];
    if (sums->gradient) {
        sums->gradient[j] += 1;
    }
}

/* θ → u is linear, so its Jacobian is a constant. */
static void add_named_prior(const bc_model *model, size_t j, const bc_prior *prior,
                            const double *theta, bc_derivatives *sums, double *work) {
    size_t order = sums->gradient ? 1 + (sums->curvature != NULL) : 0;
    const bc_differentiated *density =
        &prior->densities[order == 2 ? BC_ROUNDED_PRIOR : BC_EXACT_PRIOR];
    const bc_program *program = &density->programs[order];
    bool step = model->parameters[j].link == BC_STEP;
    double u = (step ? threshold_value : bc_parameter_value)(model, j, theta), derivatives[3] = {0};
    bc_frame frame = bc_frame_of(1, &u, 1, &u, work);
    bc_program_run(program, &frame);
    for (size_t d = 0; d <= order && d < density->count; d++) {
        derivatives[d] = *bc_program_output(program, &frame, d);
    }
    if (step) {
        add_through_steps(model, j, theta, derivatives, sums);
        return;
    }
    linear_form form = {0};
    for (const bc_parameter *p = &model->parameters[j]; p; p = p->base) {
        add_part(&form, (size_t)(p - model->parameters), p->scale, p->mix);
    }
    add_through(model, &form, derivatives, sums);
}

static void add_normal_prior(const bc_model *model, size_t j, const double *theta,
                             bc_derivatives *sums) {
    const bc_parameter *parameter = &model->parameters[j];
    double precision = 1 / (parameter->prior_sd * parameter->prior_sd);
    double x = theta[j] + bc_mix_of(parameter->prior_mix, theta) - parameter->prior_mean;
    if (parameter->prior_mix.count > 0 || sums->curvature) {
        linear_form form = {0};
        add_part(&form, j, 1, parameter->prior_mix);
        add_through(model, &form, (double[]){-precision * x * x / 2, -precision * x, -precision},
                    sums);
        return;
    }
    sums->value -= precision * x * x / 2;
    if (sums->gradient) {
        sums->gradient[j] -= precision * x;
    }
}

/* With its Jacobian, the density of log sd is sd / (1 + sd² / (3 scale²))². */
static void add_half_t_prior(const bc_parameter *parameter, size_t j, const double *theta,
                             bc_derivatives *sums) {
    double log_ratio = 2 * (theta[j] - log(parameter->prior_sd)) - log(3);
    sums->value += theta[j] - 2 * bc_log1p_exp(log_ratio);
    if (sums->gradient) {
        sums->gradient[j] += 1 - 4 * bc_inv_logit(log_ratio);
    }
}

void bc_model_add_log_prior(const bc_model *model, const double *theta, bc_derivatives *sums,
                            double *work) {
    if (model->family->add_log_prior) {
        model->family->add_log_prior(model, theta, sums, work);
        return;
    }
    for (size_t j = 0; j < model->dimension - model->effect_count; j++) {
        const bc_prior *named = model->priors ? bc_named_prior_of(model, j) : NULL;
        if (named) {
            add_named_prior(model, j, named, theta, sums, work);
        } else if (model->parameters[j].prior == BC_NORMAL_PRIOR) {
            add_normal_prior(model, j, theta, sums);
        } else if (model->parameters[j].prior == BC_HALF_T_PRIOR) {
            add_half_t_prior(&model->parameters[j], j, theta, sums);
        }
    }
    for (size_t g = 0; g < model->group_count; g++) {
        bc_group_add_log_prior(model, &model->groups[g], theta, sums);
    }
}

void bc_model_report(const bc_model *model, const double *theta, double *reported) {
    if (model->family->report) {
        model->family->report(model, theta, reported);
        return;
    }
    for (size_t j = 0; j < model->names.count; j++) {
        double u = bc_parameter_value(model, j, theta);
        bc_link link = model->parameters[j].link;
        reported[j] = link == BC_IDENTITY ? u : (link == BC_LOGIT ? bc_inv_logit(u) : exp(u));
        reported[j] += link == BC_STEP ? reported[j - 1] : 0;
    }
    for (size_t g = 0; g < model->group_count; g++) {
        bc_group_report(&model->groups[g], theta, reported);
    }
}
