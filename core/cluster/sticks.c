#include "core/cluster/sticks.h"

#include "core/model/special.h"

enum { MOST_ALTERNATIONS = 100 };

/* Σ E log(1 - v[k]), and, if wanted, Σ log B(a[k], b[k]). */
static double log_rest(const bc_cluster_prior *prior, const bc_sticks *sticks, double *log_beta) {
    double sum = 0, b = sticks->concentration;
    for (size_t k = sticks->count; k-- > 0;) {
        double a = 1 + sticks->sizes[k];
        if (k < bc_sticks_free(prior, sticks)) {
            sum += bc_digamma(b) - bc_digamma(a + b);
            if (log_beta) {
                *log_beta += bc_log_gamma(a) + bc_log_gamma(b) - bc_log_gamma(a + b);
            }
        }
        b += sticks->sizes[k];
    }
    return sum;
}

void bc_sticks_step(const bc_cluster_prior *prior, bc_sticks *sticks, double fraction) {
    double keep = 1 - fraction;
    sticks->concentration = keep * sticks->concentration + fraction * sticks->shape / sticks->rate;
    sticks->shape = prior->alpha_shape + bc_sticks_free(prior, sticks);
    sticks->rate =
        keep * sticks->rate + fraction * (prior->alpha_rate - log_rest(prior, sticks, NULL));
}

void bc_sticks_optimise(const bc_cluster_prior *prior, bc_sticks *sticks) {
    for (int i = 0; i < MOST_ALTERNATIONS; i++) {
        bc_sticks_step(prior, sticks, 1);
        if (fabs(sticks->shape / sticks->rate / sticks->concentration - 1) < 1e-9) {
            return;
        }
    }
}

double bc_sticks_bound(const bc_cluster_prior *prior, const bc_sticks *sticks) {
    double shape = sticks->shape, rate = sticks->rate, log_beta = 0;
    double rest = log_rest(prior, sticks, &log_beta), digamma = bc_digamma(shape);
    double divergence = (shape - prior->alpha_shape) * digamma - bc_log_gamma(shape) +
                        bc_log_gamma(prior->alpha_shape) +
                        prior->alpha_shape * log(rate / prior->alpha_rate) +
                        shape * (prior->alpha_rate / rate - 1);
    return bc_sticks_free(prior, sticks) * (digamma - log(rate)) +
           (shape / rate - sticks->concentration) * rest + log_beta - divergence;
}

void bc_sticks_remainders(const bc_sticks *sticks, double *remainders) {
    double b = sticks->concentration;
    for (size_t k = sticks->count; k-- > 0;) {
        remainders[k] = b;
        b += sticks->sizes[k];
    }
}

void bc_sticks_log_weights(const bc_cluster_prior *prior, const bc_sticks *sticks,
                           double *log_weights) {
    bc_sticks_remainders(sticks, log_weights);
    double left = 0;
    for (size_t k = 0; k < sticks->count; k++) {
        double a = 1 + sticks->sizes[k], b = log_weights[k], whole = bc_digamma(a + b);
        log_weights[k] = left + (k < bc_sticks_free(prior, sticks) ? bc_digamma(a) - whole : 0);
        left += bc_digamma(b) - whole;
    }
}

double bc_sticks_weights(const bc_cluster_prior *prior, const bc_sticks *sticks, double *weights) {
    bc_sticks_remainders(sticks, weights);
    double left = 1;
    for (size_t k = 0; k < sticks->count; k++) {
        double a = 1 + sticks->sizes[k], b = k < bc_sticks_free(prior, sticks) ? weights[k] : 0;
        weights[k] = left * a / (a + b);
        left *= b / (a + b);
    }
    return left;
}
