/* With f = xᵃ e⁻ˣ / Γ(a), the lower tail is f times a series, and the upper one is f times a
 * continued fraction (DLMF 8.7.1 and 8.9.2). Each row takes the one that converges quickly, and
 * rows go through each in step, so that the loops vectorise. */
#include "core/model/incomplete_gamma.h"

#include "core/model/elementary.h"

#include <stdbool.h>

enum { BATCH = 128, WIDTH = 16, MOST_TERMS = 2000 };
static const double tolerance = 1e-15;

typedef struct {
    size_t count;
    double a[BATCH], x[BATCH], sums[BATCH];
    double firsts[BATCH], seconds[BATCH]; /* the derivatives of `sums` in a */
} batch;

/* Σ xⁿ / (a (a + 1) … (a + n)), for WIDTH rows. Four terms share a division. */
BC_INLINE void sum_series(const double *a, const double *x, double *sums) {
    double terms[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        sums[i] = terms[i] = 1 / a[i];
    }
    long left = 1;
    for (int n = 1; n < MOST_TERMS && left; n += 4) {
        left = 0;
#pragma omp simd reduction(+ : left)
        for (size_t i = 0; i < WIDTH; i++) {
            double b = a[i] + n, last = (b + 2) * (b + 3), later = (b + 1) * last, t = x[i];
            double unit = terms[i] * t / (b * later);
            sums[i] += unit * (later + t * (last + t * (b + 3 + t)));
            terms[i] = unit * t * t * t;
            left += terms[i] > tolerance * sums[i];
        }
    }
    for (size_t i = 0; i < WIDTH && left; i++) {
        sums[i] = terms[i] > tolerance * sums[i] ? NAN : sums[i];
    }
}

/* 1 / (x + 1 - a - 1 (1 - a) / (x + 3 - a - 2 (2 - a) / …)), as a sum of its convergents' steps. */
BC_INLINE void sum_fraction(const double *a, const double *x, double *sums) {
    double ratios[WIDTH], steps[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        sums[i] = steps[i] = ratios[i] = 1 / (x[i] + 1 - a[i]);
    }
    long left = 1;
    for (int n = 1; n < MOST_TERMS && left; n++) {
        left = 0;
#pragma omp simd reduction(+ : left)
        for (size_t i = 0; i < WIDTH; i++) {
            double part = n * (n - a[i]) * ratios[i];
            ratios[i] = 1 / (x[i] + (2 * n + 1) - a[i] - part);
            steps[i] *= part * ratios[i];
            sums[i] += steps[i];
            left += fabs(steps[i]) > tolerance * sums[i];
        }
    }
    for (size_t i = 0; i < WIDTH && left; i++) {
        sums[i] = fabs(steps[i]) > tolerance * sums[i] ? NAN : sums[i];
    }
}

/* A term's log has the derivatives -Σ 1 / (a + k) and Σ 1 / (a + k)². */
BC_INLINE void differentiate_series(batch *rows, size_t at) {
    const double *a = rows->a + at, *x = rows->x + at;
    double *sums = rows->sums + at, *firsts = rows->firsts + at, *seconds = rows->seconds + at;
    double terms[WIDTH], slopes[WIDTH], bends[WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        terms[i] = sums[i] = firsts[i] = seconds[i] = slopes[i] = bends[i] = 0;
    }
    long left = 1;
    for (int n = 0; n < MOST_TERMS && left; n++) {
        left = 0;
#pragma omp simd reduction(+ : left)
        for (size_t i = 0; i < WIDTH; i++) {
            double inverse = 1 / (a[i] + n);
            terms[i] = n == 0 ? inverse : terms[i] * x[i] * inverse;
            slopes[i] -= inverse;
            bends[i] += inverse * inverse;
            sums[i] += terms[i];
            firsts[i] += terms[i] * slopes[i];
            seconds[i] += terms[i] * (slopes[i] * slopes[i] + bends[i]);
            left += terms[i] > tolerance * sums[i];
        }
    }
    for (size_t i = 0; i < WIDTH && left; i++) {
        sums[i] = terms[i] > tolerance * sums[i] ? NAN : sums[i];
    }
}

/* The steps of sum_fraction, each with two derivatives. At a whole shape the steps end, and their
 * derivatives go on. */
BC_INLINE void differentiate_fraction(batch *rows, size_t at) {
    const double *a = rows->a + at, *x = rows->x + at;
    double *sums = rows->sums + at, *firsts = rows->firsts + at, *seconds = rows->seconds + at;
    double r[3][WIDTH], s[3][WIDTH];
    for (size_t i = 0; i < WIDTH; i++) {
        sums[i] = s[0][i] = r[0][i] = 1 / (x[i] + 1 - a[i]);
        firsts[i] = s[1][i] = r[1][i] = r[0][i] * r[0][i];
        seconds[i] = s[2][i] = r[2][i] = 2 * r[0][i] * r[1][i];
    }
    long left = 1;
    for (int n = 1; n < MOST_TERMS && left; n++) {
        left = 0;
#pragma omp simd reduction(+ : left)
        for (size_t i = 0; i < WIDTH; i++) {
            double c = n * (n - a[i]), p = c * r[0][i], p1 = c * r[1][i] - n * r[0][i];
            double p2 = c * r[2][i] - 2 * n * r[1][i], q = 1 / (x[i] + (2 * n + 1) - a[i] - p);
            double q1 = q * q * (1 + p1), q2 = q * (2 * q1 * (1 + p1) + q * p2);
            double f = p * q, f1 = p1 * q + p * q1, f2 = p2 * q + 2 * p1 * q1 + p * q2;
            r[0][i] = q, r[1][i] = q1, r[2][i] = q2;
            s[2][i] = s[2][i] * f + 2 * s[1][i] * f1 + s[0][i] * f2;
            s[1][i] = s[1][i] * f + s[0][i] * f1;
            s[0][i] *= f;
            sums[i] += s[0][i], firsts[i] += s[1][i], seconds[i] += s[2][i];
            left += fabs(s[0][i]) + fabs(s[1][i]) > tolerance * sums[i];
        }
    }
    for (size_t i = 0; i < WIDTH && left; i++) {
        sums[i] = fabs(s[0][i]) > tolerance * sums[i] ? NAN : sums[i];
    }
}

/* out = f(a), taken once where the rows share their shape. */
static void of_shapes(void (*f)(const double *, size_t, double *), const batch *rows, double *out) {
    bool shared = rows->count > 0;
    for (size_t i = 1; i < rows->count && shared; i++) {
        shared = rows->a[i] == rows->a[0];
    }
    f(rows->a, shared ? 1 : rows->count, out);
    for (size_t i = 1; i < rows->count && shared; i++) {
        out[i] = out[0];
    }
}

/* Turns each row's sum into the log of its near tail. */
BC_KERNEL static void find_near_tails(batch *rows, bool upper, bool differentiated) {
    size_t count = rows->count;
    for (size_t i = count; i % WIDTH != 0; i++) {
        rows->a[i] = rows->a[count - 1];
        rows->x[i] = rows->x[count - 1];
    }
    for (size_t i = 0; i < count; i += WIDTH) {
        if (differentiated) {
            upper ? differentiate_fraction(rows, i) : differentiate_series(rows, i);
        } else if (upper) {
            sum_fraction(rows->a + i, rows->x + i, rows->sums + i);
        } else {
            sum_series(rows->a + i, rows->x + i, rows->sums + i);
        }
    }
    double of_shape[BATCH], trigammas[BATCH];
    if (differentiated) {
        of_shapes(bc_digamma_each, rows, of_shape);
        of_shapes(bc_trigamma_each, rows, trigammas);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            double slope = rows->firsts[i] / rows->sums[i];
            rows->firsts[i] = bc_log(rows->x[i]) - of_shape[i] + slope;
            rows->seconds[i] = rows->seconds[i] / rows->sums[i] - slope * slope - trigammas[i];
        }
    }
    of_shapes(bc_log_gamma_each, rows, of_shape);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double x = rows->x[i],
               value = rows->a[i] * bc_log(x) - x - of_shape[i] + bc_log(rows->sums[i]);
        rows->sums[i] = x == INFINITY ? -INFINITY : value;
    }
}

/* Where the wanted side is the far one, its chance is 1 less the near one's. */
BC_KERNEL static void take_sides(const double *near, const double *sides, size_t count, double *out,
                                 double *firsts, double *seconds) {
#pragma omp simd
    for (size_t i = 0; i < (firsts ? count : 0); i++) {
        bool tiny = out[i]<-700, kept = near[i] * sides[i]> 0;
        double odds = bc_exp(out[i]) / bc_one_less_exp(out[i]), first = -odds * firsts[i];
        double second = first * (firsts[i] - first) - odds * seconds[i];
        firsts[i] = kept ? firsts[i] : (tiny ? 0 : first);
        seconds[i] = kept ? seconds[i] : (tiny ? 0 : second);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double other = bc_log(bc_one_less_exp(out[i]));
        out[i] = near[i] * sides[i] > 0 ? out[i] : other;
    }
}

void bc_log_gamma_tails(const double *a, const double *x, const double *sides, size_t count,
                        double *out, double *firsts, double *seconds) {
    for (size_t at = 0; at < count; at += BATCH) {
        size_t n = count - at < BATCH ? count - at : BATCH, places[BATCH];
        double near[BATCH];
        batch parts[2];
        size_t uppers = 0;
        for (size_t i = 0; i < n; i++) {
            bool upper = x[at + i] > a[at + i] + 3;
            places[i] = upper ? uppers : i - uppers;
            uppers += upper;
            near[i] = 1 - 2.0 * upper;
            parts[upper].a[places[i]] = a[at + i];
            parts[upper].x[places[i]] = x[at + i];
        }
        parts[0].count = n - uppers;
        parts[1].count = uppers;
        find_near_tails(&parts[0], false, firsts != NULL);
        find_near_tails(&parts[1], true, firsts != NULL);
        for (size_t i = 0; i < n; i++) {
            const batch *part = &parts[near[i] < 0];
            out[at + i] = part->sums[places[i]];
            if (firsts) {
                firsts[at + i] = part->firsts[places[i]];
                seconds[at + i] = part->seconds[places[i]];
            }
        }
        take_sides(near, sides + at, n, out + at, firsts ? firsts + at : NULL,
                   firsts ? seconds + at : NULL);
    }
}
