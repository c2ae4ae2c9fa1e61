#include "api/http/connections.h"

#include "base/clock.h"

#include <stdlib.h>
#include <sys/socket.h>

void connections_init(struct connections *connections, int limit)
{
    *connections = (struct connections){.mutex = PTHREAD_MUTEX_INITIALIZER, .limit = limit};
    TAILQ_INIT(&connections->list);
}

/* The connection's own thread wakes, finds the socket dead and cleans up. */
static void cut(struct connections *connections, struct http_connection *connection)
{
    shutdown(connection->socket, SHUT_RDWR);
    connection->cut = true;
    connections->count--;
}

static void make_room(struct connections *connections)
{
    struct http_connection *oldest = NULL;
    for (struct http_connection *each = TAILQ_FIRST(&connections->list); each;
         each = TAILQ_NEXT(each, link))
        if (each->waiting && !each->cut && (!oldest || each->deadline_s < oldest->deadline_s))
            oldest = each;
    if (oldest)
        cut(connections, oldest);
}

struct http_connection *connections_add(struct connections *connections, int socket, double wait_s)
{
    struct http_connection *connection = malloc(sizeof *connection);
    if (!connection)
        return NULL;
    *connection = (struct http_connection){
        .socket = socket, .deadline_s = clock_monotonic_s() + wait_s, .waiting = true};
    pthread_mutex_lock(&connections->mutex);
    if (connections->count >= connections->limit)
        make_room(connections);
    TAILQ_INSERT_TAIL(&connections->list, connection, link);
    connections->count++;
    pthread_mutex_unlock(&connections->mutex);
    return connection;
}

void connections_remove(struct connections *connections, struct http_connection *connection)
{
    pthread_mutex_lock(&connections->mutex);
    TAILQ_REMOVE(&connections->list, connection, link);
    connections->count -= !connection->cut;
    pthread_mutex_unlock(&connections->mutex);
    free(connection);
}

void connections_expect(struct connections *connections, struct http_connection *connection,
                        double within_s, bool waiting)
{
    double deadline_s = clock_monotonic_s() + within_s;
    pthread_mutex_lock(&connections->mutex);
    connection->deadline_s = deadline_s;
    connection->waiting = waiting;
    pthread_mutex_unlock(&connections->mutex);
}

void connections_cut_overdue(struct connections *connections)
{
    double now_s = clock_monotonic_s();
    pthread_mutex_lock(&connections->mutex);
    for (struct http_connection *each = TAILQ_FIRST(&connections->list); each;
         each = TAILQ_NEXT(each, link))
        if (!each->cut && each->deadline_s < now_s)
            cut(connections, each);
    pthread_mutex_unlock(&connections->mutex);
}

int connections_count(struct connections *connections)
{
    pthread_mutex_lock(&connections->mutex);
    int count = connections->count;
    pthread_mutex_unlock(&connections->mutex);
    return count;
}
