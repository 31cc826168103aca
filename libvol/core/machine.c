#include "core/machine.h"

#include "core/base.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

static atomic_int chosen_threads;
static atomic_uint_fast64_t chosen_budget;

void vol_machine_set_limits(int threads, uint64_t budget) {
  chosen_threads = threads;
  chosen_budget = budget;
}

int vol_machine_get_threads(void) {
  cpu_set_t cpus;

  if (chosen_threads > 0)
    return chosen_threads;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
    return (int)g_get_num_processors();
  return CPU_COUNT(&cpus);
}

/* A limit on any ancestor binds too: Slurm and systemd set theirs above the leaf. */
static uint64_t least_limit(const char *mount, const char *group, const char *file) {
  g_autofree char *path = g_build_filename(mount, group, file, NULL);
  g_autofree char *parent = g_path_get_dirname(group);
  g_autofree char *text = NULL;
  uint64_t above = g_str_equal(parent, group) ? UINT64_MAX : least_limit(mount, parent, file);

  if (!g_file_get_contents(path, &text, NULL, NULL) || !g_ascii_isdigit(text[0]))
    return above;
  return MIN(above, g_ascii_strtoull(text, NULL, 10));
}

static uint64_t cgroup_limit(void) {
  g_autofree char *text = NULL;
  g_auto(GStrv) lines = NULL;
  uint64_t limit = UINT64_MAX;

  if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
    return limit;

  lines = g_strsplit(text, "\n", -1);
  for (char **line = lines; *line; line++) {
    const char *group = strchr(*line, '/');

    if (group && strstr(*line, ":memory:"))
      return least_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    if (group && g_str_has_prefix(*line, "0::"))
      limit = least_limit("/sys/fs/cgroup", group, "memory.max");
  }
  return limit;
}

static void *measure_memory(void *bytes) {
  uint64_t physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
  uint64_t cgroup = cgroup_limit();

  *(uint64_t *)bytes = MIN(physical, cgroup);
  return bytes;
}

/* Libraries, stacks and malloc's arenas take much of what these limits count. */
static uint64_t half_of_limit(int resource) {
  struct rlimit limit;

  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur / 2 : UINT64_MAX;
}

uint64_t vol_machine_get_memory(void) {
  static GOnce once = G_ONCE_INIT;
  static uint64_t installed;
  uint64_t address_space = half_of_limit(RLIMIT_AS);
  uint64_t data = half_of_limit(RLIMIT_DATA);

  g_once(&once, measure_memory, &installed);
  return MIN(installed, MIN(address_space, data));
}

uint64_t vol_machine_get_budget(void) {
  return chosen_budget ?: vol_machine_get_memory() / 4 * 3;
}

void vol_machine_allow_open_files(void) {
  struct rlimit limit;

  if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
