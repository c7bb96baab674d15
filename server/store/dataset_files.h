/* A dataset's folder: versioned column files, mapped, and the upload's text with an index. */
#pragma once

#include "api/dataset.h"
#include "core/base/runtime.h"

/* Reads and maps files, so not on the loop thread. A damaged file is BC_ERR_CORRUPT. */
bc_status store_dataset_open(const char *folder, const bc_runtime *runtime, api_dataset **dataset,
                             bc_error *error);
void store_dataset_close(api_dataset *dataset);
