/* The connection to the broker. Each attempt has a client of its own and sends every state again,
 * so nothing depends on what the broker or libmosquitto remembers. */
#include "base/clock.h"
#include "daemon/log.h"
#include "daemon/notify/channel.h"
#include "daemon/notify/mqtt_topics.h"

#include <curl/curl.h>

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEEP_ALIVE_S = 15,
    POLL_MS = 25,
    EVENTS_IN_FLIGHT = 16,
};

static const double REFRESH_S = 0.5;

struct session {
    struct channel *channel;
    const struct mqtt_settings *settings;
    struct mosquitto *client;
    struct mqtt_topics topics;
    bool connected, send_everything;
    double refresh_due_s;
    unsigned events_version;
    /* The broker confirms in order: `confirmed` of the `sent` events so far. */
    int sent, confirmed;
    int message_ids[EVENTS_IN_FLIGHT];
    int64_t sequences[EVENTS_IN_FLIGHT];
    int offline_id; /* of "offline"; 0 before it is sent and -1 once it is confirmed */
    char refusal[128];
};

static int publish_availability(struct session *session, const char *state, int *id)
{
    return mosquitto_publish(session->client, id, session->topics.availability, (int)strlen(state),
                             state, 1, true);
}

static void subscribe(struct session *session)
{
    const struct mqtt_settings *settings = session->settings;
    char filters[3][TOPIC_SIZE];
    snprintf(filters[0], TOPIC_SIZE, "%s/+/enabled/set", settings->topic_prefix);
    snprintf(filters[1], TOPIC_SIZE, "%s/+/%s/+/config", settings->discovery_prefix,
             session->topics.node);
    snprintf(filters[2], TOPIC_SIZE, "%s/status", settings->discovery_prefix);
    for (int i = 0; i < (settings->discovery ? 3 : 1); i++)
        mosquitto_subscribe(session->client, NULL, filters[i], 1);
    snprintf(filters[0], TOPIC_SIZE, "%s/+/available", settings->topic_prefix);
    if (session->channel->outlet->shard.count)
        mosquitto_subscribe(session->client, NULL, filters[0], 1);
}

static void on_connect(struct mosquitto *client, void *context, int code)
{
    (void)client;
    struct session *session = context;
    if (code) {
        snprintf(session->refusal, sizeof session->refusal, "%s", mosquitto_connack_string(code));
        return;
    }
    session->connected = session->send_everything = true;
    outlet_problem(session->channel->outlet, "");
    log_info("mqtt: connected");
}

static void on_publish(struct mosquitto *client, void *context, int id)
{
    (void)client;
    struct session *session = context;
    if (session->confirmed < session->sent && id == session->message_ids[session->confirmed])
        outlet_delivered(session->channel->outlet, session->sequences[session->confirmed++]);
    if (id == session->offline_id)
        session->offline_id = -1;
}

/* libmosquitto ends a payload with a zero byte. */
static bool says(const struct mosquitto_message *message, const char *word)
{
    char first[16], more;
    return message->payload && sscanf(message->payload, " %15s %c", first, &more) == 1 &&
           strcasecmp(first, word) == 0;
}

static void switch_camera(struct session *session, const struct mosquitto_message *message)
{
    struct outlet *outlet = session->channel->outlet;
    char name[NAME_SIZE];
    struct error error;
    if (!mqtt_topics_camera(&session->topics, message->topic, name) || !name_check(name, NULL) ||
        !shard_takes(outlet->shard, name))
        return;
    bool on = says(message, "ON");
    if (!on && !says(message, "OFF"))
        log_warning("mqtt: %s takes ON or OFF", message->topic);
    else if (supervisor_switch(outlet->supervisor, name, on, &error))
        log_info("mqtt: %s was switched %s", name, on ? "on" : "off");
    else
        log_warning("mqtt: cannot switch %s: %s", name, error.message);
    session->refresh_due_s = 0;
}

static void on_message(struct mosquitto *client, void *context,
                       const struct mosquitto_message *message)
{
    (void)client;
    struct session *session = context;
    const char *leaf = strrchr(message->topic, '/');
    if (!leaf)
        return;
    /* A retained command is an old one, and would blind the camera again at every connect. */
    if (message->retain) {
        if (strcmp(leaf, "/config") == 0)
            mqtt_topics_clear_stale(&session->topics, message);
        return;
    }
    if (strcmp(leaf, "/set") == 0)
        switch_camera(session, message);
    bool home_assistant_started = strcmp(leaf, "/status") == 0 && says(message, "online");
    /* During resharding, a stopping shard may have written the states of this one's cameras. */
    bool shard_stopped = strcmp(leaf, "/available") == 0 && says(message, "offline");
    session->send_everything |= home_assistant_started || shard_stopped;
}

static int publish_events(struct session *session)
{
    struct outlet *outlet = session->channel->outlet;
    if (session->confirmed < session->sent)
        return MOSQ_ERR_SUCCESS;
    char topic[TOPIC_SIZE];
    snprintf(topic, sizeof topic, "%s/events", session->settings->topic_prefix);
    struct log_entry entries[EVENTS_IN_FLIGHT];
    int count = outlet_read(outlet, 0, entries, EVENTS_IN_FLIGHT), result = MOSQ_ERR_SUCCESS;
    session->sent = session->confirmed = 0;
    for (int i = 0; i < count && !result; i++) {
        char *text = json_print(outlet_document(&entries[i], outlet->shard,
                                                session->channel->settings.http.public_url));
        result = text ? mosquitto_publish(session->client, &session->message_ids[i], topic,
                                          (int)strlen(text), text, 1, false)
                      : MOSQ_ERR_NOMEM;
        session->sequences[session->sent++] = entries[i].sequence;
        free(text);
    }
    return result;
}

static int publish_states(struct session *session)
{
    unsigned version = open_events_version();
    bool everything = session->send_everything, first = !session->topics.retained;
    if (!everything && version == session->events_version &&
        clock_monotonic_s() < session->refresh_due_s)
        return MOSQ_ERR_SUCCESS;
    session->events_version = version;
    session->refresh_due_s = clock_monotonic_s() + REFRESH_S;
    session->send_everything = false;
    if (!mqtt_topics_publish(&session->topics, everything))
        return MOSQ_ERR_NOMEM;
    if (first)
        subscribe(session);
    /* Last, so that nobody believes the states of an earlier run. */
    return everything ? publish_availability(session, "online", NULL) : MOSQ_ERR_SUCCESS;
}

/* In place of mosquitto_loop(), whose select() refuses a descriptor past 1,023. */
static int exchange(struct session *session)
{
    struct mosquitto *client = session->client;
    /* During a TLS handshake the client wants to write and cannot, so POLLOUT would spin. */
    bool writing = session->connected && mosquitto_want_write(client);
    struct pollfd wait = {mosquitto_socket(client), POLLIN | (writing ? POLLOUT : 0), 0};
    poll(&wait, 1, POLL_MS);
    /* The socket does not block, and TLS may need either direction for the other's sake. */
    int result = mosquitto_loop_read(client, 1);
    result = result ? result : mosquitto_loop_write(client, 1);
    return result ? result : mosquitto_loop_misc(client);
}

/* Returns when the connection fails, or once "offline" is confirmed. */
static int run_session(struct session *session)
{
    int result = MOSQ_ERR_SUCCESS;
    while (!result && !channel_out_of_time(session->channel) && session->offline_id >= 0) {
        bool stopping = channel_stopping(session->channel);
        if (session->connected && !session->offline_id) {
            result = publish_states(session);
            result = result ? result : publish_events(session);
            if (!result && stopping && session->confirmed == session->sent)
                result = publish_availability(session, "offline", &session->offline_id);
        }
        result = result ? result : exchange(session);
    }
    /* Without "offline" the socket just closes, and the broker sends the last will. */
    if (session->offline_id < 0)
        mosquitto_disconnect(session->client);
    return result;
}

/* The parts of the URL, decoded. NULL where one is missing. */
struct broker {
    char *host, *port, *username, *password;
    bool tls;
};

static bool parse_broker(const char *text, struct broker *out)
{
    *out = (struct broker){.tls = strncmp(text, "mqtts:", 6) == 0};
    CURLU *url = curl_url();
    if (url && !curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME)) {
        curl_url_get(url, CURLUPART_HOST, &out->host, 0);
        curl_url_get(url, CURLUPART_PORT, &out->port, 0);
        curl_url_get(url, CURLUPART_USER, &out->username, CURLU_URLDECODE);
        curl_url_get(url, CURLUPART_PASSWORD, &out->password, CURLU_URLDECODE);
    }
    curl_url_cleanup(url);
    return out->host != NULL;
}

static int create_client(struct session *session, const struct broker *broker)
{
    const struct mqtt_settings *settings = session->settings;
    struct shard shard = session->channel->outlet->shard;
    char id[NAME_SIZE + 16];
    if (shard.count)
        snprintf(id, sizeof id, "%s-%d", settings->client_id, shard.index);
    else
        snprintf(id, sizeof id, "%s", settings->client_id);
    struct mosquitto *client = session->client = mosquitto_new(id, true, session);
    if (!client)
        return MOSQ_ERR_NOMEM;
    session->topics.client = client;
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_publish_callback_set(client, on_publish);
    mosquitto_message_callback_set(client, on_message);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);

    const char *username = settings->username[0] ? settings->username : broker->username;
    const char *password = settings->password[0] ? settings->password : broker->password;
    int result =
        username ? mosquitto_username_pw_set(client, username, password) : MOSQ_ERR_SUCCESS;
    if (!result && broker->tls)
        result = settings->ca_file[0]
                     ? mosquitto_tls_set(client, settings->ca_file, NULL, NULL, NULL, NULL)
                     : mosquitto_int_option(client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
    return result ? result
                  : mosquitto_will_set(client, session->topics.availability, (int)strlen("offline"),
                                       "offline", 1, true);
}

static void report(struct session *session, const struct broker *broker, int result, int cause)
{
    const char *reason = session->refusal[0]        ? session->refusal
                         : result == MOSQ_ERR_ERRNO ? strerror(cause)
                         : result == MOSQ_ERR_EAI   ? "its name cannot be found"
                                                    : mosquitto_strerror(result);
    bool doubt_tls = broker->tls && !session->connected && !session->refusal[0] &&
                     (result == MOSQ_ERR_TLS || result == MOSQ_ERR_INVAL || cause == EPROTO);
    char text[256];
    snprintf(text, sizeof text, "%s the broker (%s)%s; retrying",
             session->connected ? "lost" : "cannot connect to", reason,
             doubt_tls ? "; check its certificate and ca_file" : "");
    outlet_problem(session->channel->outlet, text);
}

/* One connection, from start to end. Returns whether the broker accepted it. */
static bool attempt(struct channel *channel, const struct broker *broker)
{
    struct session session = {.channel = channel, .settings = &channel->settings.mqtt};
    mqtt_topics_init(&session.topics, session.settings, channel->outlet);
    int result = create_client(&session, broker), cause = 0;
    bool abandoned = false;
    if (!result) {
        char host[CONFIG_URL_SIZE]; /* without the brackets of an IPv6 address */
        const char *name = broker->host + (broker->host[0] == '[');
        snprintf(host, sizeof host, "%.*s", (int)strcspn(name, "]"), name);
        int port = broker->port ? (int)strtol(broker->port, NULL, 10) : broker->tls ? 8883 : 1883;
        channel_block(channel);
        result = mosquitto_connect(session.client, host, port, KEEP_ALIVE_S);
        cause = errno;
        abandoned = !channel_unblock(channel);
    }
    if (!result && !abandoned) {
        result = run_session(&session);
        cause = errno;
    }
    if (!channel_stopping(channel))
        report(&session, broker, result, cause);
    mosquitto_destroy(session.client);
    mqtt_topics_free(&session.topics);
    return session.connected;
}

static void initialize_library(void)
{
    mosquitto_lib_init();
}

void mqtt_run(struct channel *channel)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_library);
    struct broker broker;
    if (parse_broker(channel->settings.mqtt.url, &broker)) {
        int failures = 0;
        do {
            double began_s = clock_monotonic_s();
            /* Two daemons with one client id disconnect each other, so a short session is a
             * failure. */
            if (attempt(channel, &broker) && clock_monotonic_s() > began_s + KEEP_ALIVE_S)
                failures = 0;
        } while (channel_back_off(channel, failures++));
    } else {
        outlet_problem(channel->outlet, "the url cannot be read; put the login into username and "
                                        "password");
    }
    curl_free(broker.host);
    curl_free(broker.port);
    curl_free(broker.username);
    curl_free(broker.password);
}
