#include "api/export/statements.h"

#include "core/model/design/design.h"
#include "core/model/priors.h"

#include <math.h>
#include <stdio.h>

/* The density of the reported value and, where θ is its log, the Jacobian. */
static void print_named_prior(api_translator *translator, size_t parameter, const bc_prior *prior,
                              bc_buffer *out) {
    bc_syntax leaves[BC_MAX_ARGUMENTS] = {
        {.kind = BC_SYNTAX_NAME, .meaning = BC_MEANS_VARIABLE, .index = parameter}};
    bc_syntax *args[BC_MAX_ARGUMENTS] = {leaves};
    for (size_t a = 1; a <= prior->argument_count; a++) {
        leaves[a] = (bc_syntax){.kind = BC_SYNTAX_NUMBER, .number = prior->arguments[a - 1]};
        args[a] = &leaves[a];
    }
    char name[64];
    snprintf(name, sizeof name, "%s_lpdf", prior->distribution);
    bc_syntax call = {
        .kind = BC_SYNTAX_CALL, .text = name, .args = args, .count = 1 + prior->argument_count};
    api_translate(translator, &call, out);
    if (translator->coreset->model->parameters[parameter].link == BC_LOG) {
        call.text = "log";
        call.count = 1;
        bc_buffer_printf(out, " + ");
        api_translate(translator, &call, out);
    }
}

static void print_log_prior(api_translator *translator, bc_buffer *out) {
    const bc_model *model = translator->coreset->model;
    if (model->design->log_prior) {
        api_translate(translator, model->design->log_prior, out);
    }
    for (size_t j = 0; j < model->dimension; j++) {
        const bc_prior *prior = bc_named_prior_of(model, j);
        if (prior) {
            bc_buffer_printf(out, "%s", out->size > 0 ? "\n        + " : "");
            print_named_prior(translator, j, prior, out);
        }
    }
}

static void declare_column(const api_translator *translator, size_t column, bc_buffer *out) {
    if (translator->dialect == API_STAN) {
        bc_buffer_printf(out, "  %s x%zu;\n",
                         translator->counted[column] ? "array[N] int" : "vector[N]", column + 1);
    } else {
        bc_buffer_printf(out, "    x%zu = %s(1.0 * data[\"x%zu\"])\n", column + 1,
                         translator->dialect == API_PYMC ? "pt.as_tensor" : "jnp.asarray",
                         column + 1);
    }
}

static void declare_stan_parameter(const bc_custom_parameter *parameter, const char *identifier,
                                   bc_buffer *out) {
    bool lower = isfinite(parameter->lower), upper = isfinite(parameter->upper);
    bc_buffer_printf(out, "  real");
    if (lower) {
        bc_buffer_printf(out, "<lower=");
        api_translate_number(API_STAN, parameter->lower, out);
    }
    if (upper) {
        bc_buffer_printf(out, "%supper=", lower ? ", " : "<");
        api_translate_number(API_STAN, parameter->upper, out);
    }
    bc_buffer_printf(out, "%s %s;\n", lower || upper ? ">" : "", identifier);
}

static void declare_parameter(api_dialect dialect, const bc_custom_parameter *parameter,
                              const char *identifier, bc_buffer *out) {
    if (dialect == API_STAN) {
        declare_stan_parameter(parameter, identifier, out);
        return;
    }
    bc_buffer_printf(out, "    %s = flat(\"%s\"", identifier, identifier);
    const double bounds[] = {parameter->lower, parameter->upper};
    for (size_t side = 0; side < 2; side++) {
        if (isfinite(bounds[side])) {
            bc_buffer_printf(out, ", %s=", side == 0 ? "lower" : "upper");
            api_translate_number(dialect, bounds[side], out);
        }
    }
    bc_buffer_printf(out, ")\n");
}

/* Moves the text to the arena, and leaves the buffer empty. */
static const char *take(bc_buffer *buffer, bc_arena *arena) {
    size_t size = buffer->size - (buffer->size > 0 && buffer->bytes[buffer->size - 1] == '\n');
    const char *text = bc_arena_printf(arena, "%.*s", (int)size, size > 0 ? buffer->bytes : "");
    arena->failed |= buffer->failed;
    bc_buffer_free(buffer);
    *buffer = (bc_buffer){0};
    return text ? text : "";
}

static void state_custom(api_translator *translator, api_statements *statements) {
    const bc_model *model = translator->coreset->model;
    bc_arena *arena = translator->arena;
    BC_SCRATCH_BUFFER(text);
    /* The first round finds the columns that are integers, which changes how they are written. */
    for (int round = 0; round < (translator->dialect == API_STAN ? 2 : 1); round++) {
        api_translate(translator, model->design->log_likelihood, &text);
        statements->log_likelihood = take(&text, arena);
    }
    for (size_t column = 0; column < model->term_count; column++) {
        declare_column(translator, column, &text);
    }
    statements->columns = take(&text, arena);

    BC_SCRATCH_BUFFER(declarations);
    BC_SCRATCH_BUFFER(list);
    for (size_t j = 0; j < model->dimension; j++) {
        api_parameter_identifier(model, j, &text);
        const char *identifier = take(&text, arena);
        declare_parameter(translator->dialect, &model->spec->parameters[j], identifier,
                          &declarations);
        bc_buffer_printf(&list, "%s%s", j > 0 ? ", " : "", identifier);
    }
    statements->parameters = take(&declarations, arena);
    statements->parameter_list = take(&list, arena);
}

bc_status api_statements_of(api_dialect dialect, const api_saved_coreset *coreset, bc_arena *arena,
                            api_statements *statements, bc_error *error) {
    api_translator translator __attribute__((cleanup(api_translator_free))) =
        api_translator_new(dialect, coreset, arena);
    BC_TRY(bc_arena_status(arena, error));
    *statements = (api_statements){"", "", "", "", "", ""};
    if (coreset->model->family->input == BC_INPUT_EXPRESSION) {
        state_custom(&translator, statements);
    }
    BC_SCRATCH_BUFFER(text);
    print_log_prior(&translator, &text);
    statements->log_prior = take(&text, arena);
    statements->definitions = take(&translator.definitions, arena);
    return bc_arena_status(arena, error);
}
