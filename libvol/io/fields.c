#include "io/fields.h"

#include "core/base.h"
#include "core/file.h"
#include "core/text.h"

enum { LONGEST_LINE = 1 << 24, MOST_FIELDS = 1 << 18, MOST_WORDS = 256 };

FILE *vol_fields_open(const char *path, VolJob *job, GError **error) {
  int descriptor = vol_file_open(path, NULL, job, error);
  FILE *file = descriptor >= 0 ? fdopen(descriptor, "rb") : NULL;

  if (!file && descriptor >= 0) {
    vol_fail_errno(error, _("Cannot open"));
    vol_file_close(descriptor);
  }
  return file;
}

bool vol_fields_read_line(FILE *file, GString *line) {
  int letter;

  g_string_truncate(line, 0);
  while ((letter = getc_unlocked(file)) != EOF && letter != '\n' && letter != '\r') {
    if (line->len == LONGEST_LINE)
      return false;
    g_string_append_c(line, (char)letter);
  }

  int next = letter == '\r' ? getc_unlocked(file) : '\n';

  if (next != '\n')
    (void)ungetc(next, file);
  return letter != EOF || line->len > 0;
}

static guint hash_name(const void *name) {
  guint hash = 0;

  for (const char *letter = name; *letter; letter++)
    if (*letter != ' ')
      hash = hash * 33 + g_ascii_tolower(*letter);
  return hash;
}

static gboolean names_match(const void *one, const void *other) {
  for (const char *a = one, *b = other;; a++, b++) {
    a += strspn(a, " ");
    b += strspn(b, " ");
    if (g_ascii_tolower(*a) != g_ascii_tolower(*b) || !*a)
      return *a == *b;
  }
}

GHashTable *vol_fields_new(void) {
  return g_hash_table_new_full(hash_name, names_match, g_free, g_free);
}

bool vol_fields_check_count(GHashTable *fields, GError **error) {
  return g_hash_table_size(fields) <= MOST_FIELDS ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The header has too many fields: the limit is %d"),
                  MOST_FIELDS);
}

bool vol_fields_add(GHashTable *fields, const char *line, const char *separator) {
  const char *middle = strstr(line, separator);

  if (!middle)
    return false;

  char *name = g_strndup(line, middle - line);
  char *value = g_strdup(middle + strlen(separator));

  g_hash_table_replace(fields, g_strstrip(name), g_strstrip(value));
  return true;
}

char **vol_fields_split(const char *text) {
  static const char gaps[] = " \t,";
  GPtrArray *words = g_ptr_array_new();
  const char *at = text ? text + strspn(text, gaps) : "";

  for (; *at && words->len < MOST_WORDS; at += strspn(at, gaps)) {
    const char *ends = *at == '"' ? "\"" : *at == '(' ? ")" : gaps;
    const char *start = at + (ends != gaps);
    size_t length = strcspn(start, ends);

    g_ptr_array_add(words, g_strndup(start, length));
    at = start + length + (start[length] != '\0');
  }
  g_ptr_array_add(words, NULL);
  return (char **)g_ptr_array_free(words, false);
}

bool vol_fields_get_reals(GHashTable *fields, const char *name, double *values, int count,
                          GError **error) {
  const char *text = g_hash_table_lookup(fields, name);
  g_auto(GStrv) words = vol_fields_split(text);
  int found = 0;

  if (!text)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("The header is truncated or incomplete: it has no field '%s'"), name);
  while (found < count && words[found] && vol_parse_real(words[found], &values[found]))
    found++;
  if (found == count && !words[found])
    return true;
  return vol_fail(error, VOL_ERROR_FORMAT,
                  g_dngettext(GETTEXT_PACKAGE, "The field '%s' must be %d number, not '%.80s'",
                              "The field '%s' must be %d numbers, not '%.80s'", count),
                  name, count, text);
}

bool vol_fields_get_ints(GHashTable *fields, const char *name, int64_t *values, int count,
                         GError **error) {
  g_autofree double *reals = g_new0(double, count);

  if (!vol_fields_get_reals(fields, name, reals, count, error))
    return false;
  for (int i = 0; i < count; i++) {
    if (reals[i] != floor(reals[i]) || fabs(reals[i]) > 0x1p53)
      return vol_fail(error, VOL_ERROR_FORMAT, _("The field '%s' has the impossible value %s"),
                      name, vol_format_real(reals[i]).text);
    values[i] = (int64_t)reals[i];
  }
  return true;
}

double vol_fields_get_real(GHashTable *fields, const char *name, double fallback) {
  double value = NAN;

  return vol_fields_get_reals(fields, name, &value, 1, NULL) && isfinite(value) ? value : fallback;
}

bool vol_is_one_of(const char *word, const char *words) {
  for (const char *at = words; word && *at; at += *at == '|') {
    size_t length = strcspn(at, "|");

    if (strlen(word) == length && g_ascii_strncasecmp(word, at, length) == 0)
      return true;
    at += length;
  }
  return false;
}
