/* An affine transform as 4×4 numbers in a text file. */
#include "io/transform/affine.h"

#include "core/base.h"
#include "core/text.h"
#include "io/text-file.h"
#include "io/transform/warp.h"
#include "model/transform.h"

#include <vol/call.h>

#define SIGNATURE "# Volscope transform "

/* The start of a pattern for what lies between numbers: a comment, what NumPy and MATLAB print
 * before and after them, space, and punctuation. */
#define GAPS "((^|\\s)#.*|^[^=#]*=|^ *(array)?\\(|\\)[\\s,;]*$|[][\\s\u00a0;|{}\"`]|"

enum { VERSION = 1, LARGEST_FILE = 1 << 16, ENTRIES = 16 };

typedef struct {
  double entries[ENTRIES];
  int count;
} Matrix;

/* With a decimal comma, only a comma that ends a word parts two numbers. */
static GStrv split_words(const char *line, char mark) {
  g_autoptr(GRegex) gaps = g_regex_new(mark == ',' ? GAPS ",(\\s|$))++" : GAPS ",)++", 0, 0, NULL);
  g_autofree char *plain = g_regex_replace_literal(gaps, line, -1, 0, " ", 0, NULL);

  return g_strsplit(plain ? g_strstrip(plain) : line, " ", -1);
}

/* Above the matrix, a line with more words than numbers is a title. */
static bool read_line(const char *line, int number, char mark, Matrix *matrix, GError **error) {
  g_auto(GStrv) words = split_words(line, mark);
  int length = (int)g_strv_length(words);
  const char *stray = NULL;
  int count = 0;

  for (char **word = words; *word; word++) {
    double value;

    if (!vol_text_parse_number(*word, mark, &value))
      stray = stray ?: *word;
    else if (matrix->count + count++ < ENTRIES)
      matrix->entries[matrix->count + count - 1] = value;
  }

  if (matrix->count == 0 && 2 * count <= length)
    return true;
  if (stray)
    return vol_fail(error, VOL_ERROR_FORMAT, _("'%s' on line %d is not a number"), stray, number);
  if (count != 0 && count != 4 && (matrix->count > 0 || (count != 12 && count != ENTRIES)))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("Line %d has %d numbers, but each row of a transform has four"), number,
                    count);
  matrix->count += count;
  return true;
}

/* The last row may be left out. */
static bool read_rows(const char *text, char mark, Matrix *matrix, GError **error) {
  g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

  *matrix = (Matrix){0};
  for (int i = 0; lines[i]; i++)
    if (!read_line(lines[i], i + 1, mark, matrix, error))
      return false;
  return matrix->count == 12 || matrix->count == ENTRIES ||
         vol_fail(error, VOL_ERROR_FORMAT,
                  _("A transform has four rows of four numbers, but the file has %d such rows"),
                  matrix->count / 4);
}

static bool read_matrix(const char *text, Matrix *matrix, GError **error) {
  return read_rows(text, '.', matrix, NULL) || read_rows(text, ',', matrix, NULL) ||
         read_rows(text, '.', matrix, error);
}

static bool check_version(const char *text, GError **error) {
  return !g_str_has_prefix(text, SIGNATURE) ||
         g_ascii_strtoll(text + strlen(SIGNATURE), NULL, 10) <= VERSION ||
         vol_fail(error, VOL_ERROR_FORMAT, _("A newer Volscope wrote this transform; update"));
}

static bool check_last_row(const Matrix *matrix, GError **error) {
  const double *third = matrix->entries + 8;

  if (matrix->count == 12 && third[0] == 0 && third[1] == 0 && third[2] == 0 && third[3] == 1)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("Only two rows of four numbers stand above the row 0 0 0 1"));
  for (int i = 12; i < matrix->count; i++)
    if (!(fabs(matrix->entries[i] - (i == ENTRIES - 1)) < 1e-6))
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("The last row must be 0 0 0 1. If it holds the shift, the matrix is "
                        "transposed: the shift belongs in the last column"));
  return true;
}

bool vol_affine_text_load(const char *path, VolAffine *affine, VolJob *job, GError **error) {
  g_autofree char *text = vol_text_file_load(path, LARGEST_FILE, job, error);
  Matrix matrix;

  if (!text || !check_version(text, error) || !read_matrix(text, &matrix, error) ||
      !check_last_row(&matrix, error))
    return false;
  memcpy(affine->m, matrix.entries, sizeof affine->m);
  return true;
}

static void *read_transform(const char *path, VolCall *call, GError **error) {
  VolAffine affine;

  return vol_affine_text_load(path, &affine, vol_call_get_job(call), error)
           ? vol_transform_new_affine(&affine, error)
           : NULL;
}

/* What might as well be a table is a weak match, so that it is read as whichever is wanted. */
static VolMatch probe_transform(const VolProbe *probe, const VolCall *call) {
  static const char *const extensions[] = {".txt", ".tfm", ".csv", ".tsv"};
  g_autofree char *text = g_strdelimit(g_strdup((const char *)probe->head), "\r", '\n');
  bool is_table = vol_has_extension(probe->path, ".csv") || vol_has_extension(probe->path, ".tsv");
  bool is_short_text = probe->length < VOL_PROBE_BYTES &&
                       g_utf8_validate_len((const char *)probe->head, probe->length, NULL);
  Matrix matrix;

  if (g_str_has_prefix(text, SIGNATURE))
    return VOL_MATCH_CERTAIN;
  if (vol_has_extension(probe->path, ".mat"))
    return VOL_MATCH_NO; /* FSL's hold like numbers with another meaning */
  if (is_short_text && read_matrix(text, &matrix, NULL))
    return !is_table && matrix.count == ENTRIES && check_last_row(&matrix, NULL) ? VOL_MATCH_LIKELY
                                                                                 : VOL_MATCH_NAME;
  for (size_t i = 0; !probe->is_folder && i < G_N_ELEMENTS(extensions); i++)
    if (vol_has_extension(probe->path, extensions[i]))
      return VOL_MATCH_NAME;
  return VOL_MATCH_NO;
}

void vol_affine_text_append(GString *text, const VolAffine *affine) {
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 4; column++)
      g_string_append_printf(text, "%s%c", vol_format_real(affine->m[row][column]).text,
                             column < 3 ? ' ' : '\n');
}

bool vol_transform_require_affine(const VolTransform *transform, GError **error) {
  return vol_transform_count_warps(transform) == 0 ||
         vol_fail(error, VOL_ERROR_FAILED,
                  _("The format cannot hold a warp. Save it as .txt, or make a volume of it with "
                    "`vol displacement-field`"));
}

static bool write_transform(void *data, VolOutput *output, VolCall *call, GError **error) {
  if (vol_transform_count_warps(data) > 0)
    return vol_warp_text_write(data, output, vol_call_get_job(call), error);

  g_autoptr(GString) text = g_string_new(NULL);

  g_string_printf(text, SIGNATURE "%d: world units, from moving to fixed\n", VERSION);
  vol_affine_text_append(text, vol_transform_get_affine(data));
  g_string_append(text, "0 0 0 1\n");
  return vol_output_write(output, text->str, text->len, error);
}

const VolFormat vol_format_world_affine = {
  .name = "world-affine",
  .summary = N_("An affine transform as 4×4 numbers"),
  .extensions = ".txt",
  .kinds = VOL_KIND_TRANSFORM,
  .probe = probe_transform,
  .read = read_transform,
  .write = write_transform,
};
