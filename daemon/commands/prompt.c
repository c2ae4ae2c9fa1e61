#include "daemon/commands/prompt.h"

#include "base/file.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static const int fatal_signals[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static struct termios with_echo;

static void restore_and_die(int number)
{
    tcsetattr(STDIN_FILENO, TCSANOW, &with_echo);
    raise(number);
}

static bool read_line(char out[static CONFIG_TEXT_SIZE])
{
    char line[2 * CONFIG_TEXT_SIZE];
    if (!fgets(line, sizeof line, stdin))
        return false;
    const char *start = skip_byte_order_mark(line);
    return span_copy((struct span){start, start + strcspn(start, "\r\n")}, out, CONFIG_TEXT_SIZE);
}

bool prompt_line(const char *question, bool hidden, char out[static CONFIG_TEXT_SIZE])
{
    if (tcgetattr(STDIN_FILENO, &with_echo) != 0)
        return read_line(out);
    struct sigaction before[COUNT_OF(fatal_signals)];
    const struct sigaction restoring = {.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND};
    for (int i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &restoring, &before[i]);
    struct termios asking = with_echo;
    if (hidden)
        asking.c_lflag = (asking.c_lflag & ~ECHO) | ECHONL;
    tcsetattr(STDIN_FILENO, TCSANOW, &asking);
    fputs(question, stderr);
    bool read = read_line(out);
    tcsetattr(STDIN_FILENO, TCSANOW, &with_echo);
    for (int i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i], &before[i], NULL);
    return read;
}
