/* Posts each log entry, in order, and repeats it until the receiver answers 2xx.
 *
 * A 4xx may be about that one message, or about all of them, as when a secret is wrong; the status
 * does not say which. So later entries are offered meanwhile, and an entry is given up only if the
 * receiver takes one of those and then still refuses it. */
#include "base/clock.h"
#include "daemon/log.h"
#include "daemon/notify/channel.h"

#include <curl/curl.h>
#include <libavutil/avstring.h>
#include <libavutil/hmac.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REQUEST_TIMEOUT_S = 15,
    POLL_MS = 50,
};

struct webhook {
    struct channel *channel;
    CURLM *transfers; /* holds the connection from one request to the next */
    CURL *request;
    char problem[256];
    long status;
    int failures, refusals; /* of the oldest entry that waits */
    int64_t offered;        /* the newest entry that was refused ahead of its turn */
    int64_t taken_early;    /* the last that was taken ahead of its turn */
};

enum outcome {
    TAKEN,
    REFUSED,
    FAILED,  /* the receiver is away, broken or busy */
    STOPPED, /* the outlet may be gone */
};

static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes, (void)context;
    return size * count;
}

static bool prepare(struct webhook *webhook)
{
    const struct webhook_settings *settings = &webhook->channel->settings.webhook;
    CURL *request = webhook->request = curl_easy_init();
    webhook->transfers = curl_multi_init();
    /* Redirects are not followed, and a proxy from the environment is not used: the URL may hold a
     * secret, which goes to its own host only. */
    bool ok = request && webhook->transfers && !curl_easy_setopt(request, CURLOPT_PROXY, "") &&
              !curl_easy_setopt(request, CURLOPT_URL, settings->url) &&
              !curl_easy_setopt(request, CURLOPT_USERAGENT, "vigil/" VIGIL_VERSION) &&
              !curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L) &&
              !curl_easy_setopt(request, CURLOPT_TIMEOUT, (long)REQUEST_TIMEOUT_S) &&
              !curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard);
    if (ok && settings->ca_file[0])
        ok = !curl_easy_setopt(request, CURLOPT_CAINFO, settings->ca_file) &&
             !curl_easy_setopt(request, CURLOPT_CAPATH, NULL);
    return ok;
}

/* The time is signed along with the body, so that a receiver can refuse a replay. */
static bool sign(const char *secret, const char *timestamp, const char *body, char *out,
                 size_t size)
{
    AVHMAC *hmac = av_hmac_alloc(AV_HMAC_SHA256);
    if (!hmac)
        return false;
    uint8_t digest[32];
    av_hmac_init(hmac, (const uint8_t *)secret, strlen(secret));
    av_hmac_update(hmac, (const uint8_t *)timestamp, strlen(timestamp));
    av_hmac_update(hmac, (const uint8_t *)".", 1);
    av_hmac_update(hmac, (const uint8_t *)body, strlen(body));
    av_hmac_final(hmac, digest, sizeof digest);
    av_hmac_free(hmac);
    snprintf(out, size, "X-Vigil-Signature: sha256=");
    for (size_t i = 0; i < sizeof digest; i++)
        av_strlcatf(out, size, "%02x", digest[i]);
    return true;
}

static struct curl_slist *make_headers(const char *secret, int64_t sequence, const char *body)
{
    char timestamp[24], lines[4][128] = {"Content-Type: application/json"};
    snprintf(timestamp, sizeof timestamp, "%" PRId64, (int64_t)clock_wall_s());
    snprintf(lines[1], sizeof lines[1], "X-Vigil-Sequence: %" PRId64, sequence);
    snprintf(lines[2], sizeof lines[2], "X-Vigil-Timestamp: %s", timestamp);
    if (secret[0] && !sign(secret, timestamp, body, lines[3], sizeof lines[3]))
        return NULL;
    struct curl_slist *headers = NULL;
    for (int i = 0; i < 4 && lines[i][0]; i++) {
        struct curl_slist *longer = curl_slist_append(headers, lines[i]);
        if (!longer) {
            curl_slist_free_all(headers);
            return NULL;
        }
        headers = longer;
    }
    return headers;
}

static CURLcode transfer(struct webhook *webhook)
{
    if (curl_multi_add_handle(webhook->transfers, webhook->request) != CURLM_OK)
        return CURLE_OUT_OF_MEMORY;
    int running;
    while (curl_multi_perform(webhook->transfers, &running) == CURLM_OK && running &&
           !channel_out_of_time(webhook->channel))
        curl_multi_poll(webhook->transfers, NULL, 0, POLL_MS, NULL);
    const CURLMsg *message = curl_multi_info_read(webhook->transfers, &running);
    CURLcode result = message ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(webhook->transfers, webhook->request);
    return result;
}

/* Leaves webhook->problem empty when the receiver took it. Touches nothing of the outlet. */
static void post(struct webhook *webhook, int64_t sequence, const char *body)
{
    struct curl_slist *headers =
        body ? make_headers(webhook->channel->settings.webhook.secret, sequence, body) : NULL;
    curl_easy_setopt(webhook->request, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(webhook->request, CURLOPT_POSTFIELDS, body);
    CURLcode result = headers ? transfer(webhook) : CURLE_OUT_OF_MEMORY;
    curl_slist_free_all(headers);
    long status = 0;
    curl_easy_getinfo(webhook->request, CURLINFO_RESPONSE_CODE, &status);
    webhook->status = result == CURLE_OK ? status : 0;

    /* libcurl's fixed texts, because its detailed ones quote the URL. */
    webhook->problem[0] = '\0';
    if (result != CURLE_OK)
        snprintf(webhook->problem, sizeof webhook->problem, "cannot deliver (%s); retrying",
                 curl_easy_strerror(result));
    else if (status / 100 != 2)
        snprintf(webhook->problem, sizeof webhook->problem, "the receiver answered %ld%s; retrying",
                 status, status / 100 == 3 ? ", and redirects are not followed" : "");
}

static enum outcome send_entry(struct webhook *webhook, const struct log_entry *entry)
{
    struct channel *channel = webhook->channel;
    char *body = outlet_message(channel->outlet, entry);
    channel_block(channel);
    post(webhook, entry->sequence, body);
    free(body);
    if (!channel_unblock(channel) || (webhook->problem[0] && channel_stopping(channel)))
        return STOPPED;
    if (!webhook->problem[0])
        return TAKEN;
    long status = webhook->status;
    bool come_back_later = status == 408 || status == 425 || status == 429;
    return status / 100 == 4 && !come_back_later ? REFUSED : FAILED;
}

/* Offers one later entry. With none, waits for one or for the next retry, and offers nothing yet:
 * a receiver that was put right meanwhile must get the oldest first. False when stopping. */
static bool look_ahead(struct webhook *webhook, int64_t refused)
{
    struct channel *channel = webhook->channel;
    int64_t after = webhook->offered > refused ? webhook->offered : refused;
    struct log_entry later;
    if (outlet_read_after(channel->outlet, after, 0, &later, 1) <= 0) {
        double until_s = clock_monotonic_s() + channel_retry_s(webhook->failures++);
        while (!channel_stopping(channel) && clock_monotonic_s() < until_s &&
               outlet_read_after(channel->outlet, after, POLL_MS / 1000.0, &later, 1) <= 0) {
        }
        return !channel_stopping(channel);
    }
    enum outcome outcome = send_entry(webhook, &later);
    if (outcome == TAKEN)
        webhook->taken_early = later.sequence;
    if (outcome == REFUSED)
        webhook->offered = later.sequence;
    return outcome == FAILED ? channel_back_off(channel, webhook->failures++) : outcome != STOPPED;
}

/* One attempt at the oldest entry that waits. False when stopping. */
static bool attempt(struct webhook *webhook, const struct log_entry *entry)
{
    struct outlet *outlet = webhook->channel->outlet;
    enum outcome outcome =
        entry->sequence == webhook->taken_early ? TAKEN : send_entry(webhook, entry);
    if (outcome == STOPPED)
        return false;
    if (outcome == REFUSED && entry->sequence < webhook->taken_early) {
        log_warning("webhook: gave up message %" PRId64
                    ", as the receiver answers %ld to it and takes later ones",
                    entry->sequence, webhook->status);
        outlet->missed++;
    } else if (outcome != TAKEN) {
        outlet_problem(outlet, webhook->problem);
        /* A single refusal may come from one bad server among several. */
        return outcome == REFUSED && webhook->refusals++
                   ? look_ahead(webhook, entry->sequence)
                   : channel_back_off(webhook->channel, webhook->failures++);
    } else if (webhook->failures) {
        log_info("webhook: delivering again");
    }
    outlet_problem(outlet, "");
    webhook->failures = webhook->refusals = 0;
    webhook->offered = 0;
    outlet_delivered(outlet, entry->sequence);
    return true;
}

static void deliver(struct webhook *webhook)
{
    struct channel *channel = webhook->channel;
    for (bool going = true; going && !channel_out_of_time(channel);) {
        struct log_entry entry;
        bool stopping = channel_stopping(channel);
        going = outlet_read(channel->outlet, stopping ? 0 : POLL_MS / 1000.0, &entry, 1)
                    ? attempt(webhook, &entry)
                    : !stopping;
    }
}

static void initialize_library(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void webhook_run(struct channel *channel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_library);
    struct webhook webhook = {.channel = channel};
    if (prepare(&webhook))
        deliver(&webhook);
    else
        outlet_problem(channel->outlet, "libcurl cannot be set up; restart to try again");
    curl_easy_cleanup(webhook.request);
    curl_multi_cleanup(webhook.transfers);
}
