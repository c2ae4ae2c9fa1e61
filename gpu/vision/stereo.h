/* Disparity from a rectified pair, and the edge-aware label filter that refines it. */
#pragma once

#include "gpu/vision/core.h"

enum {
    VISION_LABELS_MAX_RADIUS = 16,
    VISION_LABELS_MAX_ITERATIONS = 100,
    VISION_STEREO_MAX_DISPARITIES = 256,
    VISION_STEREO_SCALE = 256, /* a map holds pixels times this; 0 is unknown */
};

/* The filter of Yang, Wang and Ahuja (2010). A pixel whose label is far from that of one of its
 * four neighbours takes, of those five labels, the one that best agrees with the pixels around it
 * that have a like colour. Ties go to its own, then to the one above, left, below and right. */
struct vision_label_params {
    int range;           /* of the labels: their number times their scale, 1..65536 */
    int radius;          /* of the square window, from 1; it ends at the picture's border */
    int iterations;      /* from 1; each does the even squares of a checkerboard, then the odd */
    double edge_share;   /* of the range: the least step between neighbours that is an edge */
    double cap_share;    /* of the range: a difference of labels counts up to this */
    double colour_sigma; /* a pixel weighs exp(-c² / 2 sigma²) by its largest channel difference */
    double falloff_radii; /* and exp(-distance / (falloff_radii * (radius + 1))) */
};

/* As published: radius 3, one iteration, 0.1, 0.2, 10 and 1. */
struct vision_label_params vision_label_defaults(int range);

struct vision_stereo_params {
    int width, height; /* of the largest map */
    int disparities;   /* shifts from 0 to one less than this are tried; from 2 */
    struct vision_label_params filter;
};

struct vision_stereo_params vision_stereo_defaults(int width, int height, int disparities);

/* How far to go. */
enum vision_stereo_finish {
    VISION_STEREO_CHECKED,  /* 0 where the two views disagree */
    VISION_STEREO_FILLED,   /* such holes take the farther of their two sides; then a 3x3 median */
    VISION_STEREO_FILTERED, /* then the label filter */
};

struct vision_stereo_pair {
    const struct vision_frame *left, *right; /* of one size; their first channels are matched */
    const struct vision_frame *guide;        /* for the filter; NULL for `left` */
    int width, height;                       /* of the map: all three are scaled to this */
    enum vision_stereo_finish finish;
};

struct vision_stereo;

enum vision_status vision_stereo_create(struct vision_stream *stream,
                                        const struct vision_stereo_params *params,
                                        struct vision_stereo **out);
void vision_stereo_destroy(struct vision_stereo *stereo);

/* Writes, in tight rows, how far to the left the right view shows each pixel of the left view. */
enum vision_status vision_stereo_match(struct vision_stereo *stereo,
                                       const struct vision_stereo_pair *pair, uint16_t *out);
