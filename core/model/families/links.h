/* What the distributions with one link share. */
#pragma once

#include "core/model/families/distribution.h"

/* The first constant fits the mean response on this link. */
void bc_logit_start(const bc_model *model, const bc_rows *sample, double *constants);
void bc_log_start(const bc_model *model, const bc_rows *sample, double *constants);
/* The mean under a log link. */
void bc_log_mean(const bc_outcomes *outcomes, double *mean);
