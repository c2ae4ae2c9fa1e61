#include "daemon/setup/choice.h"

#include <math.h>
#include <string.h>

/* Heights of the analysed stream. */
enum {
    LEAST_HEIGHT = 200,
    GOOD_HEIGHT = 360,
    MOST_HEIGHT = 720,
};

static const double MOST_KEYFRAME_S = 4.5, LEAST_FPS = 4, MOST_SHAPE_RATIO = 1.1;

static double area_of(const struct onvif_profile *profile)
{
    return (double)profile->width * profile->height;
}

/* Lower is better. A picture on its side is judged by its shorter side. */
static int size_rank(const struct onvif_profile *profile)
{
    int height = (int)fmin(profile->width, profile->height);
    if (height < LEAST_HEIGHT)
        return 3;
    return height > MOST_HEIGHT ? 2 : height < GOOD_HEIGHT ? 1 : 0;
}

static bool is_better_to_analyse(const struct onvif_profile *a, const struct onvif_profile *b)
{
    int rank = size_rank(a);
    if (a->jpeg != b->jpeg)
        return b->jpeg;
    if (rank != size_rank(b))
        return rank < size_rank(b);
    bool too_small = rank % 2;
    return too_small ? area_of(a) > area_of(b) : area_of(a) < area_of(b);
}

static bool is_better_to_record(const struct onvif_profile *a, const struct onvif_profile *b)
{
    return a->jpeg != b->jpeg ? b->jpeg : area_of(a) > area_of(b);
}

struct stream_choice choose_streams(const struct onvif_profiles *profiles, int channel)
{
    struct stream_choice choice = {0};
    for (int i = 0; i < profiles->count; i++) {
        const struct onvif_profile *profile = &profiles->items[i];
        if (profile->channel != channel)
            continue;
        if (!choice.analysed || is_better_to_analyse(profile, choice.analysed))
            choice.analysed = profile;
        if (!choice.recorded || is_better_to_record(profile, choice.recorded))
            choice.recorded = profile;
    }
    if (choice.recorded && area_of(choice.recorded) <= area_of(choice.analysed))
        choice.recorded = NULL;
    return choice;
}

static void warn_of_stream(const struct probe_result *stream, const char *prefix, const char *key,
                           AVBPrint *out)
{
    if (stream->keyframe_s > MOST_KEYFRAME_S)
        av_bprintf(out,
                   "%s%s has keyframes %.0f s or more apart, which delays starts, recovery and "
                   "clips; in the camera, set the I-frame interval to 1 to 4 s and turn off any "
                   "smart codec (H.264+, H.265+, Zipstream)\n",
                   prefix, key, floor(stream->keyframe_s));
    if (stream->codec && strcmp(stream->codec, "mjpeg") == 0)
        av_bprintf(out,
                   "%s%s is MJPEG, which takes many times the network and disk; choose H.264 if "
                   "the camera has it\n",
                   prefix, key);
}

static double shape_of(const struct probe_result *stream)
{
    return (double)stream->width / stream->height;
}

void warn_of_settings(const struct probe_result *analysed, const struct probe_result *recorded,
                      const char *prefix, AVBPrint *out)
{
    warn_of_stream(analysed, prefix, "url", out);
    if (recorded)
        warn_of_stream(recorded, prefix, "record_url", out);
    if (!analysed->codec)
        return;
    int height = (int)fmin(analysed->width, analysed->height);
    if (analysed->fps < LEAST_FPS)
        av_bprintf(out,
                   "%surl has only %.1f fps, so a quick object can pass unseen; set 5 or more in "
                   "the camera\n",
                   prefix, analysed->fps);
    if (height < GOOD_HEIGHT)
        av_bprintf(out,
                   "%surl is only %dx%d, so distant objects are missed; set it to 640x360 or more "
                   "in the camera\n",
                   prefix, analysed->width, analysed->height);
    if (height > MOST_HEIGHT)
        av_bprintf(out,
                   "%severy frame is decoded at %dx%d; a substream of about 640x360 as url, with "
                   "this one as record_url, costs a fraction of that\n",
                   prefix, analysed->width, analysed->height);
    if (recorded && recorded->codec &&
        fabs(log(shape_of(analysed) / shape_of(recorded))) > log(MOST_SHAPE_RATIO))
        av_bprintf(out,
                   "%surl and record_url differ in shape; give them the same one in the camera, or "
                   "set aspect or record_aspect if a picture looks squeezed\n",
                   prefix);
}
