#include "daemon/store/video/recording_scan.h"

#include <stdio.h>
#include <sys/stat.h>

enum {
    CACHE_BYTES = 8 << 20,          /* nearly three hours at 25 pictures a second */
    SMALLEST_ENTRY_BYTES = 8 << 10, /* counted for a short file too, which keeps the list short */
};

struct scan_entry {
    struct scan_entry *older;
    struct stat file; /* from before it was read */
    struct recording_scan scan;
};

void recording_scan_clear(struct recording_scan *scan)
{
    avcodec_parameters_free(&scan->format);
    av_freep(&scan->samples);
    scan->sample_count = 0;
}

static bool set_format(struct recording_scan *scan, const AVCodecParameters *format)
{
    return (scan->format = avcodec_parameters_alloc()) &&
           avcodec_parameters_copy(scan->format, format) >= 0;
}

static bool copy_scan(struct recording_scan *out, const struct recording_scan *scan)
{
    out->orientation = scan->orientation;
    out->sample_count = scan->sample_count;
    out->samples = av_memdup(scan->samples, scan->sample_count * sizeof *scan->samples);
    return out->samples && set_format(out, scan->format);
}

/* Returns what ended the reading: AVERROR_EOF when there is no more to be had from the file. */
static int read_samples(AVFormatContext *demuxer, struct recording_scan *out)
{
    out->orientation = stream_take_shape(demuxer->streams[0]).orientation;
    AVPacket *packet = av_packet_alloc();
    int result = packet && set_format(out, demuxer->streams[0]->codecpar) ? 0 : AVERROR(ENOMEM);
    int64_t first_pts = 0;
    /* A file that a crash cut short ends in a packet that is flagged, or in an error. */
    while (result >= 0 && (result = av_read_frame(demuxer, packet)) >= 0 &&
           !(packet->flags & AV_PKT_FLAG_CORRUPT)) {
        first_pts = out->sample_count ? first_pts : packet->pts;
        struct clip_sample sample = {.pts = packet->pts - first_pts,
                                     .key = packet->flags & AV_PKT_FLAG_KEY,
                                     .size = packet->size,
                                     .offset = packet->pos};
        if (!av_dynarray2_add((void **)&out->samples, &out->sample_count, sizeof sample,
                              (const uint8_t *)&sample))
            result = AVERROR(ENOMEM);
        av_packet_unref(packet);
    }
    av_packet_free(&packet);
    if (result == AVERROR(ENOMEM))
        return result;
    return demuxer->pb->error < 0 ? AVERROR(EIO) : AVERROR_EOF;
}

static int read_file(int file, struct recording_scan *out)
{
    char url[64];
    snprintf(url, sizeof url, "file:/proc/self/fd/%d", file);
    /* If it may seek, the demuxer reads every fragment's header first, and refuses the whole file
     * when a crash has cut the last one. */
    AVDictionary *options = NULL;
    AVFormatContext *demuxer = NULL;
    int result = av_dict_parse_string(&options, "seekable=0 fflags=+noparse+nofillin", "=", " ", 0);
    if (result >= 0)
        result = avformat_open_input(&demuxer, url, av_find_input_format("mp4"), &options);
    if (result >= 0 && demuxer->nb_streams == 1)
        result = read_samples(demuxer, out);
    avformat_close_input(&demuxer);
    av_dict_free(&options);
    return result;
}

/* With the mutex held. Takes the file's entry out of the list, if it has one. */
static struct scan_entry *take_entry(struct scan_cache *cache, const struct stat *file)
{
    struct scan_entry **link = &cache->newest;
    while (*link && ((*link)->file.st_ino != file->st_ino || (*link)->file.st_dev != file->st_dev))
        link = &(*link)->older;
    struct scan_entry *entry = *link;
    if (entry) {
        *link = entry->older;
        entry->older = NULL;
    }
    return entry;
}

static void free_entries(struct scan_entry *entry)
{
    for (struct scan_entry *older; entry; entry = older) {
        older = entry->older;
        recording_scan_clear(&entry->scan);
        av_free(entry);
    }
}

/* A file grows while it is recorded, and after its deletion another may get its inode. */
static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    return then->st_size == now->st_size && then->st_mtim.tv_sec == now->st_mtim.tv_sec &&
           then->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static bool recall(struct scan_cache *cache, const struct stat *file, struct recording_scan *out)
{
    pthread_mutex_lock(&cache->mutex);
    struct scan_entry *entry = take_entry(cache, file);
    bool found = entry && is_unchanged(&entry->file, file) && copy_scan(out, &entry->scan);
    if (found) {
        entry->older = cache->newest;
        cache->newest = entry;
    } else {
        free_entries(entry);
        recording_scan_clear(out);
    }
    pthread_mutex_unlock(&cache->mutex);
    return found;
}

static void remember(struct scan_cache *cache, const struct stat *file,
                     const struct recording_scan *scan)
{
    struct scan_entry *entry = av_mallocz(sizeof *entry);
    if (!entry || !copy_scan(&entry->scan, scan)) {
        free_entries(entry);
        return;
    }
    entry->file = *file;
    pthread_mutex_lock(&cache->mutex);
    free_entries(take_entry(cache, file)); /* another request read it meanwhile */
    entry->older = cache->newest;
    cache->newest = entry;
    struct scan_entry **link = &cache->newest;
    for (size_t bytes = 0; *link; link = &(*link)->older) {
        bytes += FFMAX((*link)->scan.sample_count * sizeof *scan->samples, SMALLEST_ENTRY_BYTES);
        if (bytes > CACHE_BYTES)
            break;
    }
    free_entries(*link);
    *link = NULL;
    pthread_mutex_unlock(&cache->mutex);
}

bool recording_scan(struct scan_cache *cache, int file, struct recording_scan *out)
{
    *out = (struct recording_scan){0};
    struct stat status;
    if (fstat(file, &status) != 0 || recall(cache, &status, out))
        return true;
    int result = read_file(file, out);
    if (result == AVERROR_EOF && out->sample_count)
        remember(cache, &status, out);
    return result != AVERROR(ENOMEM);
}

void scan_cache_clear(struct scan_cache *cache)
{
    free_entries(cache->newest);
    cache->newest = NULL;
}
