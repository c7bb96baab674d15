/* A default prior must not depend on where a variable's zero is. So before a term is scaled, what
 * its margins explain is taken out of it: the simpler terms that are built from its own columns. */
#pragma once

#include "core/model/data.h"
#include "core/model/design/design.h"

/* Finds which effects are margins of which, before there are terms. */
bc_status bc_design_link_effects(const bc_model *model, bc_design *design, bc_arena *arena,
                                 bc_error *error);
/* Whether a model that was stored in the plain format has terms whose default priors would differ
 * in a new one. Check `arena` afterwards. */
bool bc_design_ignores_margins(const bc_model *model, bc_arena *arena);
/* Sets design->summary.margins, from rows whose terms still have theirs. */
bc_status bc_design_measure_margins(const bc_data *data, bc_design *design, bc_arena *arena,
                                    bc_error *error);
/* Gives the terms their margins and scales from that summary. */
bc_status bc_design_set_margins(bc_model *model, const bc_design *design, bc_arena *arena,
                                bc_error *error);
