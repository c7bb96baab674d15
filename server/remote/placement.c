#include "server/remote/placement.h"

#include <string.h>

/* A home keeps a slot until it is this many units a thread ahead of the least loaded worker. */
static const double slack = 2;
/* A unit is late once it has waited for so much longer than an idle worker's own did. Fetching its
 * rows can take ten times as long as computing on them, so small delays are best sat out. */
static const double late_seconds = 0.5, late_factor = 1.5;
/* A late unit at which one worker has been for this long is also given to another, once. */
static const double overtake_seconds = 2;
static const double retry_seconds = 0.1; /* times the attempts so far */
static const double doubt_seconds = 1;   /* of silence, after which a worker gets no more */

static size_t position_of(const remote_placement *self, remote_worker_id id) {
    size_t low = 0;
    for (size_t high = self->member_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (self->members[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

remote_member *remote_placement_member(remote_placement *self, remote_worker_id id) {
    size_t at = position_of(self, id);
    return at < self->member_count && self->members[at].id == id ? &self->members[at] : NULL;
}

bool remote_placement_hear(remote_placement *self, remote_worker_id id, size_t threads,
                           double now) {
    remote_member *member = remote_placement_member(self, id);
    if (!member && threads > 0 && self->member_count < REMOTE_MOST_WORKERS) {
        size_t at = position_of(self, id);
        member = &self->members[at];
        memmove(member + 1, member, (self->member_count++ - at) * sizeof *member);
        *member = (remote_member){.id = id};
    }
    if (!member) {
        return false;
    }
    bool news = member->threads != threads;
    member->threads = threads;
    member->heard = now;
    return news;
}

static void take_back(remote_placement *self, remote_claim *claim) {
    remote_member *member = remote_placement_member(self, claim->worker);
    if (member) {
        member->in_hand--;
    }
    claim->worker = 0;
    claim->taken = false;
}

remote_worker_id remote_placement_drop(remote_placement *self, double since) {
    remote_member *member = self->members, *end = member + self->member_count;
    while (member < end && member->threads > 0 && member->heard >= since) {
        member++;
    }
    if (member == end) {
        return 0;
    }
    remote_worker_id id = member->id;
    remote_claim *claim;
    TAILQ_FOREACH(claim, &self->claims, link) {
        if (claim->worker == id) {
            claim->attempts -= claim->taken && member->threads == 0; /* no fault of the unit's */
            take_back(self, claim);
        }
    }
    memmove(member, member + 1, (size_t)(end - member - 1) * sizeof *member);
    self->member_count--;
    return id;
}

void remote_placement_recall(remote_placement *self, double since) {
    remote_claim *claim;
    TAILQ_FOREACH(claim, &self->claims, link) {
        if (claim->worker && !claim->taken && claim->given < since) {
            claim->shunned = claim->worker;
            take_back(self, claim);
        }
    }
}

/* Loads are kept level all along the table, since its units are offered and joined in order. */
void remote_placement_deal(remote_placement *self, size_t first, size_t count) {
    double loads[REMOTE_MOST_WORKERS] = {0};
    for (size_t i = 0; i < count; i++) {
        remote_member *least = NULL;
        for (size_t m = 0; m < self->member_count; m++) {
            if (self->members[m].threads > 0 &&
                (!least || loads[m] < loads[least - self->members])) {
                least = &self->members[m];
            }
        }
        if (!least) {
            return;
        }
        size_t slot = (first + i) % REMOTE_SLOTS;
        remote_member *home = remote_placement_member(self, self->slots[slot].home);
        if (!home || home->threads == 0 ||
            loads[home - self->members] >= loads[least - self->members] + slack) {
            home = least;
            self->slots[slot].home = home->id;
            self->slots[slot].helper = 0;
        }
        loads[home - self->members] += 1.0 / (double)home->threads;
    }
}

void remote_placement_add(remote_placement *self, remote_claim *claim, double now) {
    *claim = (remote_claim){
        .has_rows = claim->has_rows, .slot = claim->slot % REMOTE_SLOTS, .opened = now};
    TAILQ_INSERT_TAIL(&self->claims, claim, link);
}

void remote_placement_remove(remote_placement *self, remote_claim *claim, double now) {
    remote_member *member = remote_placement_member(self, claim->worker);
    if (member && claim->has_rows && self->slots[claim->slot].home == member->id) {
        member->last_wait = now - claim->opened;
    }
    take_back(self, claim);
    TAILQ_REMOVE(&self->claims, claim, link);
}

void remote_placement_retry(remote_placement *self, remote_claim *claim, double now) {
    claim->shunned = claim->worker;
    claim->not_before = now + (double)claim->attempts * retry_seconds;
    take_back(self, claim);
}

typedef enum { FIT_OWN, FIT_BORROWED, FIT_OVERTAKEN, FIT_NONE } fit;

static bool is_late(const remote_claim *claim, const remote_member *member, double now) {
    return now - claim->opened > late_seconds + late_factor * member->last_wait;
}

/* Never a task, whose time says nothing about its worker. */
static bool may_overtake(const remote_claim *claim, const remote_member *member, double now) {
    return claim->has_rows && !claim->shunned && claim->worker != member->id &&
           now - claim->given > (claim->taken ? overtake_seconds : late_seconds) &&
           is_late(claim, member, now);
}

static fit fit_of(remote_placement *self, const remote_claim *claim, const remote_member *member,
                  double now) {
    if (claim->worker) {
        return may_overtake(claim, member, now) ? FIT_OVERTAKEN : FIT_NONE;
    }
    if (now < claim->not_before) {
        return FIT_NONE;
    }
    if (claim->shunned) {
        return claim->shunned != member->id || self->member_count == 1 ? FIT_OWN : FIT_NONE;
    }
    remote_worker_id home = self->slots[claim->slot].home;
    if (!claim->has_rows || home == member->id || !remote_placement_member(self, home)) {
        return FIT_OWN;
    }
    bool holds_rows = self->slots[claim->slot].helper == member->id;
    return holds_rows || is_late(claim, member, now) ? FIT_BORROWED : FIT_NONE;
}

typedef struct {
    fit fit;
    remote_member *member;
    remote_claim *claim;
} match;

static match best_for(remote_placement *self, remote_member *member, double now) {
    match best = {FIT_NONE, member, NULL};
    for (remote_claim *claim = TAILQ_FIRST(&self->claims); claim && best.fit != FIT_OWN;
         claim = TAILQ_NEXT(claim, link)) {
        fit found = fit_of(self, claim, member, now);
        if (found < best.fit) {
            best = (match){found, member, claim};
        }
    }
    return best;
}

/* Then the less busy worker, and then the one that has waited longer. */
static bool is_better(match a, match b) {
    if (a.fit != b.fit || a.fit == FIT_NONE) {
        return a.fit < b.fit;
    }
    size_t busy_a = a.member->in_hand * b.member->threads;
    size_t busy_b = b.member->in_hand * a.member->threads;
    return busy_a != busy_b ? busy_a < busy_b : a.member->given < b.member->given;
}

static void give(remote_placement *self, remote_claim *claim, remote_member *member, double now) {
    if (claim->worker) {
        claim->shunned = claim->worker;
        take_back(self, claim);
    }
    claim->worker = member->id;
    claim->given = member->given = now;
    member->in_hand++;
    if (claim->has_rows) {
        remote_worker_id *home = &self->slots[claim->slot].home;
        *home = remote_placement_member(self, *home) ? *home : member->id;
        self->slots[claim->slot].helper = *home == member->id ? 0 : member->id;
    }
}

remote_claim *remote_placement_next(remote_placement *self, double now) {
    match best = {FIT_NONE, NULL, NULL};
    for (size_t m = 0; m < self->member_count; m++) {
        remote_member *member = &self->members[m];
        if (member->has_inbox && member->in_hand < member->threads &&
            now - member->heard < doubt_seconds) {
            match found = best_for(self, member, now);
            best = is_better(found, best) ? found : best;
        }
    }
    if (best.claim) {
        give(self, best.claim, best.member, now);
    }
    return best.claim;
}
