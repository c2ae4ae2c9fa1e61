/* vigil analyze: the camera pipeline over a file, as fast as it goes. */
#include "api/image/overlay.h"
#include "api/json/records.h"
#include "api/json/values.h"
#include "base/clock.h"
#include "base/text.h"
#include "daemon/camera/pipeline.h"
#include "daemon/commands/commands.h"
#include "daemon/commands/output.h"
#include "daemon/commands/shared_options.h"
#include "daemon/commands/video_writer.h"
#include "daemon/ingest/file_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double PROGRESS_INTERVAL_S = 0.2;

struct analysis {
    struct camera_settings settings;
    struct command_stream compute;
    struct file_reader reader;
    struct classifier *classifier; /* NULL without a model */
    struct pipeline *pipeline;
    struct video_writer *masks, *overlay;
    const char *tracks_path;
    FILE *tracks;
    int width, height; /* analysed */
    long damaged_frames;
    bool on_terminal;
    double started_s, progress_shown_s;
};

static void erase_progress(const struct analysis *analysis)
{
    if (analysis->on_terminal)
        fputs("\r\033[K", stderr);
}

static void show_progress(struct analysis *analysis, uint64_t frames)
{
    double now_s = clock_monotonic_s();
    if (!analysis->on_terminal || now_s < analysis->progress_shown_s + PROGRESS_INTERVAL_S)
        return;
    analysis->progress_shown_s = now_s;
    erase_progress(analysis);
    fprintf(stderr, "%3.0f%%  %.0f frames at %.0f a second",
            100 * file_reader_progress(&analysis->reader), (double)frames,
            (double)frames / (now_s - analysis->started_s));
}

/* Takes the reference to `document`. */
static bool write_line(FILE *file, const char *path, json_t *document, struct error *error)
{
    char *text = json_print(document);
    if (!text)
        return error_no_memory(error);
    bool ok = fprintf(file, "%s\n", text) >= 0 || output_failed(path, error);
    free(text);
    return ok;
}

static bool print_ended_events(struct analysis *analysis, const struct scene_output *output,
                               struct error *error)
{
    bool sleeps = analysis->settings.decode == DECODE_ON_ACTIVITY;
    for (int i = 0; i < output->change_count; i++) {
        const struct event_change *change = &output->changes[i];
        if (change->phase != EVENT_ENDED)
            continue;
        struct event event = change->event;
        event.id = (int64_t)change->key;
        memcpy(event.camera, analysis->settings.name, NAME_SIZE);
        json_t *json = event_json(&event, TIME_FILE);
        if (sleeps)
            json_put(&json, "delay", json_rounded(event.delay_s, 3));
        erase_progress(analysis);
        if (!write_line(stdout, "the standard output", json, error))
            return false;
    }
    return true;
}

static bool write_videos(const struct analysis *analysis, const struct video_frame *frame,
                         const struct tracks *tracks, struct error *error)
{
    if (!analysis->masks && !analysis->overlay)
        return true;
    struct image mask = {0}, picture = {0};
    bool ok = pipeline_read(analysis->pipeline, frame, VIEW_MASK, 0, 0, &mask, error);
    if (ok && analysis->masks)
        ok = video_writer_add(analysis->masks, &mask, frame->time_s, error);
    if (ok && analysis->overlay)
        ok = pipeline_read(analysis->pipeline, frame, VIEW_FRAME, tracks->width, tracks->height,
                           &picture, error);
    if (ok && analysis->overlay) {
        const struct camera_settings *settings = &analysis->settings;
        overlay_draw(&picture, &(struct overlay){OVERLAY_ALL, tracks, &mask, settings->rules,
                                                 settings->rule_count});
        ok = video_writer_add(analysis->overlay, &picture, frame->time_s, error);
    }
    image_free(&mask);
    image_free(&picture);
    return ok;
}

static bool write_tracks(struct analysis *analysis, const struct tracks *tracks,
                         struct error *error)
{
    const char *path = analysis->tracks_path;
    if (path && !analysis->tracks && !(analysis->tracks = fopen(path, "we")))
        return output_failed(path, error);
    return !path || write_line(analysis->tracks, path, tracks_json(tracks), error);
}

static bool analyze_frame(struct analysis *analysis, const struct video_frame *frame,
                          struct error *error)
{
    struct scene_output output;
    if (frame->on_trial &&
        !decoder_front_report(&analysis->reader.front, pipeline_probe(analysis->pipeline, frame)))
        return true;
    if (!pipeline_process(analysis->pipeline, frame, &output, error))
        return false;
    decoder_front_report(&analysis->reader.front, pipeline_activity(analysis->pipeline));
    analysis->damaged_frames += frame->damaged;
    analysis->width = output.tracks.width;
    analysis->height = output.tracks.height;
    show_progress(analysis, output.tracks.frame);
    return print_ended_events(analysis, &output, error) &&
           write_videos(analysis, frame, &output.tracks, error) &&
           write_tracks(analysis, &output.tracks, error);
}

static void print_decoded_share(const struct analysis *analysis)
{
    const struct file_reader *reader = &analysis->reader;
    double frames = (double)reader->file.clock.packets;
    double decoded = frames - (double)reader->front.policy.skipped;
    fprintf(stderr, "decoded %.0f of %.0f frames (%.1f%%)\n", decoded, frames,
            100 * decoded / frames);
    if (reader->hindrance)
        fprintf(stderr, "stayed awake: %s\n", reader->hindrance);
}

static void print_looks(const struct analysis *analysis)
{
    struct classifier_status status;
    classifier_status(analysis->classifier, &status);
    fprintf(stderr, "%" PRIu64 " looks at %dx%d on %s took %.3f s of CPU time\n", status.looks,
            status.width, status.height, status.provider, status.inference_s);
}

static bool analyze_file(struct analysis *analysis, struct error *error)
{
    analysis->on_terminal = isatty(STDERR_FILENO);
    analysis->progress_shown_s = analysis->started_s = clock_monotonic_s();
    struct video_frame *frame = NULL;
    bool ok = true;
    while (ok && (ok = file_reader_next(&analysis->reader, &frame, error)) && frame) {
        ok = analyze_frame(analysis, frame, error);
        video_frame_free(frame);
    }
    erase_progress(analysis);
    if (ok && analysis->settings.decode == DECODE_ON_ACTIVITY)
        print_decoded_share(analysis);
    if (ok && analysis->classifier)
        print_looks(analysis);
    if (analysis->damaged_frames)
        fprintf(stderr, "%ld frames are damaged, and movement in them may be missed\n",
                analysis->damaged_frames);
    /* Also after a failure: what was found until then is worth printing. */
    struct scene_output output;
    pipeline_finish(analysis->pipeline, &output);
    return print_ended_events(analysis, &output, ok ? error : NULL) && ok;
}

static bool write_background(const struct analysis *analysis, const char *path, struct error *error)
{
    struct image picture = {0};
    bool ok = !path || (pipeline_read(analysis->pipeline, NULL, VIEW_BACKGROUND, analysis->width,
                                      analysis->height, &picture, error) &&
                        output_write_image(path, &picture, error));
    image_free(&picture);
    return ok;
}

/* No file is touched until there is a result for it. */
static bool open_outputs(struct analysis *analysis, const struct arguments *arguments,
                         struct error *error)
{
    AVRational rate = analysis->reader.file.rate;
    const char *masks = argument_value(arguments, "masks");
    const char *overlay = argument_value(arguments, "overlay");
    analysis->tracks_path = argument_value(arguments, "tracks");
    return (!masks || (analysis->masks = video_writer_open(masks, VIDEO_MASKS, rate, error))) &&
           (!overlay ||
            (analysis->overlay = video_writer_open(overlay, VIDEO_OVERLAY, rate, error)));
}

static bool open_model(struct analysis *analysis, const struct arguments *arguments,
                       struct error *error)
{
    const char *path = argument_value(arguments, "model");
    if (!path) {
        if (camera_settings_filter_classes(&analysis->settings))
            fputs("rules with `classes` count every object, because there is no --model\n", stderr);
        return true;
    }
    const char *backend = argument_value(arguments, "backend");
    bool on_cpu = backend && span_is(span_of(backend), "cpu");
    struct classifier_settings settings = {.provider = on_cpu ? PROVIDER_CPU : PROVIDER_AUTO,
                                           .workers = -1};
    if (!path[0] || !span_copy(span_of(path), settings.model, sizeof settings.model))
        return error_set(error, ERROR_INVALID, "--model: expected the path of an ONNX file");
    return (analysis->classifier = classifier_create(true, error)) &&
           classifier_configure(analysis->classifier, &settings, error);
}

static bool open_input(struct analysis *analysis, const struct arguments *arguments,
                       struct error *error)
{
    struct command_stream *compute = &analysis->compute;
    if (!command_camera_settings(arguments, &analysis->settings, error) ||
        !command_stream_open(arguments, compute, error) || !open_model(analysis, arguments, error))
        return false;
    bool software = analysis->settings.decoder == DECODER_SOFTWARE;
    struct decoding_params decoding = {.device = compute->device,
                                       .stream = compute->stream,
                                       .choice = software ? DECODER_SOFTWARE : DECODER_AUTO,
                                       .sleeps = analysis->settings.decode == DECODE_ON_ACTIVITY};
    return file_reader_open(&analysis->reader, arguments->operands[0], decoding, error) &&
           (analysis->pipeline =
                pipeline_create(compute->stream, analysis->classifier, &analysis->settings, error));
}

static enum exit_status analyze(const struct arguments *arguments)
{
    static struct analysis analysis;
    struct error error;
    setlinebuf(stdout);
    bool ok = open_input(&analysis, arguments, &error) &&
              open_outputs(&analysis, arguments, &error) && analyze_file(&analysis, &error);
    const char *background = analysis.width ? argument_value(arguments, "background") : NULL;
    ok = write_background(&analysis, background, ok ? &error : NULL) && ok;

    ok = video_writer_close(analysis.masks, ok ? &error : NULL) && ok;
    ok = video_writer_close(analysis.overlay, ok ? &error : NULL) && ok;
    if (analysis.tracks && fclose(analysis.tracks) != 0 && ok)
        ok = output_failed(analysis.tracks_path, &error);
    pipeline_destroy(analysis.pipeline);
    classifier_destroy(analysis.classifier);
    file_reader_close(&analysis.reader);
    command_stream_close(&analysis.compute);
    return ok ? EXIT_DONE : command_fail(&error);
}

const struct command analyze_command = {
    .name = "analyze",
    .operands = "VIDEO",
    .summary = "Analyse a video file and print its events",
    .details = "Each event is one line of JSON, printed when it ends. Times are seconds from the\n"
               "start of the file. A rule can be set too: --set 'line.door.points=0.5,0 0.5,1'",
    .prints = true,
    .min_operands = 1,
    .max_operands = 1,
    .options =
        (const struct command_option[]){
            CAMERA_OPTION,
            SET_OPTION,
            {.name = "model", .value = "FILE", .help = "name objects with this ONNX detector"},
            {.name = "masks",
             .value = "OUT.mkv",
             .help = "write each frame's mask, as grey FFV1",
             .output = true},
            {.name = "tracks",
             .value = "OUT.jsonl",
             .help = "write each frame's tracks document",
             .output = true},
            {.name = "background",
             .value = "OUT.png",
             .help = "write the final background",
             .output = true},
            {.name = "overlay",
             .value = "OUT.mp4",
             .help = "write a video of what vigil saw",
             .output = true},
            BACKEND_OPTION,
            {0},
        },
    .run = analyze,
};
