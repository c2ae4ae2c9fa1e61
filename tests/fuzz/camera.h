/* For the targets whose input is all that a camera sends. They stand in for its connection. */
#pragma once

#include "daemon/ingest/input/network_input.h"
#include "daemon/ingest/input/stream_format.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

#define CAMERA_PASSWORD "n0t-f0r-4ny-0ther"

static atomic_bool camera_cancelled;

static inline void read_pictures(struct network_input *input, struct error *error)
{
    struct stream_format format = {0};
    AVPacket *packet = av_packet_alloc();
    while (network_input_read(input, packet, error)) {
        REQUIRE(packet->size > 0 && packet->stream_index == input->stream->index);
        stream_format_update(&format, input->stream, packet);
    }
    av_packet_free(&packet);
    stream_format_clear(&format);
}

/* Until the connection fails, which it must do with a message that keeps the password secret. */
static inline void watch_camera(const char *url)
{
    static struct camera_settings settings = {.username = "admin", .password = CAMERA_PASSWORD};
    static struct address address;
    struct error error = {0};
    av_log_set_level(AV_LOG_QUIET);
    av_strlcpy(settings.url, url, sizeof settings.url);
    REQUIRE(address_init(&address, &settings, &error));
    camera_cancelled = false;
    struct network_input input = {&address, .cancelled = &camera_cancelled};
    if (network_input_open(&input, &error))
        read_pictures(&input, &error);
    network_input_close(&input);
    REQUIRE(input.reached); /* or the stand-in has stopped working */
    REQUIRE(error.message[0] && !strstr(error.message, CAMERA_PASSWORD));
}
