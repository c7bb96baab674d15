#include "server/store/dataset_trust.h"

#include <pthread.h>
#include <sys/stat.h>
#include <time.h>

enum { SLOTS = 8192, TRUSTED_SECONDS = 600, LEAST_BYTES = 4 << 20 };

static struct {
    uint64_t key;
    time_t until;
} trusted[SLOTS];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static time_t seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec;
}

uint64_t store_trust_key(const store_part *values, uint64_t field, uint64_t field_bytes) {
    struct stat facts;
    /* Within a tick of a file's last change, another change would not show in its times. */
    if (field_bytes < LEAST_BYTES || fstat(values->descriptor, &facts) != 0 ||
        facts.st_ctim.tv_sec >= seconds_on(CLOCK_REALTIME_COARSE)) {
        return 0;
    }
    uint64_t marks[] = {facts.st_dev,         facts.st_ino,          facts.st_size,
                        facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec, field};
    return store_checksum(marks, sizeof marks);
}

bool store_is_trusted(uint64_t key) {
    pthread_mutex_lock(&mutex);
    bool found = key && trusted[key % SLOTS].key == key &&
                 seconds_on(CLOCK_BOOTTIME) < trusted[key % SLOTS].until;
    pthread_mutex_unlock(&mutex);
    return found;
}

void store_trust(uint64_t key) {
    if (key) {
        pthread_mutex_lock(&mutex);
        trusted[key % SLOTS].key = key;
        trusted[key % SLOTS].until = seconds_on(CLOCK_BOOTTIME) + TRUSTED_SECONDS;
        pthread_mutex_unlock(&mutex);
    }
}
