/* P(y ≤ k) = P(Z ≤ c_k - η), with classes counted from 0. The first cut is 0, as η's constant takes
 * its place, and predictor k is log(c_k - c_(k-1)), so the cuts stay in order. */
#include "core/base/products.h"
#include "core/model/elementary.h"
#include "core/model/families/regression.h"
#include "core/model/families/tails.h"

/* What `derivatives` leaves in the spare arrays. Moving a cut before the row's class shifts both of
 * its bounds, and moving the class's own cut moves the upper one alone. */
enum { BY_SHIFT, BY_UPPER, IN_SHIFT, ACROSS, IN_UPPER, KEPT_ARRAYS };

static double *kept(const bc_outcomes *outcomes, size_t array) {
    return outcomes->spare + array * BC_CHUNK_ROWS;
}

static bc_law law_of(const bc_model *model) {
    return model->family->distribution->law;
}

/* Class k is between cuts[k] and cuts[k + 1]. */
static void find_cuts(const bc_outcomes *outcomes, size_t draw, double *cuts) {
    size_t last = outcomes->model->predictor_count;
    cuts[0] = -INFINITY;
    cuts[1] = 0;
    for (size_t k = 1; k < last; k++) {
        cuts[k + 1] = cuts[k] + exp(*bc_eta(outcomes, k, draw));
    }
    cuts[last + 1] = INFINITY;
}

static void find_classes(const bc_outcomes *outcomes, int32_t *classes) {
    for (size_t i = 0; i < outcomes->count; i++) {
        classes[i] = outcomes->y[i] > 0 ? (int32_t)outcomes->y[i] : 0;
    }
}

/* Of each row's class, less η. */
typedef struct {
    double lower[BC_CHUNK_ROWS], upper[BC_CHUNK_ROWS];
} class_bounds;

/* `widths` get the class's own factor of its chance under the logit link: 1 - exp(lower - upper).
 */
static void find_bounds(const bc_outcomes *outcomes, size_t draw, const int32_t *classes,
                        class_bounds *out, double *widths) {
    const double *eta = bc_eta(outcomes, 0, draw);
    double cuts[BC_MOST_ORDERED_CLASSES + 1], of_class[BC_MOST_ORDERED_CLASSES];
    find_cuts(outcomes, draw, cuts);
    for (size_t k = 0; k <= outcomes->model->predictor_count; k++) {
        of_class[k] = -expm1(cuts[k] - cuts[k + 1]);
    }
    for (size_t i = 0, count = outcomes->count; i < count; i++) {
        double shift = eta[i];
        out->lower[i] = cuts[classes[i]] - shift;
        out->upper[i] = cuts[classes[i] + 1] - shift;
        widths[i] = of_class[classes[i]];
    }
}

/* A class's chance is its outer tail less its inner one, on the side where both are smaller. */
typedef struct {
    double sides[BC_CHUNK_ROWS], outer[3][BC_CHUNK_ROWS], inner[3][BC_CHUNK_ROWS];
} tail_pair;

BC_KERNEL static void find_tails(const bc_outcomes *outcomes, const class_bounds *bounds,
                                 bool differentiated, tail_pair *out) {
    size_t count = outcomes->count;
    double open[BC_CHUNK_ROWS], *sides = out->sides, *outer = out->outer[0], *inner = out->inner[0];
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double lower = bounds->lower[i], upper = bounds->upper[i];
        bool below = lower + upper < 0;
        double far = below ? lower : upper;
        sides[i] = below ? BC_BELOW : BC_ABOVE;
        outer[i] = below ? upper : lower;
        open[i] = fabs(far) == INFINITY ? -INFINITY : 0;
        inner[i] = fabs(far) == INFINITY ? 0 : far;
    }
    bc_law law = law_of(outcomes->model);
    bc_log_tails(
        law, count, outer, sides,
        &(bc_row_derivatives){outer, differentiated ? out->outer[1] : NULL, out->outer[2]});
    bc_log_tails(
        law, count, inner, sides,
        &(bc_row_derivatives){inner, differentiated ? out->inner[1] : NULL, out->inner[2]});
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        inner[i] += open[i] - outer[i];
    }
}

/* The chance is chance(upper) chance(-lower) times the class's width. */
BC_KERNEL static void split_logit(const class_bounds *bounds, size_t count, double *logs,
                                  double *factors) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double a = bounds->upper[i], b = -bounds->lower[i];
        bc_fraction one = bc_exp_fraction(-fabs(a)), other = bc_exp_fraction(-fabs(b));
        factors[i] *=
            one.below * other.below / ((one.above + one.below) * (other.above + other.below));
        logs[i] = (a < 0 ? a : 0) + (b < 0 ? b : 0);
    }
}

BC_KERNEL static void split_probit(const class_bounds *bounds, size_t count, double *logs,
                                   double *factors) {
    const double reach = 26; /* erfc is 1e-295 there, and slower beyond */
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double lower = bounds->lower[i] * M_SQRT1_2, upper = bounds->upper[i] * M_SQRT1_2;
        double near = lower + upper < 0 ? -upper : lower, far = lower + upper < 0 ? -lower : upper;
        factors[i] = near > reach ? reach : near;
        logs[i] = far > reach ? reach : far;
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        factors[i] = (erfc(factors[i]) - erfc(logs[i])) / 2;
        logs[i] = 0;
    }
}

/* The chance is exp(-e^lower) (1 - exp(-e^upper · width)). */
BC_KERNEL static void split_cloglog(const class_bounds *bounds, size_t count, double *logs,
                                    double *factors) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        factors[i] *= -bc_exp(bounds->upper[i]);
        logs[i] = -bc_exp(bounds->lower[i]);
    }
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        factors[i] = bc_one_less_exp(factors[i]);
    }
}

/* ℓ is logs[i] plus the log of the work's first array. Where that would underflow, the log tails
 * give all of it. */
BC_KERNEL static void split(const bc_outcomes *outcomes, size_t draw, const int32_t *classes,
                            double *logs) {
    size_t count = outcomes->count;
    bc_law law = law_of(outcomes->model);
    double *factors = outcomes->work;
    class_bounds bounds;
    find_bounds(outcomes, draw, classes, &bounds, factors);
    if (law == BC_LOGISTIC_LAW) {
        split_logit(&bounds, count, logs, factors);
        return;
    }
    (law == BC_NORMAL_LAW ? split_probit : split_cloglog)(&bounds, count, logs, factors);
    long tiny = 0;
#pragma omp simd reduction(| : tiny)
    for (size_t i = 0; i < count; i++) {
        tiny |= factors[i] < 1e-270;
    }
    if (tiny) {
        tail_pair tails;
        find_tails(outcomes, &bounds, false, &tails);
        for (size_t i = 0; i < count; i++) {
            logs[i] = tails.outer[0][i];
            factors[i] = bc_one_less_exp(tails.inner[0][i]);
        }
    }
}

BC_KERNEL static void class_values(const bc_outcomes *outcomes, size_t draw, const int32_t *classes,
                                   double *out) {
    const double *factors = outcomes->work, *y = outcomes->y;
    size_t count = outcomes->count;
    split(outcomes, draw, classes, out);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        out[i] += bc_log(factors[i]) + 0 * y[i]; /* NaN where y is */
    }
}

static void add_sums(const bc_outcomes *outcomes, double *sums) {
    int32_t classes[BC_CHUNK_ROWS] = {0};
    find_classes(outcomes, classes);
    for (size_t s = 0; s < outcomes->draws; s++) {
        double *logs = bc_eta(outcomes, 0, s);
        split(outcomes, s, classes, logs);
        sums[s] += bc_dot(outcomes->weights, logs, outcomes->count) +
                   bc_weighted_logs(outcomes->weights, outcomes->work, outcomes->count);
    }
}

static void values(const bc_outcomes *outcomes, double *out) {
    int32_t classes[BC_CHUNK_ROWS] = {0};
    size_t count = outcomes->count;
    find_classes(outcomes, classes);
    for (size_t s = 0; s < outcomes->draws; s++) {
        class_values(outcomes, s, classes, out + s * count);
    }
}

/* out = scale · `after` in the rows of a class after k, scale · `own` in its own, and else 0. */
BC_KERNEL static void choose(const bc_outcomes *outcomes, size_t k, double scale, size_t after,
                             size_t own, double *out) {
    const double *y = outcomes->y, *later = kept(outcomes, after), *same = kept(outcomes, own);
    size_t count = outcomes->count;
    double class = k;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double value = y[i] > class ? later[i] : same[i];
        out[i] = y[i] < class ? 0 : scale * value;
    }
}

static double gap_of(const bc_outcomes *outcomes, size_t k) {
    return k == 0 ? -1 : exp(*bc_eta(outcomes, k, 0));
}

BC_KERNEL static void derivatives(const bc_outcomes *outcomes, const bc_row_derivatives *out) {
    size_t count = outcomes->count;
    int32_t classes[BC_CHUNK_ROWS] = {0};
    tail_pair t;
    find_classes(outcomes, classes);
    class_bounds bounds;
    find_bounds(outcomes, 0, classes, &bounds, outcomes->work);
    find_tails(outcomes, &bounds, true, &t);
    double *value = out->value, *by_shift = kept(outcomes, BY_SHIFT);
    double *by_upper = kept(outcomes, BY_UPPER), *in_shift = kept(outcomes, IN_SHIFT);
    double *across = kept(outcomes, ACROSS), *in_upper = kept(outcomes, IN_UPPER);
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        double g = bc_odds_of_log(t.inner[0][i]), of_width = g * (1 + g);
        double outer = t.outer[1][i], inner = g == 0 ? 0 : t.inner[1][i], apart = outer - inner;
        double of_outer = (1 + g) * t.outer[2][i], of_inner = g == 0 ? 0 : -g * t.inner[2][i];
        bool below = t.sides[i] > 0; /* so the upper bound is the outer one */
        double moved = below ? outer : -inner, own = below ? of_outer : of_inner;
        value[i] = t.outer[0][i] + bc_log1m_exp(t.inner[0][i]);
        by_shift[i] = outer + g * apart;
        by_upper[i] = (below ? 1 + g : g) * moved;
        in_shift[i] = of_outer + of_inner + of_width * apart * apart;
        across[i] = own + of_width * apart * moved;
        in_upper[i] = own + of_width * moved * moved;
    }
    for (size_t k = 0; k < outcomes->model->predictor_count; k++) {
        choose(outcomes, k, gap_of(outcomes, k), BY_SHIFT, k ? BY_UPPER : BY_SHIFT,
               out->slopes + k * count);
    }
}

static bool curvature(const bc_outcomes *outcomes, size_t a, size_t b, double *out) {
    size_t own = a == 0 ? IN_SHIFT : (a == b ? IN_UPPER : ACROSS);
    choose(outcomes, a, gap_of(outcomes, a) * gap_of(outcomes, b), IN_SHIFT, own, out);
    if (a == b && a > 0) {
        choose(outcomes, a, gap_of(outcomes, a), BY_SHIFT, BY_UPPER, outcomes->work);
        for (size_t i = 0; i < outcomes->count; i++) {
            out[i] -= outcomes->work[i];
        }
    }
    return true;
}

BC_KERNEL static void mean(const bc_outcomes *outcomes, double *chances) {
    size_t count = outcomes->count;
    int32_t classes[BC_CHUNK_ROWS] = {0};
    for (size_t k = 0; k < outcomes->model->classes.count; k++, chances += count) {
        for (size_t i = 0; i < count; i++) {
            classes[i] = (int32_t)k;
        }
        split(outcomes, 0, classes, chances);
#pragma omp simd
        for (size_t i = 0; i < count; i++) {
            chances[i] = bc_exp(chances[i]) * outcomes->work[i];
        }
    }
}

/* Cuts that fit the classes' shares. */
static void start(const bc_model *model, const bc_rows *sample, double *constants) {
    const double *y = bc_rows_column(sample, model->response_at);
    double weights[BC_MOST_ORDERED_CLASSES] = {0}, offsets = 0, below = 0, last = 0;
    for (size_t i = 0; i < sample->count; i++) {
        weights[(size_t)y[i]] += sample->weights[i];
        offsets += model->offset_at < 0
                       ? 0
                       : sample->weights[i] * bc_rows_column(sample, model->offset_at)[i];
    }
    double total = bc_rows_total_weight(sample), padded = total + 0.5 * model->classes.count;
    for (size_t k = 0; k < model->predictor_count; k++) {
        below += weights[k] + 0.5;
        double cut = bc_point_of_odds(law_of(model), log(below / (padded - below)));
        constants[k] = k == 0 ? -cut - offsets / total : log(cut - last);
        last = cut;
    }
}

static void write_density(const bc_model *model, bc_density_writer *writer) {
    BC_SCRATCH_BUFFER(bound);
    bc_law law = law_of(model);
    bc_buffer_printf(&bound, "-eta");
    for (size_t k = 0, last = model->predictor_count; k <= last; k++) {
        BC_SCRATCH_BUFFER(text);
        /* The extreme law's upper tail is the exact one. */
        double side = k == last || (k > 0 && law == BC_EXTREME_LAW) ? BC_ABOVE : BC_BELOW;
        bool between = k > 0 && k < last;
        bc_buffer_printf(&text, "%s", between ? "log_diff_exp(" : "");
        BC_SCRATCH_BUFFER(lower);
        bc_print_log_tail(law, side, bc_density_text(writer, &bound), between ? &lower : &text);
        if (between) {
            BC_SCRATCH_BUFFER(upper);
            bc_buffer_printf(&bound, " + exp(eta%zu)", k);
            bc_print_log_tail(law, side, bc_density_text(writer, &bound), &upper);
            bc_buffer_printf(&text, "%s, %s)", bc_density_text(writer, side > 0 ? &upper : &lower),
                             bc_density_text(writer, side > 0 ? &lower : &upper));
        }
        bc_density_add(writer, (bc_row_condition){model->response_at, .value = k}, "%s",
                       bc_density_text(writer, &text));
    }
}

#define ORDINAL(of, link_name, next)                                                               \
    {                                                                                              \
        .name = "ordinal", .link = (link_name), .next_link = (next), .concave = true,              \
        .response = BC_RESPONSE_CLASS, .takes_offset = true, BC_REGRESSION(&cumulative[of])        \
    }
#define CUMULATIVE(of)                                                                             \
    [of] = {.thresholds = true,                                                                    \
            .law = (of),                                                                           \
            .hoists_constants = true,                                                              \
            .spare_arrays = KEPT_ARRAYS,                                                           \
            .write_density = write_density,                                                        \
            .start = start,                                                                        \
            .values = values,                                                                      \
            .add_sums = add_sums,                                                                  \
            .derivatives = derivatives,                                                            \
            .curvature = curvature,                                                                \
            .mean = mean}

static const bc_distribution cumulative[] = {CUMULATIVE(BC_LOGISTIC_LAW), CUMULATIVE(BC_NORMAL_LAW),
                                             CUMULATIVE(BC_EXTREME_LAW)};

static const bc_family cloglog = ORDINAL(BC_EXTREME_LAW, "cloglog", NULL);
static const bc_family probit = ORDINAL(BC_NORMAL_LAW, "probit", &cloglog);
const bc_family bc_ordinal_family = ORDINAL(BC_LOGISTIC_LAW, "logit", &probit);
