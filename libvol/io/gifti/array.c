#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "io/fields.h"
#include "io/gifti/gifti.h"
#include "io/mesh/companion.h"
#include "io/mesh/numbers.h"
#include "io/mesh/words.h"
#include "model/header.h"

#include <zlib.h>

/* Some versions of nibabel write the names of gifticlib's constants. */
#define TEXT "ASCII|GIFTI_ENCODING_ASCII"
#define PLAIN "Base64Binary|GIFTI_ENCODING_B64BIN"
#define DEFLATED "GZipBase64Binary|GIFTI_ENCODING_B64GZ"
#define EXTERNAL "ExternalFileBinary|GIFTI_ENCODING_EXTBIN"

enum { DEFLATE_RATIO = 1032 };

typedef struct {
  const VolGiftiArray *array;
  int64_t rows;
  int columns;
  VolType type;
  bool is_by_column;
} Layout;

static const char *get(const Layout *layout, const char *name) {
  return g_hash_table_lookup(layout->array->attributes, name) ?: "";
}

static bool fail_short(const Layout *layout, GError **error) {
  return vol_fail(error, VOL_ERROR_FORMAT,
                  _("The array %s is cut short or wrong: it should hold %s rows of %d numbers"),
                  get(layout, "Intent"), get(layout, "Dim0"), layout->columns);
}

static bool parse_layout(Layout *layout, GError **error) {
  const char *type = get(layout, "DataType");
  const char *columns = g_str_equal(get(layout, "Dimensionality"), "1") ? "1" : get(layout, "Dim1");

  for (VolType known = VOL_UINT8; known <= VOL_FLOAT64; known++)
    if (g_str_has_prefix(type, "NIFTI_TYPE_") &&
        vol_is_one_of(type + strlen("NIFTI_TYPE_"), vol_type_get_name(known)))
      layout->type = known;
  if (layout->type == VOL_STORED)
    return vol_fail(error, VOL_ERROR_FORMAT, _("An array has the unknown type '%s'"), type);

  if (!vol_is_one_of(get(layout, "Encoding"), TEXT "|" PLAIN "|" DEFLATED "|" EXTERNAL))
    return vol_fail(error, VOL_ERROR_FORMAT, _("An array has the unknown encoding '%s'"),
                    get(layout, "Encoding"));

  layout->is_by_column = vol_is_one_of(get(layout, "ArrayIndexingOrder"), "ColumnMajorOrder");
  return (g_ascii_string_to_signed(get(layout, "Dim0"), 10, 0, INT32_MAX, &layout->rows, NULL) &&
          g_ascii_strtoll(columns, NULL, 10) == layout->columns) ||
         fail_short(layout, error);
}

static double *find_cell(const Layout *layout, double *numbers, int64_t index) {
  return layout->is_by_column
           ? &numbers[index % layout->rows * layout->columns + index / layout->rows]
           : &numbers[index];
}

static bool parse_text(const Layout *layout, double *numbers, GError **error) {
  char *rest = layout->array->text->str;

  for (int64_t i = 0; i < layout->rows * layout->columns; i++)
    if (vol_text_cut_numbers(&rest, find_cell(layout, numbers, i), 1) < 1)
      return fail_short(layout, error);
  return !vol_text_cut_word(&rest) || fail_short(layout, error);
}

/* The name says gzip; most programs write zlib's wrapper, and this takes both. */
static bool inflate_all(const uint8_t *from, size_t length, char *to, size_t room) {
  z_stream stream = {(uint8_t *)from, length, .next_out = (uint8_t *)to, .avail_out = room};
  bool ok = inflateInit2(&stream, MAX_WBITS + 32) == Z_OK &&
            inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_out == room;

  inflateEnd(&stream);
  return ok;
}

static bool decode_base64(const Layout *layout, char *bytes, size_t length, GError **error) {
  const GString *text = layout->array->text;
  vol_autofree uint8_t *decoded = vol_alloc(text->len + 3, 1, error);

  if (!decoded)
    return false;

  size_t count = g_base64_decode_step(text->str, text->len, decoded, &(int){0}, &(guint){0});

  if (vol_is_one_of(get(layout, "Encoding"), DEFLATED))
    return inflate_all(decoded, count, bytes, length) || fail_short(layout, error);
  memcpy(bytes, decoded, MIN(count, length));
  return count == length || fail_short(layout, error);
}

static int open_external(const Layout *layout, const char *owner, uint64_t *size, VolJob *job,
                         GError **error) {
  const char *name = get(layout, "ExternalFileName");
  g_autofree char *path = vol_companion_find(owner, name);

  if (path)
    return vol_file_open(path, size, job, error);
  vol_fail(error, VOL_ERROR_IO, _("Its data are in '%s', which is not beside it"), name);
  return -1;
}

static bool parse_bytes(const Layout *layout, int file, double *numbers, GError **error) {
  size_t size = vol_type_get_size(layout->type);
  int64_t count = layout->rows * layout->columns;
  uint64_t offset = g_ascii_strtoull(get(layout, "ExternalFileOffset"), NULL, 10);
  bool is_big_endian = vol_is_one_of(get(layout, "Endian"), "BigEndian|GIFTI_ENDIAN_BIG");
  vol_autofree char *bytes = vol_alloc(count, size, error);

  if (!bytes || !(file >= 0 ? vol_file_read(file, offset, bytes, count * size, error)
                            : decode_base64(layout, bytes, count * size, error)))
    return false;
  for (int64_t i = 0; i < count; i++)
    *find_cell(layout, numbers, i) =
      vol_number_load(bytes + i * size, layout->type, size, is_big_endian);
  return true;
}

double *vol_gifti_array_decode(const VolGiftiArray *array, int columns, int64_t *rows,
                               const char *path, VolJob *job, GError **error) {
  Layout layout = {array, .columns = columns};
  const char *encoding = get(&layout, "Encoding");
  bool is_text = vol_is_one_of(encoding, TEXT);
  bool is_external = vol_is_one_of(encoding, EXTERNAL);
  uint64_t most = array->text->len * (is_text ? 1 : DEFLATE_RATIO);
  vol_autoclose int file = is_external ? open_external(&layout, path, &most, job, error) : -1;

  if ((is_external && file < 0) || !parse_layout(&layout, error))
    return NULL;

  uint64_t count = layout.rows * columns;
  bool fits = (count <= most || fail_short(&layout, error)) &&
              vol_memory_require(job, 4 * count * sizeof(double), error);
  vol_autofree double *numbers = fits ? vol_alloc(count, sizeof *numbers, error) : NULL;

  *rows = layout.rows;
  if (numbers &&
      (is_text ? parse_text(&layout, numbers, error) : parse_bytes(&layout, file, numbers, error)))
    return g_steal_pointer(&numbers);
  return NULL;
}
