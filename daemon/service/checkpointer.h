/* A thread that saves every camera's checkpoint, now and then and once more at the stop. */
#pragma once

#include "daemon/camera/supervisor.h"

struct checkpointer;

/* `storage` and `supervisor` must outlive it. */
struct checkpointer *checkpointer_start(const char *storage, struct supervisor *supervisor,
                                        struct error *error);

/* Has it delete the checkpoints from before their cameras' privacy areas, and returns at once. As
 * the same thread writes them, none that was on its way to the disk is missed. */
void checkpointer_purge(struct checkpointer *checkpointer);

/* Begins the last round and returns at once. Cameras that it has not reached by the monotonic
 * `deadline_s` keep their earlier checkpoint. Both take NULL. */
void checkpointer_finish(struct checkpointer *checkpointer, double deadline_s);
/* Waits for that round. */
void checkpointer_destroy(struct checkpointer *checkpointer);
