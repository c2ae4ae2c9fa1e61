/* Asks for a login on the standard input. */
#pragma once

#include "config/settings.h"

/* One line, without its ending. At a terminal it shows `question`, and a `hidden` answer is not
 * echoed. False at the end of the input, or if the line does not fit. */
bool prompt_line(const char *question, bool hidden, char out[static CONFIG_TEXT_SIZE]);
