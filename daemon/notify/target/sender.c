#include "daemon/notify/target/sender.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    REQUEST_TIMEOUT_S = 15,
    POLL_MS = 50,
};

static void initialize_library(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

struct receipt sender_send(struct sender *sender, const struct message *message)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_library);
    return sender->target->kind == TARGET_EMAIL ? email_send(sender, message)
                                                : webhook_send(sender, message);
}

void sender_close(struct sender *sender)
{
    curl_multi_cleanup(sender->transfers);
}

bool sender_wants_picture(const struct target_settings *target)
{
    bool wanted = target->kind == TARGET_EMAIL || target->format == FORMAT_NTFY;
    struct span rest = span_of(target->template), literal;
    for (int value; template_next(&rest, &literal, &value);)
        wanted |= value == VALUE_PICTURE;
    return wanted && target->picture;
}

static size_t discard(char *bytes, size_t size, size_t count, void *context)
{
    (void)bytes, (void)context;
    return size * count;
}

void sender_begin(struct sender *sender)
{
    const struct target_settings *target = sender->target;
    if (!sender->transfers)
        sender->transfers = curl_multi_init();
    sender->request = curl_easy_init();
    sender->failed = !sender->transfers || !sender->request;
    /* Redirects are not followed, and a proxy from the environment is not used: the URL may hold a
     * secret, which goes to its own host only. */
    sender_set(sender, CURLOPT_PROXY, "");
    sender_set(sender, CURLOPT_URL, target->url);
    sender_set(sender, CURLOPT_USERAGENT, "vigil/" VIGIL_VERSION);
    sender_set(sender, CURLOPT_NOSIGNAL, 1L);
    sender_set(sender, CURLOPT_TIMEOUT, (long)REQUEST_TIMEOUT_S);
    sender_set(sender, CURLOPT_WRITEFUNCTION, discard);
    if (target->ca_file[0]) {
        sender_set(sender, CURLOPT_CAINFO, target->ca_file);
        sender_set(sender, CURLOPT_CAPATH, NULL);
    }
}

void sender_add_line(struct sender *sender, struct curl_slist **list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line;
    struct curl_slist *longer = NULL;
    if (vasprintf(&line, format, arguments) >= 0) {
        longer = curl_slist_append(*list, line);
        free(line);
    }
    va_end(arguments);
    sender->failed |= !longer;
    *list = longer ? longer : *list;
}

static CURLcode transfer(struct sender *sender)
{
    if (sender->failed || curl_multi_add_handle(sender->transfers, sender->request) != CURLM_OK)
        return CURLE_OUT_OF_MEMORY;
    int running;
    while (curl_multi_perform(sender->transfers, &running) == CURLM_OK && running &&
           !(sender->out_of_time && sender->out_of_time(sender->context)))
        curl_multi_poll(sender->transfers, NULL, 0, POLL_MS, NULL);
    const CURLMsg *message = curl_multi_info_read(sender->transfers, &running);
    CURLcode result = message ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(sender->transfers, sender->request);
    return result;
}

CURLcode sender_finish(struct sender *sender, struct receipt *out)
{
    sender_set(sender, CURLOPT_HTTPHEADER, sender->headers);
    if (sender->parts)
        sender_set(sender, CURLOPT_MIMEPOST, sender->parts);
    CURLcode result = transfer(sender);
    *out = (struct receipt){.outcome = result == CURLE_OK ? OUTCOME_TAKEN : OUTCOME_AWAY};
    curl_easy_getinfo(sender->request, CURLINFO_RESPONSE_CODE, &out->status);
    /* libcurl's fixed texts, because its detailed ones quote the URL. So may a reply's body. */
    if (result == CURLE_OK)
        snprintf(out->text, sizeof out->text, "the receiver answered %ld", out->status);
    else
        snprintf(out->text, sizeof out->text, "cannot deliver (%s)", curl_easy_strerror(result));
    curl_easy_cleanup(sender->request);
    curl_mime_free(sender->parts);
    curl_slist_free_all(sender->headers);
    sender->request = NULL;
    sender->parts = NULL;
    sender->headers = NULL;
    return result;
}
