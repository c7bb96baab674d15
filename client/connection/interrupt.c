#include "client/connection/interrupt.h"

#include "core/base/arena.h"

#include <signal.h>

static volatile sig_atomic_t received;

static void remember(int number) {
    received = number;
}

void client_interrupt_init(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < BC_COUNT(numbers); i++) {
        struct sigaction old, action = {.sa_handler = remember, .sa_flags = SA_RESETHAND};
        sigaction(numbers[i], NULL, &old);
        if (old.sa_handler != SIG_IGN) { /* as under nohup */
            sigaction(numbers[i], &action, NULL);
        }
    }
}

bool client_interrupted(void) {
    return received != 0;
}

void client_interrupt_finish(void) {
    if (received) {
        raise(received);
    }
}
