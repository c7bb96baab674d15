#include "core/model/expression/calls.h"

#include "core/base/strings.h"
#include "core/model/expression/functions.h"
#include "core/model/terms/kind.h"

#include <stdio.h>
#include <string.h>

/* For names from R and its packages, the nearest spelling would mislead: plogis is not logit. */
static const struct {
    const char *names; /* each between spaces */
    const char *advice;
} absent[] = {
    {" relevel ordered ",
     "Choose the reference level with `reference`, or an order with `levels`."},
    {" factor as.factor ", "It can only be a whole variable of a formula."},
    {" C as.character ", "For a coefficient a level, write factor(x)."},
    {" interaction ", "Write a:b."},
    {" offset ", "It can only be a whole term of a formula."},
    {" te ti t2 ", "Smooths are of one variable: write s(x) + s(z), or ns(x, 4) * ns(z, 4)."},
    {" rcs pspline ", "Write ns(x, 4), or s(x)."},
    {" Surv ", "It can only be the whole left side of a formula."},
    {" is.na ", "It can only be a whole test in `where`. Add such a column to the table."},
    {" mean median sd var sum lag diff ",
     "An expression sees one row at a time. Write the number itself, or add a column."},
    {" min ", "For the least of a row's values, write fmin."},
    {" max ", "For the greatest of a row's values, write fmax."},
    {" as.integer trunc ", "Write floor(x), or a comparison such as x == \"text\"."},
    {" ln ", "Write log."},
    {" plogis expit sigmoid logistic ", "Write inv_logit."},
    {" qlogis ", "Write logit."},
    {" pnorm ", "Write Phi."},
    {" dnorm ", "Write normal_lpdf, which is the log density."},
    {" gamma factorial ", "Write exp(lgamma(x)), or for the density, gamma_lpdf."},
};

static bc_status fail_unknown(const bc_syntax *call, bc_error *error) {
    if (call->kind == BC_SYNTAX_OPERATOR) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "%s has a meaning only between the terms of a formula.", call->text);
    }
    if (bc_term_kind_of(call)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                          "%.80s() can only be a whole variable of a formula, as in y ~ %s. Put "
                          "arithmetic inside it, and for powers write poly(x, 2).",
                          call->text, bc_term_kind_of(call)->example);
    }
    char word[32];
    snprintf(word, sizeof word, " %.28s ", call->text);
    for (size_t i = 0; i < BC_COUNT(absent); i++) {
        if (strstr(absent[i].names, word)) {
            return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call, "%s() cannot be used here. %s",
                              call->text, absent[i].advice);
        }
    }
    BC_SCRATCH(scratch);
    const char **names = BC_NEW(&scratch, const char *, bc_function_count);
    BC_TRY(bc_arena_status(&scratch, error));
    size_t count = 0, length = strlen(call->text);
    const char *density = NULL; /* student_t_lpdf, for student_t */
    for (const bc_function *f = bc_functions; f < bc_functions + bc_function_count; f++) {
        if (!f->internal && bc_starts_name(*f->name)) {
            names[count++] = f->name;
        }
        if (f->support && !strncmp(f->name, call->text, length) &&
            !strncmp(f->name + length, "_lp", 3)) {
            density = f->name;
        }
    }
    return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call,
                      "There is no function \"%.80s\". Did you mean \"%s\"?", call->text,
                      density ? density : bc_nearest_name(call->text, names, count));
}

bc_status bc_check_call(const bc_syntax *call, bc_error *error) {
    const bc_function *function = bc_function_named(call->text, call->count);
    if (!function || (function->internal && call->source)) {
        return fail_unknown(call, error);
    }
    size_t arity = strlen(function->arguments);
    if (!bc_function_takes(function, call->count)) {
        return BC_FAIL_AT(error, BC_ERR_EXPRESSION, call, "%s takes %s%zu argument%s%s, not %zu.",
                          call->text, function->folds ? "at least " : "", arity,
                          arity == 1 ? "" : "s", function->support ? ", the outcome first" : "",
                          call->count);
    }
    return BC_OK;
}
