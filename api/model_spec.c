/* The `model` object of a request. */
#include "api/fields.h"
#include "api/model.h"
#include "core/model/design/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { POINTER_SIZE = sizeof(((bc_error *)NULL)->pointer) };

/* The spec, with the fields that are objects or arrays as they came. */
typedef struct {
    bc_model_spec spec;
    const json_t *levels, *prior, *named_priors, *parameters, *formulas, *references;
} model_request;

enum { REGRESSION = 1, COLUMNS = 2, EXPRESSION = 4, DRAWS = 8, ANY = 15 };

static const char *const case_rules[] = {"refuse", "fold", "keep", NULL};

#define AT(member) .offset = offsetof(model_request, member)

/* Each field, and who takes it: the families with some inputs, or the one with a name. */
static const struct {
    api_field field;
    unsigned inputs;
    const char *family;
} model_fields[] = {
    {{"family", API_TEXT, AT(spec.family)}, .inputs = ANY},
    {{"link", API_TEXT, AT(spec.link)}, .inputs = REGRESSION},
    {{"formula", API_TEXT, AT(spec.formula)}, .inputs = REGRESSION},
    {{"formulas", API_OBJECT, AT(formulas)}, .inputs = REGRESSION},
    {{"response", API_TEXT, AT(spec.response)}, .inputs = REGRESSION},
    {{"predictors", API_NAMES, AT(spec.predictors)}, .inputs = REGRESSION},
    {{"categorical", API_NAMES, AT(spec.categorical)}, .inputs = REGRESSION},
    {{"levels", API_OBJECT, AT(levels)}, .inputs = REGRESSION},
    {{"reference", API_OBJECT, AT(references)}, .inputs = REGRESSION},
    {{"offset", API_TEXT, AT(spec.offset)}, .inputs = REGRESSION},
    {{"trials", API_TEXT, AT(spec.trials)}, .family = "binomial"},
    {{"columns", API_NAMES, AT(spec.columns)}, .inputs = COLUMNS},
    {{"variance", API_NUMBER, AT(spec.variance), .above_min = true, .max = 1e300},
     .family = "gaussian"},
    {{"components", API_SIZE, AT(spec.components), .min = 1, .max = BC_MAX_PARAMETERS},
     .family = "gaussian_mixture"},
    {{"parameters", API_ARRAY, AT(parameters)}, .inputs = EXPRESSION},
    {{"log_likelihood", API_TEXT, AT(spec.log_likelihood)}, .inputs = EXPRESSION},
    {{"log_prior", API_TEXT, AT(spec.log_prior)}, .inputs = EXPRESSION},
    {{"case", API_CHOICE, AT(spec.case_rule), .choices = case_rules},
     .inputs = REGRESSION | EXPRESSION},
    {{"where", API_TEXT, AT(spec.where)}, .inputs = REGRESSION | COLUMNS | EXPRESSION},
    {{"weights", API_TEXT, AT(spec.weights)}, .inputs = ANY},
    {{"normalize_weights", API_FLAG, AT(spec.normalize_weights)}, .inputs = ANY},
    {{"prior", API_OBJECT, AT(prior)}, .inputs = REGRESSION | COLUMNS},
};

static const api_field prior_fields[] = {
    {"scale", API_NUMBER, AT(spec.prior_scale), .min = 1e-100, .max = 1e100},
    {"standardize", API_FLAG, AT(spec.standardize)},
    {"parameters", API_OBJECT, AT(named_priors)},
};

#define BOUND(name)                                                                                \
    { #name, API_NUMBER, offsetof(bc_custom_parameter, name), .min = -1e300, .max = 1e300 }

static const api_field parameter_fields[] = {
    {"name", API_TEXT, offsetof(bc_custom_parameter, name), .required = true},
    BOUND(lower),
    BOUND(upper),
    BOUND(start),
};

static bool takes(const bc_family *family, size_t field) {
    static const unsigned bits[] = {[BC_INPUT_REGRESSION] = REGRESSION,
                                    [BC_INPUT_COLUMNS] = COLUMNS,
                                    [BC_INPUT_EXPRESSION] = EXPRESSION,
                                    [BC_INPUT_DRAWS] = DRAWS};
    if (model_fields[field].family) {
        return strcmp(model_fields[field].family, family->name) == 0;
    }
    bool offset = model_fields[field].field.offset == offsetof(model_request, spec.offset);
    return offset ? family->takes_offset : model_fields[field].inputs & bits[family->input];
}

static size_t fields_of(const bc_family *family, api_field *fields) {
    size_t count = 0;
    for (size_t f = 0; f < BC_COUNT(model_fields); f++) {
        if (!family || takes(family, f)) {
            fields[count++] = model_fields[f].field;
        }
    }
    return count;
}

static const bc_family *any_family_named(const char *name) {
    return strcmp(name, bc_points_family.name) ? bc_family_named(name) : &bc_points_family;
}

static bc_status fail_family(const char *name, bc_arena *arena, bc_error *error) {
    if (!name) {
        return BC_FAIL_FIELD(
            error, BC_ERR_FIELD, "/model/family",
            "\"family\" is required: a string such as \"linear\" or \"logistic\".");
    }
    /* The nearest spelling would mislead: for "normal" it is "binomial". */
    static const char *const meant[][2] = {{"normal", "linear"},
                                           {"bernoulli", "logistic"},
                                           {"logit", "logistic"},
                                           {"multinomial", "softmax"},
                                           {"categorical", "softmax"},
                                           {"negbin", "negative_binomial"},
                                           {"negbinomial", "negative_binomial"},
                                           {"quasipoisson", "negative_binomial"},
                                           {"student", "student_t"},
                                           {"t", "student_t"},
                                           {"cumulative", "ordinal"},
                                           {"polr", "ordinal"},
                                           {"probit", "logistic\" with \"link\": \"probit"},
                                           {"tobit", "linear"},
                                           {"exponential", "weibull"},
                                           {"cox", "weibull"},
                                           {"survival", "weibull"},
                                           {"zip", "zero_inflated_poisson"},
                                           {"zinb", "zero_inflated_negative_binomial"},
                                           {"tweedie", "hurdle_gamma"}};
    for (size_t i = 0; i < BC_COUNT(meant); i++) {
        if (strcasecmp(name, meant[i][0]) == 0) {
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/model/family",
                                 "There is no family \"%s\". For such a model, use \"%s\".", name,
                                 meant[i][1]);
        }
    }
    bc_strings names = {0};
    for (const bc_family *const *family = bc_families; *family; family++) {
        bc_strings_add(&names, arena, "%s", (*family)->name);
    }
    BC_TRY(bc_arena_status(arena, error));
    return api_fail_choice(error, "/model/family", "family", name, names.items, names.count);
}

static bc_status refuse_foreign_fields(const json_t *object, const bc_family *family,
                                       bc_error *error) {
    for (size_t f = 0; f < BC_COUNT(model_fields); f++) {
        const char *name = model_fields[f].field.name;
        const json_t *value = json_object_get(object, name);
        if (value && !json_is_null(value) && !takes(family, f)) {
            char pointer[POINTER_SIZE];
            api_pointer_join(pointer, sizeof pointer, "/model", name);
            /* That is what R calls gaussian. */
            bool regression =
                strcmp(family->name, "gaussian") == 0 && model_fields[f].inputs == REGRESSION;
            return BC_FAIL_FIELD(error, BC_ERR_UNSUPPORTED, pointer, "A %s model has no \"%s\". %s",
                                 family->name, name,
                                 regression
                                     ? "For a regression with normal errors, use the linear family."
                                     : "Leave it out.");
        }
    }
    return BC_OK;
}

static bc_status read_level_order(const char *column, const json_t *array, bc_arena *arena,
                                  bc_level_order *order, bc_error *error) {
    char pointer[POINTER_SIZE];
    api_pointer_join(pointer, sizeof pointer, "/model/levels", column);
    order->column = column;
    json_auto_t *seen = json_object();
    bool valid =
        json_array_size(array) > 0 && json_array_size(array) <= 4 * (size_t)BC_MAX_PARAMETERS;
    for (size_t l = 0; l < json_array_size(array) && valid; l++) {
        const json_t *level = json_array_get(array, l);
        const char *text = json_is_number(level) ? bc_number_text(arena, json_number_value(level))
                                                 : json_string_value(level);
        BC_TRY(bc_arena_status(arena, error));
        valid = text && !json_object_get(seen, text);
        if (valid) {
            api_set(&seen, text, json_true());
            BC_TRY(api_built(seen, error));
            bc_strings_add(&order->levels, arena, "%s", text);
        }
    }
    if (!valid) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                             "The levels of \"%.100s\" must be an array of from 1 to %d distinct "
                             "strings or numbers, the reference first.",
                             column, 4 * BC_MAX_PARAMETERS);
    }
    return bc_arena_status(arena, error);
}

static bc_status read_levels(model_request *request, bc_arena *arena, bc_error *error) {
    bc_level_order *orders = BC_NEW(arena, bc_level_order, json_object_size(request->levels));
    BC_TRY(bc_arena_status(arena, error));
    const char *column;
    json_t *array;
    json_object_foreach((json_t *)request->levels, column, array) {
        BC_TRY(read_level_order(column, array, arena, &orders[request->spec.level_count++], error));
    }
    request->spec.levels = orders;
    return BC_OK;
}

static bc_status read_references(model_request *request, bc_arena *arena, bc_error *error) {
    bc_reference_level *references =
        BC_NEW(arena, bc_reference_level, json_object_size(request->references));
    BC_TRY(bc_arena_status(arena, error));
    const char *factor;
    json_t *level;
    json_object_foreach((json_t *)request->references, factor, level) {
        const char *text = json_is_number(level) ? bc_number_text(arena, json_number_value(level))
                           : json_is_boolean(level) ? json_is_true(level) ? "TRUE" : "FALSE"
                                                    : json_string_value(level);
        BC_TRY(bc_arena_status(arena, error));
        if (!text) {
            char pointer[POINTER_SIZE];
            api_pointer_join(pointer, sizeof pointer, "/model/reference", factor);
            return BC_FAIL_FIELD(
                error, BC_ERR_FIELD, pointer,
                "The reference of \"%.100s\" must be one level: a string or a number.", factor);
        }
        references[request->spec.reference_count++] = (bc_reference_level){
            bc_arena_printf(arena, "%s", factor), bc_arena_printf(arena, "%s", text)};
    }
    request->spec.references = references;
    return bc_arena_status(arena, error);
}

static bc_status read_prior(model_request *request, bc_arena *arena, bc_error *error) {
    BC_TRY(api_fields_read(request->prior, "/model/prior", prior_fields, BC_COUNT(prior_fields),
                           request, arena, error));
    bc_named_prior *priors = BC_NEW(arena, bc_named_prior, json_object_size(request->named_priors));
    BC_TRY(bc_arena_status(arena, error));
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)request->named_priors, name, value) {
        if (!json_is_string(value)) {
            char pointer[POINTER_SIZE];
            api_pointer_join(pointer, sizeof pointer, "/model/prior/parameters", name);
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                                 "A prior must be a string, such as \"normal(0, 1)\".");
        }
        priors[request->spec.prior_count++] = (bc_named_prior){name, json_string_value(value)};
    }
    request->spec.priors = priors;
    return BC_OK;
}

static bc_status read_formulas(model_request *request, bc_arena *arena, bc_error *error) {
    bc_own_formula *formulas = BC_NEW(arena, bc_own_formula, json_object_size(request->formulas));
    BC_TRY(bc_arena_status(arena, error));
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)request->formulas, name, value) {
        if (!json_is_string(value)) {
            char pointer[POINTER_SIZE];
            api_pointer_join(pointer, sizeof pointer, "/model/formulas", name);
            return BC_FAIL_FIELD(error, BC_ERR_FIELD, pointer,
                                 "The formula of \"%.100s\" must be a string, such as \"~ x\".",
                                 name);
        }
        formulas[request->spec.formula_count++] = (bc_own_formula){name, json_string_value(value)};
    }
    request->spec.formulas = formulas;
    return BC_OK;
}

static bc_status read_parameters(model_request *request, bc_arena *arena, bc_error *error) {
    size_t count = json_array_size(request->parameters);
    bc_custom_parameter *parameters = BC_NEW(arena, bc_custom_parameter, count);
    BC_TRY(bc_arena_status(arena, error));
    for (size_t p = 0; p < count; p++) {
        char pointer[POINTER_SIZE];
        snprintf(pointer, sizeof pointer, "/model/parameters/%zu", p);
        parameters[p] = (bc_custom_parameter){.lower = -INFINITY, .upper = INFINITY, .start = NAN};
        BC_TRY(api_fields_read(json_array_get(request->parameters, p), pointer, parameter_fields,
                               BC_COUNT(parameter_fields), &parameters[p], arena, error));
    }
    request->spec.parameters = parameters;
    request->spec.parameter_count = count;
    return BC_OK;
}

bc_status api_model_spec_read_saved(const json_t *object, bc_arena *arena, bc_model_spec *spec,
                                    const bc_family **family, bc_error *error) {
    if (!object || json_is_null(object)) {
        return BC_FAIL_FIELD(error, BC_ERR_FIELD, "/model",
                             "\"model\" is required, such as {\"family\": \"logistic\", "
                             "\"response\": \"y\"}.");
    }
    model_request request = {.spec = {.prior_scale = BC_DEFAULT_PRIOR_SCALE, .standardize = true}};
    api_field fields[BC_COUNT(model_fields)];
    BC_TRY(
        api_fields_read(object, "/model", fields, fields_of(NULL, fields), &request, arena, error));
    *family = request.spec.family ? any_family_named(request.spec.family) : NULL;
    if (!*family) {
        return fail_family(request.spec.family, arena, error);
    }
    BC_TRY(refuse_foreign_fields(object, *family, error));
    BC_TRY(read_levels(&request, arena, error));
    BC_TRY(read_references(&request, arena, error));
    BC_TRY(read_formulas(&request, arena, error));
    BC_TRY(read_prior(&request, arena, error));
    BC_TRY(read_parameters(&request, arena, error));
    *spec = request.spec;
    return BC_OK;
}

bc_status api_model_spec_read(const json_t *object, bc_arena *arena, bc_model_spec *spec,
                              bc_error *error) {
    const bc_family *family = NULL;
    bc_status status = api_model_spec_read_saved(object, arena, spec, &family, error);
    return family == &bc_points_family ? fail_family(family->name, arena, error) : status;
}

json_t *api_model_spec_write(const bc_model_spec *spec) {
    json_auto_t *levels = json_object(), *named = json_object(), *parameters = json_array();
    for (size_t l = 0; l < spec->level_count; l++) {
        api_set(&levels, spec->levels[l].column, api_strings(&spec->levels[l].levels));
    }
    for (size_t p = 0; p < spec->prior_count; p++) {
        api_set(&named, spec->priors[p].parameter, json_string(spec->priors[p].distribution));
    }
    for (size_t p = 0; p < spec->parameter_count; p++) {
        api_append(&parameters, api_fields_write(parameter_fields, BC_COUNT(parameter_fields),
                                                 &spec->parameters[p]));
    }
    json_auto_t *formulas = spec->formula_count ? json_object() : NULL;
    for (size_t f = 0; f < spec->formula_count; f++) {
        api_set(&formulas, spec->formulas[f].parameter, json_string(spec->formulas[f].formula));
    }
    json_auto_t *references = spec->reference_count ? json_object() : NULL;
    for (size_t r = 0; r < spec->reference_count; r++) {
        api_set(&references, spec->references[r].factor, json_string(spec->references[r].level));
    }
    model_request request = {*spec, levels, NULL, named, parameters, formulas, references};
    json_auto_t *prior = api_fields_write(prior_fields, BC_COUNT(prior_fields), &request);
    if (!levels || !named || !parameters || !prior || (spec->formula_count && !formulas) ||
        (spec->reference_count && !references)) {
        return NULL;
    }
    request.prior = prior;
    request.spec.variance = spec->variance > 0 ? spec->variance : NAN;
    api_field fields[BC_COUNT(model_fields)];
    return api_fields_write(fields, fields_of(any_family_named(spec->family), fields), &request);
}
