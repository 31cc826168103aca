#include "io/unpacking.h"

#include "core/base.h"
#include "core/text.h"

#include <sys/stat.h>

#define LEAST_ALLOWANCE (UINT64_C(4) << 30)
#define BLANK_ALLOWANCE (UINT64_C(16) << 30)
#define SPARSE_ALLOWANCE (UINT64_C(64) << 30)

/* Deflate passes the first only on data that are nearly all one value, and never the second. */
enum { RATIO = 500, BLANK_RATIO = 1100 };

static uint64_t find_allowance(uint64_t usual) {
  const char *setting = g_getenv("VOL_UNPACK_LIMIT");
  uint64_t bytes;

  return setting && vol_parse_bytes(setting, &bytes) ? bytes : usual;
}

static uint64_t find_usual(uint64_t stored) {
  return stored > BLANK_ALLOWANCE / BLANK_RATIO ? BLANK_ALLOWANCE
                                                : MAX(stored * BLANK_RATIO, LEAST_ALLOWANCE);
}

static bool fits(uint64_t unpacked, uint64_t stored, uint64_t allowance) {
  return unpacked <= allowance || unpacked / RATIO <= stored;
}

static bool check(uint64_t unpacked, uint64_t stored, uint64_t usual, GError **error) {
  uint64_t allowance = find_allowance(usual);

  if (fits(unpacked, stored, allowance))
    return true;
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("It is too large for its size on disk: %s would unpack to %s, and the limit "
                    "is %s or %d times the size. If it is sound, set VOL_UNPACK_LIMIT=%sG"),
                  vol_format_bytes(stored).text, vol_format_bytes(unpacked).text,
                  vol_format_bytes(allowance).text, RATIO,
                  vol_format_int((int64_t)(unpacked >> 30) + 1).text);
}

bool vol_unpacking_check(uint64_t unpacked, uint64_t stored, GError **error) {
  return check(unpacked, stored, find_usual(stored), error);
}

bool vol_unpacking_check_sparse(uint64_t unpacked, uint64_t stored, GError **error) {
  return check(unpacked, stored, SPARSE_ALLOWANCE, error);
}

bool vol_unpacking_check_files(uint64_t unpacked, const GPtrArray *paths, GError **error) {
  g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
  g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  uint64_t allowance = find_allowance(LEAST_ALLOWANCE);
  uint64_t stored = 0;

  for (guint i = 0; i < paths->len && !fits(unpacked, stored, allowance); i++) {
    struct stat status;

    if (!g_hash_table_add(names, paths->pdata[i]))
      continue;
    if (stat(paths->pdata[i], &status) != 0)
      return true; /* whoever opens it will say what is wrong */
    if (g_hash_table_add(
          files, g_strdup_printf("%jx %jx", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino)))
      stored += status.st_size;
  }
  return vol_unpacking_check(unpacked, stored, error);
}
