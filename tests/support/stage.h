/* Scripted objects in front of a camera's rules, at ten frames a second. One stage at a time. */
#pragma once

#include "daemon/scene/scene.h"

struct stage {
    struct scene_time time;
    int object_count, flow_count;
    struct scene_object objects[4];
    struct zone_flow flow;
    bool damaged;
    int event_count;
    struct event events[64]; /* in the order of their starts, as they stand now */
    float leads_s[64];
};

extern struct stage stage;

/* `text` is a camera's file. The first call after stage_teardown() starts a new scene. */
void stage_configure(const char *text);
int stage_teardown(void **state);

#define stage_test(test) cmocka_unit_test_teardown(test, stage_teardown)

/* A travelling object, 0.04 wide and 0.2 tall, that stands at (x, y). */
struct scene_object *stage_enter(float x, float y);
void stage_place(struct scene_object *object, float x, float y);

/* Each runs frames for that long. */
void stage_walk(struct scene_object *object, float x, float y, double duration_s);
void stage_wait(double duration_s);

int stage_count(enum event_type type, const char *rule);
