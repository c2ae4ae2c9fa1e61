#include "daemon/commands/bench_clip.h"

#include "daemon/commands/video_writer.h"

#include <libavcodec/avcodec.h>

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_BYTES = 64 << 20,
    SCENE_WIDTH = 1920,
    SCENE_HEIGHT = 1080,
    SCENE_FPS = 25,
    SCENE_FRAMES = 2 * SCENE_FPS,
    WALKERS = 4,
};

static int scatter(int x, int y, int range)
{
    uint32_t hash = (uint32_t)x * 0x9e3779b1U ^ (uint32_t)y * 0x85ebca6bU;
    return (int)((hash ^ hash >> 15) * 0xc2b2ae35U >> 24) * range >> 8;
}

/* Patches of two sizes, so that there are corners to follow and detail to encode. */
static void paint_patches(struct image *picture, int left, int top, int width, int height, int base)
{
    for (int y = 0; y < height; y++) {
        uint8_t *row = picture->planes[0] + (size_t)(top + y) * SCENE_WIDTH + left;
        for (int x = 0; x < width; x += 4)
            memset(row + x, base + scatter(x / 24, y / 24, 48) + scatter(x / 4, y / 4, 12), 4);
    }
}

/* The walkers move in circles, so that the last frame leads to the first. */
static void paint_scene(struct image *picture, int frame)
{
    paint_patches(picture, 0, 0, SCENE_WIDTH, SCENE_HEIGHT, 120);
    for (int i = 0; i < WALKERS; i++) {
        double angle = 2 * M_PI * frame / SCENE_FRAMES + i;
        paint_patches(picture, 240 + 440 * i + (int)(150 * cos(angle)),
                      200 + 150 * i + (int)(60 * sin(angle)), 80, 220, 20);
    }
}

static bool write_scene(const char *path, struct error *error)
{
    struct image picture;
    if (!image_create(&picture, IMAGE_YUV420, SCENE_WIDTH, SCENE_HEIGHT, error))
        return false;
    for (int i = 1; i < 3; i++)
        memset(picture.planes[i], 128, SCENE_WIDTH * SCENE_HEIGHT / 4);
    struct video_writer *writer =
        video_writer_open(path, VIDEO_CAMERA, (AVRational){SCENE_FPS, 1}, error);
    bool ok = writer != NULL;
    for (int frame = 0; ok && frame < SCENE_FRAMES; frame++) {
        paint_scene(&picture, frame);
        ok = video_writer_add(writer, &picture, (double)frame / SCENE_FPS, error);
    }
    image_free(&picture);
    return video_writer_close(writer, ok ? error : NULL) && ok;
}

static bool open_scene(struct video_file *file, struct error *error)
{
    if (!avcodec_find_encoder(AV_CODEC_ID_H264))
        return error_set(error, ERROR_FAILED,
                         "this FFmpeg cannot encode H.264 to make a scene; name a VIDEO");
    int descriptor = memfd_create("scene", MFD_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, ERROR_FAILED, "cannot make a scene: %s", strerror(errno));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    bool ok = write_scene(path, error) && video_file_open(file, path, error);
    close(descriptor);
    return ok;
}

bool bench_clip_load(struct bench_clip *clip, const char *path, struct error *error)
{
    *clip = (struct bench_clip){0};
    if (!(path ? video_file_open(&clip->file, path, error) : open_scene(&clip->file, error)))
        return false;
    int64_t bytes = 0;
    AVPacket *packet = av_packet_alloc();
    while (packet && clip->count < BENCH_CLIP_MAX_PACKETS && bytes < MAX_BYTES &&
           video_file_read(&clip->file, packet) >= 0) {
        bytes += packet->size;
        clip->packets[clip->count++] = packet;
        packet = av_packet_alloc();
    }
    if (!packet)
        return error_no_memory(error);
    av_packet_free(&packet);
    if (path && !video_file_check_whole(&clip->file, path, error))
        return false;
    if (clip->count < 2 || clip->file.stream->codecpar->width == 0)
        return error_set(error, ERROR_INVALID, "%s holds no keyframe with a frame after it", path);
    clip->fps = av_q2d(clip->file.rate);
    clip->bytes_per_s = (double)bytes * clip->fps / clip->count;
    return true;
}

void bench_clip_free(struct bench_clip *clip)
{
    while (clip->count > 0)
        av_packet_free(&clip->packets[--clip->count]);
    video_file_close(&clip->file);
}
