#include "io/slices/numbered.h"

#include "core/base.h"
#include "io/choices.h"

typedef struct {
  const char *name;
  char **parts; /* text and digits in turn, starting and ending with text */
  int count;    /* of runs of digits */
  char *key;    /* names with the same key are of one group */
  uint64_t number;
} Name;

static void clear_name(void *data) {
  g_strfreev(((Name *)data)->parts);
  g_free(((Name *)data)->key);
}

static uint64_t get_number(const Name *name, int run) {
  return g_ascii_strtoull(name->parts[2 * run + 1], NULL, 10);
}

/* The name with # for each run of digits that is in `runs`, and its extension in lower case. */
static void set_key(Name *name, uint64_t runs) {
  GString *key = g_string_new(name->parts[0]);

  for (int run = 0; run < name->count; run++)
    g_string_append_printf(key, "%s%s",
                           run >= 64 || runs >> run & 1 ? "#" : name->parts[2 * run + 1],
                           name->parts[2 * run + 2]);
  for (char *letter = strrchr(key->str, '.'); letter && *letter; letter++)
    *letter = g_ascii_tolower(*letter);
  g_free(name->key);
  name->key = g_string_free(key, false);
}

static int compare(const void *one, const void *other) {
  const Name *a = one;
  const Name *b = other;

  return strcmp(a->key, b->key) ?: (a->number > b->number) - (a->number < b->number);
}

static int count_group(const Name *first, const Name *end) {
  int count = 1;

  while (first + count < end && g_str_equal(first[count].key, first->key) &&
         first[count].count == first->count)
    count++;
  return count;
}

/* How many values a run takes. Of two runs that take as many, the closer-knit scores higher. */
static double score_run(const Name *group, int count, int run) {
  g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;

  for (int i = 0; i < count; i++) {
    g_hash_table_add(seen, group[i].parts[2 * run + 1]);
    lowest = MIN(lowest, get_number(&group[i], run));
    highest = MAX(highest, get_number(&group[i], run));
  }
  return g_hash_table_size(seen) + 1 / ((double)(highest - lowest) + 2);
}

/* The run that varies most counts the slices. If it alone does not tell the files apart, the other
 * runs, such as a channel's number, part the group into several series. */
static void number_group(Name *group, int count) {
  uint64_t varying = 0;
  double best_score = 0;
  int best = 0;

  for (int run = 0; run < MIN(group->count, 64); run++) {
    double score = score_run(group, count, run);

    varying |= (uint64_t)(score >= 2) << run;
    best = score > best_score ? run : best;
    best_score = fmax(score, best_score);
  }
  for (int i = 0; i < count && group->count > 0; i++) {
    group[i].number = get_number(&group[i], best);
    set_key(&group[i], best_score >= count ? varying : UINT64_C(1) << best);
  }
}

static GArray *sort_names(const GPtrArray *names) {
  g_autoptr(GRegex) digits = g_regex_new("([0-9]+)", G_REGEX_RAW, G_REGEX_MATCH_DEFAULT, NULL);
  GArray *sorted = g_array_sized_new(false, true, sizeof(Name), names->len);

  g_array_set_clear_func(sorted, clear_name);
  for (guint i = 0; i < names->len; i++) {
    Name name = {names->pdata[i], g_regex_split(digits, names->pdata[i], G_REGEX_MATCH_DEFAULT)};

    name.count = (int)g_strv_length(name.parts) / 2;
    set_key(&name, UINT64_MAX);
    g_array_append_val(sorted, name);
  }
  g_array_sort(sorted, compare);

  Name *end = &g_array_index(sorted, Name, sorted->len);

  for (Name *group = (Name *)sorted->data, *next; group < end; group = next) {
    next = group + count_group(group, end);
    number_group(group, (int)(next - group));
  }
  g_array_sort(sorted, compare);
  return sorted;
}

/* Numbers may go up by any step, so long as it is always the same. */
static bool check_steps(const Name *group, int count, GError **error) {
  uint64_t step = UINT64_MAX;

  for (int i = 1; i < count; i++) {
    if (group[i].number == group[i - 1].number)
      return vol_fail(error, VOL_ERROR_FORMAT, _("The slices %s and %s have the same number"),
                      group[i - 1].name, group[i].name);
    step = MIN(step, group[i].number - group[i - 1].number);
  }
  for (int i = 1; i < count; i++)
    if (group[i].number - group[i - 1].number != step)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("Slice %" PRIu64 " is missing: there is a gap between %s and %s. Restore "
                        "it, or move the slices on one side of it away"),
                      group[i - 1].number + step, group[i - 1].name, group[i].name);
  return true;
}

/* Lone files are choices only if there is nothing else. */
static VolChoices *list_series(const GArray *sorted, int fewest, GPtrArray *groups,
                               GString *strays) {
  const Name *end = &g_array_index(sorted, Name, sorted->len);
  VolChoices *choices = vol_choices_new("series");
  int count;

  for (const Name *group = (Name *)sorted->data; group < end; group += count) {
    count = count_group(group, end);
    if (count >= fewest) {
      vol_choices_add(choices, group->key,
                      g_dngettext(GETTEXT_PACKAGE, "%d file", "%d files", count), count);
      g_ptr_array_add(groups, (void *)group);
    } else {
      g_string_append_printf(strays, "%s%s", strays->len ? ", " : "", group->name);
    }
  }
  return choices;
}

GPtrArray *vol_numbered_choose(const GPtrArray *names, const char *wanted, VolJob *job,
                               GError **error) {
  g_autoptr(GArray) sorted = sort_names(names);
  const Name *end = &g_array_index(sorted, Name, sorted->len);
  g_autoptr(GPtrArray) groups = g_ptr_array_new();
  g_autoptr(GString) strays = g_string_new(NULL);
  int longest = 0;

  for (const Name *group = (Name *)sorted->data; group < end; group += count_group(group, end))
    longest = MAX(longest, count_group(group, end));

  g_autoptr(VolChoices) choices = list_series(sorted, MIN(longest, 2), groups, strays);
  int index = vol_choices_pick_series(choices, groups->len > 1 ? wanted : NULL, error);
  const Name *group = index >= 0 ? groups->pdata[index] : NULL;
  int count = group ? count_group(group, end) : 0;

  if (!group || !check_steps(group, count, error))
    return NULL;
  if (strays->len > 0)
    vol_job_warn(job, _("Left out, as they are not numbered like the slices: %.300s"), strays->str);

  GPtrArray *chosen = g_ptr_array_new();

  for (int i = 0; i < count; i++)
    g_ptr_array_add(chosen, (void *)group[i].name);
  return chosen;
}
