/* The blanks that are the same for every tool: a model's predictors, groups and parameters. */
#pragma once

#include "api/export/outline.h"
#include "api/export/template.h"

/* A failure marks the blanks' arena. */
void api_set_structure(const api_outline *outline, api_blanks *blanks);

/* The brms family that states a regression's likelihood, or NULL if that takes a custom one. */
const char *api_brms_family(const api_outline *outline);
/* A predictor's name there. */
const char *api_brms_name(const api_outline *outline, size_t predictor, bc_arena *arena);
