/* The server's state, one request, and the ways to answer it: all that a route works with. */
#pragma once

#include "api/http/cache.h"
#include "api/http/connections.h"
#include "api/http/semaphore.h"
#include "api/http/target.h"
#include "api/http/tokens.h"
#include "api/json/values.h"
#include "api/server.h"

#include <microhttpd.h>

enum {
    REQUEST_MAX_BODY_BYTES = 1 << 20,
    REQUEST_DEADLINE_S = 8, /* for the wait at a semaphore and for the camera, together */
};

enum semaphore_kind {
    SEMAPHORE_VIEW,    /* mostly waits for cameras, so it has many permits */
    SEMAPHORE_ENCODE,  /* CPU time that the cameras need too */
    SEMAPHORE_COMPUTE, /* flow, disparity, segmentation, recorded frames: too slow for ENCODE */
    SEMAPHORE_HISTORY,
    SEMAPHORE_START, /* has no permit until server_release() */
    SEMAPHORE_COUNT,
};

/* Each kind of request may hold only a share of the connections, so quick ones always get in. */
enum pace {
    PACE_QUICK, /* answered from memory */
    PACE_SLOW,
    PACE_STREAM,
    PACE_COUNT,
};

struct server {
    struct camera_service cameras;
    struct history_service history;
    struct server_limits limits;
    struct tokens tokens;
    struct sign_on_settings sign_on;
    struct connections connections;
    struct cache cache;
    struct semaphore semaphores[SEMAPHORE_COUNT];
    atomic_bool held;
    atomic_int in_progress[PACE_COUNT];
    atomic_uint_fast64_t replies[6]; /* by the first digit of the status */

    struct MHD_Daemon *daemon;
    char token_directory[CONFIG_PATH_SIZE];
    char url[80];
    pthread_t sweeper;
    pthread_mutex_t stop_mutex;
    pthread_cond_t stop_signal;
    bool stopping;
};

struct request {
    struct server *server;
    const struct camera_service *cameras;
    const struct history_service *history;
    struct MHD_Connection *http;
    struct http_connection *connection;
    const struct route *route;
    bool wants_only_headers; /* HEAD, which the route of GET answers */
    double now_s;            /* Unix time */
    double deadline_s;       /* monotonic */

    struct request_target target;
    const char *camera, *rule; /* from the path, checked for form */
    int64_t event_id;
    struct caller caller;
    const struct camera_set *chosen; /* for a route with SCOPE_CHOSEN; NULL is every camera */
    json_t *elsewhere;               /* the shard of each chosen camera that another one has */
    char token[TOKEN_SIZE];
    char *body;
    size_t body_size;

    unsigned status; /* 200 unless the route sets another */
    struct MHD_Response *response;
    uint64_t response_bytes;
    bool lost_header; /* adding one ran out of memory */

    /* For dispatch.c. */
    struct error target_error;
    struct camera_set chosen_set;
    bool started, admitted, unread_body, audited;
};

/* NULL when the client did not send it. */
const char *request_header(const struct request *request, const char *name);

/* The body as a JSON object, which the caller releases. */
json_t *request_json(const struct request *request, struct error *error);

/* Reads `[[x, y], ...]`, each from 0 to 1, into `out`. `name` is for the messages. */
bool request_points(const json_t *array, const char *name, struct point *out, int capacity,
                    int *count, struct error *error);

/* Each takes over what it is given, and returns false only when out of memory. */
bool reply_response(struct request *request, struct MHD_Response *response, const char *type,
                    uint64_t size, struct error *error);
bool reply_bytes(struct request *request, const char *type, void *bytes, size_t size,
                 struct error *error);
/* One that is no refusal also gets request->elsewhere. */
bool reply_json(struct request *request, json_t *json, struct error *error);
/* {"status": "ok"}. */
bool reply_done(struct request *request, struct error *error);
/* 204. */
bool reply_nothing(struct request *request, struct error *error);

/* After one of the above. */
void reply_header(struct request *request, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* These replace any reply so far. The second is for statuses that no `error_kind` stands for. */
void reply_error(struct request *request, const struct error *error);
void reply_refusal(struct request *request, unsigned status, const char *code, const char *message);
