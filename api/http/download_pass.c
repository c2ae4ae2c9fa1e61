/* The cookie is "EXPIRY.VIA.ID.USER.SIGNATURE", with the user in Base64. The id is empty unless it
 * stems from a named token. The signature also covers the address. */
#include "api/http/download_pass.h"

#include "api/http/router.h"
#include "base/text.h"

#include <inttypes.h>
#include <libavutil/avstring.h>
#include <libavutil/base64.h>
#include <libavutil/bprint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIFE_S = 3600, /* so that a download that broke off can be resumed */
    COOKIE_NAME_SIZE = 32,
    CLAIM_SIZE = 64 + AV_BASE64_SIZE(USER_NAME_SIZE),
};

/* Apart from a proxy's prefix, which the cookie's default path takes care of. It includes a key
 * that the page keeps as a cookie, and replaces at signing out. */
static bool hash_address(const struct request *request, char out[TOKEN_HASH_SIZE],
                         struct error *error)
{
    const struct request_target *target = &request->target;
    AVBPrint address;
    av_bprint_init(&address, 0, AV_BPRINT_SIZE_UNLIMITED);
    const char *key =
        MHD_lookup_connection_value(request->http, MHD_COOKIE_KIND, "vigil-download-key");
    av_bprintf(&address, "%s\n", key ? key : "");
    for (int i = 0; i < target->part_count; i++)
        av_bprintf(&address, "%s\r", target->parts[i]);
    for (int i = 0; i < target->parameter_count; i++)
        av_bprintf(&address, "%s\n%s\n", target->parameters[i].name, target->parameters[i].value);
    bool ok = av_bprint_is_complete(&address) ? token_hash(address.str, out, error)
                                              : error_no_memory(error);
    av_bprint_finalize(&address, NULL);
    return ok;
}

/* Each address has its own, so that downloads can run side by side. */
static void name_cookie(const char *address_hash, char out[COOKIE_NAME_SIZE])
{
    snprintf(out, COOKIE_NAME_SIZE, "vigil-download-%.12s", address_hash);
}

static bool sign(const struct request *request, const char *address_hash, const char *claim,
                 char out[TOKEN_SIZE], struct error *error)
{
    char text[16 + TOKEN_HASH_SIZE + CLAIM_SIZE];
    snprintf(text, sizeof text, "download.%s.%s", address_hash, claim);
    return tokens_sign(&request->server->tokens, text, out, error);
}

bool download_pass_issue(struct request *request, struct error *error)
{
    const struct caller *caller = &request->caller;
    char hash[TOKEN_HASH_SIZE], name[COOKIE_NAME_SIZE], claim[CLAIM_SIZE], signature[TOKEN_SIZE];
    char user[AV_BASE64_SIZE(USER_NAME_SIZE)];
    av_base64_encode(user, sizeof user, (const uint8_t *)caller->actor.user,
                     (int)strlen(caller->actor.user));
    snprintf(claim, sizeof claim, "%" PRId64 ".%s.%s.%s", (int64_t)request->now_s + LIFE_S,
             caller->actor.via, caller->token_id, user);
    if (!hash_address(request, hash, error) || !sign(request, hash, claim, signature, error))
        return false;
    name_cookie(hash, name);
    /* A proxy may end the TLS, so the browser's view counts. */
    const char *origin = request_header(request, "Origin");
    reply_header(request, "Set-Cookie", "%s=%s.%s; Max-Age=%d; HttpOnly; SameSite=Strict%s", name,
                 claim, signature, LIFE_S,
                 origin && av_strstart(origin, "https:", NULL) ? "; Secure" : "");
    return true;
}

/* `claim` was signed here, so it has its form. */
static bool read_claim(struct request *request, char *claim)
{
    int64_t expiry_s = strtoll(strsep(&claim, "."), NULL, 10);
    const char *via = strsep(&claim, "."), *id = strsep(&claim, ".");
    struct caller caller = {.role = request->route->role,
                            .actor.via = strcmp(via, "proxy") == 0 ? "proxy" : "token"};
    av_base64_decode((uint8_t *)caller.actor.user, claim, USER_NAME_SIZE - 1);
    /* The upper bound matters after the clock was set back. */
    if (expiry_s <= request->now_s || expiry_s > request->now_s + 2 * LIFE_S ||
        (id[0] && !tokens_find_named(&request->server->tokens, id, &caller)))
        return false;
    request->caller = caller;
    return true;
}

bool download_pass_accept(struct request *request)
{
    char hash[TOKEN_HASH_SIZE], name[COOKIE_NAME_SIZE], claim[CLAIM_SIZE];
    char given[TOKEN_SIZE] = {0}, expected[TOKEN_SIZE] = {0};
    if (!request->route || !request->route->takes_pass || !hash_address(request, hash, NULL))
        return false;
    name_cookie(hash, name);
    const char *pass = MHD_lookup_connection_value(request->http, MHD_COOKIE_KIND, name);
    const char *dot = pass ? strrchr(pass, '.') : NULL;
    return dot && span_copy((struct span){pass, dot}, claim, sizeof claim) &&
           span_copy(span_of(dot + 1), given, sizeof given) &&
           sign(request, hash, claim, expected, NULL) && token_equal(given, expected) &&
           read_claim(request, claim);
}
