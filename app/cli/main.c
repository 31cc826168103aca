/* vol: the command line. */
#include "cli.h"
#include "core/cpu.h"
#include "core/exhaustion.h"
#include "core/machine.h"
#include "core/text.h"
#include "io/history.h"
#include "op/registry.h"
#include "plugin/plugin.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

static VolJob *running;

static void interrupt(int number) {
  vol_job_cancel(running);
}

/* The work winds down and removes its temporary files. */
static void catch_signals(void) {
  struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
  struct sigaction before;

  sigaction(SIGINT, &action, NULL);
  sigaction(SIGTERM, &action, NULL);
  if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
    sigaction(SIGHUP, &action, NULL);

  /* A limit on file size is then an error like any other. */
  sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

static void list_descriptors(bool formats, bool as_json) {
  if (!as_json) {
    (formats ? cli_help_formats : cli_help_list)();
    return;
  }

  GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));

  for (int i = 0; formats && vol_format_get(i); i++)
    g_variant_builder_add_value(&list, cli_describe_format(vol_format_get(i)));
  for (int i = 0; !formats && vol_op_get(i); i++)
    g_variant_builder_add_value(&list, cli_describe_op(vol_op_get(i)));
  cli_print_json(g_variant_builder_end(&list));
}

static bool show_help(const char *name, bool as_json, GError **error) {
  if (name && !as_json && cli_find_command(name)) {
    cli_help_command(cli_find_command(name));
    return true;
  }
  if (!name || name[0] == '-' || cli_find_command(name)) {
    as_json ? list_descriptors(false, true) : cli_help_overview();
    return true;
  }

  const VolOp *op = vol_op_find(name, error);

  if (op && as_json)
    cli_print_json(g_variant_new_array(NULL, (GVariant *[]){cli_describe_op(op)}, 1));
  else if (op)
    cli_help_op(op);
  return op != NULL;
}

static bool show_history(const char *path, bool as_json, GError **error) {
  g_autofree char *history = vol_history_load(path, running, error);
  g_autoptr(VolRecord) record = history ? vol_history_describe(history) : NULL;

  if (history && as_json)
    cli_print(record, true);
  else if (history)
    printf("%s", history);
  return history != NULL;
}

static const char *const *skip_common_options(const char *const *words) {
  return cli_skip_options(words, cli_common_params);
}

static bool check_command(const char *name, GError **error) {
  VolSuggestion suggestion = {.typed = name};
  g_autofree char *problem = g_strdup_printf(_("There is no operation '%s'"), name);

  if (cli_find_command(name) || vol_op_find(name, NULL))
    return true;
  if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("%s is a file, and an operation must come first, as in `vol %s FILE`"), name,
                    g_str_has_suffix(name, ".vol") ? "run" : "info");
  for (const CliCommand *command = cli_commands; command->name; command++)
    vol_suggestion_offer(&suggestion, command->name);
  for (int i = 0; vol_op_get(i); i++)
    vol_suggestion_offer(&suggestion, vol_op_get(i)->name);
  return vol_suggestion_fail(&suggestion, problem, "", _("`vol list` shows them all"), error);
}

/* Common options that stood before the operation are moved to the end. */
static bool run_command(const char *const *words, const char *const *command, GError **error) {
  g_autoptr(GPtrArray) moved = g_ptr_array_new_null_terminated(2, NULL, true);

  for (const char *const *word = command; *word; word++)
    g_ptr_array_add(moved, (char *)*word);
  for (const char *const *word = words; word < command; word++)
    g_ptr_array_add(moved, (char *)*word);
  if (g_str_equal(*command, "batch"))
    return cli_run_batch((const char *const *)moved->pdata + 1, running, error);
  return cli_run_command((const char *const *)moved->pdata, running, error);
}

static bool run_plugin_command(const char *command, const char *const *rest, bool as_json,
                               GError **error) {
  const char *arguments = cli_find_command(command)->arguments;
  const char *extra = *arguments && *rest ? *skip_common_options(rest + 1) : *rest;

  if (extra)
    return vol_fail(error, VOL_ERROR_USAGE, _("%s has no use for %s"), command, extra);
  if (*arguments && !*rest)
    return vol_fail(error, VOL_ERROR_USAGE, _("%s needs its %s"), command, arguments);
  if (g_str_equal(command, "plugin-new"))
    return cli_plugin_new(*rest, as_json, running, error);
  if (g_str_equal(command, "plugin-check"))
    return cli_plugin_check(*rest, as_json, running, error);
  cli_plugins_list(as_json);
  return true;
}

static bool dispatch(const char *const *words, GError **error) {
  const char *const *command = skip_common_options(words);
  const char *const *rest = *command ? skip_common_options(command + 1) : command;
  bool as_json = g_strv_contains(words, "--json");

  if (!*command || g_str_equal(*command, "help"))
    return show_help(*rest, as_json, error);
  if (g_strv_contains(words, "--help") || g_strv_contains(words, "-h"))
    return show_help(*command, as_json, error);

  if (g_str_equal(*command, "history")) {
    if (!*rest || *skip_common_options(rest + 1))
      return vol_fail(error, VOL_ERROR_USAGE, _("history takes one file"));
    return show_history(*rest, as_json, error);
  }
  if (g_str_equal(*command, "list") || g_str_equal(*command, "formats")) {
    if (*rest)
      return vol_fail(error, VOL_ERROR_USAGE, _("%s has no use for %s"), *command, *rest);
    list_descriptors(g_str_equal(*command, "formats"), as_json);
    return true;
  }
  if (g_str_has_prefix(*command, "plugin") && cli_find_command(*command))
    return run_plugin_command(*command, rest, as_json, error);
  if (g_str_equal(*command, "--version")) {
    printf(as_json ? "{\"version\": \"%s\", \"cpu\": \"%s\"}\n" : "vol %s (%s)\n", VOL_VERSION,
           vol_cpu_get_level_name());
    return true;
  }
  return check_command(*command, error) && run_command(words, command, error);
}

static int report_failure(GError *error) {
  cli_progress_clear();
  if (!vol_job_check(running, NULL)) {
    (void)fprintf(stderr, "vol: %s\n", _("Interrupted"));
    return EXIT_INTERRUPTED;
  }
  (void)fprintf(stderr, "vol: %s\n", cli_make_printable(error->message));
  return g_error_matches(error, VOL_ERROR, VOL_ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILED;
}

/* JSON holds notes and messages too, and must be the same bytes in every locale. */
static void speak_to_programs(void) {
  (void)setlocale(LC_MESSAGES, "C");
  (void)setlocale(LC_NUMERIC, "C");
}

int main(int argc, char **argv) {
  g_autoptr(GError) error = NULL;

  (void)setlocale(LC_ALL, "");
  if (g_strv_contains((const char *const *)argv, "--json"))
    speak_to_programs();
  vol_init();
  vol_exit_on_exhaustion("vol");
  vol_machine_allow_open_files();
  running = vol_job_new();
  catch_signals();
  cli_progress_attach(running, false);
  cli_plugins_warn(running);

  if (g_strcmp0(argv[1], "--complete") == 0)
    cli_complete((const char *const *)argv + 2);
  else if (!dispatch((const char *const *)argv + 1, &error))
    return report_failure(error);
  if (fflush(stdout) != 0 || ferror(stdout)) {
    vol_fail_errno(&error, _("Cannot write to standard output"));
    return report_failure(error);
  }
  return argc > 1 ? EXIT_SUCCESS : EXIT_USAGE;
}
