/* Pixels in, measurements out: the one header of this library that other folders include.
 *
 * Every object belongs to one stream, and one thread at a time may use a stream and its objects.
 * Calls return once their result is in host memory, unless their comment says that they queue
 * work. Waits block and never spin. Nothing here starts threads, opens files, logs or exits. */
#pragma once

#include "gpu/vision/canvas.h"
#include "gpu/vision/core.h"
#include "gpu/vision/flow.h"
#include "gpu/vision/motion.h"
#include "gpu/vision/segment.h"
#include "gpu/vision/stereo.h"
