#include "base/records.h"

const char *const rejection_names[REJECTION_COUNT] = {
    [REJECTED_LIGHT] = "light",           [REJECTED_BRIEF] = "brief",
    [REJECTED_INCOHERENT] = "incoherent", [REJECTED_SWAY] = "sway",
    [REJECTED_SHAKE] = "shake",           [REJECTED_SMALL] = "small",
    [REJECTED_DAMAGED] = "damaged",
};

const char *const class_names[CLASS_COUNT] = {
    [CLASS_UNKNOWN] = "unknown",
    [CLASS_PERSON] = "person",
    [CLASS_VEHICLE] = "vehicle",
    [CLASS_ANIMAL] = "animal",
};

const char *const event_type_names[EVENT_TYPE_COUNT] = {
    [EVENT_MOTION] = "motion",
    [EVENT_LINE] = "line",
    [EVENT_ENTER] = "enter",
    [EVENT_LOITER] = "loiter",
    [EVENT_OBJECT_LEFT] = "object_left",
    [EVENT_OBJECT_REMOVED] = "object_removed",
    [EVENT_TAMPER] = "tamper",
    [EVENT_SCENE_CHANGE] = "scene_change",
    [EVENT_OFFLINE] = "offline",
};

const char *const crossing_names[CROSSING_COUNT] = {
    [CROSSING_LEFT_TO_RIGHT] = "left_to_right",
    [CROSSING_RIGHT_TO_LEFT] = "right_to_left",
};

const char *const tamper_kind_names[TAMPER_KIND_COUNT] = {
    [TAMPER_COVERED] = "covered",
    [TAMPER_DEFOCUSED] = "defocused",
    [TAMPER_MOVED] = "moved",
    [TAMPER_FROZEN] = "frozen",
};

const char *const outage_ending_names[OUTAGE_ENDING_COUNT] = {
    [ENDED_BY_RECOVERY] = "recovery",
    [ENDED_BY_STOP] = "stop",
    [ENDED_BY_CRASH] = "crash",
};

const char *const arming_mode_names[MODE_COUNT] = {
    [MODE_DISARMED] = "disarmed",
    [MODE_HOME] = "home",
    [MODE_AWAY] = "away",
    [MODE_NIGHT] = "night",
};

const char *const camera_state_names[CAMERA_STATE_COUNT] = {
    [CAMERA_CONNECTING] = "connecting",   [CAMERA_WAITING_KEYFRAME] = "waiting_keyframe",
    [CAMERA_ONLINE] = "online",           [CAMERA_OFFLINE] = "offline",
    [CAMERA_AUTH_FAILED] = "auth_failed", [CAMERA_DISABLED] = "disabled",
};

const char *const wakefulness_names[WAKEFULNESS_COUNT] = {
    [WAKEFULNESS_ASLEEP] = "asleep",
    [WAKEFULNESS_CATCHING_UP] = "catching_up",
    [WAKEFULNESS_AWAKE] = "awake",
    [WAKEFULNESS_SHARING] = "sharing",
};

int event_object_index(const struct event *event, uint32_t object)
{
    for (int i = 0; i < event->object_count; i++) {
        if (event->objects[i] == object)
            return i;
    }
    return -1;
}

struct moment event_moment(const struct event *event)
{
    if (event->hit.object)
        return event->hit;
    return (struct moment){event->object_count ? event->objects[0] : 0, event->start_time};
}
