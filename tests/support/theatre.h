/* Plays made-up measurements to a scene: boxes that move over a patterned backdrop. */
#pragma once

#include "config/settings.h"
#include "daemon/scene/scene.h"

enum {
    THEATRE_WIDTH = 320,
    THEATRE_HEIGHT = 240,
    THEATRE_CELL = 4,
    THEATRE_CELLS = THEATRE_WIDTH * THEATRE_HEIGHT / (THEATRE_CELL * THEATRE_CELL),
    THEATRE_MAX_ACTORS = 64,
    THEATRE_MAX_EVENTS = 32,
};

/* In pixels. Actors that overlap make one blob; later ones stand in front. */
struct actor {
    struct box box; /* off stage while its width is 0 */
    struct point velocity;
    uint8_t brightness;
    struct vision_blob look;  /* its edges, contrast and flicker */
    bool pointless;           /* no point can follow it */
    float hollow;             /* the share of its box that its blob lacks */
    float grain;              /* the least eigenvalue of its points */
    struct point point_drift; /* pixels per second by which its points outrun it */
    float point_scatter;      /* and by which two in three of them stray, up or down */
    enum object_class class;  /* what the network takes it for; CLASS_NONE: nothing */
    float confidence;         /* with which it does; 0 stands for 0.9 */
    bool dim;                 /* the network sees it only in an equalised look */
    bool learned;             /* it is part of the background, so only the network sees it */
};

struct backdrop {
    int pattern;          /* another number is another place */
    int shift_x, shift_y; /* cells */
    float gain;
    struct box ripples; /* where cells come and go, unseen by the mask */
    bool blurred, monochrome, noiseless;
};

struct theatre {
    struct camera_settings settings;
    struct scene *scene;
    double fps, now_s;
    bool damaged, slept;
    float shake; /* pixels, to the left and right in turn */
    struct backdrop backdrop;
    struct actor actors[THEATRE_MAX_ACTORS];
    bool classifying, failing; /* there is a network, and its looks fail */
    int answer_delay;          /* frames, beyond the next */

    int look_count;
    int waiting_count;
    struct look_answer waiting[LOOKS_IN_FLIGHT]; /* in the order of their looks, */
    int due_frames[LOOKS_IN_FLIGHT];             /* and when each comes */
    struct scene_output out;                     /* of the last frame */
    int relearn_count;
    int event_count;
    struct event events[THEATRE_MAX_EVENTS]; /* in order of their start, as last reported */

    uint64_t random;
    int frame;
    uint8_t planes[4][THEATRE_CELLS];
};

/* cmocka fixtures: `*state` is a theatre at 10 fps with default settings. */
int theatre_setup(void **state);
int theatre_teardown(void **state);

/* A clearly outlined figure of 16 x 48 pixels. */
struct actor theatre_walker(float x, float y, float pixels_per_s);

void theatre_play(struct theatre *theatre, double seconds);
void theatre_finish(struct theatre *theatre);

int theatre_count(const struct theatre *theatre, enum event_type type);

/* The id of the published object that covers an actor best; 0 when none does. */
uint32_t theatre_id_of(const struct theatre *theatre, int actor);

#define THEATRE_TEST(name) cmocka_unit_test_setup_teardown(name, theatre_setup, theatre_teardown)
