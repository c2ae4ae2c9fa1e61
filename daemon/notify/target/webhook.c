/* A message as an HTTP request, in each format; declared in sender.h. */
#include "base/clock.h"
#include "config/values/lists.h"
#include "daemon/notify/target/body.h"
#include "daemon/notify/target/filter.h"
#include "daemon/notify/target/sender.h"

#include <libavutil/hmac.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The time is signed along with the body, so that a receiver can refuse a replay. */
static void sign(struct sender *sender, const char *timestamp, const void *body, size_t size)
{
    const char *secret = sender->target->secret;
    AVHMAC *hmac = av_hmac_alloc(AV_HMAC_SHA256);
    sender->failed |= !hmac;
    if (!hmac)
        return;
    uint8_t digest[32];
    av_hmac_init(hmac, (const uint8_t *)secret, strlen(secret));
    av_hmac_update(hmac, (const uint8_t *)timestamp, strlen(timestamp));
    av_hmac_update(hmac, (const uint8_t *)".", 1);
    av_hmac_update(hmac, body, size);
    av_hmac_final(hmac, digest, sizeof digest);
    av_hmac_free(hmac);
    char hex[2 * sizeof digest + 1] = "";
    for (size_t i = 0; i < sizeof digest; i++)
        av_strlcatf(hex, sizeof hex, "%02x", digest[i]);
    sender_add_header(sender, "X-Vigil-Signature: sha256=%s", hex);
}

static enum outcome outcome_of(long status)
{
    if (status / 100 == 2)
        return OUTCOME_TAKEN;
    if (status / 100 == 5)
        return OUTCOME_BROKEN;
    bool come_back_later = status == 408 || status == 425 || status == 429;
    return status / 100 == 4 && !come_back_later ? OUTCOME_REFUSED : OUTCOME_AWAY;
}

/* Finishes the request. Without a `type`, its body is the sender's parts. */
static struct receipt post(struct sender *sender, const struct message *message, const char *type,
                           const void *body, size_t size)
{
    char timestamp[24];
    snprintf(timestamp, sizeof timestamp, "%" PRId64, (int64_t)clock_wall_s());
    if (type) {
        sender_add_header(sender, "Content-Type: %s", type);
        sender_set(sender, CURLOPT_POSTFIELDSIZE, (long)size);
        sender_set(sender, CURLOPT_POSTFIELDS, body);
    }
    sender_add_header(sender, "Expect:"); /* small receivers never say "100 Continue" */
    sender_add_header(sender, "X-Vigil-Sequence: %" PRId64, message->entry->sequence);
    sender_add_header(sender, "X-Vigil-Timestamp: %s", timestamp);
    if (type && sender->target->secret[0])
        sign(sender, timestamp, body, size);
    const char *headers = sender->target->headers;
    for (char header[TARGET_LIST_SIZE]; list_next(&headers, header, sizeof header);)
        sender_add_header(sender, "%s", header);

    struct receipt receipt;
    if (sender_finish(sender, &receipt) != CURLE_OK)
        return receipt;
    receipt.outcome = outcome_of(receipt.status);
    if (receipt.status / 100 == 3)
        av_strlcat(receipt.text, ", and redirects are not followed", sizeof receipt.text);
    return receipt;
}

/* Takes over `text`, which is NULL when memory ran out. */
static struct receipt post_text(struct sender *sender, const struct message *message,
                                const char *type, char *text)
{
    sender_begin(sender);
    sender->failed |= !text;
    struct receipt receipt = post(sender, message, type, text ? text : "", text ? strlen(text) : 0);
    free(text);
    return receipt;
}

static struct receipt post_form(struct sender *sender, const struct message *message)
{
    sender_begin(sender);
    sender->parts = curl_mime_init(sender->request);
    sender->failed |= !body_fill_form(sender->parts, sender->target->template, message);
    return post(sender, message, NULL, NULL, 0);
}

static void add_parameter(struct sender *sender, CURLU *url, const char *name, const char *value)
{
    char pair[2 * CONFIG_URL_SIZE];
    snprintf(pair, sizeof pair, "%s=%s", name, value);
    if (value[0])
        sender->failed |= curl_url_set(url, CURLUPART_QUERY, pair,
                                       CURLU_APPENDQUERY | CURLU_URLENCODE) != CURLUE_OK;
}

/* The words go into the query, which carries any text, where ntfy would decode a header. The
 * target's own headers and parameters come first for ntfy, so they win. */
static struct receipt post_to_ntfy(struct sender *sender, const struct message *message,
                                   const struct encoded *picture)
{
    sender_begin(sender);
    CURLU *url = curl_url();
    /* A URL that is not understood here stays set as text, and the transfer says what is wrong. */
    if (url && curl_url_set(url, CURLUPART_URL, sender->target->url, 0) == CURLUE_OK)
        sender_set(sender, CURLOPT_CURLU, url);
    sender->failed |= !url;
    char name[PICTURE_NAME_SIZE] = "";
    if (picture)
        body_picture_name(message, name);
    bool serious = seriousness_of(message->entry->event.type) >= SERIOUS_LOITERING;
    add_parameter(sender, url, "title", message_value(message, VALUE_TITLE));
    add_parameter(sender, url, "message", message_value(message, VALUE_MESSAGE));
    add_parameter(sender, url, "click", message_value(message, VALUE_LINK));
    add_parameter(sender, url, "priority", serious ? "high" : "");
    add_parameter(sender, url, "filename", name);
    struct receipt receipt =
        picture ? post(sender, message, "image/jpeg", picture->bytes, picture->size)
                : post(sender, message, "text/plain", "", 0);
    curl_url_cleanup(url);
    return receipt;
}

/* A server without an attachment cache answers 400, and one whose quota is used up 413. The alarm
 * matters more than its picture. */
static struct receipt send_to_ntfy(struct sender *sender, const struct message *message)
{
    const struct encoded *picture = message->picture.bytes ? &message->picture : NULL;
    struct receipt receipt = post_to_ntfy(sender, message, picture);
    if (picture && (receipt.status == 400 || receipt.status == 413)) {
        receipt = post_to_ntfy(sender, message, NULL);
        receipt.picture_left = receipt.outcome == OUTCOME_TAKEN;
    }
    return receipt;
}

struct receipt webhook_send(struct sender *sender, const struct message *message)
{
    const struct target_settings *target = sender->target;
    if (target->format == FORMAT_NTFY)
        return send_to_ntfy(sender, message);
    if (target->format == FORMAT_JSON)
        return post_text(sender, message, "application/json",
                         json_print(json_incref(message->document)));
    enum template_syntax syntax = template_syntax_of(target->content_type);
    if (syntax == SYNTAX_PARTS)
        return post_form(sender, message);
    return post_text(sender, message, target->content_type,
                     body_fill(span_of(target->template), syntax, message));
}
