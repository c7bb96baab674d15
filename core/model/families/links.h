/* What the distributions with one link share. */
#pragma once

#include "core/model/families/distribution.h"

/* The first constant fits the mean response on this link, or on that of the distribution's law. */
void bc_chance_start(const bc_model *model, const bc_rows *sample, double *constants);
void bc_log_start(const bc_model *model, const bc_rows *sample, double *constants);
/* The second constant is then the log of the standard deviation about it. */
void bc_identity_start(const bc_model *model, const bc_rows *sample, double *constants);
/* The mean under each link. */
void bc_log_mean(const bc_outcomes *outcomes, double *mean);
void bc_identity_mean(const bc_outcomes *outcomes, double *mean);
