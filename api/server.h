/* The HTTP server. Each connection has its own thread, so a slow one holds up no other. */
#pragma once

#include "api/service.h"

struct server;

/* 0 stands for the default. */
struct server_limits {
    int connections;    /* 1,024; each needs a file descriptor */
    int streams;        /* 256: open stream.mjpg and events/stream replies */
    double wait_s;      /* 10: for a whole request to arrive, or for a client to read on */
    double heartbeat_s; /* 10: between comments on an idle event stream */
};

struct server_params {
    const struct http_settings *http;
    const char *token_directory; /* exists; admin.token and viewer.token are made if missing */
    const char *token_file;      /* of the named tokens; need not exist, and may be NULL */
    struct camera_service cameras;
    struct history_service history;
    struct server_limits limits;
    bool held; /* requests wait for server_release() */
};

/* Listens and serves until server_stop(). Keeps no pointer into `params` but the two contexts.
 * A port that is taken is a failure. */
struct server *server_start(const struct server_params *params, struct error *error);

/* The services can give true answers from now on. */
void server_release(struct server *server);

/* Such as "http://127.0.0.1:8470", with the port really in use. */
const char *server_url(const struct server *server);

/* Reads the token files again, making new ones where they are missing; call it on every reload.
 * A token that changed stops working at once. After a failure the old tokens stay. */
bool server_reload_tokens(struct server *server, struct error *error);

/* Closes every connection, waits for service calls in progress and frees the server. Takes NULL. */
void server_stop(struct server *server);
