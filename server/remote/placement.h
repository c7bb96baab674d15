/* Which worker gets which unit. Each run of a table's rows has a home: the worker that is sent its
 * units, and so keeps its columns. Others get them only if the home is gone, has failed at them or
 * is late. A worker is given no more units than it has threads.
 *
 * Only bookkeeping: the caller gives the time, and keeps to one thread at once. Starts zeroed, but
 * for TAILQ_INIT of `claims`. */
#pragma once

#include "server/remote/protocol.h"

#include <sys/queue.h>

enum {
    REMOTE_MOST_WORKERS = 1024,
    REMOTE_SLOTS = 1 << 16 /* runs of rows whose homes are known. Tables may share some */
};

/* A unit's place. */
typedef struct remote_claim {
    /* Set before it is added. A task has no rows of a table, and may go anywhere. */
    size_t slot;
    bool has_rows;

    bool taken;               /* the worker has begun */
    remote_worker_id worker;  /* to which it is given, or 0 */
    remote_worker_id shunned; /* the last that let it down */
    uint64_t attempts;
    double opened, given, not_before;
    TAILQ_ENTRY(remote_claim) link;
} remote_claim;

typedef struct {
    remote_worker_id id;
    size_t threads; /* 0 once it has said that it leaves */
    bool has_inbox; /* the caller's to set */
    size_t in_hand;
    double heard, given;
    double last_wait; /* from the opening to the end of its latest unit at home */
} remote_member;

typedef struct {
    remote_member members[REMOTE_MOST_WORKERS]; /* by id */
    size_t member_count;
    TAILQ_HEAD(, remote_claim) claims; /* oldest first */
    struct {
        remote_worker_id home;
        remote_worker_id helper; /* did it last in the home's place, and so holds the rows too */
    } slots[REMOTE_SLOTS];
} remote_placement;

/* NULL if there is none. */
remote_member *remote_placement_member(remote_placement *self, remote_worker_id id);
/* True if that is news: the worker has joined, or leaves. */
bool remote_placement_hear(remote_placement *self, remote_worker_id id, size_t threads, double now);
/* Removes one worker that leaves or has been silent since `since`, and frees its units. Gives its
 * id, or 0. */
remote_worker_id remote_placement_drop(remote_placement *self, double since);
/* Frees the units that were given before `since` and are not begun. */
void remote_placement_recall(remote_placement *self, double since);

/* Gives homes to `count` slots from `first`, in proportion to the workers' threads. It moves few
 * of those that have one. */
void remote_placement_deal(remote_placement *self, size_t first, size_t count);

void remote_placement_add(remote_placement *self, remote_claim *claim, double now);
void remote_placement_remove(remote_placement *self, remote_claim *claim, double now);
/* Frees a unit at which its worker has failed, for another if there is one. */
void remote_placement_retry(remote_placement *self, remote_claim *claim, double now);
/* Gives one unit to a worker, or returns NULL. */
remote_claim *remote_placement_next(remote_placement *self, double now);
