/* FFmpeg's own log. Its warnings and errors go to our debug level, without secrets; its more
 * verbose levels, which print whole requests, go nowhere. */
#pragma once

/* Call it before any thread is started. Without it there are no signs. */
void ffmpeg_log_install(void);

/* Until called again with NULLs, the calling thread's messages carry the name `camera` and are
 * scrubbed of the secrets of `address`. Both are borrowed. */
struct address;
void ffmpeg_log_set_camera(const char *camera, const struct address *address);

/* Facts that FFmpeg reports only in its log. */
enum ffmpeg_sign {
    FFMPEG_SIGN_LOSS = 1,         /* packets or reference pictures are missing */
    FFMPEG_SIGN_UNKNOWN_HOST = 2, /* a name lookup failed */
    FFMPEG_SIGN_CERTIFICATE = 4,  /* a TLS peer was not trusted */
    FFMPEG_SIGN_GPU_FULL = 8,     /* of memory, or of NVDEC sessions */
    FFMPEG_SIGN_CUT_SHORT = 16,   /* a file ends in the middle of something */
    FFMPEG_SIGN_LOGIN = 32,       /* an RTMP server wants a login, or another one */
};

/* The signs that the calling thread has seen since it last asked. A decoder's frame threads add
 * theirs to the atomic_uint that its `opaque` pointed to when their packet was sent. */
unsigned ffmpeg_log_take_signs(void);
