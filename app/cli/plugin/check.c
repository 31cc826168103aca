/* vol plugin-check: runs the conformance tests on all that a plugin adds. */
#include "../cli.h"
#include "op/plugins.h"
#include "op/registry.h"
#include "plugin.h"
#include "trials.h"

#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vol/generator.h>

enum { PATIENCE = 120 }; /* seconds for a trial */

typedef enum { FAILED, PASSED, SKIPPED } Verdict;

typedef struct {
  const char *subject;
  const char *title;
  Verdict verdict;
  bool is_finished;
  char doing[128];
  char reason[512];
} Outcome;

/* In memory that a trial's process shares with this one. */
static Outcome *current;

static void ignore_warning(const char *message, void *unused) {
}

VolJob *cli_trial_new_job(int threads) {
  VolJob *job = vol_job_new();

  vol_job_set_threads(job, threads);
  vol_job_on_warning(job, ignore_warning, NULL);
  return job;
}

void cli_trial_announce(const char *what) {
  g_strlcpy(current->doing, what, sizeof current->doing);
}

bool cli_trial_check_words(const char *summary, const VolParam *params, GError **error) {
  if (!summary || !*summary || g_str_has_suffix(summary, "."))
    return vol_fail(error, VOL_ERROR_FAILED, _("It needs a summary: a phrase with no full stop"));
  for (const VolParam *param = params; param->name; param++)
    if (!param->help || !*param->help)
      return vol_fail(error, VOL_ERROR_FAILED, _("--%s has no help"), param->name);
  return true;
}

G_NORETURN static void be_trial(const Trial *trial, const void *descriptor, const char *folder) {
  g_autoptr(GError) error = NULL;

  (void)signal(SIGINT, SIG_DFL);
  (void)signal(SIGTERM, SIG_DFL);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  dup2(STDERR_FILENO, STDOUT_FILENO);
  alarm(PATIENCE);

  if (trial->run(descriptor, folder, &error))
    current->verdict = PASSED;
  else
    g_strlcpy(current->reason, error ? error->message : _("It failed, and gave no reason"),
              sizeof current->reason);
  if (g_error_matches(error, VOL_ERROR, VOL_ERROR_AMBIGUOUS))
    current->verdict = SKIPPED;
  current->is_finished = true;
  _exit(0);
}

static void explain_end(int status) {
  char *reason = current->reason;

  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    g_snprintf(reason, sizeof current->reason, _("It took over %d seconds"), PATIENCE);
  else if (WIFSIGNALED(status))
    g_snprintf(reason, sizeof current->reason, _("It crashed: %s"), g_strsignal(WTERMSIG(status)));
  else
    g_strlcpy(reason, _("It ended the program"), sizeof current->reason);
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place) {
  return remove(path);
}

static bool hold_trial(const Trial *trial, const void *descriptor, const char *subject,
                       GArray *outcomes, GError **error) {
  g_autofree char *folder = g_dir_make_tmp("vol-check-XXXXXX", error);
  int status = 0;

  if (!folder)
    return false;
  *current = (Outcome){subject, _(trial->title)};

  pid_t child = fork();

  if (child == 0)
    be_trial(trial, descriptor, folder);

  bool ok = (child > 0 && waitpid(child, &status, 0) == child) ||
            vol_fail_errno(error, _("Cannot start a process"));

  if (!current->is_finished)
    explain_end(status);
  g_array_append_val(outcomes, *current);
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return ok;
}

static const Trial *find_trials(const void *descriptor) {
  for (int i = 0; vol_format_get(i); i++)
    if (vol_format_get(i) == descriptor)
      return cli_format_trials;
  for (int i = 0; vol_generator_get(i); i++)
    if (vol_generator_get(i) == descriptor)
      return cli_generator_trials;
  return cli_op_trials;
}

static bool loads(const void *path, const char *folder, GError **error) {
  const VolPlugin *plugin = vol_plugins_load_alone(path);

  return !plugin->problem || vol_fail(error, VOL_ERROR_FAILED, "%s", plugin->problem);
}

static bool hold_trials(const char *path, GArray *outcomes, VolJob *job, GError **error) {
  if (!hold_trial(&(Trial){N_("loads"), loads}, path, path, outcomes, error))
    return false;
  if (current->verdict != PASSED)
    return true;

  for (const GSList *link = vol_plugins_load_alone(path)->descriptors; link; link = link->next)
    for (const Trial *trial = find_trials(link->data); trial->run; trial++)
      if (!hold_trial(trial, link->data, *(const char **)link->data, outcomes, error) ||
          !vol_job_check(job, error))
        return false;
  return true;
}

/* Returns how many failed. */
static int print_outcomes(const GArray *outcomes, bool as_json) {
  static const char *const verdicts[] = {"failed", "passed", "skipped"};
  g_autoptr(VolTable) table = vol_table_new(outcomes->len);
  char **subjects = vol_table_add_texts(table, "subject");
  char **checks = vol_table_add_texts(table, "check");
  char **results = vol_table_add_texts(table, "result");
  char **reasons = vol_table_add_texts(table, "reason");
  int failures = 0;

  for (guint i = 0; i < outcomes->len; i++) {
    const Outcome *outcome = &g_array_index(outcomes, Outcome, i);

    subjects[i] = g_filename_display_basename(outcome->subject);
    checks[i] = g_strdup(outcome->title);
    results[i] = g_strdup(verdicts[outcome->verdict]);
    if (outcome->verdict != PASSED)
      reasons[i] =
        g_strdup_printf(*outcome->doing ? "%s (%s)" : "%s%s", outcome->reason, outcome->doing);
    failures += outcome->verdict == FAILED;
  }
  cli_print(table, as_json);
  (void)fflush(stdout);
  return failures;
}

bool cli_plugin_check(const char *path, bool as_json, VolJob *job, GError **error) {
  g_autoptr(GArray) outcomes = g_array_new(false, false, sizeof(Outcome));

  current = mmap(NULL, sizeof *current, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (current == MAP_FAILED)
    return vol_fail_memory(error);
  if (!hold_trials(path, outcomes, job, error))
    return false;

  int failures = print_outcomes(outcomes, as_json);

  return failures == 0 || vol_fail(error, VOL_ERROR_FAILED,
                                   g_dngettext(GETTEXT_PACKAGE, "%s: %d check failed",
                                               "%s: %d checks failed", failures),
                                   path, failures);
}
