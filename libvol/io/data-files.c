#include "io/data-files.h"

#include "core/base.h"
#include "io/fields.h"

enum { MOST_FILES = 1 << 20, MOST_NAME_BYTES = 1 << 27 };

void vol_payload_add_file(VolPayload *payload, const char *name) {
  const char *slash = strrchr(payload->header_path, '/');
  int folder = slash && *name != '/' ? (int)(slash + 1 - payload->header_path) : 0;

  if (!payload->paths)
    payload->paths = g_ptr_array_new_with_free_func(g_free);
  if (*name)
    g_ptr_array_add(payload->paths, g_strdup_printf("%.*s%s", folder, payload->header_path, name));
}

void vol_payload_add_listed(VolPayload *payload, FILE *header) {
  g_autoptr(GString) line = g_string_new(NULL);

  do
    vol_payload_add_file(payload, g_strstrip(line->str));
  while (payload->paths->len < MOST_FILES && vol_fields_read_line(header, line));
}

bool vol_numbered_files_parse(VolNumberedFiles *files, const char *text, int most) {
  *files = (VolNumberedFiles){g_strdup(text)};
  for (; files->count < most; files->count++) {
    char *gap = strrchr(files->pattern, ' ');
    char *tab = strrchr(gap ?: files->pattern, '\t');
    int64_t number;

    gap = tab ?: gap;
    if (!gap || !g_ascii_string_to_signed(gap + 1, 10, INT32_MIN, INT32_MAX, &number, NULL))
      break;
    memmove(files->numbers + 1, files->numbers, files->count * sizeof number);
    files->numbers[0] = number;
    *gap = '\0';
    g_strchomp(files->pattern);
  }
  return strchr(files->pattern, '%');
}

void vol_numbered_files_clear(VolNumberedFiles *files) {
  g_clear_pointer(&files->pattern, g_free);
}

/* The text before the one %d, its flag, its width, and the text after it; or NULL. */
static GStrv split_pattern(const char *pattern) {
  static const char expression[] = "^((?:[^%]|%%)*+)%([0.]?)([0-9]{0,2})[diu]((?:[^%]|%%)*+)$";
  g_autoptr(GRegex) regex = g_regex_new(expression, G_REGEX_RAW, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;

  if (strlen(pattern) >= PATH_MAX || !g_regex_match(regex, pattern, 0, &match))
    return NULL;

  GStrv parts = g_new0(char *, 5);

  for (int i = 0; i < 4; i++) {
    g_autofree char *part = g_match_info_fetch(match, i + 1);
    GString *plain = g_string_new(part);

    g_string_replace(plain, "%%", "%", 0);
    parts[i] = g_string_free(plain, false);
  }
  return parts;
}

/* The pattern comes from a file, so it is never given to printf(). */
bool vol_payload_add_numbered(VolPayload *payload, const VolNumberedFiles *files, GError **error) {
  g_auto(GStrv) parts = split_pattern(files->pattern);
  const int64_t *range = files->numbers;
  int64_t count = range[2] != 0 ? (range[1] - range[0]) / range[2] + 1 : 0;
  int most = (int)MIN(MOST_FILES, MOST_NAME_BYTES / strlen(files->pattern));

  if (!parts || count < 1 || count > most)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The data files '%s' need one %%d and a range of at most %d numbers"),
                    files->pattern, most);

  for (int64_t i = 0; i < count; i++) {
    g_autofree char *name =
      g_strdup_printf(*parts[1] ? "%s%0*" PRId64 "%s" : "%s%*" PRId64 "%s", parts[0],
                      (int)g_ascii_strtoll(parts[2], NULL, 10), range[0] + i * range[2], parts[3]);

    vol_payload_add_file(payload, name);
  }
  return true;
}
