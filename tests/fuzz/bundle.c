#include "bundle.h"

#include "core/file.h"

#include <fcntl.h>
#include <glib/gstdio.h>

#define MARK ">>>> "

enum { MOST_FILES = 8, LONGEST_NAME = 60 };

static char *scratch;

static void empty_scratch(void) {
  g_autoptr(GDir) folder = g_dir_open(scratch, 0, NULL);

  g_assert(chdir(scratch) == 0);
  for (const char *name; (name = g_dir_read_name(folder));)
    g_unlink(name);
}

static void remove_scratch(void) {
  empty_scratch();
  g_rmdir(scratch);
}

void bundle_enter_scratch(void) {
  scratch = g_dir_make_tmp("vol-fuzz-XXXXXX", NULL);
  g_assert(scratch && chdir(scratch) == 0 && atexit(remove_scratch) == 0);
}

/* NULL unless the line names a file of the scratch folder. */
static char *parse_name(const char *line, size_t length) {
  size_t mark = strlen(MARK);

  if (length <= mark || length > LONGEST_NAME || memcmp(line, MARK, mark) != 0)
    return NULL;
  for (size_t i = mark; i < length; i++)
    if (!g_ascii_isalnum(line[i]) && (i == mark || !strchr("._-", line[i])))
      return NULL;
  return g_strndup(line + mark, length - mark);
}

char **bundle_unpack(const uint8_t *bytes, size_t length) {
  g_autoptr(GStrvBuilder) names = g_strv_builder_new();
  const char *at = (const char *)bytes;
  const char *end = at + length;

  empty_scratch();
  for (int count = 0; count < MOST_FILES && at < end; count++) {
    const char *line_end = memchr(at, '\n', end - at);
    g_autofree char *name = line_end ? parse_name(at, line_end - at) : NULL;

    if (!name)
      break;

    const char *start = line_end + 1;
    const char *stop = memmem(start, end - start, "\n" MARK, strlen("\n" MARK)) ?: end;
    vol_autoclose int file = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    g_assert(vol_file_write(file, 0, start, stop - start, NULL));
    g_strv_builder_add(names, name);
    at = stop + (stop < end);
  }
  return g_strv_builder_end(names);
}
