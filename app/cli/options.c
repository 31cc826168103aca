/* The options that every command takes. */
#include "cli.h"
#include "core/cpu.h"
#include "core/file.h"
#include "core/machine.h"
#include "core/text.h"
#include "op/param.h"

#include <stdio.h>
#include <unistd.h>

const VolParam cli_common_params[] = {
  {.name = "json", .type = VOL_PARAM_BOOL, .help = N_("Print the result as one JSON value")},
  {.name = "threads",
   .type = VOL_PARAM_INT,
   .min = 1,
   .max = 256,
   .help = N_("Threads to use; by default, all that the process may")},
  {.name = "memory",
   .type = VOL_PARAM_TEXT,
   .help =
     N_("Memory budget, such as 256M or 4G; what does not fit goes to disk. By default, three "
        "quarters of the machine's or the cgroup's")},
  {.name = "timing",
   .type = VOL_PARAM_BOOL,
   .help = N_("End stderr with the seconds that each step took, as JSON")},
  {.name = "quiet", .type = VOL_PARAM_BOOL, .help = N_("Show no progress bar")},
  {0},
};

/* How many words at the start are one of these options: 0, 1 or 2. */
static int measure_option(const char *const *words, const VolParam *params) {
  g_autofree char *name = g_strndup(*words, strcspn(*words, "="));
  const VolParam *param = g_str_has_prefix(name, "--") ? vol_param_find(params, name + 2) : NULL;

  return !param ? 0 : param->type == VOL_PARAM_BOOL || strchr(*words, '=') || !words[1] ? 1 : 2;
}

const char *const *cli_skip_options(const char *const *words, const VolParam *params) {
  while (*words && measure_option(words, params) > 0)
    words += measure_option(words, params);
  return words;
}

static bool apply(const VolCall *options, VolJob *job, GError **error) {
  const char *memory = vol_call_get_text(options, "memory");
  uint64_t bytes = vol_job_get_memory(job);

  if (memory && !vol_parse_bytes(memory, &bytes))
    return vol_fail(error, VOL_ERROR_USAGE, _("--memory takes a size such as 256M or 4G, not '%s'"),
                    memory);
  vol_job_set_memory(job, bytes);
  if (vol_call_has(options, "threads"))
    vol_job_set_threads(job, (int)vol_call_get_int(options, "threads"));
  vol_machine_set_limits(vol_job_get_threads(job), bytes);
  cli_progress_attach(job, !vol_call_get_bool(options, "quiet") && isatty(STDERR_FILENO));
  return true;
}

VolCall *cli_apply_options(const GPtrArray *found, VolJob *job, GError **error) {
  static const VolPort none[] = {{0}};
  static const VolOp common = {"vol", .params = cli_common_params, .inputs = none, .outputs = none};
  g_autoptr(VolCall) options = vol_call_new(&common);

  for (guint i = 0; i < found->len; i += 2)
    if (vol_param_find(cli_common_params, found->pdata[i]) &&
        !vol_call_set(options, found->pdata[i], found->pdata[i + 1], error))
      return NULL;
  return apply(options, job, error) ? g_steal_pointer(&options) : NULL;
}

void cli_time_step(const char *name, void *data) {
  CliTiming *timing = data;
  int64_t now = g_get_monotonic_time();
  double disk = vol_file_get_seconds();

  g_string_append_printf(timing->steps, "%s{\"op\": \"%s\", \"seconds\": %s, \"disk_seconds\": %s}",
                         timing->steps->len > 0 ? ", " : "", name,
                         vol_format_real((double)(now - timing->mark) / G_USEC_PER_SEC).text,
                         vol_format_rounded(disk - timing->disk_mark).text);
  timing->mark = now;
  timing->disk_mark = disk;
}

void cli_print_timing(const CliTiming *timing, const VolCall *options, const VolJob *job) {
  if (!vol_call_get_bool(options, "timing"))
    return;
  (void)fflush(stdout);
  (void)fprintf(stderr, "{\"steps\": [%s], \"threads\": %d, \"cpu\": \"%s\"}\n", timing->steps->str,
                vol_job_get_threads(job), vol_cpu_get_level_name());
}
