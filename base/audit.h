/* The audit log's entries: who changed what, and when. */
#pragma once

#include "base/camera_set.h"

#include <stdint.h>

enum {
    USER_NAME_SIZE = 256, /* single sign-on gives mail addresses */
    PEER_ADDRESS_SIZE = 48,
    /* The newest are kept. By action, so that no flood of one pushes out another. */
    AUDIT_ENTRIES_PER_ACTION = 100000,
};

struct actor {
    const char *via;                 /* a literal: "token", "proxy", "file" or "mqtt" */
    char user[USER_NAME_SIZE];       /* empty for the last two */
    char address[PEER_ADDRESS_SIZE]; /* that the request came from */
};

/* Text that does not apply is NULL or empty. None of it may hold a secret. */
struct audit_entry {
    int64_t id; /* this and the time are given by the store */
    double time;
    struct actor actor;
    const char *action; /* "rule.change" */
    const char *camera;
    const char *subject;        /* "line fence" */
    const char *before, *after; /* JSON objects with the values that changed */
    double repeats_s;           /* it is left out when an equal one is at most this old */
};

struct audit_query {
    const struct camera_set *cameras;
    const char *user, *action; /* NULL: any. "rule" stands for each action "rule.*". */
    double since, until;       /* infinite when not given */
    int64_t before_id;         /* exclusive */
    int limit;
};

/* The entry is valid during the call only. */
typedef void audit_visitor(void *state, const struct audit_entry *entry);
