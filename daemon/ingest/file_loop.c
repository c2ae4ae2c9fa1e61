#include "daemon/ingest/file_loop.h"

#include "base/clock.h"
#include "daemon/log.h"

#include <math.h>

static const double MAX_GAP_S =
    5; /* a longer hole in the recording, or pause of ours, is skipped */

double timestamp_seconds(int64_t timestamp, const AVStream *stream)
{
    return timestamp == AV_NOPTS_VALUE ? NAN : (double)timestamp * av_q2d(stream->time_base);
}

bool file_loop_read(struct file_loop *loop, AVPacket *packet, struct error *error)
{
    int status = loop->file.container ? video_file_read(&loop->file, packet) : AVERROR_EOF;
    loop->reopened = status == AVERROR_EOF;
    if (loop->reopened) { /* not every format can seek */
        if (!loop->warned && !video_file_check_whole(&loop->file, loop->path, error)) {
            log_warning("%s", error->message);
            loop->warned = true;
        }
        video_file_close(&loop->file);
        if (!video_file_open(&loop->file, loop->path, error))
            return false;
        status = video_file_read(&loop->file, packet);
    }
    if (status < 0)
        return error_set(error, ERROR_FAILED, "cannot read %s: %s", loop->path, av_err2str(status));

    double interval_s = 1 / av_q2d(loop->file.rate);
    double shown_s = timestamp_seconds(packet->pts, loop->file.stream);
    if (loop->reopened)
        loop->lap_offset_s = loop->lap_end_s - (isnan(shown_s) ? 0 : shown_s);
    loop->timestamp_s = shown_s + loop->lap_offset_s;
    loop->lap_end_s = fmax(loop->lap_end_s, loop->timestamp_s + interval_s);

    double decode_s = timestamp_seconds(packet->dts, loop->file.stream);
    double step_s = decode_s - loop->last_decode_s;
    loop->last_decode_s = decode_s;
    loop->due_s += step_s > 0 && step_s < MAX_GAP_S ? step_s : interval_s;
    double now_s = clock_monotonic_s();
    if (loop->due_s < now_s - MAX_GAP_S)
        loop->due_s = now_s;
    return true;
}

void file_loop_close(struct file_loop *loop)
{
    video_file_close(&loop->file);
}
