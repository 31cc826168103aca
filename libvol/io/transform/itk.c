/* ITK's linear transforms, as Slicer and ANTs save them: in text, or in MATLAB's level 4 files.
 * They go from fixed to moving, in LPS, as y = M (x - centre) + centre + translation. */
#include "core/base.h"
#include "core/text.h"
#include "io/stream.h"
#include "io/text-file.h"
#include "io/transform/affine.h"
#include "model/transform.h"

#include <vol/call.h>

#define SIGNATURE "#Insight Transform File"

enum { LARGEST_FILE = 1 << 20, MOST_NUMBERS = 12, LONGEST_NAME = 128 };

typedef enum { MATRIX, EULER, VERSOR, TRANSLATION } Form;

static const struct {
  const char *prefix;
  Form form;
  int count;       /* of parameters */
  int translation; /* where it starts among them */
} KINDS[] = {
  {"AffineTransform_", MATRIX, 12, 9},          {"MatrixOffsetTransformBase_", MATRIX, 12, 9},
  {"Rigid3DTransform_", MATRIX, 12, 9},         {"Euler3DTransform_", EULER, 6, 3},
  {"VersorRigid3DTransform_", VERSOR, 6, 3},    {"Similarity3DTransform_", VERSOR, 7, 3},
  {"TranslationTransform_", TRANSLATION, 3, 0},
};

typedef struct {
  int count; /* it may be more than are kept */
  double values[MOST_NUMBERS];
} Numbers;

typedef struct {
  char name[LONGEST_NAME];
  Numbers parameters;
  Numbers fixed; /* the centre, and for Euler angles a flag for their order */
} Entry;

/* Between LPS and RAS, on both sides. */
static VolAffine flip_world(VolAffine map) {
  for (int i = 0; i < 12; i++)
    if ((i / 4 < 2) != (i % 4 < 2))
      map.m[i / 4][i % 4] = 0 - map.m[i / 4][i % 4];
  return map;
}

static VolAffine turn_by_angles(const double angles[3], bool is_zyx) {
  VolAffine total = vol_affine_identity();

  for (int i = 0; i < 3; i++) {
    int axis = is_zyx || i == 2 ? i : 1 - i;
    int a = (axis + 1) % 3;
    int b = (axis + 2) % 3;
    VolAffine turn = vol_affine_identity();

    turn.m[a][a] = turn.m[b][b] = cos(angles[axis]);
    turn.m[b][a] = sin(angles[axis]);
    turn.m[a][b] = -turn.m[b][a];
    total = vol_affine_multiply(&turn, &total);
  }
  return total;
}

/* A versor is the vector part of a unit quaternion. */
static VolAffine turn_by_versor(const double v[3], double scale) {
  double w = sqrt(fmax(1 - v[0] * v[0] - v[1] * v[1] - v[2] * v[2], 0));
  double cross[3][3] = {{w, -v[2], v[1]}, {v[2], w, -v[0]}, {-v[1], v[0], w}};
  VolAffine turn = {0};

  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 3; column++)
      turn.m[row][column] =
        scale * (2 * (v[row] * v[column] + w * cross[row][column]) - (row == column));
  return turn;
}

static VolAffine make_linear_part(Form form, const Entry *entry) {
  const double *p = entry->parameters.values;

  switch (form) {
  case MATRIX:
    return (VolAffine){{{p[0], p[1], p[2]}, {p[3], p[4], p[5]}, {p[6], p[7], p[8]}}};
  case EULER:
    return turn_by_angles(p, entry->fixed.values[3] != 0);
  case VERSOR:
    return turn_by_versor(p, entry->parameters.count > 6 ? p[6] : 1);
  default:
    return vol_affine_identity();
  }
}

static bool is_leaf(const Entry *entry) {
  return *entry->name && !g_str_has_prefix(entry->name, "CompositeTransform_");
}

/* In a composite, each entry applies before those above it. */
static bool add_entry(VolAffine *total, const Entry *entry, GError **error) {
  size_t kind = 0;

  if (!is_leaf(entry))
    return true;
  while (kind < G_N_ELEMENTS(KINDS) && !g_str_has_prefix(entry->name, KINDS[kind].prefix))
    kind++;
  if (kind == G_N_ELEMENTS(KINDS) || !g_str_has_suffix(entry->name, "_3_3"))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("%s is not read; save it as an affine, rigid or similarity transform in 3D"),
                    entry->name);
  if (entry->parameters.count != KINDS[kind].count)
    return vol_fail(error, VOL_ERROR_FORMAT, _("%s has %d parameters, but the file gives %d"),
                    entry->name, KINDS[kind].count, entry->parameters.count);
  if (KINDS[kind].form != TRANSLATION && entry->fixed.count < 3)
    return vol_fail(error, VOL_ERROR_FORMAT, _("%s lacks its centre, the FixedParameters"),
                    entry->name);

  const double *centre = entry->fixed.values;
  VolAffine map = make_linear_part(KINDS[kind].form, entry);
  double turned[3];

  vol_affine_apply(&map, centre, turned);
  for (int axis = 0; axis < 3; axis++)
    map.m[axis][3] =
      entry->parameters.values[KINDS[kind].translation + axis] + centre[axis] - turned[axis];
  *total = vol_affine_multiply(total, &map);
  return true;
}

static bool parse_numbers(const char *text, Numbers *numbers, GError **error) {
  g_auto(GStrv) words = g_strsplit_set(text, " \t", -1);

  for (char **word = words; *word; word++)
    if (**word && !vol_parse_real(*word, &numbers->values[numbers->count++ % MOST_NUMBERS]))
      return vol_fail(error, VOL_ERROR_FORMAT, _("'%s' is not a number"), *word);
  return true;
}

static bool parse_line(char *line, Entry *entry, VolAffine *total, GError **error) {
  char *colon = strchr(line, ':');

  if (!colon)
    return true;
  *colon = '\0';
  if (g_ascii_strcasecmp(g_strstrip(line), "Parameters") == 0)
    return parse_numbers(colon + 1, &entry->parameters, error);
  if (g_ascii_strcasecmp(line, "FixedParameters") == 0)
    return parse_numbers(colon + 1, &entry->fixed, error);
  if (g_ascii_strcasecmp(line, "Transform") != 0)
    return true;

  bool ok = add_entry(total, entry, error);

  *entry = (Entry){0};
  g_strlcpy(entry->name, g_strstrip(colon + 1), sizeof entry->name);
  g_strcanon(entry->name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", '?');
  return ok;
}

/* The last entry is left for the caller to add. */
static bool read_text(const char *path, Entry *entry, VolAffine *total, VolJob *job,
                      GError **error) {
  g_autofree char *text = vol_text_file_load(path, LARGEST_FILE, job, error);
  g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;

  for (char **line = lines; line && *line; line++)
    if (!parse_line(*line, entry, total, error))
      return false;
  return text != NULL;
}

typedef struct {
  int32_t type; /* 0 for float64 and 10 for float32, little-endian */
  int32_t rows;
  int32_t columns;
  int32_t is_complex;
  int32_t name_length;
} Variable;

static bool is_plausible(const Variable *variable) {
  return (variable->type == 0 || variable->type == 10) && variable->rows >= 0 &&
         variable->rows <= MOST_NUMBERS && variable->columns == 1 && !variable->is_complex &&
         variable->name_length > 0 && variable->name_length < LONGEST_NAME;
}

static bool read_variable(VolStream *stream, char *name, Numbers *numbers, GError **error) {
  Variable variable;

  if (!vol_stream_read(stream, &variable, sizeof variable, error))
    return false;
  if (!is_plausible(&variable))
    return vol_fail(error, VOL_ERROR_FORMAT, _("It is damaged, or is no linear ITK transform"));
  if (!vol_stream_read(stream, name, variable.name_length, error))
    return false;
  g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_", '?');

  for (; numbers->count < variable.rows; numbers->count++) {
    union {
      double wide;
      float narrow;
    } number;

    if (!vol_stream_read(stream, &number, variable.type ? sizeof(float) : sizeof(double), error))
      return false;
    numbers->values[numbers->count] = variable.type ? number.narrow : number.wide;
  }
  return true;
}

static bool read_binary(VolStream *stream, Entry *entry, GError **error) {
  size_t more = 0;

  return read_variable(stream, entry->name, &entry->parameters, error) &&
         read_variable(stream, (char[LONGEST_NAME]){0}, &entry->fixed, error) &&
         vol_stream_read_some(stream, &(char){0}, 1, &more, error) &&
         (!more || vol_fail(error, VOL_ERROR_FORMAT,
                            _("It holds several transforms; save them as text, in a .tfm file")));
}

static VolTransform *finish(const Entry *last, VolAffine *total, GError **error) {
  if (!is_leaf(last))
    vol_fail(error, VOL_ERROR_FORMAT,
             _("The ITK file names no linear transform. If it is a composite, save it as .tfm"));
  if (!is_leaf(last) || !add_entry(total, last, error))
    return NULL;

  VolAffine to_moving = flip_world(*total);
  g_autoptr(VolTransform) back = vol_transform_new_affine(&to_moving, error);

  return back ? vol_transform_invert(back) : NULL;
}

static void *read_tfm(const char *path, VolCall *call, GError **error) {
  VolAffine total = vol_affine_identity();
  Entry entry = {0};

  return read_text(path, &entry, &total, vol_call_get_job(call), error)
           ? finish(&entry, &total, error)
           : NULL;
}

static void *read_mat(const char *path, VolCall *call, GError **error) {
  g_autoptr(VolStream) stream = vol_stream_open_any(path, vol_call_get_job(call), error);
  VolAffine total = vol_affine_identity();
  Entry entry = {0};

  return stream && read_binary(stream, &entry, error) ? finish(&entry, &total, error) : NULL;
}

static bool write_tfm(void *data, VolOutput *output, VolCall *call, GError **error) {
  VolAffine map = flip_world(*vol_transform_get_inverse(data));
  g_autoptr(GString) text = g_string_new(
    SIGNATURE " V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\nParameters:");

  for (int i = 0; i < 12; i++)
    g_string_append_printf(text, " %s",
                           vol_format_real(i < 9 ? map.m[i / 3][i % 3] : map.m[i - 9][3]).text);
  g_string_append(text, "\nFixedParameters: 0 0 0\n");
  return vol_transform_require_affine(data, error) &&
         vol_output_write(output, text->str, text->len, error);
}

static VolMatch probe_tfm(const VolProbe *probe, const VolCall *call) {
  const char *found = strstr((const char *)probe->head, SIGNATURE);

  return found && found - (const char *)probe->head < 256 ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

static VolMatch probe_mat(const VolProbe *probe, const VolCall *call) {
  Variable variable;

  memcpy(&variable, probe->head, sizeof variable);
  return is_plausible(&variable) && strstr((const char *)probe->head + sizeof variable, "Transform")
           ? VOL_MATCH_CERTAIN
           : VOL_MATCH_NO;
}

const VolFormat vol_format_itk_affine = {
  .name = "itk-affine",
  .summary = N_("A linear transform as ITK and Slicer have it"),
  .extensions = ".tfm",
  .kinds = VOL_KIND_TRANSFORM,
  .probe = probe_tfm,
  .read = read_tfm,
  .write = write_tfm,
};

const VolFormat vol_format_ants_affine = {
  .name = "ants-affine",
  .summary = N_("A linear ITK transform in binary, as ANTs saves it"),
  .extensions = ".mat",
  .kinds = VOL_KIND_TRANSFORM,
  .probe = probe_mat,
  .read = read_mat,
};
