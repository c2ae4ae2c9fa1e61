#include "api/http/access.h"

#include <libavutil/base64.h>
#include <string.h>

enum carrier {
    CARRIER_NONE,
    CARRIER_BEARER,
    CARRIER_BASIC,
    CARRIER_QUERY,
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

bool access_check(struct request *request, enum role needed)
{
    if (needed == ROLE_NONE)
        return true;
    enum carrier carrier = find_token(request);
    request->role = tokens_check(&request->server->tokens, request->token, request->now_s);
    /* Offering Basic to the page would make the browser open its own login box. */
    bool offer_basic =
        needed != ROLE_ADMIN && (carrier == CARRIER_NONE || carrier == CARRIER_BASIC);
    if (carrier == CARRIER_NONE)
        return challenge(request, offer_basic,
                         "send 'Authorization: Bearer TOKEN'; the tokens are in admin.token and "
                         "viewer.token in the storage directory");
    if (request->role == ROLE_NONE)
        return challenge(request, offer_basic, "the token is wrong or has expired");
    if (request->role == ROLE_ADMIN && carrier == CARRIER_QUERY)
        return challenge(request, false,
                         "addresses end up in logs, so ?token= takes the viewer token only");
    const char *refusal = NULL;
    if (request->role < needed)
        refusal = needed == ROLE_ADMIN ? "this token is read-only; use admin.token"
                                       : "a media token opens only pictures, clips and streams";
    /* A browser adds a remembered Basic login to requests that other sites make. */
    else if (needed == ROLE_ADMIN && carrier != CARRIER_BEARER)
        refusal = "writes take the token only as 'Authorization: Bearer TOKEN'";
    if (refusal)
        reply_refusal(request, MHD_HTTP_FORBIDDEN, "forbidden", refusal);
    return !refusal;
}
