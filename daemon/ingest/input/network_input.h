/* One connection to an RTSP or HTTP camera, from the first request to the goodbye. */
#pragma once

#include "daemon/ingest/input/address.h"

#include <libavformat/avformat.h>

#include <stdatomic.h>

enum {
    /* For an answer, and for video. With it a dead camera is known within 10 s. */
    NETWORK_TIMEOUT_S = 8,
    NETWORK_MAX_PICTURE_BYTES = 32 << 20,
};

enum interruption {
    INTERRUPTION_NONE,
    INTERRUPTION_CANCELLED,
    INTERRUPTION_TIMEOUT,
    INTERRUPTION_REDIRECT,
    INTERRUPTION_REDIRECT_LOOP,
    INTERRUPTION_TOO_LARGE,
};

struct network_input {
    /* Set by the caller; the rest starts zeroed. */
    const struct address *address;
    const atomic_bool *cancelled; /* ends any wait within 0.1 s, except a name lookup */

    AVStream *stream; /* the video; known after the first packet */
    bool login_refused;

    AVFormatContext *container;
    AVIOContext *http;
    double deadline_s;
    int64_t byte_limit;
    bool playing, closing, had_video;
    enum interruption interruption;
    uintptr_t last_url;
    int urls; /* that were tried: one more than the redirects */
    char redirected_to[CONFIG_TEXT_SIZE + 16];
};

/* Errors say what is wrong and what to do, and hold no secret. Close it whatever the outcome. */
bool network_input_open(struct network_input *input, struct error *error);
/* The next whole picture. */
bool network_input_read(struct network_input *input, AVPacket *packet, struct error *error);
/* Takes at most half a second, cancelled or not. */
void network_input_close(struct network_input *input);

/* Explains FFmpeg's `status`, sets `login_refused`, and returns false. Nothing that the camera sent
 * is quoted, because it may repeat a secret. */
bool network_error(struct network_input *input, int status, struct error *error);
