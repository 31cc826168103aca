#include "io/formats.h"

#include "core/base.h"
#include "core/text.h"
#include "io/stream.h"
#include "op/call.h"
#include "op/registry.h"

#include <sys/stat.h>

bool vol_format_options_set(VolFormatOptions *options, const VolFormat *format,
                            const char *const *words, VolJob *job, GError **error) {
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

void vol_format_options_clear(VolFormatOptions *options) {
  g_clear_pointer(&options->call, vol_call_free);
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
    g_auto(VolFormatOptions) values = {0};

    if (!vol_format_options_set(&values, format, options, job, error))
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
