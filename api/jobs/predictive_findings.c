#include "api/jobs/predictive_findings.h"

#include <math.h>
#include <string.h>

enum { MOST_FINDINGS = 12 };
/* A statistic is missed when its p is this near 0 or 1. Among many levels, it must also be
 * this many standard deviations out, or chance alone would give findings. */
static const double rare = 0.005, far = 3.5;

typedef struct {
    const char *name, *subject;
    const char *too_low, *too_high; /* what it suggests when the replicates are */
} wording;

static const wording wordings[] = {
    {"mean", "mean", "", ""},
    {"sd", "standard deviation", " The data vary more than the model allows.",
     " The data vary less than the model expects."},
    {"min", "least value", " The model reaches lower than the data do.",
     " The data reach lower than the model does."},
    {"max", "greatest value", " The data have a longer upper tail than the model.",
     " The model has a longer upper tail than the data."},
    {"zeros", "share of zeros", " The model gives too few zeros.",
     " The model gives too many zeros."},
    {"share", "share", "", ""},
};

static double number_of(const json_t *entry, const char *key) {
    const json_t *value = json_object_get(entry, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static bool is_missed(const json_t *entry, bool among_many) {
    double p = number_of(entry, "p");
    double miss = fabs(number_of(entry, "observed") - number_of(entry, "mean"));
    return (p < rare || p > 1 - rare) && (!among_many || miss > far * number_of(entry, "sd"));
}

static void put_place(bc_buffer *text, const json_t *result, const json_t *entry) {
    const json_t *level = json_object_get(entry, "by");
    const char *by = json_string_value(json_object_get(result, "by"));
    if (json_is_number(level)) {
        bc_buffer_printf(text, "Where %s is %.15g, the", by, json_number_value(level));
    } else if (level) {
        bc_buffer_printf(text, "Where %s is %s, the", by,
                         json_is_string(level) ? json_string_value(level) : "missing");
    } else {
        bc_buffer_printf(text, "The");
    }
}

static const char *advice_for(const bc_model *model, const char *name, bool too_low) {
    const char *family = model->family->name;
    bool poisson = strstr(family, "poisson"),
         plain = !strstr(family, "zero") && !strstr(family, "hurdle");
    if (strcmp(name, "sd") == 0 && too_low && poisson) {
        return " Try a negative binomial family.";
    }
    if (strcmp(name, "zeros") == 0 && too_low && !poisson && plain) {
        return " Try a zero-inflated or hurdle family.";
    }
    return "";
}

static json_t *describe(const json_t *result, const json_t *entry, const bc_model *model) {
    const char *name = json_string_value(json_object_get(entry, "name"));
    const char *class = json_string_value(json_object_get(entry, "class"));
    const wording *words = wordings;
    while (strcmp(words->name, name) != 0) {
        words++;
    }
    bool too_low = number_of(entry, "p") < 0.5;
    BC_SCRATCH_BUFFER(text);
    put_place(&text, result, entry);
    bc_buffer_printf(&text, " %s%s%s is %.4g, and replicates have %.4g to %.4g.", words->subject,
                     class ? " of " : "", class ? class : "", number_of(entry, "observed"),
                     number_of(entry, "lower"), number_of(entry, "upper"));
    if (!json_object_get(entry, "by")) {
        bc_buffer_printf(&text, "%s%s", too_low ? words->too_low : words->too_high,
                         advice_for(model, name, too_low));
    }
    return text.failed ? NULL : json_string(text.bytes);
}

/* One sentence, for the bin that is furthest out. */
static void add_calibration(json_t **findings, const json_t *bins) {
    const json_t *worst = NULL;
    double furthest = 0;
    for (size_t b = 0; b < json_array_size(bins); b++) {
        const json_t *bin = json_array_get(bins, b);
        double miss = fabs(number_of(bin, "observed") - number_of(bin, "mean"));
        if (number_of(bin, "sd") > 0 && miss > furthest * number_of(bin, "sd")) {
            worst = bin;
            furthest = miss / number_of(bin, "sd");
        }
    }
    if (worst) {
        api_append(findings,
                   json_sprintf("The chances are not calibrated: where the model gives \"%s\" "
                                "about %.3g, its share is %.3g. Try curved terms or interactions.",
                                json_string_value(json_object_get(worst, "class")),
                                number_of(worst, "predicted"), number_of(worst, "observed")));
    }
}

json_t *api_predictive_findings(const json_t *result, const bc_model *model) {
    const json_t *statistics = json_object_get(result, "statistics");
    bool split = json_object_get(result, "by"), binary = model->classes.count > 0;
    json_t *findings = json_array();
    size_t unlisted = 0;
    if (number_of(result, "calibration_p") < rare) {
        add_calibration(&findings, json_object_get(result, "calibration"));
    }
    for (size_t j = 0; j < json_array_size(statistics); j++) {
        const json_t *entry = json_array_get(statistics, j);
        const char *name = json_string_value(json_object_get(entry, "name"));
        /* All else about a class follows from its share. */
        bool telling = !binary || strcmp(name, "mean") == 0 || strcmp(name, "share") == 0;
        if (!telling || !is_missed(entry, split)) {
            continue;
        }
        if (json_array_size(findings) < MOST_FINDINGS) {
            api_append(&findings, describe(result, entry, model));
        } else {
            unlisted++;
        }
    }
    if (unlisted > 0) {
        api_append(&findings, json_sprintf("The model misses %zu more statistics.", unlisted));
    }
    return findings;
}
