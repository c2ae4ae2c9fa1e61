/* The connection to the broker. Each attempt has a client of its own and sends every state again,
 * so nothing depends on what the broker or libmosquitto remembers. */
#include "api/json/audit.h"
#include "base/clock.h"
#include "config/values/values.h"
#include "daemon/log.h"
#include "daemon/notify/mqtt_events.h"

#include <curl/curl.h>
#include <mqtt_protocol.h>

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEEP_ALIVE_S = 15,
    POLL_MS = 25,
};

static const double REFRESH_S = 0.5, SAVE_S = 1;

struct session {
    struct channel *channel;
    const struct mqtt_settings *settings;
    struct mosquitto *client;
    struct mqtt_topics topics;
    struct mqtt_events events;
    int protocol;
    bool connected, send_everything;
    double refresh_due_s;
    unsigned events_version;
    int offline_id; /* of "offline"; 0 before it is sent and -1 once it is confirmed */
    int refusal;    /* the code with which the broker refused the connection */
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
    mosquitto_subscribe(session->client, NULL, session->topics.mode_command, 1);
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
    session->refusal = code;
    if (code)
        return;
    session->connected = session->send_everything = true;
    mqtt_pictures_reconnect(session->events.pictures);
    outlet_problem(session->channel->outlet, "");
    if (session->protocol == MQTT_PROTOCOL_V5)
        log_info("mqtt: connected");
    else
        log_warning("mqtt: connected with MQTT 3.1.1, in which a broker does not say when its "
                    "access list drops a message");
}

static void on_publish(struct mosquitto *client, void *context, int id, int reason,
                       const mosquitto_property *properties)
{
    (void)client, (void)properties;
    struct session *session = context;
    if (!mqtt_events_answer(&session->events, id, reason) && reason >= MQTT_RC_UNSPECIFIED)
        mqtt_topics_note_refusal(&session->topics, mosquitto_reason_string(reason));
    mqtt_pictures_answer(session->events.pictures, id);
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

/* Whoever sees the new state may rely on it after a power cut. */
static void finish_command(struct session *session, const struct mosquitto_message *message)
{
    if (!store_flush(session->channel->outlet->store, clock_monotonic_s() + SAVE_S))
        log_warning("mqtt: %s is in force, but not on disk yet", message->topic);
    session->refresh_due_s = 0;
}

static void set_mode(struct session *session, const struct mosquitto_message *message)
{
    const char *text = message->payload ? message->payload : "";
    int mode;
    struct error error;
    if (!parse_choice(text, arming_mode_names, MODE_COUNT, &mode, &error)) {
        log_warning("mqtt: %s: %s", message->topic, error.message);
        return;
    }
    store_set_mode(session->channel->outlet->store, mode, &(struct actor){.via = "mqtt"});
    finish_command(session, message);
}

static void switch_camera(struct session *session, const struct mosquitto_message *message)
{
    struct outlet *outlet = session->channel->outlet;
    char name[NAME_SIZE];
    struct error error;
    if (!mqtt_topics_camera(&session->topics, message->topic, name) || !name_check(name, NULL) ||
        !roster_takes(outlet->roster, name))
        return;
    bool on = says(message, "ON");
    if (!on && !says(message, "OFF")) {
        log_warning("mqtt: %s takes ON or OFF", message->topic);
    } else if (supervisor_switch(outlet->supervisor, name, on, &error)) {
        struct audit_entry entry = {.actor.via = "mqtt", .action = "camera.switch", .camera = name};
        audit_record(&outlet->history, entry, NULL, json_pack("{sb}", "on", on));
        finish_command(session, message);
        log_info("mqtt: %s was switched %s", name, on ? "on" : "off");
    } else {
        log_warning("mqtt: cannot switch %s: %s", name, error.message);
    }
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
    if (strcmp(message->topic, session->topics.mode_command) == 0)
        set_mode(session, message);
    else if (strcmp(leaf, "/set") == 0)
        switch_camera(session, message);
    bool home_assistant_started = strcmp(leaf, "/status") == 0 && says(message, "online");
    /* During resharding, a stopping shard may have written the states of this one's cameras. */
    bool shard_stopped = strcmp(leaf, "/available") == 0 && says(message, "offline");
    session->send_everything |= home_assistant_started || shard_stopped;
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
            result = result ? result : mqtt_events_publish(&session->events);
            if (!result && !stopping && mqtt_events_idle(&session->events))
                mqtt_pictures_catch_up(session->events.pictures, &session->topics);
            if (!result && stopping && mqtt_events_idle(&session->events))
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
    mosquitto_publish_v5_callback_set(client, on_publish);
    mosquitto_message_callback_set(client, on_message);
    mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, session->protocol);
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

static bool doubts_tls(const struct session *session, const struct broker *broker, int result,
                       int cause)
{
    return broker->tls && !session->connected && !session->refusal &&
           (result == MOSQ_ERR_TLS || result == MOSQ_ERR_INVAL || cause == EPROTO);
}

static void report(struct session *session, const struct broker *broker, int result, int cause)
{
    int code = session->refusal;
    const char *reason = code >= MQTT_RC_UNSPECIFIED ? mosquitto_reason_string(code)
                         : code                      ? mosquitto_connack_string(code)
                         : result == MOSQ_ERR_ERRNO  ? strerror(cause)
                         : result == MOSQ_ERR_EAI    ? "its name cannot be found"
                                                     : mosquitto_strerror(result);
    char text[256];
    snprintf(text, sizeof text, "%s the broker (%s)%s; retrying",
             session->connected ? "lost" : "cannot connect to", reason,
             doubts_tls(session, broker, result, cause) ? "; check its certificate and ca_file"
                                                        : "");
    outlet_problem(session->channel->outlet, text);
}

/* A broker from before MQTT 5 says so, or hangs up without a word. */
static bool needs_older_protocol(const struct session *session, const struct broker *broker,
                                 int result, int cause)
{
    if (session->connected || session->protocol != MQTT_PROTOCOL_V5)
        return false;
    if (session->refusal)
        return session->refusal == MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION;
    return (result == MOSQ_ERR_CONN_LOST || result == MOSQ_ERR_PROTOCOL ||
            result == MOSQ_ERR_MALFORMED_PACKET) &&
           !doubts_tls(session, broker, result, cause);
}

enum attempt_end {
    ATTEMPT_FAILED,
    ATTEMPT_TOO_NEW,
    ATTEMPT_ACCEPTED,
};

/* One connection, from start to end. */
static enum attempt_end attempt(struct channel *channel, const struct broker *broker, int protocol,
                                struct mqtt_pictures *pictures)
{
    struct session session = {
        .channel = channel, .settings = &channel->settings.mqtt, .protocol = protocol};
    session.events =
        (struct mqtt_events){.channel = channel, .topics = &session.topics, .pictures = pictures};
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
    if (session.connected && result == MOSQ_ERR_PROTOCOL)
        mqtt_pictures_blame(pictures);
    bool stopping = channel_stopping(channel);
    bool too_new = !stopping && needs_older_protocol(&session, broker, result, cause);
    if (!stopping && !too_new)
        report(&session, broker, result, cause);
    mosquitto_destroy(session.client);
    mqtt_topics_free(&session.topics);
    return session.connected ? ATTEMPT_ACCEPTED : too_new ? ATTEMPT_TOO_NEW : ATTEMPT_FAILED;
}

static void stay_connected(struct channel *channel, const struct broker *broker)
{
    struct mqtt_pictures pictures = {0};
    int failures = 0;
    do {
        double began_s = clock_monotonic_s();
        /* MQTT 5 always comes first, as only there does a broker say that it refuses a message. */
        enum attempt_end end = attempt(channel, broker, MQTT_PROTOCOL_V5, &pictures);
        if (end == ATTEMPT_TOO_NEW)
            end = attempt(channel, broker, MQTT_PROTOCOL_V311, &pictures);
        /* Two daemons with one client id disconnect each other, so a short session is a failure. */
        if (end == ATTEMPT_ACCEPTED && clock_monotonic_s() > began_s + KEEP_ALIVE_S)
            failures = 0;
    } while (channel_back_off(channel, failures++));
    mqtt_pictures_free(&pictures);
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
    if (parse_broker(channel->settings.mqtt.url, &broker))
        stay_connected(channel, &broker);
    else
        outlet_problem(channel->outlet, "the url cannot be read; put the login into username and "
                                        "password");
    curl_free(broker.host);
    curl_free(broker.port);
    curl_free(broker.username);
    curl_free(broker.password);
}
