/* The one owner of a camera's open events. The scene decides when an event starts and ends; all
 * that follows from it happens here: its row, paths, video and snapshot, and the answer to what is
 * going on now. Nothing waits for the disk. Calls come from the camera's thread unless noted. */
#pragma once

#include "api/image/image.h"
#include "base/status.h"
#include "daemon/camera/footage.h"
#include "daemon/scene/events.h"
#include "daemon/store/store.h"

struct open_events;

/* Copies the name. It needs no thread, so that a camera which gets none can still have an outage.
 */
struct open_events *open_events_create(struct store *store, const struct camera_settings *settings,
                                       struct error *error);

/* Comes before open_events_configure() and open_events_tap(), and may be repeated. */
bool open_events_start_video(struct open_events *events, const struct camera_settings *settings,
                             struct error *error);

/* Ends the events that are still open at their last known time, and returns at once; the video is
 * finished in the background. NULL is ignored. */
void open_events_destroy(struct open_events *events);

/* Takes new `clips` and `pre_roll_s`. Any thread. */
void open_events_configure(struct open_events *events, const struct camera_settings *settings);

/* For source_params. It must not be called after open_events_destroy(). */
struct packet_tap open_events_tap(struct open_events *events, enum stream_role role);

/* For other pictures from `record_url`. Valid until open_events_destroy(), which answers them all.
 */
struct snapshot_client *open_events_snapshots(struct open_events *events);

/* Fills in what comes of `record_url`: `in_use`, `snapshots_missed`, and an empty `error`. Any
 * thread. */
void open_events_describe_record_url(struct open_events *events, struct record_status *out);

/* Comes before the update of each frame. */
void open_events_note_view(struct open_events *events, struct decoded_view view);

/* Takes one frame's objects and changes, as the scene gave them; times are Unix seconds. `tracks`
 * is NULL when there is no picture. Returns whether an event wants this frame's picture. */
bool open_events_update(struct open_events *events, const struct tracks *tracks,
                        const struct event_change *changes, int change_count);

/* Follows the update of each frame, and stores the snapshots that are due. It is a call of its own
 * because encoding is slow. `picture` is empty if none was wanted or made. */
void open_events_offer_picture(struct open_events *events, const struct tracks *tracks,
                               const struct image *picture, double now_s);

/* Starts an `offline` event now, unless one is open. `cause` holds no secret. */
void open_events_begin_outage(struct open_events *events, const char *cause);
/* Ends it, if it is open. */
void open_events_end_outage(struct open_events *events, enum outage_ending ended_by);

/* Calls `visit`, which must be quick, for each open event, oldest first. It reads memory, so it
 * stays true while the disk fails. Any thread. */
typedef void event_visitor(void *context, const struct event *event);
void open_events_visit(struct open_events *events, event_visitor *visit, void *context);

/* Differs after each start or end, on any camera of the process. Any thread. */
unsigned open_events_version(void);
