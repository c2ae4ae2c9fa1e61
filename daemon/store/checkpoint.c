/* Format 1, little-endian: the header below, the model, the view, and a CRC-32 of all before it.
 * The CRC starts from the camera's privacy fingerprint, so it holds only with the same areas. */
#include "daemon/store/checkpoint.h"

#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "%s/checkpoints"
#define PATH FOLDER "/%s.checkpoint"

static const char MAGIC[8] = "vigilckp";
/* By then the light has changed more than a cold start costs. */
static const double STALE_AFTER_S = 30 * 60;
static const double SWEEP_AFTER_S = 24 * 3600;

enum {
    FORMAT = 1,
    AT_FORMAT = 8,      /* 16 bits */
    AT_SOURCE = 10,     /* 16 bits */
    AT_TIME = 12,       /* 64 bits: Unix seconds */
    AT_MODEL_SIZE = 20, /* 32 bits */
    AT_VIEW_SIZE = 24,  /* 32 bits */
    HEADER_SIZE = 28,
    MAX_PART_SIZE = 64 << 20,
};

static uint32_t add_crc(uint32_t crc, const void *bytes, size_t size)
{
    return size ? av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), crc, bytes, size) : crc;
}

static uint32_t checksum(uint32_t privacy, const uint8_t *header,
                         const struct checkpoint *checkpoint)
{
    uint32_t crc = add_crc(~privacy, header, HEADER_SIZE);
    crc = add_crc(crc, checkpoint->model, checkpoint->model_size);
    return ~add_crc(crc, checkpoint->view, checkpoint->view_size);
}

void checkpoint_locate(const char *storage, const struct camera_settings *settings,
                       struct checkpoint_file *out)
{
    snprintf(out->path, sizeof out->path, PATH, storage, settings->name);
    out->privacy = camera_settings_privacy(settings);
    uint32_t url = add_crc(UINT32_MAX, settings->url, strlen(settings->url));
    out->source = (uint16_t)(url + out->privacy + settings->rotate);
}

static bool put(FILE *stream, const void *bytes, size_t size)
{
    return size == 0 || fwrite(bytes, size, 1, stream) == 1;
}

bool checkpoint_write(const struct checkpoint_file *file, const struct checkpoint *checkpoint,
                      struct error *error)
{
    uint8_t header[HEADER_SIZE], trailer[4];
    memcpy(header, MAGIC, sizeof MAGIC);
    AV_WL16(header + AT_FORMAT, FORMAT);
    AV_WL16(header + AT_SOURCE, file->source);
    AV_WL64(header + AT_TIME, (uint64_t)checkpoint->time);
    AV_WL32(header + AT_MODEL_SIZE, checkpoint->model_size);
    AV_WL32(header + AT_VIEW_SIZE, checkpoint->view_size);
    AV_WL32(trailer, checksum(file->privacy, header, checkpoint));

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)(strrchr(file->path, '/') - file->path), file->path);
    mkdir(path, 0700);
    /* Not synced: after a power cut the checksum fails, and the camera starts cold. */
    snprintf(path, sizeof path, "%s.new", file->path);
    FILE *stream = fopen(path, "wbe");
    bool ok = stream && put(stream, header, sizeof header) &&
              put(stream, checkpoint->model, checkpoint->model_size) &&
              put(stream, checkpoint->view, checkpoint->view_size) &&
              put(stream, trailer, sizeof trailer);
    if (stream && fclose(stream) == 0 && ok && rename(path, file->path) == 0)
        return true;
    error_set(error, ERROR_UNAVAILABLE, "cannot write %s: %m", file->path);
    unlink(path);
    return false;
}

static bool get(FILE *stream, uint8_t **out, size_t size)
{
    return size <= MAX_PART_SIZE && (*out = malloc(size + 1)) &&
           fread(*out, 1, size, stream) == size;
}

/* What follows the header; false unless the checksum holds. */
static bool get_body(FILE *stream, const uint8_t *header, uint32_t privacy, struct checkpoint *out)
{
    uint8_t trailer[4];
    out->time = (double)AV_RL64(header + AT_TIME);
    out->model_size = AV_RL32(header + AT_MODEL_SIZE);
    out->view_size = AV_RL32(header + AT_VIEW_SIZE);
    return get(stream, &out->model, out->model_size) && get(stream, &out->view, out->view_size) &&
           fread(trailer, sizeof trailer, 1, stream) == 1 &&
           AV_RL32(trailer) == checksum(privacy, header, out);
}

/* Returns what is wrong with it, or NULL. */
static const char *parse(FILE *stream, const struct checkpoint_file *file, double now,
                         struct checkpoint *out)
{
    uint8_t header[HEADER_SIZE];
    if (fread(header, sizeof header, 1, stream) != 1 || memcmp(header, MAGIC, sizeof MAGIC) != 0)
        return "damaged";
    if (AV_RL16(header + AT_FORMAT) != FORMAT)
        return "from a newer vigil";
    if (AV_RL16(header + AT_SOURCE) != file->source)
        return "of another source";
    if (!get_body(stream, header, file->privacy, out))
        return "damaged";
    return fabs(now - out->time) > STALE_AFTER_S ? "stale" : NULL;
}

bool checkpoint_read(const struct checkpoint_file *file, double now, struct checkpoint *out,
                     struct error *error)
{
    *out = (struct checkpoint){0};
    FILE *stream = fopen(file->path, "rbe");
    if (!stream)
        return error_set(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_FAILED,
                         "cannot read %s: %m", file->path);
    const char *fault = parse(stream, file, now, out);
    fclose(stream);
    if (!fault)
        return true;

    checkpoint_free(out);
    if (file->privacy) {
        unlink(file->path);
        return error_set(error, ERROR_INVALID, "its checkpoint is %s, and was deleted", fault);
    }
    char aside[PATH_MAX];
    snprintf(aside, sizeof aside, "%s.unused", file->path);
    rename(file->path, aside);
    return error_set(error, ERROR_INVALID, "its checkpoint is %s, and was set aside", fault);
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    free(checkpoint->model);
    free(checkpoint->view);
    *checkpoint = (struct checkpoint){0};
}

void checkpoint_purge(const char *storage, const char *camera, uint32_t privacy)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, PATH ".unused", storage, camera);
    unlink(path);
    snprintf(path, sizeof path, PATH ".new", storage, camera);
    unlink(path);

    snprintf(path, sizeof path, PATH, storage, camera);
    FILE *stream = fopen(path, "rbe");
    uint8_t header[HEADER_SIZE];
    struct checkpoint checkpoint = {0};
    if (!stream || fread(header, sizeof header, 1, stream) != 1 ||
        !get_body(stream, header, privacy, &checkpoint))
        unlink(path);
    checkpoint_free(&checkpoint);
    if (stream)
        fclose(stream);
}

void checkpoint_sweep(const char *storage, double now)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, FOLDER, storage);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    struct stat file;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strstr(entry->d_name, ".checkpoint") &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 &&
            (double)file.st_ctime < now - SWEEP_AFTER_S)
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
