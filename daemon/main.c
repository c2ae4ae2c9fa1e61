#include "daemon/commands/commands.h"
#include "daemon/ingest/input/ffmpeg_log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LIST_COMMAND(name) &name##_command,
static const struct command *const commands[] = {EACH_COMMAND(LIST_COMMAND) NULL};

static void print_overview(FILE *out)
{
    fputs("Usage: vigil COMMAND [ARGUMENT]...\n"
          "Motion analysis for a camera server.\n\nCommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-8s  %s\n", (*command)->name, (*command)->summary);
    fputs("\n`vigil COMMAND --help` describes one. Exit status: 0 done, 1 failed, 2 bad usage or\n"
          "configuration.\n",
          out);
}

int main(int argc, char **argv)
{
    /* FFmpeg would send cameras' logins to that proxy, and for rtsps no option stops it. */
    unsetenv("http_proxy");
    ffmpeg_log_install();
    const char *word = argc > 1 ? argv[1] : "";
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(word, (*command)->name) == 0)
            return command_main(*command, argc - 1, argv + 1);

    if (strcmp(word, "--version") == 0) {
        puts("vigil " VIGIL_VERSION);
        return EXIT_DONE;
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    if (strpbrk(word, ":@")) /* not repeated, as it may hold a password */
        fputs("vigil: a command comes first, as in `vigil run URL`\n\n", stderr);
    else if (argc > 1)
        fprintf(stderr, "vigil: unknown command '%s'\n\n", word);
    print_overview(stderr);
    return EXIT_USAGE;
}
