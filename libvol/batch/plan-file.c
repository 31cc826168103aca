/* A batch as a file. Names travel here as bytes, and never through a shell. */
#include "batch/parts.h"
#include "batch/slurm-programs.h"
#include "op/call.h"

#include <unistd.h>

/* The other options speak of one run only. */
static const char *const lasting[] = {"table",   "contact-sheet", "jobs",   "threads", "memory",
                                      "retries", "executor",      "sbatch", "tasks",   NULL};

static GVariant *encode_options(const VolCall *options) {
  g_autoptr(GPtrArray) pairs = vol_strings_new();

  for (const char *const *name = lasting; *name; name++)
    if (vol_call_is_given(options, *name))
      vol_pairs_add(pairs, *name, vol_call_get_text(options, *name));
  return g_variant_new_bytestring_array(vol_strings(pairs), -1);
}

bool vol_cohort_save(const VolCohort *cohort, const GPtrArray *subjects, const char *path,
                     VolJob *job, GError **error) {
  g_auto(GVariantDict) plan = G_VARIANT_DICT_INIT(NULL);
  GVariantBuilder list = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(saayaayay)"));
  g_autofree char *directory = g_get_current_dir();

  for (guint i = 0; i < subjects->len; i++) {
    const VolSubject *subject = subjects->pdata[i];
    GVariant *item = g_variant_new("(s^aay^aay^ay)", subject->name, subject->arguments.files->pdata,
                                   subject->arguments.options->pdata, subject->flaw ?: "");

    /* As bytes, it takes a fraction of the memory that its tree of values does. */
    g_variant_get_data(item);
    g_variant_builder_add_value(&list, item);
  }

  g_variant_dict_insert(&plan, "places", "(^ay^ay^ay)", directory, cohort->folder,
                        cohort->recipe_path);
  g_variant_dict_insert(&plan, "recipe", "(ss)", cohort->recipe, cohort->command);
  g_variant_dict_insert_value(&plan, "options", encode_options(cohort->options));
  g_variant_dict_insert_value(&plan, "subjects", g_variant_builder_end(&list));
  if (cohort->columns && subjects == cohort->subjects)
    g_variant_dict_insert_value(&plan, "columns", vol_table_to_variant(cohort->columns));
  return vol_ledger_write_file(path, &plan, job, error);
}

/* Takes the words. With a `stride` of 2, a name that has no value is dropped. */
static void add_words(GPtrArray *array, char **words, guint stride) {
  for (guint i = 0; i < g_strv_length(words) / stride * stride; i++)
    g_ptr_array_add(array, g_strdup(words[i]));
  g_strfreev(words);
}

/* The folder may be from someone else, and sbatch can be made to run any command. */
static bool check_sbatch(const GPtrArray *saved, const GPtrArray *settings, GError **error) {
  if (!vol_pairs_find(settings, "resume") || vol_pairs_find(settings, "sbatch"))
    return true;

  for (const char *const *pair = vol_strings(saved); *pair; pair += 2)
    if (g_str_equal(pair[0], "sbatch") && !vol_slurm_are_plain_options(pair[1]))
      return vol_fail(error, VOL_ERROR_USAGE,
                      _("The batch gave sbatch these options: %s. If you trust them, give them "
                        "again with --sbatch"),
                      pair[1]);
  return true;
}

/* A new path is meant from where the user stands, which need not be where the batch ran. */
static bool decode_options(VolCohort *cohort, char **saved, const GPtrArray *settings,
                           GError **error) {
  g_autoptr(GPtrArray) all = vol_strings_new();

  add_words(all, saved, 2);
  if (!check_sbatch(all, settings, error))
    return false;
  for (const char *const *pair = vol_strings(settings); *pair; pair += 2) {
    const VolParam *param = vol_param_find(vol_batch_params, pair[0]);
    g_autofree char *path =
      param && param->type == VOL_PARAM_PATH ? g_canonicalize_filename(pair[1], NULL) : NULL;

    vol_pairs_add(all, pair[0], path ?: pair[1]);
  }
  return vol_cohort_set_options(cohort, all, error);
}

static void decode_subjects(VolCohort *cohort, GVariantIter *list) {
  bool is_task = vol_call_has(cohort->options, "task");
  int64_t tasks = vol_call_get_int(cohort->options, "tasks");
  GVariant *item;

  for (int64_t i = 0; g_variant_iter_loop(list, "@(saayaayay)", &item); i++) {
    const char *name;
    const char *flaw;
    char **files;
    char **options;

    if (is_task && i % tasks != vol_call_get_int(cohort->options, "task"))
      continue;
    g_variant_get(item, "(&s^aay^aay^&ay)", &name, &files, &options, &flaw);

    VolSubject *subject = vol_cohort_add_subject(cohort, name);

    add_words(subject->arguments.files, files, 1);
    add_words(subject->arguments.options, options, 2);
    subject->flaw = *flaw ? g_strdup(flaw) : NULL;
  }
}

static bool decode(VolCohort *cohort, GVariant *plan, const char *path, const GPtrArray *settings,
                   GError **error) {
  g_autoptr(GVariantIter) list = NULL;
  g_autofree char *directory = NULL;
  char **options;

  if (!plan ||
      !g_variant_lookup(plan, "places", "(^ay^ay^ay)", &directory, &cohort->folder,
                        &cohort->recipe_path) ||
      !g_variant_lookup(plan, "recipe", "(ss)", &cohort->recipe, &cohort->command) ||
      !g_variant_lookup(plan, "subjects", "a(saayaayay)", &list) ||
      !g_variant_lookup(plan, "options", "^aay", &options))
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("%s: There is no record of a batch here. Give the folder of its outputs"),
                    path);
  if (!decode_options(cohort, options, settings, error))
    return false;
  decode_subjects(cohort, list);

  if (chdir(directory) == 0)
    return true;
  vol_fail_errno(error, _("Cannot enter the folder that the batch ran in"));
  g_prefix_error(error, "%s: ", directory);
  return false;
}

VolCohort *vol_cohort_load(const char *path, const GPtrArray *settings, GError **error) {
  g_autofree char *latest = g_build_filename(path, VOL_LEDGER_NAME, "plan", NULL);
  g_autoptr(GVariant) plan = vol_ledger_read_file(vol_pairs_find(settings, "task") ? path : latest);
  g_autoptr(VolCohort) cohort = vol_cohort_new();

  if (!decode(cohort, plan, path, settings, error))
    return NULL;

  g_autoptr(GVariant) columns = g_variant_lookup_value(plan, "columns", G_VARIANT_TYPE_VARDICT);

  cohort->columns = columns ? vol_table_from_variant(columns) : NULL;
  return g_steal_pointer(&cohort);
}
