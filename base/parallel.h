/* Tries many cameras at once, as a dead one takes many seconds. */
#pragma once

/* Calls `work` once for each index below `count`, on several threads, and waits for them all. */
void parallel_for(int count, void (*work)(void *context, int index), void *context);
