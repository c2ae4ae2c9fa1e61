/* A subcommand of the program. Its description drives parsing and --help. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2, /* bad usage or configuration */
};

struct command_option {
    const char *name;  /* without the dashes */
    const char *value; /* its placeholder in the help, or NULL for a switch */
    const char *help;
    char letter; /* a short form, or 0 */
    bool required;
    bool output; /* names a file that the command writes */
    bool points; /* takes every X,Y that follows, not only the first */
};

struct argument {
    const struct command_option *option;
    const char *value;
};

struct arguments {
    int operand_count, given_count;
    const char **operands;
    struct argument *given;
};

struct command {
    const char *name;
    const char *operands; /* for the usage line: "FIRST SECOND" */
    const char *summary;  /* one line */
    const char *details;  /* shown under the options, or NULL */
    bool prints;          /* results, on the standard output */
    int min_operands, max_operands;
    const struct command_option *options; /* ends with an empty entry */
    enum exit_status (*run)(const struct arguments *arguments);
};

/* Parses `argv`, whose first word is the command's name, and runs it or answers --help. It does
 * not run unless its outputs pass outputs_check(). */
enum exit_status command_main(const struct command *command, int argc, char **argv);

/* The last value given for an option: "" for a switch, NULL when it was not given. */
const char *argument_value(const struct arguments *arguments, const char *name);

/* The values of a repeated option in order, then NULL. */
const char *argument_value_at(const struct arguments *arguments, const char *name, int index);

/* These leave `out` alone when the option was not given. */
bool argument_number(const struct arguments *arguments, const char *name, double low, double high,
                     double *out, struct error *error);
bool argument_integer(const struct arguments *arguments, const char *name, int low, int high,
                      int *out, struct error *error);
/* `choices` ends with NULL; `out` receives an index into it. */
bool argument_choice(const struct arguments *arguments, const char *name,
                     const char *const *choices, int *out, struct error *error);

/* Every user can read a process's arguments, and systemd copies them into the journal. So each
 * argument with a URL moves into a copy that lasts as long as the process, and stars take its
 * place.
 */
bool arguments_conceal_urls(const struct arguments *arguments, struct error *error);

/* Prints the message and returns the status that its kind calls for. */
enum exit_status command_fail(const struct error *error);
