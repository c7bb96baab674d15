/* The blanks that hold code: priors and likelihoods, translated for one tool. */
#pragma once

#include "api/export/outline.h"
#include "api/export/template.h"
#include "api/export/translate.h"

/* `in_brms` asks for the likelihood as the body of a brms custom family, if it needs one. A failure
 * marks the blanks' arena. */
void api_set_statements(const api_outline *outline, api_dialect dialect, bool in_brms,
                        api_blanks *blanks);
