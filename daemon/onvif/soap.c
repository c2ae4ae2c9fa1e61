#include "daemon/onvif/soap.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/onvif/replies.h"

#include <curl/curl.h>
#include <errno.h>
#include <libavutil/base64.h>
#include <libavutil/mem.h>
#include <libavutil/sha.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>

#define WSS "http://docs.oasis-open.org/wss/2004/01/oasis-200401-wss-"

enum {
    CONNECT_TIMEOUT_S = 5,
    CALL_TIMEOUT_S = 20, /* a recorder lists its profiles slowly */
    MAX_REWINDS = 3,     /* for a dropped connection, a challenge and a stale nonce */
    TOKEN_SIZE = 4096,
    REQUEST_SIZE = 8192,
    NONCE_BYTES = 16,
    SHA1_BYTES = 20,
};

struct soap_exchange {
    struct soap_client *client;
    /* libcurl 7.88 may use freed memory on a handle's second reply, if that is malformed. */
    CURL *connection;
    bool may_log_in;
    char request[REQUEST_SIZE];
    size_t token_at, sent;
    int rewinds;
    AVBPrint answer;
};

char *soap_escape(const char *text)
{
    char *escaped = NULL;
    return av_escape(&escaped, text, NULL, AV_ESCAPE_MODE_XML, 0) >= 0 ? escaped : NULL;
}

/* WS-Security's UsernameToken. Its length depends on the username alone. */
static bool make_token(const struct soap_client *client, char token[static TOKEN_SIZE])
{
    uint8_t nonce[NONCE_BYTES], digest[SHA1_BYTES];
    char created[32], nonce_text[AV_BASE64_SIZE(NONCE_BYTES)],
        digest_text[AV_BASE64_SIZE(SHA1_BYTES)];
    time_t now = (time_t)(clock_wall_s() + client->clock_offset_s);
    struct tm utc;
    struct AVSHA *sha = av_sha_alloc();
    char *username = soap_escape(client->settings->username);
    bool made = sha && username && getentropy(nonce, sizeof nonce) == 0 && gmtime_r(&now, &utc);
    if (made) {
        const char *password = client->settings->password;
        strftime(created, sizeof created, "%Y-%m-%dT%H:%M:%SZ", &utc);
        av_sha_init(sha, 8 * SHA1_BYTES);
        av_sha_update(sha, nonce, sizeof nonce);
        av_sha_update(sha, (const uint8_t *)created, strlen(created));
        av_sha_update(sha, (const uint8_t *)password, strlen(password));
        av_sha_final(sha, digest);
        snprintf(token, TOKEN_SIZE,
                 "<s:Header><wsse:Security xmlns:wsse=\"" WSS "wssecurity-secext-1.0.xsd\" "
                 "xmlns:wsu=\"" WSS "wssecurity-utility-1.0.xsd\"><wsse:UsernameToken>"
                 "<wsse:Username>%s</wsse:Username>"
                 "<wsse:Password Type=\"" WSS "username-token-profile-1.0#PasswordDigest\">%s"
                 "</wsse:Password>"
                 "<wsse:Nonce EncodingType=\"" WSS "soap-message-security-1.0#Base64Binary\">%s"
                 "</wsse:Nonce><wsu:Created>%s</wsu:Created>"
                 "</wsse:UsernameToken></wsse:Security></s:Header>",
                 username, av_base64_encode(digest_text, sizeof digest_text, digest, sizeof digest),
                 av_base64_encode(nonce_text, sizeof nonce_text, nonce, sizeof nonce), created);
    }
    av_free(sha);
    av_free(username);
    return made;
}

/* A fresh token for each sending, as a camera takes a nonce only once. */
static bool start_sending(struct soap_exchange *exchange)
{
    char token[TOKEN_SIZE];
    exchange->sent = 0;
    if (!exchange->may_log_in || !exchange->client->logging_in)
        return true;
    if (!make_token(exchange->client, token))
        return false;
    memcpy(exchange->request + exchange->token_at, token, strlen(token));
    return true;
}

/* libcurl repeats a request at the same length, so blanks hold the token's place until then. */
static bool write_request(struct soap_exchange *exchange, const struct soap_call *call)
{
    char token[TOKEN_SIZE] = "";
    if (exchange->may_log_in && !make_token(exchange->client, token))
        return false;
    exchange->token_at =
        av_strlcpy(exchange->request,
                   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>"
                   "<s:Envelope xmlns:s=\"http://www.w3.org/2003/05/soap-envelope\""
                   " xmlns:tt=\"http://www.onvif.org/ver10/schema\">",
                   REQUEST_SIZE);
    av_strlcatf(exchange->request, REQUEST_SIZE,
                "%*s<s:Body><%s xmlns=\"http://www.onvif.org/%s\">%s</%s></s:Body></s:Envelope>",
                (int)strlen(token), "", call->operation, call->wsdl,
                call->arguments ? call->arguments : "", call->operation);
    return true;
}

static size_t give_request(char *out, size_t size, size_t count, void *context)
{
    struct soap_exchange *exchange = context;
    size_t length = MIN(size * count, strlen(exchange->request + exchange->sent));
    memcpy(out, exchange->request + exchange->sent, length);
    exchange->sent += length;
    return length;
}

/* libcurl is about to send the request again, after a digest challenge or a dropped connection. */
static int rewind_request(void *context, curl_off_t offset, int origin)
{
    (void)offset, (void)origin;
    struct soap_exchange *exchange = context;
    long status = 0;
    curl_easy_getinfo(exchange->connection, CURLINFO_RESPONSE_CODE, &status);
    exchange->client->logging_in |= exchange->may_log_in && status == 401;
    return ++exchange->rewinds <= MAX_REWINDS && start_sending(exchange) ? CURL_SEEKFUNC_OK
                                                                         : CURL_SEEKFUNC_FAIL;
}

static size_t take_answer(char *bytes, size_t size, size_t count, void *context)
{
    AVBPrint *answer = context;
    av_bprint_append_data(answer, bytes, size * count);
    return av_bprint_is_complete(answer) ? size * count : 0;
}

static void set_options(struct soap_exchange *exchange, const char *url, struct curl_slist *headers)
{
    CURL *connection = exchange->connection;
    const struct camera_settings *settings = exchange->client->settings;
    curl_easy_setopt(connection, CURLOPT_URL, url);
    curl_easy_setopt(connection, CURLOPT_PROXY, "");
    curl_easy_setopt(connection, CURLOPT_USERAGENT, "vigil/" VIGIL_VERSION);
    curl_easy_setopt(connection, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(connection, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_S);
    curl_easy_setopt(connection, CURLOPT_TIMEOUT, (long)CALL_TIMEOUT_S);
    curl_easy_setopt(connection, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(connection, CURLOPT_POST, 1L);
    curl_easy_setopt(connection, CURLOPT_POSTFIELDSIZE, (long)strlen(exchange->request));
    curl_easy_setopt(connection, CURLOPT_READFUNCTION, give_request);
    curl_easy_setopt(connection, CURLOPT_READDATA, exchange);
    curl_easy_setopt(connection, CURLOPT_SEEKFUNCTION, rewind_request);
    curl_easy_setopt(connection, CURLOPT_SEEKDATA, exchange);
    curl_easy_setopt(connection, CURLOPT_WRITEFUNCTION, take_answer);
    curl_easy_setopt(connection, CURLOPT_WRITEDATA, &exchange->answer);
    /* Without CURLAUTH_ONLY libcurl first posts an empty body, which cameras answer with a fault.
     */
    curl_easy_setopt(connection, CURLOPT_HTTPAUTH, CURLAUTH_DIGEST | CURLAUTH_ONLY);
    curl_easy_setopt(connection, CURLOPT_USERNAME,
                     exchange->may_log_in ? settings->username : NULL);
    curl_easy_setopt(connection, CURLOPT_PASSWORD,
                     exchange->may_log_in ? settings->password : NULL);
    curl_easy_setopt(connection, CURLOPT_SSL_VERIFYPEER, (long)settings->tls_verify);
    curl_easy_setopt(connection, CURLOPT_SSL_VERIFYHOST, settings->tls_verify ? 2L : 0L);
    if (settings->ca_file[0]) {
        curl_easy_setopt(connection, CURLOPT_CAINFO, settings->ca_file);
        curl_easy_setopt(connection, CURLOPT_CAPATH, NULL);
    }
}

static CURLcode post(struct soap_exchange *exchange, const struct soap_call *call)
{
    if (!(exchange->connection = curl_easy_init()))
        return CURLE_OUT_OF_MEMORY;
    char url[CONFIG_URL_SIZE], type[256];
    if (!endpoint_format(call->service, url))
        return CURLE_URL_MALFORMAT;
    snprintf(type, sizeof type,
             "Content-Type: application/soap+xml; charset=utf-8; "
             "action=\"http://www.onvif.org/%s/%s\"",
             call->wsdl, call->operation);
    struct curl_slist *headers = curl_slist_append(NULL, type);
    CURLcode result = CURLE_OUT_OF_MEMORY;
    if (headers && curl_slist_append(headers, "Expect:") && write_request(exchange, call) &&
        start_sending(exchange)) {
        set_options(exchange, url, headers);
        result = curl_easy_perform(exchange->connection);
    }
    curl_slist_free_all(headers);
    return result;
}

static bool transfer_error(const struct soap_exchange *exchange, const char *peer, CURLcode result,
                           struct error *error)
{
    struct soap_client *client = exchange->client;
    long cause = 0;
    curl_easy_getinfo(exchange->connection, CURLINFO_OS_ERRNO, &cause);
    if (result == CURLE_COULDNT_CONNECT && cause == ECONNREFUSED) {
        client->outcome = SOAP_PORT_CLOSED;
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s refused the connection; check the port, and turn on ONVIF in the "
                         "camera's settings",
                         peer);
    }
    if (result == CURLE_WRITE_ERROR)
        return error_set(error, ERROR_TOO_LARGE, "%s sent a reply of over %d MiB", peer,
                         SOAP_MAX_REPLY_BYTES >> 20);
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return error_set(error, ERROR_UNAVAILABLE,
                         "%s has a certificate that is not trusted; give --set ca_file=FILE, or "
                         "--set tls_verify=off",
                         peer);
    if (result != CURLE_COULDNT_RESOLVE_HOST && result != CURLE_COULDNT_CONNECT &&
        result != CURLE_OPERATION_TIMEDOUT)
        return error_set(error, ERROR_UNAVAILABLE, "%s does not speak ONVIF (%s); check the port",
                         peer, curl_easy_strerror(result));
    client->outcome = SOAP_UNREACHABLE;
    return error_set(
        error, ERROR_UNAVAILABLE,
        "%s cannot be reached (%s); check the address and port, and the camera's power "
        "and network",
        peer, curl_easy_strerror(result));
}

static const xmlNode *judge_answer(const struct soap_exchange *exchange,
                                   const struct soap_call *call, const char *peer,
                                   struct error *error)
{
    struct soap_client *client = exchange->client;
    long status = 0;
    struct curl_header *date;
    curl_easy_getinfo(exchange->connection, CURLINFO_RESPONSE_CODE, &status);
    if (curl_easy_header(exchange->connection, "Date", 0, CURLH_HEADER, -1, &date) == CURLHE_OK)
        client->http_date_s = MAX(0, curl_getdate(date->value, NULL));

    const xmlNode *body = xml_find(xmlDocGetRootElement(client->reply), "Body");
    char reason[ONVIF_TEXT_SIZE];
    bool wants_login, fault = onvif_read_fault(body, &wants_login, reason);
    if (wants_login || status == 401 || status == 403) {
        client->outcome = SOAP_WANTS_LOGIN;
        error_set(error, ERROR_UNAVAILABLE, "%s %s", peer,
                  client->logging_in ? "refused the username or password; many cameras need a "
                                       "separate ONVIF user, made in their settings"
                                     : "needs a login");
    } else if (fault) {
        error_set(error, ERROR_FAILED, "%s answered %s with a fault: %s", peer, call->operation,
                  reason);
    } else if (status / 100 == 3) {
        error_set(error, ERROR_FAILED,
                  "%s redirects elsewhere, which is not followed; if it wants HTTPS, start the "
                  "address with https://",
                  peer);
    } else if (!body) {
        error_set(error, ERROR_FAILED,
                  "%s does not speak ONVIF (HTTP %ld, and no well-formed SOAP); turn it on in the "
                  "camera's settings and check the port, or give the stream's URL",
                  peer, status);
    } else {
        return body;
    }
    return NULL;
}

static const xmlNode *send_once(struct soap_client *client, const struct soap_call *call,
                                bool may_log_in, struct error *error)
{
    xmlFreeDoc(client->reply);
    client->reply = NULL;
    client->outcome = SOAP_ANSWERED;
    client->http_date_s = 0;
    struct soap_exchange exchange = {client, .may_log_in = may_log_in};
    av_bprint_init(&exchange.answer, 0, SOAP_MAX_REPLY_BYTES + 1);
    CURLcode result = post(&exchange, call);
    if (result == CURLE_OK)
        client->reply = xml_read_envelope(exchange.answer.str, exchange.answer.len);
    av_bprint_finalize(&exchange.answer, NULL);

    char peer[CONFIG_TEXT_SIZE + 16];
    snprintf(peer, sizeof peer, "%s:%d", call->service->host, endpoint_port(call->service));
    const xmlNode *body = NULL;
    if (result == CURLE_OK || exchange.rewinds > MAX_REWINDS)
        body = judge_answer(&exchange, call, peer, error);
    else
        transfer_error(&exchange, peer, result, error);
    curl_easy_cleanup(exchange.connection);
    return body;
}

const xmlNode *soap_send(struct soap_client *client, const struct soap_call *call,
                         struct error *error)
{
    bool may_log_in = !call->anonymous && client->settings->username[0];
    const xmlNode *body = send_once(client, call, may_log_in, error);
    if (client->outcome != SOAP_WANTS_LOGIN || !may_log_in || client->logging_in)
        return body;
    client->logging_in = true; /* it made no digest challenge, so it wants the token alone */
    return send_once(client, call, may_log_in, error);
}

void soap_close(struct soap_client *client)
{
    xmlFreeDoc(client->reply);
}
