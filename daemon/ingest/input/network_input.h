/* One connection to a camera on the network, from the first request to the goodbye. */
#pragma once

#include "daemon/ingest/input/address.h"
#include "daemon/ingest/input/login.h"

#include <libavformat/avformat.h>

#include <stdatomic.h>

enum {
    /* For an answer, and for video. With it a dead camera is known within 10 s. */
    NETWORK_TIMEOUT_S = 8,
    /* For each answer and the first picture of a camera that has accepted the connection.
     * Doorbells and relays take up to 40 s. */
    NETWORK_PATIENCE_S = 45,
    NETWORK_MAX_PICTURE_BYTES = 32 << 20,
    NETWORK_MAX_REDIRECTS = 5,
};

/* The longest that a thread waits without looking whether it should stop. It is no multiple of a
 * usual frame interval, so that some reads of an unhurried stream come just after a frame. */
#define NETWORK_WAIT_S 0.19
#define NETWORK_USER_AGENT "vigil/" VIGIL_VERSION

/* Failures that FFmpeg has no code for. */
enum {
    NETWORK_CANCELLED = FFERRTAG('v', 'c', 'a', 'n'),
    NETWORK_TIMED_OUT = FFERRTAG('v', 't', 'i', 'm'),
    NETWORK_TOO_LARGE = FFERRTAG('v', 'b', 'i', 'g'),
    NETWORK_UNKNOWN_HOST = FFERRTAG('v', 'd', 'n', 's'),
    NETWORK_UNTRUSTED = FFERRTAG('v', 't', 'l', 's'),
    NETWORK_REDIRECT = FFERRTAG('v', 'r', 'e', 'd'), /* to `other_peer` */
    NETWORK_REDIRECT_LOOP = FFERRTAG('v', 'l', 'o', 'o'),
    NETWORK_PLAYLIST_LEAVES = FFERRTAG('v', 'h', 'l', 's'),
    NETWORK_BAD_URL = FFERRTAG('v', 'u', 'r', 'l'),
    NETWORK_NOT_VIDEO = FFERRTAG('v', 'w', 'e', 'b'),
    NETWORK_REJECTED = FFERRTAG('v', 'r', 'e', 'j'), /* for no reason that can be told */
    NETWORK_FORMAT_CHANGED = FFERRTAG('v', 'f', 'm', 't'),
    NETWORK_ONLY_UDP = FFERRTAG('v', 'u', 'd', 'p'),
};

enum refusal {
    REFUSAL_NONE,
    REFUSAL_OF_STRANGER, /* no login had been sent */
    REFUSAL_OF_LOGIN,
    REFUSAL_SUSPECTED, /* cameras that take the login in the query may just hang up */
};

struct network_input {
    /* Set by the caller; the rest starts zeroed. */
    const struct address *address;
    const atomic_bool *cancelled; /* ends any wait within NETWORK_WAIT_S, except a name lookup */
    /* Called once when NETWORK_TIMEOUT_S have passed and the wait goes on. May be NULL. */
    void (*report_delay)(void *context, const struct error *error);
    void *context;
    bool has_worked; /* an earlier connection with this login gave video */

    /* The caller may change these between reads, to save system calls. While the interval is 0,
     * every packet is read as it arrives. An unhurried stream may be NETWORK_WAIT_S late. */
    double frame_interval_s;
    bool unhurried;

    AVStream *stream;       /* the video; known after the first packet */
    enum refusal refusal;   /* after a failure */
    bool comes_in_segments; /* seconds of video at a time, which the caller must space out */
    double download_s;      /* spent on them since the caller last zeroed it */

    /* The rest is shared with the protocols. */
    void *state; /* the protocol's own */
    AVFormatContext *container;
    AVIOContext *io; /* from custom_io.h, or NULL; closed after `container` */
    int (*read)(struct network_input *input, AVPacket *packet); /* in place of a demuxer */
    struct login login;
    bool looking_up;
    bool reached;     /* the camera accepted the connection, */
    bool playing;     /* agreed to send video, */
    bool had_content; /* sent something as video, */
    bool had_video;   /* and a picture came of it */
    bool pinging, closing, delay_reported;
    double waiting_since_s;
    int64_t bytes_received, byte_limit;
    int extra_wait_s; /* beyond the time limits above */
    int interruption; /* 0, or why every wait now fails */
    char other_peer[CONFIG_TEXT_SIZE + 16];
};

/* Errors say what is wrong and what to do, and hold no secret. Close it whatever the outcome. */
bool network_input_open(struct network_input *input, struct error *error);
/* The next whole picture. */
bool network_input_read(struct network_input *input, AVPacket *packet, struct error *error);
/* Takes at most half a second, cancelled or not. */
void network_input_close(struct network_input *input);

/* Whether an HTTP or RTMP camera's server answers at all. Sends no login, nor the url's path. */
bool network_ping(const struct address *address, const atomic_bool *cancelled);

/* The rest is for the protocols. Each int is 0 or more, or else an error code. */

struct network_protocol {
    /* Sets `state`, and opens `container`. */
    int (*open)(struct network_input *input);
    /* Frees `state`, which is not NULL. `container` is closed already. */
    void (*close)(struct network_input *input);
    /* For network_ping(). NULL where a refusal is always told from a hang-up. */
    bool (*ping)(struct network_input *input);
};

extern const struct network_protocol rtsp_protocol, http_protocol, rtmp_protocol;

/* Whether to give up waiting. Ask before each wait. */
bool network_interrupted(struct network_input *input);
/* The camera has made progress, so the time and the bytes that it may take start again. */
void network_renew_limits(struct network_input *input);
/* Before the first request on a new connection. */
void network_forget_challenge(struct network_input *input);

/* Through FFmpeg, which may use only `protocols`, with the camera's settings for TLS. */
int network_open_url(struct network_input *input, const char *url, const char *protocols, int flags,
                     AVIOContext **out);
/* The demuxer is forced and can open nothing by itself, whatever the camera sends. `io` stays the
 * caller's. `options` are "key=value", parted by spaces. */
int network_open_demuxer(struct network_input *input, const char *format, AVIOContext *io,
                         const char *url, const char *options);

/* The error code for an RTSP or HTTP status that is no success. */
int network_status_of(int reply_status);

/* Explains `status`, sets `refusal`, and returns false. Nothing that the camera sent is
 * quoted, because it may repeat a secret. */
bool network_error(struct network_input *input, int status, struct error *error);

bool network_lookup_error(const struct address *address, struct error *error);
