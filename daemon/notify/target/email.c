/* A message as a mail; declared in sender.h. */
#include "base/clock.h"
#include "config/values/addresses.h"
#include "config/values/lists.h"
#include "daemon/notify/target/body.h"
#include "daemon/notify/target/sender.h"

#include <libavutil/base64.h>

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* With its marks and "Subject: ", an encoded word of this many bytes fits a line of 76. */
    WORD_BYTES = 39,
    PLAIN_SUBJECT_BYTES = 69,
};

static bool is_plain(const char *text)
{
    for (const char *letter = text; *letter; letter++)
        if (!isascii((unsigned char)*letter))
            return false;
    return strlen(text) <= PLAIN_SUBJECT_BYTES && !strstr(text, "=?");
}

/* RFC 2047: words of whole characters, each on a line of its own. */
static void add_subject(struct sender *sender, const char *text)
{
    if (is_plain(text)) {
        sender_add_header(sender, "Subject: %s", text);
        return;
    }
    AVBPrint words;
    av_bprint_init(&words, 0, AV_BPRINT_SIZE_UNLIMITED);
    for (int length; *text; text += length) {
        length = (int)strnlen(text, WORD_BYTES);
        while ((text[length] & 0xC0) == 0x80)
            length--;
        char word[AV_BASE64_SIZE(WORD_BYTES)];
        av_bprintf(&words, "%s=?UTF-8?B?%s?=", words.len ? "\r\n " : "",
                   av_base64_encode(word, sizeof word, (const uint8_t *)text, length));
    }
    sender->failed |= !av_bprint_is_complete(&words);
    sender_add_header(sender, "Subject: %s", words.str);
    av_bprint_finalize(&words, NULL);
}

/* Returns the recipients, which the caller frees. */
static struct curl_slist *address(struct sender *sender, const struct message *message)
{
    const char *list = sender->target->from;
    char mailbox[CONFIG_TEXT_SIZE];
    list_next(&list, mailbox, sizeof mailbox);
    sender_set(sender, CURLOPT_MAIL_FROM, mailbox);
    sender_add_header(sender, "From: vigil <%s>", mailbox);
    /* The same at every attempt, so that a mailbox can drop a repeat. */
    sender_add_header(sender, "Message-ID: <vigil.%s.%s.%s%s>",
                      message_value(message, VALUE_CAMERA), message_value(message, VALUE_SEQUENCE),
                      message_value(message, VALUE_START_TIME), strchr(mailbox, '@'));
    struct curl_slist *recipients = NULL;
    char to[2 * TARGET_LIST_SIZE] = "";
    for (list = sender->target->to; list_next(&list, mailbox, sizeof mailbox);) {
        sender_add_line(sender, &recipients, "%s", mailbox);
        av_strlcatf(to, sizeof to, "%s%s", to[0] ? ",\r\n " : "", mailbox);
    }
    sender_set(sender, CURLOPT_MAIL_RCPT, recipients);
    sender_add_header(sender, "To: %s", to);
    return recipients;
}

static void write_mail(struct sender *sender, const struct message *message)
{
    char date[64];
    struct tm local = {0};
    localtime_r(&(time_t){(time_t)clock_wall_s()}, &local);
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S %z", &local);
    sender_add_header(sender, "Date: %s", date);
    sender_add_header(sender, "Auto-Submitted: auto-generated");
    add_subject(sender, message_value(message, VALUE_TITLE));

    sender->parts = curl_mime_init(sender->request);
    curl_mimepart *part = curl_mime_addpart(sender->parts);
    char *text =
        body_fill(span_of("{{title}}\r\n{{message}}\r\n{{link}}\r\n"), SYNTAX_PLAIN, message);
    sender->failed |= !text || curl_mime_data(part, text, CURL_ZERO_TERMINATED) ||
                      curl_mime_type(part, "text/plain; charset=utf-8") ||
                      curl_mime_encoder(part, "quoted-printable");
    free(text);
    if (message->picture.bytes) {
        part = curl_mime_addpart(sender->parts);
        sender->failed |=
            !body_attach(part, &message->picture, message) || curl_mime_encoder(part, "base64");
    }
}

static bool is_on_loopback(const char *text)
{
    CURLU *url = curl_url();
    char *host = NULL, place[CONFIG_URL_SIZE] = "";
    if (url && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
        curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK)
        snprintf(place, sizeof place, "%s:0", host);
    curl_free(host);
    curl_url_cleanup(url);
    struct listen_address parsed;
    return parse_listen_address(place, &parsed, NULL) && listen_address_is_loopback(&parsed);
}

static long tls_level(const struct target_settings *target)
{
    if (target->starttls != STARTTLS_AUTO)
        return target->starttls == STARTTLS_ON ? CURLUSESSL_ALL : CURLUSESSL_NONE;
    if (!is_on_loopback(target->url))
        return CURLUSESSL_ALL;
    /* A local relay offers a certificate that nobody can verify, and may need TLS for a login. */
    return target->username[0] || target->ca_file[0] ? CURLUSESSL_TRY : CURLUSESSL_NONE;
}

struct receipt email_send(struct sender *sender, const struct message *message)
{
    const struct target_settings *target = sender->target;
    sender_begin(sender);
    sender_set(sender, CURLOPT_USE_SSL, tls_level(target));
    sender_set(sender, CURLOPT_FORBID_REUSE, 1L); /* servers hang up on an idle client */
    if (target->username[0]) {
        sender_set(sender, CURLOPT_USERNAME, target->username);
        sender_set(sender, CURLOPT_PASSWORD, target->password);
    }
    struct curl_slist *recipients = address(sender, message);
    write_mail(sender, message);
    struct receipt receipt;
    CURLcode result = sender_finish(sender, &receipt);
    curl_slist_free_all(recipients);

    if (result == CURLE_USE_SSL_FAILED) {
        snprintf(receipt.text, sizeof receipt.text,
                 "the mail server offers no STARTTLS; use smtps://, or set starttls = off to send "
                 "in the clear");
    } else if (result == CURLE_LOGIN_DENIED && receipt.status / 100 != 4) {
        receipt.outcome = OUTCOME_LOGIN_DENIED;
        snprintf(receipt.text, sizeof receipt.text, "the mail server refuses the login");
    } else if (result != CURLE_OK && receipt.status >= 400) {
        /* In SMTP, 5xx is for good and 4xx for now. 421 closes the whole service. */
        receipt.outcome = receipt.status >= 500   ? OUTCOME_REFUSED
                          : receipt.status == 421 ? OUTCOME_AWAY
                                                  : OUTCOME_BROKEN;
        snprintf(receipt.text, sizeof receipt.text, "the receiver answered %ld", receipt.status);
    }
    return receipt;
}
