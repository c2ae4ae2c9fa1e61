/* What this process computes on: its GPUs, or the CPU. */
#pragma once

#include "base/status.h"
#include "config/settings.h"
#include "gpu/vision.h"

struct devices {
    enum vision_backend backend;
    int count; /* 1 for the CPU */
    struct vision_device *list[STATUS_MAX_GPUS];
    /* Set when the machine has an NVIDIA driver and the CPU is used all the same. */
    char fallback_reason[STATUS_TEXT_SIZE];
};

/* Opens at most `limit` GPUs, or the CPU. */
bool devices_open(struct devices *devices, enum backend_choice choice, int limit,
                  struct error *error);
/* Takes a zeroed set too. */
void devices_close(struct devices *devices);

/* "cuda" or "cpu" */
const char *devices_backend_name(const struct devices *devices);
