#include "daemon/ingest/input/http/hls.h"

#include "base/clock.h"
#include "daemon/ingest/input/custom_io.h"
#include "daemon/ingest/input/headers.h"

#include <libavutil/aes.h>

#include <stdio.h>
#include <string.h>

enum {
    BLOCK_BYTES = 16,
    MAX_SEGMENT_S = 60,
};

/* It starts at the newest segment. Extensions need no check, as no file can be opened; but a
 * segment's demuxer is chosen by its contents, so only those of HLS itself are allowed. */
static const char OPTIONS[] = "live_start_index=-1 http_persistent=0 http_multiple=0 "
                              "allowed_extensions=ALL extension_picky=0 "
                              "format_whitelist=hls,mpegts,mov,aac,ac3,eac3,mp3,webvtt";

static bool read_block(const AVDictionary *options, const char *name,
                       uint8_t out[static BLOCK_BYTES])
{
    const AVDictionaryEntry *hex = av_dict_get(options, name, NULL, 0);
    if (!hex || strlen(hex->value) != 2 * (size_t)BLOCK_BYTES)
        return false;
    for (size_t i = 0; i < BLOCK_BYTES; i++)
        out[i] =
            (uint8_t)strtol((char[]){hex->value[2 * i], hex->value[2 * i + 1], '\0'}, NULL, 16);
    return true;
}

/* METHOD=AES-128, which is CBC with PKCS #7 padding. */
static int decrypt(AVBPrint *segment, const AVDictionary *options)
{
    uint8_t key[BLOCK_BYTES], iv[BLOCK_BYTES], *bytes = (uint8_t *)segment->str;
    if (!read_block(options, "key", key) || !read_block(options, "iv", iv) || segment->len == 0)
        return AVERROR_INVALIDDATA;
    struct AVAES *aes = av_aes_alloc();
    if (!aes)
        return AVERROR(ENOMEM);
    av_aes_init(aes, key, 8 * BLOCK_BYTES, 1);
    av_aes_crypt(aes, bytes, bytes, (int)(segment->len / BLOCK_BYTES), iv, 1);
    av_free(aes);
    segment->len -= FFMIN(bytes[segment->len - 1], segment->len);
    return 0;
}

/* A segment is due after its own length, and FFmpeg looks for it again after half of that. */
static void allow_for_segments(struct http_client *client)
{
    struct span duration;
    if (av_strstart(client->body.str, "#EXTM3U", NULL) &&
        text_after(http_client_body(client), "#EXT-X-TARGETDURATION:", &duration))
        client->input->extra_wait_s = 3 * av_clip(leading_number(duration), 0, MAX_SEGMENT_S) / 2;
}

static int hold_reply(struct http_client *client, const AVDictionary *decryption, AVIOContext **out)
{
    int status = http_client_await_all(client);
    if (status < 0 || (decryption && (status = decrypt(&client->body, decryption)) < 0))
        return status;
    allow_for_segments(client);
    *out = custom_io_open_bytes(client->body.str, client->body.len, client->url);
    return *out ? 0 : AVERROR(ENOMEM);
}

static int fetch(struct http_client *client, const char *url, const AVDictionary *options,
                 AVIOContext **out)
{
    bool encrypted = av_strstart(url, "crypto+", &url);
    if (!address_same_peer(client->input->address, url, client->input->other_peer))
        return NETWORK_REDIRECT;
    const AVDictionaryEntry *first = av_dict_get(options, "offset", NULL, 0),
                            *end = av_dict_get(options, "end_offset", NULL, 0);
    char range[48];
    if (first && end)
        snprintf(range, sizeof range, "%s-%llu", first->value, strtoull(end->value, NULL, 10) - 1);
    int status =
        http_client_get(client, (struct http_query){url, .range = first && end ? range : NULL});
    return status < 0 ? status : hold_reply(client, encrypted ? options : NULL, out);
}

static int open_file(AVFormatContext *container, AVIOContext **out, const char *url, int flags,
                     AVDictionary **options)
{
    (void)flags;
    struct http_client *client = container->opaque;
    struct network_input *input = client->input;
    if (network_interrupted(input))
        return AVERROR_EXIT;
    double start_s = clock_monotonic_s();
    int status = fetch(client, url, options ? *options : NULL, out);
    input->download_s += clock_monotonic_s() - start_s;
    /* FFmpeg would go on to the next segment, and so repeat a refused login. */
    if (status < 0 && status != AVERROR_HTTP_NOT_FOUND && !input->interruption)
        input->interruption = status == NETWORK_REDIRECT ? NETWORK_PLAYLIST_LEAVES : status;
    return status;
}

static int close_file(AVFormatContext *container, AVIOContext *file)
{
    (void)container;
    custom_io_close(&file);
    return 0;
}

int hls_open(struct http_client *client)
{
    struct network_input *input = client->input;
    if (client->elsewhere)
        return NETWORK_PLAYLIST_LEAVES;
    input->comes_in_segments = true;
    input->container->opaque = client;
    input->container->io_open = open_file;
    input->container->io_close2 = close_file;
    int status = hold_reply(client, NULL, &input->io);
    return status < 0 ? status
                      : network_open_demuxer(input, "hls", input->io, client->url, OPTIONS);
}
