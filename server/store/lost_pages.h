/* Reading a mapped file that was cut short, or that the disk cannot read, raises SIGBUS. For a
 * dataset's file, the reader gets zeros instead and the dataset is noted, so that its jobs can fail
 * while the daemon goes on. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Once, before any dataset is opened. */
void store_catch_lost_pages(void);
/* How often pages were lost so far. Cheap. */
uint64_t store_losses(void);
/* Whether that dataset has lost any since store_losses gave `since`. */
bool store_has_lost_pages(const char *dataset, uint64_t since);
