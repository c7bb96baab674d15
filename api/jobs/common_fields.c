#include "api/jobs/common_fields.h"

const char *const api_missing_choices[] = {"refuse", "drop", NULL};
