/* The TCP or TLS connection to an RTSP camera. Failures are FFmpeg's error codes. */
#pragma once

#include "daemon/ingest/input/network_input.h"

/* Starts zeroed. */
struct wire {
    struct network_input *input;
    AVIOContext *tls;
    int socket; /* without TLS; it blocks, so that a wait and its read are one system call */
    bool has_socket;
    bool drained;  /* the last read left nothing behind, */
    double read_s; /* at this time */
};

int wire_open(struct wire *wire, struct network_input *input);

/* Some bytes, or AVERROR(EAGAIN) after NETWORK_WAIT_S without any. Reads are kept `spacing_s`
 * apart while they keep up, so that each brings more. */
int wire_read(struct wire *wire, uint8_t *out, int size, double spacing_s);

int wire_write(struct wire *wire, const char *bytes, size_t size);

/* Leaves it zeroed. */
void wire_close(struct wire *wire);
