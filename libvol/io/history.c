#include "io/history.h"

#include "core/base.h"
#include "core/file.h"
#include "core/job.h"
#include "core/source.h"
#include "io/text-file.h"
#include "model/data.h"

#include <stdio.h>
#include <unistd.h>

#define VERSION_LEAD "# version: Volscope "
#define INPUT_LEAD "# input: "
#define TOKEN_LEAD "volscope-history-1:"
#define TOKEN_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._~%"
#define SIDECAR_LEAD "# Volscope history 1\n"
#define SIDECAR_EXTENSION ".vol"

enum { TOKEN_REACH = 1 << 16, LONGEST_HISTORY = 1 << 24 };

/* A folder's name may be a patient's, so only the last part is told. Headers want ASCII. */
static char *name_source(const VolSource *source) {
  g_autofree char *path = g_canonicalize_filename(source->path, NULL);
  g_autofree char *name = g_path_get_basename(path);

  return g_uri_escape_string(name, " !$&'()*+,;=@[]", false);
}

char *vol_history_compose(const void *data, const char *steps, VolJob *job, GError **error) {
  const GPtrArray *sources = ((const VolData *)data)->sources;
  g_autoptr(GString) text = g_string_new(steps);

  if (text->len == 0)
    g_string_append(text, "convert");
  if (text->str[text->len - 1] != '\n')
    g_string_append_c(text, '\n');
  g_string_append(text, VERSION_LEAD VOL_VERSION "\n");

  for (guint i = 0; sources && i < sources->len; i++) {
    const char *checksum = vol_source_get_checksum(sources->pdata[i], job, error);
    g_autofree char *name = name_source(sources->pdata[i]);

    if (!checksum)
      return NULL;
    g_string_append_printf(text, INPUT_LEAD "%s %s\n", checksum, name);
  }
  return g_string_free(g_steal_pointer(&text), false);
}

char *vol_history_take_token(VolOutput *output) {
  g_autofree char *escaped = g_uri_escape_string(vol_output_take_history(output), NULL, false);

  return g_strconcat(TOKEN_LEAD, escaped, NULL);
}

/* A processing instruction, since a comment may not hold two hyphens. */
bool vol_history_write_xml(VolOutput *output, const char *xml, size_t length, GError **error) {
  const char *declaration_end = memchr(xml, '\n', length);
  size_t start = declaration_end ? declaration_end + 1 - xml : 0;
  g_autofree char *token = vol_history_take_token(output);
  g_autofree char *line = g_strdup_printf("<?volscope %s ?>\n", token);

  return vol_output_write(output, xml, start, error) &&
         vol_output_write(output, line, strlen(line), error) &&
         vol_output_write(output, xml + start, length - start, error);
}

bool vol_history_is_sidecar(const char *path) {
  char lead[sizeof SIDECAR_LEAD] = {0};
  FILE *file =
    g_str_has_suffix(path, SIDECAR_EXTENSION) && g_file_test(path, G_FILE_TEST_IS_REGULAR)
      ? fopen(path, "rbe")
      : NULL;
  bool is_ours = file && fgets(lead, sizeof lead, file) && g_str_equal(lead, SIDECAR_LEAD);

  if (file)
    (void)fclose(file);
  return is_ours;
}

/* A name that cannot be had does not cost the result. */
static bool add_sidecar(VolOutput *output, const char *path, VolJob *job, GError **error) {
  g_autofree char *text = g_strconcat(SIDECAR_LEAD, vol_output_take_history(output), NULL);
  g_autoptr(GError) problem = NULL;

  if (g_file_test(path, G_FILE_TEST_EXISTS) && !vol_history_is_sidecar(path))
    vol_fail(&problem, VOL_ERROR_IO, _("%s is another file, which is left as it is"), path);
  else if (!vol_output_check(path, job, &problem))
    vol_file_blame(path, &problem);
  if (problem) {
    vol_job_warn(job, _("The history is not kept: %s"), problem->message);
    return true;
  }

  VolOutput *sidecar = vol_output_add_sibling(output, path, error);

  return sidecar && vol_output_write(sidecar, text, strlen(text), error);
}

bool vol_history_commit(VolOutput *output, VolJob *job, GError **error) {
  g_autofree char *path = g_strconcat(vol_output_get_path(output), SIDECAR_EXTENSION, NULL);

  if (vol_output_peek_history(output))
    return add_sidecar(output, path, job, error) && vol_output_commit(output, error);
  if (!vol_output_commit(output, error))
    return false;

  /* It would speak of the file that was here before. */
  if (vol_history_is_sidecar(path))
    unlink(path);
  return true;
}

static char *read_part(int file, uint64_t size, uint64_t offset, size_t *length) {
  *length = MIN(*length, size - offset);

  char *bytes = g_malloc0(*length + 1);

  vol_file_read(file, offset, bytes, *length, NULL);
  return bytes;
}

static char *find_token(const char *path, VolJob *job) {
  uint64_t size = 0;
  vol_autoclose int file = vol_file_open(path, &size, job, NULL);
  size_t length = TOKEN_REACH;
  g_autofree char *head = read_part(file, size, 0, &length);
  const char *lead = memmem(head, length, TOKEN_LEAD, strlen(TOKEN_LEAD));

  if (!lead)
    return NULL;

  g_autofree char *token =
    read_part(file, size, lead - head + strlen(TOKEN_LEAD), &(size_t){LONGEST_HISTORY});

  return g_uri_unescape_segment(token, token + strspn(token, TOKEN_LETTERS), NULL);
}

static char *load_sidecar(const char *path, VolJob *job, GError **error) {
  g_autofree char *text = vol_text_file_load(path, LONGEST_HISTORY, job, error);

  if (!text)
    vol_file_blame(path, error);
  return text ? g_strdup(text + strcspn(text, "\n") + 1) : NULL;
}

static char *load_from_header(const char *path, VolJob *job, GError **error) {
  vol_job_set_header_only(job, true);

  g_autoptr(VolData) data = vol_load(path, VOL_KIND_ANY, NULL, job, error);

  vol_job_set_header_only(job, false);
  if (data && *vol_data_get_history(data))
    return g_strdup(vol_data_get_history(data));
  if (data)
    vol_fail(error, VOL_ERROR_FAILED, _("%s: The file holds no history, and none lies beside it"),
             path);
  return NULL;
}

char *vol_history_load(const char *path, VolJob *job, GError **error) {
  g_autofree char *sidecar = g_strconcat(path, SIDECAR_EXTENSION, NULL);

  if (g_file_test(path, G_FILE_TEST_EXISTS) && vol_history_is_sidecar(sidecar))
    return load_sidecar(sidecar, job, error);
  return find_token(path, job) ?: load_from_header(path, job, error);
}

static GVariant *describe_input(const char *line) {
  g_autoptr(VolRecord) input = vol_record_new();
  g_auto(GStrv) parts = g_strsplit(line, " ", 2);
  g_autofree char *name = *parts ? g_uri_unescape_string(parts[1], NULL) : NULL;

  vol_record_set_text(input, "name", name);
  vol_record_set_text(input, "checksum", parts[0]);
  return vol_record_dup_fields(input);
}

VolRecord *vol_history_describe(const char *history) {
  g_auto(GStrv) lines = g_strsplit(g_strrstr(history, VERSION_LEAD) ?: "", "\n", -1);
  GVariantBuilder inputs = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  VolRecord *record = vol_record_new();

  for (char **line = lines; *line; line++) {
    g_autoptr(GVariant) input =
      g_str_has_prefix(*line, INPUT_LEAD) ? describe_input(*line + strlen(INPUT_LEAD)) : NULL;

    if (input)
      g_variant_builder_add_value(&inputs, input);
  }

  vol_record_set_text(record, "recipe", history);
  vol_record_set_text(record, "version", *lines ? *lines + strlen(VERSION_LEAD) : NULL);
  vol_record_set(record, "inputs", g_variant_builder_end(&inputs));
  return record;
}
