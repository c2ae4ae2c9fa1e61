/* Replies that are made as they are sent, most of them without an end. They run in their
 * connection's thread, so they may block. */
#pragma once

#include "api/http/request.h"

#include <libavutil/bprint.h>

/* The first member of a source's own struct. */
struct stream {
    /* Writes the next piece, or nothing after waiting up to a quarter of a second; false ends the
     * stream. It must write something when `overdue`, or a vanished client is never noticed. */
    bool (*produce)(struct stream *stream, AVBPrint *out, bool overdue);
    void (*release)(struct stream *stream); /* frees what it holds; may be NULL */
    /* While it is set, an end breaks the connection, so that a part cannot pass for the whole. */
    bool unfinished;

    struct server *server;
    int socket;
    char token[TOKEN_SIZE];
    struct caller caller;
    char camera[NAME_SIZE]; /* of the path, or empty */
    AVBPrint pending;
    size_t sent_size;
    double written_s;
};

/* Takes over `stream`, which came from malloc() and has only the first three fields set. The stream
 * ends when the client leaves, when the server stops, when its token expires or is removed or
 * replaced, and when its camera leaves the token's limit. */
bool reply_stream(struct request *request, struct stream *stream, const char *type,
                  struct error *error);

/* Sleeps; false, at once, when the connection is closed from either side. */
bool stream_pause(const struct stream *stream, double duration_s);
