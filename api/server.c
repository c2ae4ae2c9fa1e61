#include "api/server.h"

#include "api/http/dispatch.h"
#include "api/http/request.h"

#include <errno.h>
#include <libavutil/cpu.h>
#include <math.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int open_listener(struct server *server, const struct http_settings *http,
                         struct error *error)
{
    const char *host = http->listen.host;
    bool ipv6 = strchr(host, ':');
    char port[NI_MAXSERV], address[64];
    snprintf(port, sizeof port, "%d", http->listen.port);
    snprintf(address, sizeof address, ipv6 ? "[%s]" : "%s", host);
    struct addrinfo *found, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(host, port, &hints, &found) != 0) {
        error_set(error, ERROR_INVALID, "cannot listen on %s: not a numeric address", address);
        return -1;
    }
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool ok = listener >= 0 &&
              setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
              bind(listener, found->ai_addr, found->ai_addrlen) == 0 &&
              listen(listener, SOMAXCONN) == 0 &&
              getsockname(listener, found->ai_addr, &found->ai_addrlen) == 0;
    if (ok) {
        /* The port is at the same place in both address families. */
        int bound_port = ntohs(((struct sockaddr_in *)found->ai_addr)->sin_port);
        snprintf(server->url, sizeof server->url, "%s://%s:%d",
                 *http->tls_certificate ? "https" : "http", address, bound_port);
    } else {
        error_set(error, ERROR_FAILED, "cannot listen on %s:%s: %m%s", address, port,
                  errno == EADDRINUSE ? "; stop what uses the port, or change [http] listen" : "");
        if (listener >= 0)
            close(listener);
    }
    freeaddrinfo(found);
    return ok ? listener : -1;
}

static bool read_pem(const char *path, char **text, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, ERROR_INVALID, "cannot read %s: %m", path);
    bool ok = getdelim(text, &(size_t){0}, 0, file) > 0 && strstr(*text, "-----BEGIN ");
    fclose(file);
    return ok || error_set(error, ERROR_INVALID, "%s is not a PEM file", path);
}

static bool start_daemon(struct server *server, const struct http_settings *http,
                         struct error *error)
{
    bool tls = *http->tls_certificate;
    char *certificate = NULL, *key = NULL;
    bool ok = !tls || (read_pem(http->tls_certificate, &certificate, error) &&
                       read_pem(http->tls_key, &key, error));
    int listener = ok ? open_listener(server, http, error) : -1;
    if (listener >= 0) {
        const struct server_limits *limits = &server->limits;
        struct MHD_OptionItem options[] = {
            {MHD_OPTION_LISTEN_SOCKET, listener, NULL},
            /* Connections that were cut to make room count here until their threads end. */
            {MHD_OPTION_CONNECTION_LIMIT, limits->connections + 256, NULL},
            /* This ends a stream that is not being read; it must outlast a heartbeat. */
            {MHD_OPTION_CONNECTION_TIMEOUT, ceil(2 * limits->wait_s + limits->heartbeat_s), NULL},
            {MHD_OPTION_NOTIFY_CONNECTION, (intptr_t)dispatch_connection, server},
            {MHD_OPTION_URI_LOG_CALLBACK, (intptr_t)dispatch_begin, server},
            {MHD_OPTION_NOTIFY_COMPLETED, (intptr_t)dispatch_end, server},
            {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, certificate},
            {MHD_OPTION_HTTPS_MEM_KEY, 0, key},
            {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
            {MHD_OPTION_END, 0, NULL},
        };
        unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD |
                         MHD_USE_ITC | (tls ? MHD_USE_TLS : 0);
        server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, dispatch_step, server,
                                          MHD_OPTION_ARRAY, options, MHD_OPTION_END);
        if (!server->daemon && tls)
            error_set(error, ERROR_INVALID,
                      "cannot serve HTTPS: %s must be a certificate, and %s its key without a "
                      "passphrase",
                      http->tls_certificate, http->tls_key);
        else if (!server->daemon)
            error_set(error, ERROR_FAILED, "cannot start the HTTP server: %m");
    }
    free(certificate);
    free(key);
    return server->daemon;
}

static void *sweep(void *state)
{
    /* Long enough to serve the slowest camera's frame to everyone who asks for it. */
    const double cache_life_s = 3;
    struct server *server = state;
    pthread_setname_np(pthread_self(), "http-caretaker");
    pthread_mutex_lock(&server->stop_mutex);
    while (!server->stopping) {
        double now_s = clock_monotonic_s();
        connections_cut_overdue(&server->connections);
        cache_sweep(&server->cache, now_s - cache_life_s);
        clock_wait_until(&server->stop_signal, &server->stop_mutex,
                         now_s + server->limits.wait_s / 10);
    }
    pthread_mutex_unlock(&server->stop_mutex);
    return NULL;
}

static void init_server(struct server *server, const struct server_params *params)
{
    const struct server_limits *given = &params->limits;
    *server = (struct server){
        .cameras = params->cameras,
        .history = params->history,
        .limits = {.connections = given->connections ? given->connections : 1024,
                   .streams = given->streams ? given->streams : 256,
                   .wait_s = given->wait_s ? given->wait_s : 10,
                   .heartbeat_s = given->heartbeat_s ? given->heartbeat_s : 10},
        .held = params->held,
        .sign_on = params->http->sign_on,
        .tokens.mutex = PTHREAD_MUTEX_INITIALIZER,
        .cache.mutex = PTHREAD_MUTEX_INITIALIZER,
        .stop_mutex = PTHREAD_MUTEX_INITIALIZER,
        .stop_signal = PTHREAD_COND_INITIALIZER,
    };
    snprintf(server->token_directory, sizeof server->token_directory, "%s",
             params->token_directory);
    if (params->token_file)
        snprintf(server->tokens.named_path, CONFIG_PATH_SIZE, "%s", params->token_file);
    connections_init(&server->connections, server->limits.connections);
    int cores = av_cpu_count();
    semaphore_init(&server->semaphores[SEMAPHORE_VIEW], 64, "reading pictures");
    semaphore_init(&server->semaphores[SEMAPHORE_ENCODE], (cores + 1) / 2, "encoding pictures");
    semaphore_init(&server->semaphores[SEMAPHORE_COMPUTE], 2, "computing pictures");
    semaphore_init(&server->semaphores[SEMAPHORE_HISTORY], 4, "searching the history");
    semaphore_init(&server->semaphores[SEMAPHORE_START], 0, "starting");
}

struct server *server_start(const struct server_params *params, struct error *error)
{
    struct server *server = malloc(sizeof *server);
    if (!server) {
        error_no_memory(error);
        return NULL;
    }
    init_server(server, params);
    errno = pthread_create(&server->sweeper, NULL, sweep, server);
    if (errno) {
        error_set(error, ERROR_FAILED, "cannot start a thread: %m");
        free(server);
        return NULL;
    }
    if (server_reload_tokens(server, error) && start_daemon(server, params->http, error))
        return server;
    server_stop(server);
    return NULL;
}

void server_release(struct server *server)
{
    server->held = false;
    semaphore_release(&server->semaphores[SEMAPHORE_START]);
}

const char *server_url(const struct server *server)
{
    return server->url;
}

bool server_reload_tokens(struct server *server, struct error *error)
{
    return tokens_load(&server->tokens, server->token_directory, error);
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    for (int i = 0; i < SEMAPHORE_COUNT; i++)
        semaphore_close(&server->semaphores[i]);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    pthread_mutex_lock(&server->stop_mutex);
    server->stopping = true;
    pthread_cond_signal(&server->stop_signal);
    pthread_mutex_unlock(&server->stop_mutex);
    pthread_join(server->sweeper, NULL);
    cache_sweep(&server->cache, INFINITY);
    free(server->tokens.named.items);
    free(server);
}
