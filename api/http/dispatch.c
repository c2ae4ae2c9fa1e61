#include "api/http/dispatch.h"

#include "api/http/router.h"
#include "api/http/scope.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

/* A reply may take as long as it would at this rate, and `wait_s` more. */
static const double slowest_bytes_per_s = 16e3;

void dispatch_connection(void *server, struct MHD_Connection *http, void **connection,
                         enum MHD_ConnectionNotificationCode change)
{
    struct server *self = server;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        int socket = MHD_get_connection_info(http, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        *connection = connections_add(&self->connections, socket, self->limits.wait_s);
    } else if (*connection) {
        connections_remove(&self->connections, *connection);
    }
}

void *dispatch_begin(void *server, const char *raw_target, struct MHD_Connection *http)
{
    struct server *self = server;
    struct http_connection *connection =
        MHD_get_connection_info(http, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    struct request *request = connection ? malloc(sizeof *request) : NULL;
    if (!request)
        return NULL;
    *request = (struct request){.server = self,
                                .cameras = &self->cameras,
                                .history = &self->history,
                                .http = http,
                                .connection = connection,
                                .now_s = clock_wall_s(),
                                .status = MHD_HTTP_OK};
    target_parse(raw_target ? raw_target : "", &request->target, &request->target_error);
    connections_expect(&self->connections, connection, self->limits.wait_s, true);
    return request;
}

static void refuse_large_body(struct request *request)
{
    struct error error;
    error_set(&error, ERROR_TOO_LARGE, "the body is larger than %d bytes", REQUEST_MAX_BODY_BYTES);
    reply_error(request, &error);
}

/* Routes and authorises the request. True if it is refused while its body is still to come. */
static bool read_headers(struct request *request, const char *method)
{
    const char *length_text = request_header(request, "Content-Length");
    unsigned long long length = length_text ? strtoull(length_text, NULL, 10) : 0;
    if (request->target_error.kind == ERROR_TOO_LARGE)
        reply_refusal(request, MHD_HTTP_URI_TOO_LONG, "too_large", request->target_error.message);
    else if (request->target_error.kind != ERROR_NONE)
        reply_error(request, &request->target_error);
    else if (router_accept(request, method) && length > REQUEST_MAX_BODY_BYTES)
        refuse_large_body(request);
    return request->status != MHD_HTTP_OK &&
           (length || request_header(request, "Transfer-Encoding"));
}

static bool read_body(struct request *request, const char *bytes, size_t size)
{
    if (request->status != MHD_HTTP_OK)
        return true;
    /* A chunked body has no length to check beforehand, and no reply can be sent before its end. */
    if (size > REQUEST_MAX_BODY_BYTES - request->body_size) {
        refuse_large_body(request);
        return true;
    }
    char *body = realloc(request->body, request->body_size + size);
    if (!body)
        return false;
    memcpy(body + request->body_size, bytes, size);
    request->body = body;
    request->body_size += size;
    return true;
}

static bool admit(struct request *request, struct error *error)
{
    struct server *server = request->server;
    enum pace pace = request->route->pace;
    if (pace == PACE_QUICK)
        return true;
    int limit = pace == PACE_STREAM ? server->limits.streams : server->limits.connections / 2;
    request->admitted = true;
    if (atomic_fetch_add(&server->in_progress[pace], 1) < limit)
        return true;
    return error_set(error, ERROR_UNAVAILABLE, "the limit of %d %s at a time is reached", limit,
                     pace == PACE_STREAM ? "streams" : "slow requests");
}

static bool wait_for_start(const struct request *request, struct error *error)
{
    struct semaphore *semaphore = &request->server->semaphores[SEMAPHORE_START];
    if (!request->server->held)
        return true;
    if (!semaphore_acquire(semaphore, request->deadline_s, error))
        return false;
    semaphore_release(semaphore);
    return true;
}

static bool answer(struct request *request, struct error *error)
{
    const struct camera_service *cameras = request->cameras;
    if (!scope_enter(request, error))
        return false;
    bool edits_rule = request->rule && strcmp(request->route->method, "GET") != 0;
    if (edits_rule)
        cameras->begin_edit(cameras->context, &request->caller.actor, request->camera,
                            request->rule);
    bool ok = request->route->answer(request, error);
    if (edits_rule)
        cameras->end_edit(cameras->context);
    if (ok)
        scope_name_shards(request);
    else
        scope_explain(request, error);
    request->audited |= edits_rule && ok;
    return ok;
}

static void run_route(struct request *request)
{
    const struct route *route = request->route;
    struct semaphore *history =
        route->reads_history ? &request->server->semaphores[SEMAPHORE_HISTORY] : NULL;
    struct error error = {0};
    connections_expect(&request->server->connections, request->connection, INFINITY, false);
    request->deadline_s = clock_monotonic_s() + REQUEST_DEADLINE_S;
    bool ok = wait_for_start(request, &error) && admit(request, &error) &&
              (!history || semaphore_acquire(history, request->deadline_s, &error));
    if (ok) {
        ok = answer(request, &error);
        if (history)
            semaphore_release(history);
    }
    if (request->audited)
        request->history->await_audit(request->history->context);
    if (!ok)
        reply_error(request, &error);
}

static enum MHD_Result send_reply(struct request *request)
{
    struct server *server = request->server;
    if (!request->response)
        return MHD_NO;
    if (!MHD_get_response_header(request->response, "Cache-Control"))
        reply_header(request, "Cache-Control", "no-store");
    reply_header(request, "X-Content-Type-Options", "nosniff");
    /* Without its Content-Range or its security policy, say, the reply would mean something else.
     */
    if (request->lost_header)
        return MHD_NO;
    server->replies[request->status / 100]++;
    /* An unread quick reply may be cut for a new client. The other kinds have their own limit. */
    connections_expect(&server->connections, request->connection,
                       server->limits.wait_s + request->response_bytes / slowest_bytes_per_s,
                       !request->admitted || request->status >= 400);
    enum MHD_Result result = MHD_queue_response(request->http, request->status, request->response);
    MHD_destroy_response(request->response);
    request->response = NULL;
    return result;
}

enum MHD_Result dispatch_step(void *server, struct MHD_Connection *http, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **state)
{
    (void)server, (void)http, (void)path, (void)version;
    struct request *request = *state;
    if (!request)
        return MHD_NO;
    if (!request->started) {
        request->started = true;
        /* Replying this early closes the connection, so do it only to avoid reading a body. */
        request->unread_body = read_headers(request, method);
        return request->unread_body ? send_reply(request) : MHD_YES;
    }
    if (*upload_size) {
        bool ok = read_body(request, upload, *upload_size);
        *upload_size = 0;
        return ok ? MHD_YES : MHD_NO;
    }
    if (request->status == MHD_HTTP_OK)
        run_route(request);
    return send_reply(request);
}

/* Closing a socket with unread input resets it, and the client would lose the refusal. */
static void discard_input(int socket)
{
    char bytes[16384];
    struct pollfd input = {.fd = socket, .events = POLLIN};
    double deadline_s = clock_monotonic_s() + 3;
    while (clock_monotonic_s() < deadline_s && poll(&input, 1, 1000) > 0 &&
           recv(socket, bytes, sizeof bytes, 0) > 0)
        continue;
}

void dispatch_end(void *server, struct MHD_Connection *http, void **state,
                  enum MHD_RequestTerminationCode reason)
{
    (void)http;
    struct server *self = server;
    struct request *request = *state;
    if (!request)
        return;
    if (request->admitted)
        self->in_progress[request->route->pace]--;
    connections_expect(&self->connections, request->connection, self->limits.wait_s, true);
    if (request->unread_body && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        discard_input(request->connection->socket);
    if (request->response)
        MHD_destroy_response(request->response);
    json_decref(request->elsewhere);
    free(request->chosen_set.names);
    free(request->body);
    free(request);
    *state = NULL;
}
