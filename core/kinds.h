/* Every kind of pass and task, so that another machine can find one by its name. */
#pragma once

#include "core/model/pass.h"
#include "core/model/task.h"

/* NULL if there is none. */
const bc_pass_kind *bc_pass_kind_named(const char *name);
const bc_task_kind *bc_task_kind_named(const char *name);
