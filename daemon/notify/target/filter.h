/* Which entries of the log a target is told of. Plain data in, a verdict out, the clock passed in.
 * Times are those of the log, so a backlog is judged as it would have been at once. */
#pragma once

#include "base/history.h"
#include "config/targets.h"

enum {
    MEMORY_OBJECTS = 32,
    MEMORY_HELD_EVENTS = 32,
};

/* Of two events in one group, the one further down is the more serious. */
enum seriousness {
    SERIOUS_SCENE,
    SERIOUS_MOTION,
    SERIOUS_ENTRY,
    SERIOUS_LOITERING,
    SERIOUS_OBJECT,
    SERIOUS_OFFLINE, /* from here on: about the camera itself */
    SERIOUS_TAMPERING,
    SERIOUS_COUNT,
};

enum filter_verdict {
    FILTER_TELL,
    FILTER_SKIP, /* it is not for this target */
    FILTER_HIDE, /* an earlier message stands for it */
    FILTER_WAIT, /* it lacks the wanted class so far: judge it again while its event is open */
};

/* What to expect of the classes that an event lacks so far. */
enum class_outlook {
    CLASSES_COMING,
    CLASSES_OVERDUE,     /* it should have one by now */
    CLASSES_UNAVAILABLE, /* the classifier is missing, down or behind */
};

/* An open event whose start was hidden, or waits. */
struct held_event {
    int64_t id, sequence, run;
    double time;
    enum arming_mode mode;
    enum filter_verdict verdict;
};

/* What one target has been told of one camera. Starts zeroed. It is stored as it is, so a change
 * needs a new format of the database that empties `target_memories`. */
struct camera_memory {
    double told_times[SERIOUS_COUNT];
    int64_t open_motion; /* the last motion event that was told, until it ends */
    int64_t run;         /* in which the objects were numbered */
    uint32_t told_objects[MEMORY_OBJECTS];
    uint32_t told_object_count; /* ever; the oldest are overwritten */
    int held_count;
    struct held_event held[MEMORY_HELD_EVENTS];
};

enum seriousness seriousness_of(enum event_type type);

/* The filters that need no memory. Only an entry that passes goes on to the two below. */
bool filter_passes(const struct filter_settings *filter, const struct log_entry *entry,
                   const char *camera_tags, const struct location *location);

enum filter_verdict filter_judge(const struct target_settings *target,
                                 const struct camera_memory *memory, const struct log_entry *entry,
                                 enum class_outlook outlook);

/* Call it once the verdict was carried out. */
void filter_remember(const struct target_settings *target, struct camera_memory *memory,
                     const struct log_entry *entry, enum filter_verdict verdict);

/* NULL unless the event is held. */
const struct held_event *filter_find_held(const struct camera_memory *memory, int64_t id);
