#include "daemon/service/signals.h"

#include "base/clock.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static sigset_t handled;
static pthread_t taker;
static int wake_descriptor;
static atomic_bool stop_requested, reload_requested, failed;

static void *take_signals(void *unused)
{
    (void)unused;
    for (int number; !stop_requested;) {
        if (sigwait(&handled, &number) != 0)
            continue;
        *(number == SIGHUP ? &reload_requested : &stop_requested) = true;
        eventfd_write(wake_descriptor, 1);
    }
    struct timespec limit = clock_timespec(STOP_LIMIT_S);
    nanosleep(&limit, NULL);
    _exit(failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* A thread that a preloaded library started before main() does not have the signals blocked. */
static void pass_on(int number)
{
    pthread_kill(taker, number);
}

int signals_start(struct error *error)
{
    /* Both would kill the process where a failed write is enough. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigemptyset(&handled);
    sigaddset(&handled, SIGTERM);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &handled, NULL);

    wake_descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (wake_descriptor < 0 || pthread_create(&taker, NULL, take_signals, NULL) != 0) {
        error_set(error, ERROR_FAILED, "cannot wait for signals: %m");
        return -1;
    }
    pthread_detach(taker);
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&handled, number) == 1)
            sigaction(number, &(struct sigaction){.sa_handler = pass_on, .sa_flags = SA_RESTART},
                      NULL);
    return wake_descriptor;
}

bool signals_stop_requested(void)
{
    return stop_requested;
}

bool signals_take_reload(void)
{
    eventfd_t count;
    eventfd_read(wake_descriptor, &count);
    return atomic_exchange(&reload_requested, false);
}

void signals_request_failure(void)
{
    failed = true;
    kill(getpid(), SIGTERM);
}
