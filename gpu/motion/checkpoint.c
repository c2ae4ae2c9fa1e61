/* A checkpoint is a header, then the background as a vision_picture's three planes. */
#include <endian.h>
#include <string.h>

#include "gpu/motion/motion.h"

enum {
    CHECKPOINT_VERSION = 1,
    LONGEST_SIDE = 1024,
};

static const char MAGIC[8] = "vigil-bg";

/* Little-endian. The sides are the model's. */
struct saved_model_header {
    char magic[sizeof MAGIC];
    uint32_t version, width, height, channels, checksum;
};

static size_t packed_bytes(const struct vision_picture *picture, int shift)
{
    return (size_t)((picture->width + shift) >> shift) * ((picture->height + shift) >> shift);
}

static struct vision_picture reduced_size(const struct vision_motion *motion)
{
    const struct mixture *model = &motion->detector.memory.model;
    int longest = model->width > model->height ? model->width : model->height;
    int factor = DIVIDE_UP(longest, LONGEST_SIDE);
    int width = DIVIDE_UP(model->width, factor), height = DIVIDE_UP(model->height, factor);
    return (struct vision_picture){.width = width < VISION_MIN_SIDE ? model->width : width,
                                   .height = height < VISION_MIN_SIDE ? model->height : height};
}

size_t vision_motion_checkpoint_bytes(const struct vision_motion *motion)
{
    struct vision_picture picture = reduced_size(motion);
    return sizeof(struct saved_model_header) + packed_bytes(&picture, 0) +
           2 * packed_bytes(&picture, 1);
}

/* The header that belongs before the pixels of `checkpoint`. The checksum is FNV-1a. */
static struct saved_model_header header_for(const struct vision_motion *motion,
                                            const uint8_t *checkpoint)
{
    const struct mixture *model = &motion->detector.memory.model;
    uint32_t checksum = 2166136261U;
    for (size_t i = sizeof(struct saved_model_header), end = vision_motion_checkpoint_bytes(motion);
         i < end; i++)
        checksum = (checksum ^ checkpoint[i]) * 16777619U;
    struct saved_model_header header = {"",
                                        htole32(CHECKPOINT_VERSION),
                                        htole32(model->width),
                                        htole32(model->height),
                                        htole32(model->channels),
                                        htole32(checksum)};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    return header;
}

enum vision_status vision_motion_save(struct vision_motion *motion, uint8_t *out)
{
    if (motion->detector.state == MODEL_EMPTY)
        return vision_fail(VISION_INVALID, "there is no background to save yet");
    struct vision_picture picture = reduced_size(motion);
    picture.planes[0] = out + sizeof(struct saved_model_header);
    picture.planes[1] = picture.planes[0] + packed_bytes(&picture, 0);
    picture.planes[2] = picture.planes[1] + packed_bytes(&picture, 1);
    enum vision_status status = vision_motion_background(motion, &picture);
    if (status == VISION_OK) {
        struct saved_model_header header = header_for(motion, out);
        memcpy(out, &header, sizeof header);
    }
    return status;
}

static enum vision_status checkpoint_check(const struct vision_motion *motion,
                                           const uint8_t *checkpoint, size_t bytes)
{
    struct saved_model_header found;
    if (bytes < sizeof found || memcmp(checkpoint, MAGIC, sizeof MAGIC) != 0)
        return vision_fail(VISION_INVALID, "this is not a background checkpoint");
    memcpy(&found, checkpoint, sizeof found);
    if (le32toh(found.version) != CHECKPOINT_VERSION)
        return vision_fail(VISION_INVALID, "the checkpoint has version %u; this program reads %d",
                           le32toh(found.version), CHECKPOINT_VERSION);
    const struct mixture *model = &motion->detector.memory.model;
    if (found.width != htole32(model->width) || found.height != htole32(model->height) ||
        found.channels != htole32(model->channels))
        return vision_fail(VISION_INVALID,
                           "the checkpoint is for %ux%u with %u channels, not %dx%d with %d",
                           le32toh(found.width), le32toh(found.height), le32toh(found.channels),
                           model->width, model->height, model->channels);
    if (bytes != vision_motion_checkpoint_bytes(motion) ||
        found.checksum != header_for(motion, checkpoint).checksum)
        return vision_fail(VISION_INVALID, "the checkpoint is cut short or damaged");
    return VISION_OK;
}

enum vision_status vision_motion_restore(struct vision_motion *motion, const uint8_t *checkpoint,
                                         size_t bytes)
{
    enum vision_status status = checkpoint_check(motion, checkpoint, bytes);
    if (status != VISION_OK)
        return status;
    struct vision_picture picture = reduced_size(motion);
    struct vision_frame frame = {.channels = 3};
    const uint8_t *pixels = checkpoint + sizeof(struct saved_model_header);
    for (int c = 0; c < 3; c++) {
        int shift = c > 0, width = (picture.width + shift) >> shift;
        frame.planes[c] =
            (struct vision_plane){pixels, width, (picture.height + shift) >> shift, width, 1};
        pixels += packed_bytes(&picture, shift);
    }
    /* The next frame's image is free until it comes. */
    const struct planar_image *image = &motion->frames[motion->frame_count % 2];
    status = image_import(motion->stream, &frame, image, false);
    if (status != VISION_OK)
        return status;
    detector_restore(&motion->detector, image);
    return stream_wait(motion->stream);
}
