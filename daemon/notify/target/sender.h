/* Sends one message to a target through libcurl, and says what came of it. */
#pragma once

#include "config/targets.h"
#include "daemon/notify/target/message.h"

#include <curl/curl.h>

enum outcome {
    OUTCOME_TAKEN,
    OUTCOME_REFUSED, /* the receiver does not want it */
    OUTCOME_BROKEN,  /* the receiver failed on it */
    OUTCOME_AWAY,    /* the receiver is away or busy, whatever the message */
    OUTCOME_LOGIN_DENIED,
    OUTCOME_STOPPED, /* never from a sender: the attempt was cut short, and the outlet may be gone
                      */
};

struct receipt {
    enum outcome outcome;
    long status;       /* of HTTP or SMTP; 0 for none */
    bool picture_left; /* it was taken only without its picture */
    char text[192];    /* the answer or the failure, in words that hold no secret */
};

#define PICTURE_LEFT_ADVICE                                                                     \
    "ntfy takes messages only without their picture; check its attachment-cache-dir, base-url " \
    "and "                                                                                      \
    "quota, or set picture = off"

/* Set the first three, and leave the rest zeroed. One thread at a time. */
struct sender {
    const struct target_settings *target;
    bool (*out_of_time)(void *context); /* ends a request early; may be NULL */
    void *context;

    CURLM *transfers; /* holds the connection from one request to the next */
    CURL *request;
    struct curl_slist *headers;
    curl_mime *parts;
    bool failed; /* to set the request up */
};

/* Blocks for up to 30 s, and for longer in a name lookup. */
struct receipt sender_send(struct sender *sender, const struct message *message);
void sender_close(struct sender *sender);

/* Whether the target's format would use a picture. */
bool sender_wants_picture(const struct target_settings *target);

/* The rest is for the two kinds of target, which set a request up between sender_begin() and
 * sender_finish(). A failure on the way sticks, and the receipt reports it. */

struct receipt webhook_send(struct sender *sender, const struct message *message);
struct receipt email_send(struct sender *sender, const struct message *message);

void sender_begin(struct sender *sender);

#define sender_set(sender, option, value) \
    ((sender)->failed |= curl_easy_setopt((sender)->request, option, value) != CURLE_OK)

void sender_add_line(struct sender *sender, struct curl_slist **list, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define sender_add_header(sender, ...) sender_add_line(sender, &(sender)->headers, __VA_ARGS__)

/* Runs the request. `out` is OUTCOME_TAKEN or OUTCOME_AWAY, for the caller to refine. */
CURLcode sender_finish(struct sender *sender, struct receipt *out);
