/* Who sent a request, and what they may do. */
#pragma once

#include "base/audit.h"

/* Each may do all that the ones before it may. */
enum role {
    ROLE_NONE,
    ROLE_MEDIA, /* pictures, clips and streams */
    ROLE_VIEWER,
    ROLE_OPERATOR, /* reviews and arms */
    ROLE_ADMIN,
    ROLE_COUNT,
};

/* NULL for the first two, which nobody is given. */
extern const char *const role_names[ROLE_COUNT];

enum {
    TOKEN_ID_SIZE = 17 /* the start of its hash */
};

struct caller {
    enum role role;
    struct actor actor;
    char cameras[CAMERA_LIST_SIZE]; /* its limit, from parse_cameras(); empty for none */
    char token_id[TOKEN_ID_SIZE];   /* of a named token, for the media tokens made from it */
};

static inline bool caller_is_limited(const struct caller *caller)
{
    return caller->cameras[0] != '\0';
}
