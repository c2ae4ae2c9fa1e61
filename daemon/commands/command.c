#include "daemon/commands/command.h"

#include "daemon/commands/output.h"

#include <ctype.h>
#include <getopt.h>
#include <libavutil/mem.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_OPTIONS = 32,
    OPERAND = 1,       /* what getopt returns for a word that is no option */
    FIRST_OPTION = 256 /* above every letter */
};

static void print_help(const struct command *command)
{
    printf("Usage: vigil %s [OPTION]... %s\n%s\n\nOptions:\n", command->name, command->operands,
           command->summary);
    for (const struct command_option *option = command->options; option->name; option++) {
        char letter[] = {'-', option->letter, ',', 0};
        char form[64];
        snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
        printf("  %3s %-26s  %s\n", option->letter ? letter : "", form, option->help);
    }
    printf("  -h, %-26s  %s\n", "--help", "show this help");
    if (command->details)
        printf("\n%s\n", command->details);
}

static const struct command_option *find_option(const struct command *command, int code)
{
    for (const struct command_option *option = command->options; option->name; option++)
        if (code == option->letter || code == FIRST_OPTION + (option - command->options))
            return option;
    return NULL;
}

static void describe_options(const struct command *command, struct option *longs, char *letters)
{
    /* Operands come in order, so that a list of points can follow its option. */
    letters = stpcpy(letters, "-:h");
    *longs++ = (struct option){"help", no_argument, NULL, 'h'};
    for (int i = 0; command->options[i].name && i < MAX_OPTIONS; i++) {
        const struct command_option *option = &command->options[i];
        *longs++ = (struct option){option->name, option->value != NULL, NULL, FIRST_OPTION + i};
        if (option->letter)
            letters += sprintf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
}

static bool looks_like_point(const char *word)
{
    return word && strchr(word, ',') && (isdigit((unsigned char)word[0]) || word[0] == '.');
}

static bool parse(const struct command *command, int argc, char **argv, struct arguments *out,
                  bool *wants_help, struct error *error)
{
    struct option longs[MAX_OPTIONS + 2] = {0};
    char letters[2 * MAX_OPTIONS + 4];
    describe_options(command, longs, letters);

    const struct command_option *last = NULL;
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        const char *word = argv[optind - 1];
        if (code == 'h')
            return *wants_help = true;
        if (code == ':')
            return error_set(error, ERROR_INVALID, "%s needs a value", word);
        if (code == '?' && isgraph((unsigned char)optopt) && optopt < FIRST_OPTION)
            return error_set(error, ERROR_INVALID, "unknown option -%c", optopt);
        if (code == '?')
            return error_set(error, ERROR_INVALID, "unknown option %.*s", (int)strcspn(word, "=:"),
                             word); /* a value may be a password */
        if (code != OPERAND || !last || !last->points || !looks_like_point(optarg))
            last = find_option(command, code);
        if (last)
            out->given[out->given_count++] = (struct argument){last, optarg ? optarg : ""};
        else
            out->operands[out->operand_count++] = optarg;
    }
    while (optind < argc)
        out->operands[out->operand_count++] = argv[optind++];

    if (out->operand_count < command->min_operands)
        return error_set(error, ERROR_INVALID, "expected %s", command->operands);
    if (out->operand_count > command->max_operands)
        return error_set(error, ERROR_INVALID, "too many arguments: expected %s",
                         command->max_operands ? command->operands : "only options");
    for (const struct command_option *option = command->options; option->name; option++)
        if (option->required && !argument_value(out, option->name))
            return error_set(error, ERROR_INVALID, "--%s is required", option->name);
    return true;
}

enum exit_status command_main(const struct command *command, int argc, char **argv)
{
    struct arguments arguments = {
        .operands = calloc(argc, sizeof *arguments.operands),
        .given = calloc(argc, sizeof *arguments.given),
    };
    struct error error;
    bool wants_help = false;
    enum exit_status status = EXIT_DONE;
    if (!arguments.operands || !arguments.given) {
        error_no_memory(&error);
        status = command_fail(&error);
    } else if (!parse(command, argc, argv, &arguments, &wants_help, &error)) {
        error_set(&error, ERROR_INVALID, "%s (see `vigil %s --help`)", error.message,
                  command->name);
        status = command_fail(&error);
    } else if (wants_help) {
        print_help(command);
    } else if (!outputs_check(command, &arguments, &error)) {
        status = command_fail(&error);
    } else {
        status = command->run(&arguments);
    }
    free(arguments.operands);
    free(arguments.given);
    return status;
}

const char *argument_value_at(const struct arguments *arguments, const char *name, int index)
{
    for (int i = 0; i < arguments->given_count; i++)
        if (strcmp(arguments->given[i].option->name, name) == 0 && index-- == 0)
            return arguments->given[i].value;
    return NULL;
}

const char *argument_value(const struct arguments *arguments, const char *name)
{
    for (int i = arguments->given_count; i-- > 0;)
        if (strcmp(arguments->given[i].option->name, name) == 0)
            return arguments->given[i].value;
    return NULL;
}

bool argument_number(const struct arguments *arguments, const char *name, double low, double high,
                     double *out, struct error *error)
{
    const char *text = argument_value(arguments, name);
    if (!text)
        return true;
    char *end;
    double value = strtod(text, &end);
    if (end == text || *end || !(value >= low && value <= high))
        return error_set(error, ERROR_INVALID, "--%s must be a number from %g to %g, not '%s'",
                         name, low, high, text);
    *out = value;
    return true;
}

bool argument_integer(const struct arguments *arguments, const char *name, int low, int high,
                      int *out, struct error *error)
{
    double value = *out;
    if (!argument_number(arguments, name, low, high, &value, NULL) || value != floor(value))
        return error_set(error, ERROR_INVALID,
                         "--%s must be a whole number from %d to %d, not '%s'", name, low, high,
                         argument_value(arguments, name));
    *out = (int)value;
    return true;
}

bool argument_choice(const struct arguments *arguments, const char *name,
                     const char *const *choices, int *out, struct error *error)
{
    const char *text = argument_value(arguments, name);
    if (!text)
        return true;
    char allowed[256] = "";
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            *out = i;
            return true;
        }
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", i ? ", " : "", choices[i]);
    }
    return error_set(error, ERROR_INVALID, "--%s must be one of %s, not '%s'", name, allowed, text);
}

static bool conceal_url(const char **argument, struct error *error)
{
    static char **copies;
    static int copy_count;
    char *rest = strstr(*argument, "://");
    if (!rest)
        return true;
    char *copy = strdup(*argument);
    if (!copy || av_dynarray_add_nofree(&copies, &copy_count, copy) < 0) {
        free(copy);
        return error_no_memory(error);
    }
    memset(rest + 3, '*', strlen(rest + 3));
    *argument = copy;
    return true;
}

bool arguments_conceal_urls(const struct arguments *arguments, struct error *error)
{
    bool concealed = true;
    for (int i = 0; concealed && i < arguments->operand_count; i++)
        concealed = conceal_url(&arguments->operands[i], error);
    for (int i = 0; concealed && i < arguments->given_count; i++)
        concealed = conceal_url(&arguments->given[i].value, error);
    return concealed;
}

enum exit_status command_fail(const struct error *error)
{
    fprintf(stderr, "vigil: %s\n", error->message);
    return error->kind == ERROR_INVALID ? EXIT_USAGE : EXIT_FAILED;
}
