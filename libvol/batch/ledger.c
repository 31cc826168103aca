/* The ledger is a folder with a file for each piece of work, named by its key. Whoever did the work
 * writes the file, so processes on many machines need no lock. */
#include "batch/parts.h"
#include "core/file.h"
#include "core/source.h"
#include "io/output.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION "Volscope ledger 1"

GVariant *vol_ledger_read_file(const char *path) {
  char *bytes;
  size_t length;
  const char *version;

  if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
      !g_file_get_contents(path, &bytes, &length, NULL))
    return NULL;

  g_autoptr(GVariant) fields = g_variant_ref_sink(
    g_variant_new_from_data(G_VARIANT_TYPE_VARDICT, bytes, length, false, g_free, bytes));
  bool is_sound = g_variant_is_normal_form(fields) &&
                  g_variant_lookup(fields, "version", "&s", &version) &&
                  g_str_equal(version, VERSION);

  return is_sound ? g_steal_pointer(&fields) : NULL;
}

static GVariant *seal(GVariantDict *fields) {
  g_variant_dict_insert(fields, "version", "s", VERSION);
  return g_variant_ref_sink(g_variant_dict_end(fields));
}

bool vol_ledger_write_file(const char *path, GVariantDict *fields, VolJob *job, GError **error) {
  g_autoptr(GVariant) whole = seal(fields);

  return vol_save_bytes(g_variant_get_data(whole), g_variant_get_size(whole), path, job, error);
}

char *vol_ledger_name_file(const VolCohort *cohort, const VolSubject *subject,
                           const char *extension) {
  return g_strconcat(cohort->folder, "/", subject->key, extension, NULL);
}

GVariant *vol_ledger_read(const VolCohort *cohort, const VolSubject *subject) {
  g_autofree char *path = vol_ledger_name_file(cohort, subject, "");

  return vol_ledger_read_file(path);
}

/* An entry is not synced: if a power cut spoils it, the work is done again. What a kill leaves of
 * one is replaced when the subject is next worked on. */
bool vol_ledger_write(const VolCohort *cohort, const VolSubject *subject, GVariantDict *entry,
                      GError **error) {
  g_autofree char *path = vol_ledger_name_file(cohort, subject, "");
  g_autofree char *part = vol_ledger_name_file(cohort, subject, ".part");
  g_autoptr(GVariant) whole = seal(entry);

  if (!g_file_set_contents_full(part, g_variant_get_data(whole), (gssize)g_variant_get_size(whole),
                                G_FILE_SET_CONTENTS_NONE, 0666, error))
    return false;
  return rename(part, path) == 0 || vol_fail_errno(error, _("Cannot write")) ||
         vol_file_blame(path, error);
}

void vol_ledger_forget(const VolCohort *cohort, const VolSubject *subject) {
  g_autofree char *path = vol_ledger_name_file(cohort, subject, "");

  unlink(path);
}

static char *stamp_output(const char *path) {
  struct stat status;

  if (stat(path, &status) != 0)
    return g_strdup("missing");
  if (S_ISDIR(status.st_mode))
    return g_strdup("folder");
  return g_strdup_printf("%" PRId64 " %" PRId64 " %ld", (int64_t)status.st_size,
                         (int64_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static void add_outputs(GVariantBuilder *list, const GPtrArray *paths) {
  for (guint i = 0; i < paths->len; i++) {
    g_autofree char *path = g_canonicalize_filename(paths->pdata[i], NULL);
    g_autofree char *stamp = stamp_output(path);

    g_variant_builder_add(list, "(^ays)", path, stamp);
  }
}

bool vol_ledger_add_files(GVariantDict *entry, const GPtrArray *sources, const VolRecipe *recipe,
                          VolJob *job, GError **error) {
  g_auto(VolRecipeFiles) files = vol_recipe_list_files(recipe);
  g_auto(GVariantBuilder) read = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ayss)"));
  g_auto(GVariantBuilder) written = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a(ays)"));

  for (guint i = 0; i < sources->len; i++) {
    VolSource *source = sources->pdata[i];
    const char *checksum = vol_source_get_checksum(source, job, error);

    if (!checksum)
      return false;
    g_variant_builder_add(&read, "(^ayss)", source->path, source->stamp, checksum);
  }
  add_outputs(&written, files.outputs);
  add_outputs(&written, files.open_outputs);

  g_variant_dict_insert_value(entry, "sources", g_variant_builder_end(&read));
  g_variant_dict_insert_value(entry, "outputs", g_variant_builder_end(&written));
  return true;
}

/* A file is read only if it has been touched. */
static bool has_same_sources(GVariant *entry, VolJob *job) {
  g_autoptr(GVariantIter) sources = NULL;
  bool is_same = g_variant_lookup(entry, "sources", "a(ayss)", &sources);
  const char *path;
  const char *stamp;
  const char *checksum;

  while (is_same && g_variant_iter_next(sources, "(^&ay&s&s)", &path, &stamp, &checksum)) {
    g_autoptr(VolSource) source = vol_source_new(path);

    is_same = g_str_equal(source->stamp, stamp) ||
              (vol_checksum_is_whole(checksum) &&
               g_strcmp0(vol_source_get_checksum(source, job, NULL), checksum) == 0);
  }
  return is_same;
}

static bool has_same_outputs(GVariant *entry) {
  g_autoptr(GVariantIter) outputs = NULL;
  bool is_same = g_variant_lookup(entry, "outputs", "a(ays)", &outputs);
  const char *path;
  const char *stamp;

  while (is_same && g_variant_iter_next(outputs, "(^&ay&s)", &path, &stamp)) {
    g_autofree char *now = stamp_output(path);

    is_same = g_str_equal(now, stamp);
  }
  return is_same;
}

bool vol_ledger_review(const VolCohort *cohort, VolSubject *subject, bool is_fresh, VolJob *job) {
  g_autoptr(GVariant) entry = vol_ledger_read(cohort, subject);
  g_autofree const char **warnings = NULL;
  gboolean lacked_memory = false;
  const char *message;

  if (!entry)
    return false;

  g_variant_lookup(entry, "warnings", "^a&s", &warnings);
  for (const char **warning = warnings; is_fresh && warning && *warning; warning++)
    vol_job_warn(job, "%s: %s", subject->name, *warning);

  g_variant_lookup(entry, "lacked-memory", "b", &lacked_memory);
  subject->lacked_memory = lacked_memory;
  if (g_variant_lookup(entry, "error", "&s", &message))
    vol_subject_fail(subject, "%s", message);
  else if (has_same_outputs(entry) && has_same_sources(entry, job))
    subject->state = VOL_SUBJECT_DONE;
  else if (is_fresh)
    vol_subject_fail(subject, _("Its files were changed while it was being worked on"));
  else
    subject->state = VOL_SUBJECT_WAITING;
  return true;
}
