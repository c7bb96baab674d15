#pragma once

/* If $FAULT_DISK names a folder, notes there what a sync of this file or folder makes durable. */
void fault_note_sync(int file);
