/* Help for people, made from the descriptors. */
#include "batch/batch.h"
#include "cli.h"
#include "op/param.h"
#include "op/registry.h"

#include <stdio.h>

enum { HELP_COLUMN = 28 };

const CliCommand cli_commands[] = {
  {"list", "", N_("List the operations")},
  {"help", "OPERATION", N_("Show an operation's parameters, and an example")},
  {"formats", "", N_("List the file formats, and their options")},
  {"run", "RECIPE INPUT...", N_("Run the steps in a .vol file"), NULL,
   N_("A recipe has one step to a line. Before them, `input NAME`, `set NAME` and `output NAME` "
      "declare names, each with an optional default. The steps use them as {NAME}, and --NAME "
      "VALUE gives them. {input}, {name}, {stem}, {dir} and {parent} come from the first input's "
      "path. The recipe - is read from standard input."),
   "vol run clean.vol t1.nii.gz --fwhm 4 -o clean.nii.gz"},
  {"batch", "RECIPE INPUT...", N_("Run a recipe on many subjects, here or on a cluster"),
   vol_batch_params,
   N_("Inputs are files, globs or a table of subjects. Other options go to the recipe, as for `vol "
      "run`, and may hold {stem}, {parent}, {subject} or the name of a column. A subject that "
      "fails does not stop the others, and one that is done is skipped. With --status or --resume, "
      "the folder of the outputs may stand in for all the rest."),
   "vol batch clean.vol 'scans/*.nii.gz' -o 'out/{stem}.nii.gz' --table out/all.csv"},
  {"history", "FILE", N_("Print the recipe that made a file")},
  {"plugins", "", N_("List the plugins, and why any was skipped")},
  {"plugin-new", "NAME", N_("Write a new plugin's project into a folder of that name")},
  {"plugin-check", "FILE.so", N_("Run the conformance tests on a plugin")},
  {0},
};

const CliCommand *cli_find_command(const char *name) {
  for (const CliCommand *command = cli_commands; command->name; command++)
    if (g_str_equal(command->name, name))
      return command;
  return NULL;
}

static void print_entry(const char *term, const char *text) {
  if (g_utf8_strlen(term, -1) > HELP_COLUMN - 4)
    printf("  %s\n%*s", term, HELP_COLUMN, "");
  else
    printf("  %-*s", HELP_COLUMN - 2, term);
  cli_print_wrapped(text, HELP_COLUMN);
}

static char *describe_flag(const VolParam *param) {
  static const char *const values[] = {
    [VOL_PARAM_REAL] = "X",    [VOL_PARAM_INT] = "N",       [VOL_PARAM_TEXT] = "TEXT",
    [VOL_PARAM_PATH] = "FILE", [VOL_PARAM_REALS] = "X,...", [VOL_PARAM_INTS] = "N,...",
  };

  if (param->flags & VOL_PARAM_INPUT)
    return g_strdelimit(g_ascii_strup(param->name, -1), "-", '_');
  if (param->flags & VOL_PARAM_OUTPUT)
    return g_strdup("-o FOLDER");
  if (param->type == VOL_PARAM_BOOL)
    return g_strconcat(g_strcmp0(param->fallback, "true") == 0 ? "--[no-]" : "--", param->name,
                       NULL);
  return g_strconcat("--", param->name, " ",
                     param->type == VOL_PARAM_CHOICE ? param->choices : values[param->type], NULL);
}

static void print_param(const VolParam *param) {
  g_autofree char *flag = describe_flag(param);
  g_autofree char *range = vol_param_describe_range(param);
  g_autoptr(GString) facts = g_string_new(NULL);

  if (g_strcmp0(param->unit, VOL_WORLD_UNITS) == 0)
    g_string_append_printf(facts, "; %s", _("mm, or other world units"));
  else if (param->unit)
    g_string_append_printf(facts, "; %s", vol_translate(param->unit));
  if (range)
    g_string_append_printf(facts, "; %s", range);
  if (param->flags & VOL_PARAM_REQUIRED)
    g_string_append_printf(facts, "; %s", _("required"));
  if (param->fallback && param->type != VOL_PARAM_BOOL)
    g_string_append_printf(facts, _("; default %s"), param->fallback);

  g_autofree char *text = facts->len > 0
                            ? g_strdup_printf("%s (%s)", vol_translate(param->help), facts->str + 2)
                            : g_strdup(vol_translate(param->help));

  print_entry(flag, text);
}

static void print_params(const VolParam *params) {
  for (const VolParam *param = params; param->name; param++)
    print_param(param);
}

static char *describe_input(const VolPort *port) {
  g_autofree char *upper = g_ascii_strup(port->name, -1);

  if (port->flags & VOL_PORT_NAMED)
    return g_strdup_printf("--%s FILE", port->name);
  return g_strconcat(upper, port->flags & VOL_PORT_MANY ? "..." : "", NULL);
}

static bool writes_folder(const VolOp *op) {
  return vol_param_find_flagged(op->params, VOL_PARAM_OUTPUT) != NULL;
}

static void print_usage(const VolOp *op) {
  const VolParam *folder = vol_param_find_flagged(op->params, VOL_PARAM_INPUT);
  g_autofree char *lead = folder ? describe_flag(folder) : NULL;

  printf("\n%s vol %s%s%s", _("Usage:"), op->name, lead ? " " : "", lead ?: "");
  for (const VolPort *port = op->inputs; port->name; port++) {
    g_autofree char *term = describe_input(port);

    printf(port->flags & VOL_PORT_OPTIONAL ? " [%s]" : " %s", term);
  }
  printf(" %s\n", writes_folder(op) ? _("[OPTION]... -o FOLDER") : _("[OPTION]... [-o FILE]"));
}

void cli_help_op(const VolOp *op) {
  printf("vol %s: %s%s\n", op->name, vol_translate(op->summary),
         op->flags & VOL_OP_EXPERIMENTAL ? _(" (experimental)") : "");
  print_usage(op);
  if (op->description) {
    putchar('\n');
    cli_print_wrapped(vol_translate(op->description), 0);
  }

  putchar('\n');
  for (const VolPort *port = op->inputs; port->name; port++) {
    g_autofree char *term = describe_input(port);

    print_entry(term, vol_translate(port->help));
  }
  print_params(op->params);
  for (const VolPort *port = op->outputs; port->name; port++) {
    g_autofree char *term = g_strdup_printf("--%s FILE", port->name);

    print_entry(port == op->outputs && !writes_folder(op) ? "-o FILE" : term,
                vol_translate(port->help));
  }

  if (op->example)
    printf("\n%s\n  %s\n", _("Example:"), op->example);
  if (op->citation) {
    printf("\n%s\n  ", _("Method:"));
    cli_print_wrapped(op->citation, 2);
  }
}

void cli_help_command(const CliCommand *command) {
  printf("vol %s: %s\n\n%s vol %s%s%s %s\n", command->name, vol_translate(command->summary),
         _("Usage:"), command->name, *command->arguments ? " " : "", command->arguments,
         command->description ? _("[OPTION]... [-o FILE]") : "[--json]");
  if (!command->description)
    return;

  putchar('\n');
  cli_print_wrapped(vol_translate(command->description), 0);
  if (command->params) {
    putchar('\n');
    print_params(command->params);
  }
  printf("\n%s\n  %s\n", _("Example:"), command->example);
}

static int compare_categories(const void *a, const void *b) {
  return g_utf8_collate(vol_translate((*(const VolOp *const *)a)->category),
                        vol_translate((*(const VolOp *const *)b)->category));
}

void cli_help_list(void) {
  g_autoptr(GPtrArray) ops = g_ptr_array_new();
  const char *category = NULL;

  for (int i = 0; vol_op_get(i); i++)
    g_ptr_array_add(ops, (void *)vol_op_get(i));
  g_ptr_array_sort(ops, compare_categories);

  for (guint i = 0; i < ops->len; i++) {
    const VolOp *op = ops->pdata[i];

    if (g_strcmp0(category, op->category) != 0)
      printf("%s%s\n", category ? "\n" : "", vol_translate(op->category));
    category = op->category;
    print_entry(op->name, vol_translate(op->summary));
  }
}

void cli_help_formats(void) {
  for (int i = 0; vol_format_get(i); i++) {
    const VolFormat *format = vol_format_get(i);
    g_autofree char *extensions = g_strdelimit(g_strdup(format->extensions), "|", ' ');
    const char *ways = !format->write ? _("read") : !format->read ? _("write") : _("read, write");

    printf("%s (%s)  %s\n", vol_translate(format->summary), ways, extensions);
    print_params(format->params);
  }
}

void cli_help_overview(void) {
  printf(
    "%s\n\n%s\n  %s\n\n", _("vol: filter, measure, mesh and render voxel volumes"),
    _("Usage: vol OPERATION [INPUT...] [--parameter VALUE]... [then OPERATION ...]... [-o OUTPUT]"),
    "vol smooth t1.nii.gz --fwhm 4 then normalize then isosurface --level 1 -o brain.ply");
  for (const CliCommand *command = cli_commands; command->name; command++) {
    g_autofree char *usage = g_strjoin(" ", "vol", command->name, command->arguments, NULL);

    print_entry(g_strchomp(usage), _(command->summary));
  }
  print_entry("vol --version", _("Show the version, and the instruction set in use"));
  printf("\n%s\n", _("Options for every operation:"));
  print_params(cli_common_params);
  print_entry("--result NAME", _("Pass on, or save with -o, this output in place of the first"));
}
