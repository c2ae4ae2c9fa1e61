/* Answers a camera's requests for a login: basic, and digest with MD5 or SHA-2 (RFC 7616).
 *
 * Cameras lock an account after a few failures, so a login that was refused is not repeated. */
#pragma once

#include "base/text.h"

enum {
    LOGIN_FIELD_SIZE = 320
};

/* In order of preference. */
enum login_scheme {
    LOGIN_NONE,
    LOGIN_BASIC,
    LOGIN_DIGEST,
};

struct login_challenge {
    enum login_scheme scheme;
    /* As the camera wrote them, without the quotes. */
    char realm[LOGIN_FIELD_SIZE], nonce[LOGIN_FIELD_SIZE], opaque[LOGIN_FIELD_SIZE];
    char algorithm[24], qop[32], stale[8];
    bool quotes_algorithm;
};

struct login {
    /* Set by the caller, and borrowed; the rest starts zeroed. */
    const char *username, *password;

    /* The scheme or digest algorithm that was asked for, when it is none that vigil knows. */
    char unknown_method[24];

    struct login_challenge challenge; /* that is being answered */
    unsigned uses;                    /* of its nonce */
    bool accepted;                    /* was the last answer */
    bool renewed;                     /* the nonce, since the last answer that was accepted */
};

/* After a reply of 401 with these headers: whether to send the request again. */
bool login_challenged(struct login *login, struct span headers);

/* After a reply of success. */
void login_passed(struct login *login, struct span headers);

/* Appends the Authorization header, without a line ending, once the camera has asked for one.
 * False without memory. */
bool login_authorize(struct login *login, const char *method, const char *uri, AVBPrint *out);
