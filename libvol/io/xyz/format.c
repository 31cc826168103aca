/* Point clouds as text: the descriptors, and writing. */
#include "io/xyz/xyz.h"

#include "core/base.h"
#include "core/text.h"
#include "io/csv.h"
#include "io/mesh/save.h"

#include <vol/call.h>

enum { NORMAL_DECIMALS = 6 };

/* A table with no header and fewer lines may as well be a small matrix. */
enum { FEWEST_BARE_POINTS = 5 };

static const VolParam params[] = {
  VOL_TABLE_PARAMS,
  {.name = "point-columns",
   .type = VOL_PARAM_INTS,
   .flags = VOL_PARAM_READING,
   .min = 1,
   .max = VOL_XYZ_COLUMNS,
   .min_length = 3,
   .max_length = 3,
   .help = N_("The columns of x, y and z, counted from 1; by default, found from the file")},
  {0},
};

static bool is_named(const VolProbe *probe, const char *extensions) {
  g_auto(GStrv) endings = g_strsplit(extensions, "|", -1);

  for (char **ending = endings; !probe->is_folder && *ending; ending++) {
    g_autofree char *name = g_strconcat(*ending, probe->is_gzip ? ".gz" : "", NULL);

    if (vol_has_extension(probe->path, name))
      return true;
  }
  return false;
}

static bool is_named_as_table(const VolProbe *probe) {
  return is_named(probe, ".csv|.tsv|.txt");
}

static VolMatch probe_xyz(const VolProbe *probe, const VolCall *call) {
  bool is_ours = is_named_as_table(probe) || is_named(probe, ".xyz|.xyzn|.xyzrgb|.pts|.asc");

  if (is_ours && vol_call_has(call, "point-columns"))
    return VOL_MATCH_LIKELY;
  return is_ours ? VOL_MATCH_NAME : VOL_MATCH_NO;
}

/* A table may be a cloud too. The kind that is wanted decides; if either will do, the format that
 * is first by name wins: this one, which claims only what looks like a cloud. */
static VolMatch probe_csv(const VolProbe *probe, const VolCall *call) {
  if (!is_named_as_table(probe))
    return VOL_MATCH_NO;

  g_auto(GStrv) lines =
    vol_xyz_split_lines((const char *)probe->head, probe->length, probe->length < VOL_PROBE_BYTES);
  VolXyzDialect dialect = vol_xyz_find_dialect(lines, (VolXyzDialect){0}, &(bool){0});
  VolXyzLayout layout = vol_xyz_find_layout(lines, dialect, NULL);
  VolXyzRow first;

  vol_xyz_cut_row(lines[0] ?: "", dialect.separator, &first);

  bool is_bare = g_strv_length(lines) >= FEWEST_BARE_POINTS &&
                 vol_xyz_get_number(&first, 0, dialect.mark, &(double){0});
  bool has_extras = layout.normals[0] >= 0 || layout.colours[0] >= 0;

  return layout.header >= 0 || (is_bare && (layout.width == 3 || has_extras)) ? VOL_MATCH_NAME
                                                                              : VOL_MATCH_NO;
}

/* Each value is followed by the separator, and the last of those becomes the end of the line. */
static char *encode(const VolMeshSource *source, int64_t index, char separator, char *to) {
  const VolVertices *vertices = source->vertices;

  to = vol_put_place(to, source, index, separator);
  *to++ = separator;
  for (int band = 0; vertices->colours && band < 3; *to++ = separator)
    to = vol_put_integer(to, vertices->colours[index][band++]);
  for (int axis = 0; vertices->normals && axis < 3; *to++ = separator)
    to = vol_put_decimal(to, vertices->normals[index][axis++], NORMAL_DECIMALS);
  to[-1] = '\n';
  return to;
}

static char *encode_spaced(const VolMeshSource *source, int64_t index, char *to) {
  return encode(source, index, ' ', to);
}

static char *encode_csv(const VolMeshSource *source, int64_t index, char *to) {
  return encode(source, index, ',', to);
}

static bool write_points(void *points, VolMeshEncoder encoder, VolOutput *output, VolJob *job,
                         GError **error) {
  VolMeshSource source = {vol_points_get_vertices(points), .job = job};

  if (source.vertices->count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("There are no points"));
  if (vol_points_get_survey(points)->head)
    vol_job_warn(job, _("Text keeps no intensities, classes or map projection. LAS does"));
  return vol_mesh_save_vertices(output, &source, encoder, error);
}

static bool write_xyz(void *points, VolOutput *output, VolCall *call, GError **error) {
  return write_points(points, encode_spaced, output, vol_call_get_job(call), error);
}

static bool write_csv(void *points, VolOutput *output, VolCall *call, GError **error) {
  const VolVertices *vertices = vol_points_get_vertices(points);
  g_autofree char *header = g_strconcat("x,y,z", vertices->colours ? ",red,green,blue" : "",
                                        vertices->normals ? ",nx,ny,nz" : "", "\n", NULL);

  return vol_output_write(output, header, strlen(header), error) &&
         write_points(points, encode_csv, output, vol_call_get_job(call), error);
}

const VolFormat vol_format_xyz = {
  .name = "xyz",
  .summary = N_("Point cloud as text"),
  .extensions = ".xyz",
  .kinds = VOL_KIND_POINTS,
  .params = params,
  .probe = probe_xyz,
  .read = vol_xyz_read,
  .write = write_xyz,
};

const VolFormat vol_format_cloud_csv = {
  .name = "cloud-csv",
  .summary = N_("Point cloud as a table"),
  .extensions = ".csv",
  .kinds = VOL_KIND_POINTS,
  .params = params,
  .probe = probe_csv,
  .read = vol_xyz_read,
  .write = write_csv,
};
