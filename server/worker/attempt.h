/* One attempt at a unit of work, from asking for its order to posting its result or failure. */
#pragma once

#include "server/remote/queue.h"
#include "server/worker/link.h"
#include "server/worker/order.h"

/* False if the coordinator could not be reached, or has another version. It then offers the unit
 * again. The last attempt's failure fails the job. */
bool worker_attempt(worker_link *link, worker_cache *cache, worker_setting *setting,
                    size_t memory_budget, const remote_offering *offering);
