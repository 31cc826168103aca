/* Checks a batch as a whole, and finds what is left to do. */
#include "batch/parts.h"
#include "io/formats.h"
#include "recipe/document/node.h"

typedef struct {
  VolCohort *cohort;
  GHashTable *readers; /* by the true path of a file, who reads it */
  GHashTable *writers;
  GHashTable *workers; /* by key */
  GError *first_flaw;
} Survey;

static void clear_survey(Survey *survey) {
  g_hash_table_unref(survey->readers);
  g_hash_table_unref(survey->writers);
  g_hash_table_unref(survey->workers);
  g_clear_error(&survey->first_flaw);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, clear_survey)

static char *make_absolute(const char *path, const void *unused) {
  return g_canonicalize_filename(path, NULL);
}

/* It follows from the work alone, and not from comments or from how a path is spelled. */
static char *make_key(const VolRecipe *recipe) {
  g_autoptr(GString) work = g_string_new(VOL_VERSION);

  for (guint i = 0; i < recipe->steps->len; i++) {
    const VolStep *step = vol_recipe_get_step(recipe, i);
    g_autoptr(GPtrArray) words = vol_step_spell(step, make_absolute, NULL);

    for (const char *const *pair = vol_strings(step->outputs); *pair; pair += 2) {
      g_ptr_array_add(words, g_strconcat("--", pair[0], NULL));
      g_ptr_array_add(words, make_absolute(pair[1], NULL));
    }
    for (const char *const *word = vol_strings(words); *word; word++)
      g_string_append_len(work, *word, (gssize)strlen(*word) + 1);
    g_string_append_c(work, '\n');
  }
  return g_compute_checksum_for_string(G_CHECKSUM_SHA256, work->str, (gssize)work->len);
}

static char *find_true_path(const char *path) {
  return realpath(path, NULL) ?: g_canonicalize_filename(path, NULL);
}

static bool claim(Survey *survey, const char *path, bool writes, const char *who, GError **error) {
  g_autofree char *true_path = find_true_path(path);
  const char *writer = g_hash_table_lookup(survey->writers, true_path);
  const char *reader = g_hash_table_lookup(survey->readers, true_path);

  if (writes && writer)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("%s and %s would both write %s. Put {stem}, {parent} or {subject} in its "
                      "name"),
                    writer, who, path);
  if (writes ? reader : writer)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("%s is an output of %s and an input of %s. Write the outputs to a folder of "
                      "their own"),
                    path, writes ? who : writer, writes ? reader : who);
  g_hash_table_insert(writes ? survey->writers : survey->readers, g_steal_pointer(&true_path),
                      (char *)who);
  return true;
}

static bool claim_all(Survey *survey, const GPtrArray *paths, bool writes, const char *who,
                      GError **error) {
  for (guint i = 0; i < paths->len; i++)
    if (!claim(survey, paths->pdata[i], writes, who, error))
      return false;
  return true;
}

static bool claim_own_files(Survey *survey, GError **error) {
  const char *subjects = vol_call_get_text(survey->cohort->options, "subjects");
  const char *table = vol_call_get_text(survey->cohort->options, "table");
  const char *sheet = vol_call_get_text(survey->cohort->options, "contact-sheet");

  if (table && !vol_format_for_writing(table, VOL_KIND_TABLE, error)) {
    g_prefix_error(error, "%s: ", table);
    return false;
  }
  return (!subjects || claim(survey, subjects, false, "--subjects", error)) &&
         (!table || claim(survey, table, true, "--table", error)) &&
         (!sheet || claim(survey, sheet, true, "--contact-sheet", error));
}

static bool check_use(const VolCohort *cohort, const VolRecipe *recipe, const VolRecipeFiles *files,
                      GError **error) {
  VolKind last = vol_step_find_result(vol_recipe_get_step(recipe, recipe->steps->len - 1))->kinds;

  if (files->outputs->len + files->open_outputs->len > 0 ||
      vol_call_has(cohort->options, "table") || vol_call_has(cohort->options, "contact-sheet") ||
      !(last & ~(VOL_KIND_RECORD | VOL_KIND_TABLE)))
    return true;
  return vol_fail(error, VOL_ERROR_USAGE,
                  _("The batch would keep nothing; add -o 'out/{stem}.nii.gz' or the like"));
}

/* The subject fails, and the batch goes on. */
static bool note_flaw(Survey *survey, VolSubject *subject, const GError *flaw) {
  vol_subject_fail(subject, "%s", flaw->message);
  survey->first_flaw = survey->first_flaw ?: g_error_copy(flaw);
  return true;
}

static bool survey_subject(Survey *survey, VolSubject *subject, VolJob *job, GError **error) {
  g_autoptr(GError) flaw = NULL;
  g_autoptr(VolRecipe) recipe = vol_subject_make_recipe(subject, survey->cohort, &flaw);

  if (!recipe || !vol_recipe_check(recipe, 0, &flaw))
    return note_flaw(survey, subject, flaw);

  g_auto(VolRecipeFiles) files = vol_recipe_list_files(recipe);

  if (!check_use(survey->cohort, recipe, &files, error) ||
      !claim_all(survey, files.inputs, false, subject->name, error) ||
      !claim_all(survey, files.outputs, true, subject->name, error) ||
      !claim_all(survey, files.open_outputs, true, subject->name, error))
    return false;
  if (!vol_recipe_files_find_inputs(&files, &flaw))
    return note_flaw(survey, subject, flaw);

  subject->key = make_key(recipe);
  if (g_hash_table_contains(survey->workers, subject->key))
    return vol_fail(error, VOL_ERROR_USAGE, _("%s and %s have the same inputs and options"),
                    (char *)g_hash_table_lookup(survey->workers, subject->key), subject->name);
  g_hash_table_insert(survey->workers, subject->key, subject->name);
  vol_ledger_review(survey->cohort, subject, false, job);
  return vol_job_check(job, error);
}

/* A flaw that no subject escapes is the recipe's, or the command's. */
bool vol_cohort_survey(VolCohort *cohort, VolJob *job, GError **error) {
  g_auto(Survey) survey = {
    .cohort = cohort,
    .readers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    .writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    .workers = g_hash_table_new(g_str_hash, g_str_equal),
  };

  if (!claim_own_files(&survey, error))
    return false;
  for (guint i = 0; i < cohort->subjects->len; i++)
    if (!survey_subject(&survey, vol_cohort_get_subject(cohort, i), job, error))
      return false;

  if (survey.first_flaw && g_hash_table_size(survey.workers) == 0) {
    g_propagate_error(error, g_steal_pointer(&survey.first_flaw));
    return false;
  }
  return !vol_cohort_uses_slurm(cohort) || vol_call_has(cohort->options, "task") ||
         vol_slurm_follow(cohort, false, job, error);
}
