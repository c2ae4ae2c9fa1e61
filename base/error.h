/* A failure that a person will read: what kind it is, and a sentence that names the cause. */
#pragma once

#include <stdbool.h>

enum error_kind {
    ERROR_NONE,
    ERROR_INVALID,     /* the input or configuration is wrong */
    ERROR_NOT_FOUND,   /* no such camera, event, rule or file */
    ERROR_CONFLICT,    /* not possible in the current state */
    ERROR_STALE,       /* somebody else changed it first */
    ERROR_TOO_LARGE,   /* past a stated limit */
    ERROR_UNAVAILABLE, /* may work later: no picture yet, busy, disk full */
    ERROR_DELAYED,     /* the change is accepted, but not yet on disk */
    ERROR_FAILED,      /* anything else */
};

struct error {
    enum error_kind kind;
    char message[512];
};

/* Fills `error`, which may be NULL, and returns false so that callers can return it directly. */
bool error_set(struct error *error, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* error_set() for a failed allocation. */
bool error_no_memory(struct error *error);

/* Puts "`name`: " in front of the message in `error`, which may be NULL, and returns false. */
bool error_prefix(struct error *error, const char *name);
