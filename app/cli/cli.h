/* What the files of `vol` share. */
#pragma once

#include "core/base.h"

#include <vol/vol.h>

/* options.c: the options that every command takes. */
extern const VolParam cli_common_params[];

/* The first word that is not one of these options, or its value. */
const char *const *cli_skip_options(const char *const *words, const VolParam *params);

/* Sets the job up from the common ones among these names and values, and returns them. */
VolCall *cli_apply_options(const GPtrArray *found, VolJob *job, GError **error);

typedef struct {
  GString *steps;
  int64_t mark; /* when the last step ended */
  double disk_mark;
} CliTiming;

/* A step observer, whose data is a CliTiming. */
void cli_time_step(const char *name, void *data);
void cli_print_timing(const CliTiming *timing, const VolCall *options, const VolJob *job);

/* print.c: a record or a table on stdout, as JSON or for people. */
void cli_print(void *data, bool as_json);
void cli_print_json(GVariant *value);

/* Blanks control characters in place: text from a file must not steer the terminal. */
char *cli_make_printable(char *text);

/* Fills the rest of a line that has reached `column`, and indents further lines to there. */
void cli_print_wrapped(const char *text, int column);

/* A command that is no operation. */
typedef struct {
  const char *name;
  const char *arguments;
  const char *summary;
  const VolParam *params;  /* its own options, or NULL */
  const char *description; /* these two are for its page of help; or NULL */
  const char *example;
} CliCommand;

/* help.c */
extern const CliCommand cli_commands[]; /* ends with {0} */
const CliCommand *cli_find_command(const char *name);
void cli_help_overview(void);
void cli_help_command(const CliCommand *command);
void cli_help_list(void);
void cli_help_op(const VolOp *op);
void cli_help_formats(void);

/* complete.c: for the shells. The last word is the one being typed. */
void cli_complete(const char *const *words);

/* describe.c: descriptors for --json. Each returns a floating reference. */
GVariant *cli_describe_op(const VolOp *op);
GVariant *cli_describe_format(const VolFormat *format);

/* progress.c: warnings and, on a terminal, a bar for work that takes long. */
void cli_progress_attach(VolJob *job, bool with_bar);
void cli_progress_clear(void);

/* For a bar with words of the caller's own. */
bool cli_progress_is_due(void);
void cli_progress_draw(const char *stage, double fraction, void *unused);

/* batch.c: takes the words after `batch`. */
bool cli_run_batch(const char *const *words, VolJob *job, GError **error);

/* command.c: runs a chain of operations, or `run RECIPE`. */
bool cli_run_command(const char *const *words, VolJob *job, GError **error);
