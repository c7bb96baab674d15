/* A stored dataset: segments of versioned column files, and the upload's text with an index. These
 * calls read and map files, so they are not for the loop thread. Damage is BC_ERR_CORRUPT. */
#pragma once

#include "api/dataset.h"
#include "core/base/strings.h"
#include "server/store/dataset_dictionary.h"

/* Reads only the manifests. A column is verified as it is loaded, and a row's text as it is read.
 */
bc_status store_dataset_open(const char *folder, api_dataset **dataset, bc_error *error);
void store_dataset_close(api_dataset *dataset);
/* Of the folders that it reads: those of the datasets that it extends, and its own. */
const bc_strings *store_dataset_ids(const api_dataset *dataset);

/* Opens it anew, and verifies the columns that have been loaded. */
bc_status store_dataset_recheck(const api_dataset *dataset, const bc_runtime *runtime,
                                bc_error *error);

/* Checks every byte of the dataset, and of those that it extends. Folders whose ids are in `whole`
 * are passed over, and those found whole are added. */
bc_status store_dataset_verify(const char *folder, store_dictionary *whole, bc_error *error);
