/* A few of a GPU's NVDEC sessions, for short bursts of frames such as a snapshot needs. Nobody
 * waits for one, and none is opened in place of another: streams of many formats would do that all
 * the time. Any thread. Each function accepts NULL for `spares`. */
#pragma once

#include "daemon/ingest/decode/pooled_decoder.h"

enum {
    SPARE_SESSIONS = 4
};

struct spare_sessions;

/* Those of that GPU; NULL for the CPU. The last to leave closes them. */
struct spare_sessions *spare_sessions_join(struct vision_device *device);
void spare_sessions_leave(struct spare_sessions *spares);

/* One to start at an intact IDR picture, or NULL. */
struct pooled_decoder *spare_sessions_borrow(struct spare_sessions *spares,
                                             const AVCodecParameters *format);
/* No frame that could be received may be left in it. */
void spare_sessions_return(struct pooled_decoder *session);

/* Closes those that have long been idle. */
void spare_sessions_tidy(struct spare_sessions *spares);
