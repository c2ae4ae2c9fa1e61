/* Plays a recording of record_scene to a scene with other thresholds and weights.
 *
 * usage: driver_replay_scene RECORDING ROWS [NAME=VALUE...]
 *
 * Prints the events as `vigil analyze` does. ROWS gets the names of its columns on one line, and
 * then a row of floats for each frame of each track that is shown or could be confirmed. */
#include "api/json/records.h"
#include "config/settings.h"
#include "daemon/scene/tracking/tracker.h"
#include "tests/drivers/scene_recording.h"
#include "tests/support/wrap.h"

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define THRESHOLD(name, ...) {#name, &tuning.name},
#define WEIGHT(name, ...) {#name, &tuning.weight.name},
#define WITHIN_LIMIT(name, ...) &&!features->name
#define COLUMN(name, ...) " " #name

static const struct {
    const char *name;
    float *value;
} settables[] = {THRESHOLD(allowance, 0) TRACKER_THRESHOLDS(THRESHOLD) TRACKER_TERMS(WEIGHT)};

static const char COLUMNS[] =
    "frame time slot born id shown judged x y width height score" TRACKER_TERMS(COLUMN) "\n";

static FILE *rows;
static int frame_number;

WRAP(void, tracker_update, struct tracker *tracker, const struct tracking_frame *frame)
{
    real_tracker_update(tracker, frame);
    float width = (float)frame->motion->width, height = (float)frame->motion->height;
    for (int t = 0; t < tracker->count; t++) {
        const struct track *track = &tracker->tracks[t];
        const struct features *features = &track->features;
        bool shown = track_published(track, frame);
        bool judged = track->state != TRACK_FREE && track->detection TRACKER_LIMITS(WITHIN_LIMIT);
        if (!shown && !judged)
            continue;
        struct box box = track->box;
        float row[] = {(float)frame_number,
                       (float)frame->now_s,
                       (float)t,
                       (float)track->born_s,
                       (float)track->id,
                       shown,
                       judged,
                       box.x / width,
                       box.y / height,
                       box.width / width,
                       box.height / height,
                       track->score};
        if (fwrite(row, sizeof row, 1, rows) + fwrite(features, sizeof *features, 1, rows) != 2)
            err(1, "the rows");
    }
}

static void set(const char *assignment)
{
    size_t length = strcspn(assignment, "=");
    for (size_t i = 0; i < sizeof settables / sizeof *settables; i++) {
        if (assignment[length] && strlen(settables[i].name) == length &&
            !strncmp(settables[i].name, assignment, length)) {
            *settables[i].value = strtof(assignment + length + 1, NULL);
            return;
        }
    }
    errx(2, "%s sets nothing of tuning.h", assignment);
}

static const void *take(const char **at, size_t bytes)
{
    const char *part = *at;
    *at += padded(bytes);
    return part;
}

static void play_frame(struct scene *scene, const char **at, struct scene_output *out)
{
    struct recorded_frame frame = *(const struct recorded_frame *)take(at, sizeof frame);
    struct vision_motion_result *motion = &frame.motion;
    struct vision_cells *cells = &motion->cells;
    motion->blobs = take(at, motion->blob_count * sizeof *motion->blobs);
    motion->points = take(at, motion->point_count * sizeof *motion->points);
    const uint8_t **planes[] = {&cells->foreground, &cells->brightness, &cells->colour[0],
                                &cells->colour[1]};
    for (int i = 0; i < 4 && *planes[i]; i++)
        *planes[i] = take(at, (size_t)cells->width * cells->height);
    struct scene_input input = {.motion = motion,
                                .time = frame.time,
                                .keyframe = frame.keyframe,
                                .slept = frame.slept,
                                .damaged = frame.damaged};
    frame_number++;
    scene_update(scene, &input, out);
}

static void print_ended_events(const struct scene_output *out)
{
    for (int i = 0; i < out->change_count; i++) {
        if (out->changes[i].phase != EVENT_ENDED)
            continue;
        json_t *json = event_json(&out->changes[i].event, TIME_FILE);
        if (json_dumpf(json, stdout, JSON_COMPACT) != 0 || putchar('\n') == EOF)
            err(1, "the events");
        json_decref(json);
    }
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: driver_replay_scene RECORDING ROWS [NAME=VALUE...]");
    for (int i = 3; i < argc; i++)
        set(argv[i]);
    int file = open(argv[1], O_RDONLY | O_CLOEXEC);
    if (file < 0)
        err(1, "%s", argv[1]);
    size_t size = lseek(file, 0, SEEK_END);
    const char *start = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    if (start == MAP_FAILED || !(rows = fopen(argv[2], "we")) || fputs(COLUMNS, rows) == EOF)
        err(1, "%s or %s", argv[1], argv[2]);

    static struct camera_settings settings;
    camera_settings_init(&settings);
    struct scene *scene = scene_create(&settings);
    struct scene_output out;
    for (const char *at = start; at < start + size; print_ended_events(&out))
        play_frame(scene, &at, &out);
    scene_finish(scene, &out);
    print_ended_events(&out);
    scene_destroy(scene);
    return fclose(rows) != 0;
}
