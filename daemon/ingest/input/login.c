#include "daemon/ingest/input/login.h"

#include "config/settings.h"
#include "daemon/ingest/input/headers.h"

#include <libavutil/base64.h>
#include <libavutil/hash.h>

#include <stdio.h>
#include <string.h>
#include <sys/random.h>

enum {
    HEX_SIZE = 2 * AV_HASH_MAX_SIZE + 1
};

static bool is_session_algorithm(const char *algorithm)
{
    return av_stristr(algorithm, "-sess") != NULL;
}

/* FFmpeg's name for a digest algorithm's hash, or NULL. */
static const char *hash_of(const char *algorithm)
{
    static const char *const names[][2] = {{"", "MD5"},
                                           {"MD5", "MD5"},
                                           {"SHA-256", "SHA256"},
                                           {"SHA256", "SHA256"},
                                           {"SHA-512-256", "SHA512/256"}};
    struct span name = span_of(algorithm);
    if (is_session_algorithm(algorithm))
        name.end -= strlen("-sess");
    for (int i = 0; i < COUNT_OF(names); i++)
        if (span_is(name, names[i][0]))
            return names[i][1];
    return NULL;
}

/* Takes the text up to one of `stops`, after any blanks and commas. */
static struct span take_word(struct span *text, const char *stops)
{
    while (text->start < text->end && strchr(" \t,", *text->start))
        text->start++;
    const char *start = text->start;
    while (text->start < text->end && !strchr(stops, *text->start))
        text->start++;
    return (struct span){start, text->start};
}

static bool take_letter(struct span *text, char letter)
{
    *text = span_trim(*text);
    bool found = text->start < text->end && *text->start == letter;
    text->start += found;
    return found;
}

/* A word or a quoted string; returns whether it was the latter. What does not fit is cut, and the
 * camera then refuses the answer. */
static bool take_value(struct span *text, char *out, size_t size)
{
    bool quoted = take_letter(text, '"');
    size_t length = 0;
    for (; text->start < text->end && !strchr(quoted ? "\"" : " \t,", *text->start);
         text->start++) {
        text->start += quoted && *text->start == '\\' && span_length(*text) > 1;
        if (length + 1 < size && (unsigned char)*text->start >= ' ')
            out[length++] = *text->start;
    }
    take_letter(text, '"');
    if (size)
        out[length] = '\0';
    return quoted;
}

/* Takes parameters up to the next scheme, as one header may hold several challenges. */
static void take_parameters(struct span *text, struct login_challenge *out)
{
    const struct {
        const char *name;
        char *value;
        size_t size;
    } fields[] = {{"realm", out->realm, sizeof out->realm},
                  {"nonce", out->nonce, sizeof out->nonce},
                  {"nextnonce", out->nonce, sizeof out->nonce},
                  {"opaque", out->opaque, sizeof out->opaque},
                  {"algorithm", out->algorithm, sizeof out->algorithm},
                  {"qop", out->qop, sizeof out->qop},
                  {"stale", out->stale, sizeof out->stale},
                  {0}};
    for (struct span rest = *text;; *text = rest) {
        struct span name = take_word(&rest, " \t,=");
        if (!take_letter(&rest, '='))
            return;
        int i = 0;
        while (fields[i].name && !span_is(name, fields[i].name))
            i++;
        if (take_value(&rest, fields[i].value, fields[i].size) && span_is(name, "algorithm"))
            out->quotes_algorithm = true;
    }
}

static bool offers_plain_qop(const struct login_challenge *challenge)
{
    for (struct span rest = span_of(challenge->qop); rest.start < rest.end;)
        if (span_is(take_word(&rest, " \t,"), "auth"))
            return true;
    return !challenge->qop[0];
}

/* It goes into a message, so it must look like a name. */
static void note_unknown(struct login *login, struct span method)
{
    char *name = login->unknown_method;
    if (!span_copy(method, name, sizeof login->unknown_method))
        return;
    for (; *name; name++)
        if (!av_isdigit(*name) && (av_tolower(*name) < 'a' || av_tolower(*name) > 'z'))
            *name = '-';
}

static bool uses_md5(const struct login_challenge *digest)
{
    return strcmp(hash_of(digest->algorithm), "MD5") == 0;
}

/* Digest before basic. Of several digests MD5, which nearly every client sends, because a camera
 * may offer another and then refuse it; or else the first, which the camera prefers. */
static bool is_preferred(const struct login_challenge *offer, const struct login_challenge *best)
{
    if (offer->scheme == LOGIN_DIGEST && best->scheme == LOGIN_DIGEST)
        return uses_md5(offer) && !uses_md5(best);
    return offer->scheme > best->scheme;
}

static struct login_challenge choose_challenge(struct login *login, struct span headers)
{
    struct login_challenge best = {0};
    for (struct span text; header_next(&headers, "WWW-Authenticate", &text);) {
        for (struct span scheme; span_length(scheme = take_word(&text, " \t,")) > 0;) {
            struct login_challenge offer = {0};
            take_parameters(&text, &offer);
            if (span_is(scheme, "Basic"))
                offer.scheme = LOGIN_BASIC;
            else if (!span_is(scheme, "Digest"))
                note_unknown(login, scheme);
            else if (!hash_of(offer.algorithm))
                note_unknown(login, span_of(offer.algorithm));
            else if (!offers_plain_qop(&offer))
                note_unknown(login, span_of(offer.qop));
            else
                offer.scheme = LOGIN_DIGEST;
            if (is_preferred(&offer, &best))
                best = offer;
        }
    }
    if (best.scheme)
        login->unknown_method[0] = '\0';
    return best;
}

bool login_challenged(struct login *login, struct span headers)
{
    struct login_challenge offer = choose_challenge(login, headers);
    if (!offer.scheme || (!login->username[0] && !login->password[0]))
        return false;
    if (login->challenge.scheme) {
        /* Not every camera says "stale" when a nonce has expired. */
        bool expired = span_is(span_of(offer.stale), "true") ||
                       (login->accepted && strcmp(offer.nonce, login->challenge.nonce) != 0);
        login->accepted = false;
        if (!expired || login->renewed)
            return false;
        login->renewed = true;
    }
    login->challenge = offer;
    login->uses = 0;
    return true;
}

void login_passed(struct login *login, struct span headers)
{
    login->accepted = login->challenge.scheme != LOGIN_NONE;
    login->renewed = false;
    struct login_challenge next = {0};
    struct span text = header_find(headers, "Authentication-Info");
    take_parameters(&text, &next);
    if (next.nonce[0] && strcmp(next.nonce, login->challenge.nonce) != 0) {
        av_strlcpy(login->challenge.nonce, next.nonce, sizeof next.nonce);
        login->uses = 0;
    }
}

/* Of `parts`, which end at a NULL, with colons between them. `hex` may be one of them. */
static void hash_parts(struct AVHashContext *hash, char hex[static HEX_SIZE],
                       const char *const *parts)
{
    av_hash_init(hash);
    for (; *parts; parts++) {
        av_hash_update(hash, (const uint8_t *)*parts, strlen(*parts));
        if (parts[1])
            av_hash_update(hash, (const uint8_t *)":", 1);
    }
    av_hash_final_hex(hash, (uint8_t *)hex, HEX_SIZE);
}

#define HASH(hash, hex, ...) hash_parts(hash, hex, (const char *const[]){__VA_ARGS__, NULL})

static void append_quoted(AVBPrint *out, const char *before, const char *value)
{
    av_bprintf(out, "%s=\"", before);
    for (; *value; value++)
        av_bprintf(out, strchr("\"\\", *value) ? "\\%c" : "%c", *value);
    av_bprintf(out, "\"");
}

static bool append_digest(struct login *login, const char *method, const char *uri, AVBPrint *out)
{
    const struct login_challenge *challenge = &login->challenge;
    struct AVHashContext *hash;
    unsigned long long random;
    if (getrandom(&random, sizeof random, 0) < 0 ||
        av_hash_alloc(&hash, hash_of(challenge->algorithm)) < 0)
        return false;
    char count[9], cnonce[17], secret[HEX_SIZE], request[HEX_SIZE], response[HEX_SIZE];
    snprintf(count, sizeof count, "%08x", ++login->uses);
    snprintf(cnonce, sizeof cnonce, "%016llx", random);
    HASH(hash, secret, login->username, challenge->realm, login->password);
    if (is_session_algorithm(challenge->algorithm))
        HASH(hash, secret, secret, challenge->nonce, cnonce);
    HASH(hash, request, method, uri);
    if (challenge->qop[0])
        HASH(hash, response, secret, challenge->nonce, count, cnonce, "auth", request);
    else
        HASH(hash, response, secret, challenge->nonce, request);
    av_hash_freep(&hash);

    append_quoted(out, "Authorization: Digest username", login->username);
    append_quoted(out, ", realm", challenge->realm);
    append_quoted(out, ", nonce", challenge->nonce);
    append_quoted(out, ", uri", uri);
    append_quoted(out, ", response", response);
    /* The RFC forbids these quotes. But FFmpeg sends them with MD5, so cameras are made to take
     * them, and one that writes them may look for them. */
    const char *quote = uses_md5(challenge) || challenge->quotes_algorithm ? "\"" : "";
    if (challenge->algorithm[0])
        av_bprintf(out, ", algorithm=%s%s%s", quote, challenge->algorithm, quote);
    if (challenge->opaque[0])
        append_quoted(out, ", opaque", challenge->opaque);
    if (challenge->qop[0])
        av_bprintf(out, ", qop=%sauth%s, cnonce=\"%s\", nc=%s", quote, quote, cnonce, count);
    return true;
}

static void append_basic(const struct login *login, AVBPrint *out)
{
    char pair[2 * CONFIG_URL_SIZE], encoded[AV_BASE64_SIZE(sizeof pair)];
    snprintf(pair, sizeof pair, "%s:%s", login->username, login->password);
    av_base64_encode(encoded, sizeof encoded, (const uint8_t *)pair, (int)strlen(pair));
    av_bprintf(out, "Authorization: Basic %s", encoded);
}

bool login_authorize(struct login *login, const char *method, const char *uri, AVBPrint *out)
{
    if (login->challenge.scheme == LOGIN_BASIC)
        append_basic(login, out);
    return (login->challenge.scheme != LOGIN_DIGEST || append_digest(login, method, uri, out)) &&
           av_bprint_is_complete(out);
}
