/* Watches the whole picture: tampering, and changes of scene such as the switch to infrared. */
#pragma once

#include "daemon/scene/freeze.h"
#include "daemon/scene/view.h"

/* A camera looks different by day and under infrared, so each has its own long-term view. */
enum lighting {
    LIGHTING_COLOUR,
    LIGHTING_MONOCHROME,
    LIGHTING_COUNT,
};

struct long_term_view {
    float learned_s; /* 0: there is none */
    struct view view;
};

/* What a look at the picture suggests. */
struct suspicion {
    enum tamper_kind kind;
    struct point shift;
};

/* Forgotten when the pictures stop. */
struct tamper_watch {
    bool started;
    enum lighting lighting;
    enum lighting known_lighting; /* when the view was last right */
    bool grainy[LIGHTING_COUNT];  /* the view looks like noise, but repeats: gravel, paving */
    double looked_s, searched_s;
    struct suspicion searched;  /* the last search for a shift */
    struct suspicion suspected; /* by the last look */
    double suspected_since_s;   /* when that kind, and that shift, were first seen */
    double kind_since_s;        /* when that kind was */
    double trouble_since_s;     /* when the view was last right */
    struct suspicion settled;   /* the state of the view that the background was learned in */
    struct suspicion reported;
    double reported_since_s;
    float jitter; /* how far the picture usually shakes between looks, as a share of it */
    struct point shake;
    struct freeze freeze;
};

/* All zero is a valid start. */
struct tamper {
    struct long_term_view references[LIGHTING_COUNT];
    struct view current;
    hidden_blocks hidden; /* for the caller to set */
    struct tamper_watch watch;
};

struct tamper_outcome {
    bool blinded;     /* blobs say nothing about objects now */
    bool view_is_new; /* the background must be learned again, and tracks are void */
};

/* Reports tamper events (if `report`) and scene changes to `book`. */
struct tamper_outcome tamper_update(struct tamper *tamper, const struct scene_input *input,
                                    bool report, struct event_book *book);

/* Whether the view is right, and the last look agreed. */
bool tamper_is_calm(const struct tamper *tamper);

/* Whether a look at this picture would find nothing wrong, with a margin. */
bool tamper_would_stay_calm(const struct tamper *tamper, const struct vision_cells *cells);

void tamper_forget_watch(struct tamper *tamper);
void tamper_forget_views(struct tamper *tamper);

/* As scene_export_view() and scene_import_view(). */
size_t tamper_export(const struct tamper *tamper, void *out, size_t capacity);
bool tamper_import(struct tamper *tamper, const void *bytes, size_t size);
