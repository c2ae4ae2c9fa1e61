#include "api/http/access.h"

#include "api/http/download_pass.h"
#include "api/http/proxy.h"

#include <libavutil/base64.h>
#include <string.h>

enum carrier {
    CARRIER_NONE,
    CARRIER_BEARER,
    CARRIER_BASIC,
    CARRIER_QUERY,
    CARRIER_PASS,  /* a cookie for one download */
    CARRIER_PROXY, /* headers of single sign-on, in place of a token */
};

/* A token that is too long is left empty, and so is refused. */
static void keep_token(struct request *request, const char *token)
{
    size_t length = strlen(token);
    while (length && strchr(" \t", token[length - 1]))
        length--;
    if (length < TOKEN_SIZE)
        memcpy(request->token, token, length);
}

static const char *after_scheme(const char *header, const char *scheme)
{
    size_t length = strlen(scheme);
    if (!header || strncasecmp(header, scheme, length) != 0)
        return NULL;
    return header + length + strspn(header + length, " ");
}

static enum carrier find_token(struct request *request)
{
    const char *header = request_header(request, "Authorization"), *text;
    if ((text = after_scheme(header, "Bearer "))) {
        keep_token(request, text);
        return CARRIER_BEARER;
    }
    /* Before Basic, which a browser may be adding for a proxy in front. */
    if ((text = target_value(&request->target, "token"))) {
        keep_token(request, text);
        return CARRIER_QUERY;
    }
    if ((text = after_scheme(header, "Basic "))) {
        char login[4 * TOKEN_SIZE] = {0};
        av_base64_decode((uint8_t *)login, text, sizeof login - 1);
        const char *colon = strchr(login, ':');
        keep_token(request, colon ? colon + 1 : "");
        return CARRIER_BASIC;
    }
    return CARRIER_NONE;
}

static bool challenge(struct request *request, bool offer_basic, const char *message)
{
    reply_refusal(request, MHD_HTTP_UNAUTHORIZED, "unauthorized", message);
    reply_header(request, "WWW-Authenticate", "Bearer realm=\"vigil\"");
    if (offer_basic)
        reply_header(request, "WWW-Authenticate", "Basic realm=\"vigil\"");
    return false;
}

static bool forbid(struct request *request, const char *message)
{
    reply_refusal(request, MHD_HTTP_FORBIDDEN, "forbidden", message);
    return false;
}

/* Only a script can set it, and one from another site would need a permission that vigil never
 * gives. */
static bool comes_from_script(const struct request *request)
{
    return request_header(request, "X-Requested-With") != NULL;
}

/* The proxy may have signed somebody else in since. */
static bool has_own_pass(struct request *request)
{
    if (!download_pass_accept(request))
        return false;
    proxy_peer_address(request, request->caller.actor.address);
    struct caller owner = request->caller;
    struct error error;
    bool is_own = strcmp(owner.actor.via, "proxy") != 0 || !proxy_names_user(request) ||
                  (proxy_identify(request, &error) &&
                   strcmp(request->caller.actor.user, owner.actor.user) == 0);
    request->caller = is_own ? owner : (struct caller){0};
    return is_own;
}

/* A valid token comes first, so that a program behind the proxy keeps its own name and limit. */
static bool identify(struct request *request, enum role needed, enum carrier *carrier)
{
    struct caller *caller = &request->caller;
    *carrier = find_token(request);
    if (*carrier != CARRIER_BEARER && has_own_pass(request))
        *carrier = CARRIER_PASS;
    bool known = *carrier == CARRIER_PASS ||
                 tokens_identify(&request->server->tokens, request->token, request->now_s, caller);
    if (!known)
        *caller = (struct caller){0};
    proxy_peer_address(request, caller->actor.address);
    if (known)
        return true;
    if (proxy_names_user(request)) {
        struct error error;
        *carrier = CARRIER_PROXY;
        return proxy_identify(request, &error) || forbid(request, error.message);
    }
    /* Offering Basic to the page would make the browser open its own login box. */
    bool offer_basic = needed <= ROLE_VIEWER && !comes_from_script(request) &&
                       (*carrier == CARRIER_NONE || *carrier == CARRIER_BASIC);
    return challenge(request, offer_basic,
                     *carrier == CARRIER_NONE
                         ? "send 'Authorization: Bearer TOKEN'; the tokens are in admin.token and "
                           "viewer.token in the storage directory, or come from `vigil token add`"
                         : "the token is wrong or has expired");
}

static bool check_role(struct request *request, enum role needed, enum carrier carrier)
{
    enum role role = request->caller.role;
    if (role >= needed)
        return true;
    if (role == ROLE_MEDIA && needed == ROLE_VIEWER)
        return forbid(request, "a media token opens only pictures, clips and streams");
    if (role == ROLE_VIEWER && carrier == CARRIER_PROXY)
        return forbid(request, "the proxy signed you in as a viewer, who may only read");
    if (role == ROLE_OPERATOR)
        return forbid(request, "an operator may review and arm; this needs an admin");
    return forbid(request, needed == ROLE_ADMIN
                               ? "this token is read-only; use admin.token or another admin's"
                               : "this token is read-only; use admin.token or an operator's");
}

/* A browser adds a remembered Basic login, or a proxy's cookie, to requests that other sites make.
 */
static bool check_intent(struct request *request, enum carrier carrier)
{
    if (carrier == CARRIER_PROXY)
        return comes_from_script(request) ||
               forbid(request, "with single sign-on, this route needs an X-Requested-With header");
    return carrier == CARRIER_BEARER || carrier == CARRIER_PASS ||
           forbid(request, "this route takes the token only as 'Authorization: Bearer TOKEN'");
}

bool access_check(struct request *request, enum role needed)
{
    enum carrier carrier;
    if (needed == ROLE_NONE)
        return true;
    if (!identify(request, needed, &carrier))
        return false;
    if (request->caller.role > ROLE_VIEWER && carrier == CARRIER_QUERY)
        return challenge(request, false,
                         "addresses end up in logs, so ?token= takes a viewer token only");
    return check_role(request, needed, carrier) &&
           (needed <= ROLE_VIEWER || check_intent(request, carrier));
}
