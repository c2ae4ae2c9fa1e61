/* Deadlines for clients. libmicrohttpd's own timeout counts idle time only, so a client that
 * trickles bytes would keep its connection for ever. Any thread. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

struct http_connection {
    TAILQ_ENTRY(http_connection) link;
    int socket;
    double deadline_s; /* monotonic */
    bool waiting;      /* for a request: it may be closed to make room */
    bool cut;
};

struct connections {
    pthread_mutex_t mutex;
    TAILQ_HEAD(, http_connection) list;
    int count; /* of those not cut */
    int limit;
};

void connections_init(struct connections *connections, int limit);

/* At the limit this first cuts the waiting connection that is nearest its deadline. */
struct http_connection *connections_add(struct connections *connections, int socket, double wait_s);
/* Before the socket is closed. */
void connections_remove(struct connections *connections, struct http_connection *connection);

/* Cuts the connection `within_s` from now, which may be infinite, unless this is called again. */
void connections_expect(struct connections *connections, struct http_connection *connection,
                        double within_s, bool waiting);

void connections_cut_overdue(struct connections *connections);
int connections_count(struct connections *connections);
