#include "io/load.h"

#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "core/source.h"
#include "core/text.h"
#include "io/history.h"
#include "io/stream.h"
#include "model/data.h"
#include "op/call.h"
#include "op/registry.h"

#include <vol/table.h>

/* A format's options are held by a call on an operation that has nothing else. */
typedef struct {
  VolOp op;
  VolCall *call;
} Options;

static void clear_options(Options *options) {
  g_clear_pointer(&options->call, vol_call_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* Options of other formats are passed over, since one command may name files of several. */
static bool set_options(Options *options, const VolFormat *format, const char *const *words,
                        VolJob *job, GError **error) {
  static const VolPort none[] = {{0}};

  options->op =
    (VolOp){.name = format->name, .params = format->params, .inputs = none, .outputs = none};
  options->call = vol_call_new(&options->op);
  options->call->job = job;

  for (const char *const *word = words; word && *word; word += 2) {
    if (!vol_registry_find_format_option(word[0]))
      return vol_fail(error, VOL_ERROR_USAGE, _("No format has the option '%s'"), word[0]);
    if (vol_param_find(format->params, word[0]) &&
        !vol_call_set(options->call, word[0], word[1], error))
      return false;
  }
  return true;
}

size_t vol_format_match_extension(const VolFormat *format, const char *path) {
  g_auto(GStrv) extensions = g_strsplit(format->extensions, "|", -1);
  size_t longest = 0;

  for (char **extension = extensions; *extension; extension++)
    if (vol_has_extension(path, *extension))
      longest = MAX(longest, strlen(*extension));
  return longest;
}

/* `damage` is set if the start of a gzip file does not decode. */
static bool look_at(VolProbe *probe, uint8_t *head, GError **damage, VolJob *job, GError **error) {
  struct stat status;

  if (stat(probe->path, &status) != 0)
    return vol_fail_errno(error, _("Cannot open"));
  probe->size = status.st_size;
  probe->is_folder = S_ISDIR(status.st_mode);
  if (probe->is_folder)
    return true;

  g_autoptr(VolStream) stream = vol_stream_open_any(probe->path, job, error);

  if (!stream)
    return false;
  if (probe->size == 0)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is empty"));

  probe->is_gzip = vol_stream_get_encoding(stream) == VOL_GZIP;
  vol_stream_read_some(stream, head, VOL_PROBE_BYTES, &probe->length, damage);
  return true;
}

static void fail_unknown(const VolProbe *probe, GError **error) {
  if (probe->is_folder)
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The folder holds neither DICOM files nor numbered TIFF or PNG slices"));
  else
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The content is of no known format (`vol formats` lists them). If it is voxels with "
               "no header, give --raw-shape X,Y,Z and --raw-type"));
}

/* Between equal matches, a format that gives one of the wanted kinds wins. */
const VolFormat *vol_format_for_reading(const char *path, VolKind kinds, const char *const *options,
                                        VolJob *job, GError **error) {
  uint8_t head[VOL_PROBE_BYTES + 1] = {0};
  VolProbe probe = {.path = path, .head = head};
  g_autoptr(GError) damage = NULL;
  const VolFormat *best = NULL;
  int best_score = 1;

  if (!look_at(&probe, head, &damage, job, error))
    return NULL;

  for (int i = 0; vol_format_get(i); i++) {
    const VolFormat *format = vol_format_get(i);
    g_auto(Options) values = {0};

    if (!set_options(&values, format, options, job, error))
      return NULL;

    int match = format->probe ? (int)format->probe(&probe, values.call) : VOL_MATCH_NO;
    int score = 2 * match + ((format->kinds & kinds) != 0);

    if (score > best_score) {
      best_score = score;
      best = format;
    }
  }

  if (!best && damage)
    g_propagate_error(error, g_steal_pointer(&damage));
  else if (!best)
    fail_unknown(&probe, error);
  return best;
}

static VolKind find_writable_kinds(const char *path) {
  VolKind kinds = 0;

  for (int i = 0; vol_format_get(i); i++)
    if (vol_format_get(i)->write && vol_format_match_extension(vol_format_get(i), path) > 0)
      kinds |= vol_format_get(i)->kinds;

  /* As a table, text keeps all its columns. */
  return kinds & VOL_KIND_TABLE ? kinds & ~VOL_KIND_POINTS : kinds;
}

VolKind vol_kinds_for_converting(const char *from, const char *to, const char *const *options,
                                 VolJob *job) {
  VolKind kinds = find_writable_kinds(to);
  const VolFormat *usual = kinds & (VOL_KIND_TABLE | VOL_KIND_POINTS)
                             ? vol_format_for_reading(from, VOL_KIND_ANY, options, job, NULL)
                             : NULL;

  return usual && usual != vol_format_for_reading(from, kinds, options, job, NULL) ? kinds
                                                                                   : VOL_KIND_ANY;
}

static bool check_kind(const void *data, VolKind kinds, GError **error) {
  if (vol_data_get_kind(data) & kinds)
    return true;

  g_autofree char *found = vol_kinds_describe(vol_data_get_kind(data));
  g_autofree char *wanted = vol_kinds_describe(kinds);

  return vol_fail(error, VOL_ERROR_FAILED, _("It holds %s, where %s is needed"), found, wanted);
}

/* Options decide which voxels a file gives, so they start a history. */
static void record_options(VolData *data, const VolCall *call) {
  g_autoptr(GStrvBuilder) given = g_strv_builder_new();
  g_autoptr(GString) step = g_string_new("read");

  for (const VolParam *param = call->op->params; param->name; param++)
    if (!(param->flags & VOL_PARAM_WRITING) && vol_call_is_given(call, param->name))
      g_strv_builder_add_many(given, param->name, vol_call_get_text(call, param->name), NULL);
  g_strfreev(data->options);
  data->options = g_strv_builder_end(given);

  if (*data->options && !*vol_data_get_history(data)) {
    vol_data_append_options(data, step);
    vol_data_set_history(data, g_string_append_c(step, '\n')->str);
  }
}

/* A header may have its voxels in other files. A folder counts as one source. */
static void record_sources(VolData *data, VolSource *named, guint opened, VolJob *job) {
  g_autoptr(GPtrArray) sources = vol_sources_new();

  vol_sources_add(sources, named);
  if (!g_file_test(named->path, G_FILE_TEST_IS_DIR))
    vol_job_list_files(job, opened, sources);
  vol_data_set_sources(data, sources);
}

static void *load(const char *path, VolKind kinds, const char *const *options, VolJob *job,
                  GError **error) {
  const VolFormat *format = vol_format_for_reading(path, kinds, options, job, error);
  g_auto(Options) values = {0};

  if (!format || !set_options(&values, format, options, job, error))
    return NULL;

  g_autoptr(VolSource) named = vol_source_new(path);
  guint opened = vol_job_count_files(job);
  g_autoptr(VolData) data = format->read(path, values.call, error);

  if (!data || !check_kind(data, kinds, error))
    return NULL;

  g_free(data->path);
  data->path = g_strdup(path);
  vol_record_set_text(vol_data_edit_details(data), "format", format->name);
  record_options(data, values.call);
  record_sources(data, named, opened, job);
  return g_steal_pointer(&data);
}

void *vol_load(const char *path, VolKind kinds, const char *const *options, VolJob *job,
               GError **error) {
  vol_job_set_subject(job, path);
  void *data = load(path, kinds, options, job, error);
  vol_job_set_subject(job, NULL);

  if (!data)
    vol_file_blame(path, error);
  return data;
}

const VolFormat *vol_format_for_writing(const char *path, VolKind kinds, GError **error) {
  g_autoptr(GString) known = g_string_new(NULL);
  const VolFormat *best = NULL;
  size_t longest = 0;

  for (int i = 0; vol_format_get(i); i++) {
    const VolFormat *format = vol_format_get(i);
    size_t length = vol_format_match_extension(format, path);

    if (!format->write || !(format->kinds & kinds))
      continue;
    g_string_append_printf(known, " %s", format->extensions);
    if (length > longest) {
      longest = length;
      best = format;
    }
  }

  if (!best)
    vol_fail(error, VOL_ERROR_USAGE,
             _("The name must end in an extension that suits the result:%s"),
             g_strdelimit(known->str, "|", ' '));
  return best;
}

typedef struct {
  const void *data;
  const char *steps;
  VolJob *job;
} Provenance;

/* It fails only if the job is cancelled, and then the output is never committed. */
static void *compose_history(void *data) {
  const Provenance *provenance = data;

  return vol_history_compose(provenance->data, provenance->steps, provenance->job, NULL);
}

static bool has_large_source(const VolData *data) {
  for (guint i = 0; data->sources && i < data->sources->len; i++)
    if (((const VolSource *)data->sources->pdata[i])->size > 1 << 22)
      return true;
  return false;
}

/* Large inputs are hashed meanwhile, for a format that stores its history last. */
static void offer_history(VolOutput *output, Provenance *provenance) {
  GThread *composer = vol_job_get_threads(provenance->job) > 1 && has_large_source(provenance->data)
                        ? g_thread_try_new("history", compose_history, provenance, NULL)
                        : NULL;

  if (composer)
    vol_output_promise_history(output, composer);
  else
    vol_output_offer_history(output, compose_history(provenance));
}

static bool save(void *data, const char *steps, const char *path, const char *const *options,
                 VolJob *job, GError **error) {
  const VolFormat *format = vol_format_for_writing(path, vol_data_get_kind(data), error);
  g_auto(Options) values = {0};

  if (!format || !set_options(&values, format, options, job, error))
    return false;

  Provenance provenance = {data, steps, job};
  g_autoptr(VolOutput) output = vol_output_open(path, job, error);

  if (!output)
    return false;
  offer_history(output, &provenance);
  return format->write(data, output, values.call, error) && vol_history_commit(output, job, error);
}

bool vol_save_with_steps(void *data, const char *steps, const char *path,
                         const char *const *options, VolJob *job, GError **error) {
  vol_job_set_subject(job, path);
  bool ok = save(data, steps, path, options, job, error);
  vol_job_set_subject(job, NULL);

  if (!ok)
    vol_file_blame(path, error);
  return ok;
}

bool vol_save(void *data, const char *path, const char *const *options, VolJob *job,
              GError **error) {
  return vol_save_with_steps(data, vol_data_get_history(data), path, options, job, error);
}
