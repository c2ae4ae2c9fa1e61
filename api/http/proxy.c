#include "api/http/proxy.h"

#include "base/text.h"
#include "config/values/networks.h"
#include "config/values/values.h"

#include <ctype.h>
#include <netdb.h>
#include <netinet/in.h>
#include <string.h>

void proxy_peer_address(const struct request *request, char out[PEER_ADDRESS_SIZE])
{
    const struct sockaddr *peer =
        MHD_get_connection_info(request->http, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    socklen_t size =
        peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
    if (getnameinfo(peer, size, out, PEER_ADDRESS_SIZE, NULL, 0, NI_NUMERICHOST) != 0)
        out[0] = '\0';
}

bool proxy_names_user(const struct request *request)
{
    const struct sign_on_settings *sign_on = &request->server->sign_on;
    if (!networks_hold(sign_on->proxies, request->caller.actor.address))
        return false;
    const char *user = request_header(request, sign_on->user_header);
    return user && !at_end(user);
}

struct header_search {
    const char *name, *value;
    int count;
};

static enum MHD_Result note_header(void *state, enum MHD_ValueKind kind, const char *name,
                                   const char *value)
{
    (void)kind;
    struct header_search *search = state;
    if (strcasecmp(name, search->name) == 0) {
        search->value = value;
        search->count++;
    }
    return MHD_YES;
}

/* A second one is the client's own, which the proxy has passed on. */
static const char *single_header(const struct request *request, const char *name,
                                 struct error *error)
{
    struct header_search search = {.name = name};
    MHD_get_connection_values(request->http, MHD_HEADER_KIND, note_header, &search);
    if (search.count == 1)
        return search.value;
    error_set(error, ERROR_INVALID, "the proxy must send %s once, and sent it %d times", name,
              search.count);
    return NULL;
}

bool proxy_identify(struct request *request, struct error *error)
{
    const struct sign_on_settings *sign_on = &request->server->sign_on;
    struct caller *caller = &request->caller;
    const char *user = single_header(request, sign_on->user_header, error);
    const char *role = user ? single_header(request, sign_on->role_header, error) : NULL;
    int role_index;
    if (!role)
        return false;
    if (!parse_choice(role, role_names, ROLE_COUNT, &role_index, error))
        return error_prefix(error, sign_on->role_header);
    bool fit = span_copy(span_trim(span_of(user)), caller->actor.user, USER_NAME_SIZE);
    for (const char *at = user; fit && *at; at++)
        fit = !iscntrl((unsigned char)*at);
    if (!fit)
        return error_set(error, ERROR_INVALID, "%s: expected at most %d bytes of printable text",
                         sign_on->user_header, USER_NAME_SIZE - 1);
    caller->actor.via = "proxy";
    caller->role = role_index;
    return true;
}
