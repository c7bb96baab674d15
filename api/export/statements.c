#include "api/export/statements.h"

#include "api/export/structure.h"
#include "core/model/design/design.h"
#include "core/model/priors.h"

#include <math.h>
#include <string.h>

static const char *translated(api_translator *translator, const bc_syntax *tree) {
    BC_SCRATCH_BUFFER(text);
    api_translate(translator, tree, &text);
    translator->arena->failed |= text.failed;
    const char *kept = bc_arena_printf(translator->arena, "%s", text.bytes ? text.bytes : "");
    return kept ? kept : "";
}

static void set_number(api_blanks *blanks, const char *name, api_dialect dialect, double number) {
    BC_SCRATCH_BUFFER(text);
    api_translate_number(dialect, number, &text);
    blanks->arena->failed |= text.failed;
    api_blank_set(blanks, name, "%s", text.bytes ? text.bytes : "");
}

/* The prior of parameter j, which has no text if it is the default. */
static bc_prior prior_of(const bc_model *model, size_t j) {
    const bc_parameter *parameter = &model->parameters[j];
    const bc_prior *named = bc_named_prior_of(model, j);
    if (named) {
        return *named;
    }
    return parameter->prior == BC_HALF_T_PRIOR
               ? (bc_prior){NULL, "student_t", {3, 0, parameter->prior_sd}, .argument_count = 3}
               : (bc_prior){NULL,
                            "normal",
                            {parameter->prior_mean, parameter->prior_sd},
                            .argument_count = 2};
}

static bool share_a_prior(const bc_model *model, size_t j, size_t k) {
    bc_prior a = prior_of(model, j), b = prior_of(model, k);
    bool same = !a.text == !b.text && strcmp(a.distribution, b.distribution) == 0 &&
                (!a.text || model->parameters[j].link == model->parameters[k].link);
    for (size_t n = 0; n < a.argument_count; n++) {
        same &= a.arguments[n] == b.arguments[n];
    }
    return same;
}

/* The density of `count` entries of a vector, from `first`. */
static const char *density_of(api_translator *translator, const bc_prior *prior, const char *vector,
                              size_t first, size_t count) {
    bc_syntax leaves[BC_MAX_ARGUMENTS] = {{.kind = BC_SYNTAX_NAME, .meaning = BC_MEANS_VARIABLE}};
    bc_syntax *args[BC_MAX_ARGUMENTS] = {leaves};
    for (size_t a = 1; a <= prior->argument_count; a++) {
        leaves[a] = (bc_syntax){.kind = BC_SYNTAX_NUMBER, .number = prior->arguments[a - 1]};
        args[a] = &leaves[a];
    }
    bc_syntax call = {.kind = BC_SYNTAX_CALL,
                      .text = bc_arena_printf(translator->arena, "%s_lpdf", prior->distribution),
                      .args = args,
                      .count = 1 + prior->argument_count};
    translator->variables[0] =
        bc_arena_printf(translator->arena, "%s[%zu:%zu]", vector,
                        first + (translator->dialect == API_STAN), first + count);
    return translated(translator, &call);
}

/* One statement for each run of parameters with the same prior. */
static void state_priors(api_translator *translator, const api_outline *outline,
                         api_blanks *blanks) {
    const bc_model *model = outline->model;
    size_t betas = outline->beta_count;
    for (size_t j = 0, count = 1; j < betas + outline->sd_count; j += count) {
        size_t end = j < betas ? betas : betas + outline->sd_count;
        for (count = 1; j + count < end && share_a_prior(model, j, j + count);) {
            count++;
        }
        bc_prior prior = prior_of(model, j);
        api_blanks *item = api_blank_item(blanks, "priors");
        api_blank_range(item, j, count);
        if (!prior.text) {
            api_blank_set(item, "density", "%s",
                          j < betas ? density_of(translator, &prior, "beta", j, count)
                                    : density_of(translator, &prior, "group_sd", j - betas, count));
            continue;
        }
        api_blank_flag(blanks, "named_priors", true);
        if (strcmp(prior.distribution, "flat") != 0) {
            api_blank_set(item, "density", "%s",
                          density_of(translator, &prior, "reported", j, count));
        }
        /* The tools add the Jacobian of group_sd themselves. */
        bc_link link = model->parameters[j].link;
        api_blank_flag(item, "of_log", j < betas && (link == BC_LOG || link == BC_STEP));
        api_blank_flag(item, "of_logit", link == BC_LOGIT);
    }
}

/* Sets how the columns and predictors are written, where `subscript` picks the rows. */
static void name_operands(api_translator *translator, const api_outline *outline, bool in_brms,
                          const char *subscript) {
    const bc_model *model = outline->model;
    bc_arena *arena = translator->arena;
    for (size_t c = 0; c < model->width; c++) {
        if (outline->read[c]) {
            translator->columns[c] = bc_arena_printf(arena, "%s%s", outline->keys[c], subscript);
        }
    }
    for (size_t k = 0; k < model->predictor_count; k++) {
        const char *name =
            in_brms ? api_brms_name(outline, k, arena) : api_predictor_name(model, k, arena);
        translator->variables[k] =
            bc_arena_printf(arena, "%s%s", name, model->predictors[k].varies ? subscript : "");
    }
}

static void state_parts(api_translator *translator, const api_outline *outline, bool in_brms,
                        api_blanks *blanks) {
    const bc_density *density = &outline->density;
    bool stan = translator->dialect == API_STAN;
    translator->counted = in_brms ? NULL : translator->counted;
    name_operands(translator, outline, in_brms, stan && !in_brms ? "[n]" : "");
    /* This finds the columns that are integers, which changes how they are written. */
    for (size_t p = 0; p < density->count && stan; p++) {
        translated(translator, density->parts[p].tree);
    }
    for (size_t p = 0; p < density->count; p++) {
        bool subset = density->parts[p].rows.column >= 0;
        if (!stan) {
            name_operands(translator, outline, false, subset ? "[rows]" : "");
        }
        api_blanks *item = api_blank_item(blanks, "parts");
        api_blank_count(item, "part", p + 1);
        api_blank_flag(item, "subset", subset);
        api_blank_set(item, "density", "%s", translated(translator, density->parts[p].tree));
    }
    for (size_t c = 0; c < outline->model->width; c++) {
        if (outline->read[c]) {
            api_blanks *item = api_blank_item(blanks, "columns");
            api_blank_set(item, "key", "%s", outline->keys[c]);
            api_blank_flag(item, "integers", translator->counted && translator->counted[c]);
            api_blank_flag(item, "response", (ptrdiff_t)c == outline->model->response_at);
        }
    }
}

static void declare_custom(api_translator *translator, api_blanks *blanks) {
    const bc_model *model = translator->model;
    for (size_t c = 0; c < model->term_count; c++) {
        api_blanks *item = api_blank_item(blanks, "columns");
        api_blank_set(item, "key", "x%zu", c + 1);
        api_blank_flag(item, "integers", translator->counted[c]);
    }
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_custom_parameter *parameter = &model->spec->parameters[j];
        api_blanks *item = api_blank_item(blanks, "parameters");
        api_blank_set(item, "name", "%s", translator->variables[j]);
        api_blank_count(item, "position", j + 1);
        if (isfinite(parameter->lower)) {
            set_number(item, "lower", translator->dialect, parameter->lower);
        }
        if (isfinite(parameter->upper)) {
            set_number(item, "upper", translator->dialect, parameter->upper);
        }
    }
}

static void state_custom(api_translator *translator, api_blanks *blanks) {
    const bc_model *model = translator->model;
    bool stan = translator->dialect == API_STAN;
    for (size_t c = 0; c < model->term_count; c++) {
        translator->columns[c] =
            bc_arena_printf(translator->arena, "x%zu%s", c + 1, stan ? "[n]" : "");
    }
    for (size_t j = 0; j < model->dimension; j++) {
        translator->variables[j] = api_parameter_identifier(model, j, translator->arena);
    }
    if (stan) { /* to find the integers, as for a part */
        translated(translator, model->design->log_likelihood);
    }
    api_blank_set(blanks, "log_likelihood", "%s",
                  translated(translator, model->design->log_likelihood));
    if (model->design->log_prior) {
        api_blank_set(blanks, "log_prior", "%s", translated(translator, model->design->log_prior));
    }
    declare_custom(translator, blanks);
}

void api_set_statements(const api_outline *outline, api_dialect dialect, bool in_brms,
                        api_blanks *blanks) {
    const bc_family *family = outline->model->family;
    api_translator translator __attribute__((cleanup(api_translator_free))) =
        api_translator_new(dialect, outline->model, outline->rows, blanks->arena);
    if (blanks->arena->failed) {
        return;
    }
    if (family->input == BC_INPUT_EXPRESSION) {
        state_custom(&translator, blanks);
    } else if (!family->report) {
        state_priors(&translator, outline, blanks);
    }
    if (family->distribution && !family->distribution->predictor_a_class &&
        !(in_brms && api_brms_family(outline))) {
        state_parts(&translator, outline, in_brms, blanks);
    }
    const bc_buffer *definitions = &translator.definitions;
    blanks->arena->failed |= definitions->failed;
    if (definitions->size > 0) { /* without the last line break */
        api_blank_set(blanks, "definitions", "%.*s", (int)definitions->size - 1,
                      definitions->bytes);
    }
}
