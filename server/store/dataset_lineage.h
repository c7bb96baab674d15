/* Which datasets extend which. A folder stays for as long as another extends it, also once its own
 * dataset is deleted. The links are the names of empty files: `.base-ID` in the one folder,
 * `.heir-ID` in the other, and `.deleted` in a folder that only its heirs keep. Thread-safe. */
#pragma once

#include "server/store/dataset_format.h"

/* Durably keeps the folder `base`, which lies beside `folder`, for as long as that exists. */
bc_status store_dataset_inherit(const char *folder, const char *base, bc_error *error);
/* Also true if the folder cannot be read. */
bool store_dataset_has_heir(const char *folder);
/* Removes the folder unless it has an heir, and then the deleted bases that only it kept. Allocates
 * nothing. */
void store_dataset_remove(const char *folder);
