/* Fields that several job types have. */
#pragma once

#include "api/fields.h"

typedef enum { API_MISSING_REFUSE, API_MISSING_DROP } api_missing;
extern const char *const api_missing_choices[];

/* Entries of a field table, for the members of `request` with these names. */
#define API_TYPE_FIELD(request)                                                                    \
    { "type", API_TEXT, offsetof(request, type), .required = true }
#define API_SEED_FIELD(request)                                                                    \
    { "seed", API_SIZE, offsetof(request, seed), .max = 0x1p53 }
#define API_MISSING_FIELD(request)                                                                 \
    { "missing", API_CHOICE, offsetof(request, missing), .choices = api_missing_choices }
