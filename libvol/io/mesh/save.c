#include "io/mesh/save.h"

#include "core/base.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/output.h"

enum { CHUNK_RECORDS = 1 << 14, CHUNK_BYTES = CHUNK_RECORDS * VOL_MESH_RECORD_BYTES };
enum { MOST_DECIMALS = 20 };

typedef struct {
  VolOutput *output;
  const VolMeshSource *source;
  VolMeshEncoder encode;
  const VolTriangles *triangles; /* NULL when the records are vertices */
  int64_t count;
  char *buffers;
  size_t *lengths;
} Saving;

bool vol_mesh_source_init(VolMeshSource *source, void *data, const VolCall *call, GError **error) {
  *source = (VolMeshSource){vol_data_get_vertices(data),
                            vol_data_get_kind(data) == VOL_KIND_MESH ? data : NULL,
                            vol_call_get_choice(call, "mesh-space"), vol_call_get_job(call)};

  if (source->axes == VOL_AXES_LPS && source->vertices->space == VOL_SPACE_SURVEY)
    return vol_fail(error, VOL_ERROR_USAGE,
                    _("LPS is for anatomy, and these are survey coordinates"));
  if (source->mesh && vol_mesh_get_triangles(source->mesh)->count == 0)
    return vol_fail(error, VOL_ERROR_FAILED, _("The mesh has no triangles"));
  return source->vertices->count > 0 || vol_fail(error, VOL_ERROR_FAILED, _("There are no points"));
}

bool vol_mesh_source_split(const VolMeshSource *source, bool is_needed, VolSplit *split,
                           GError **error) {
  int64_t triangles = vol_mesh_get_triangles(source->mesh)->count;
  int64_t per_vertex = vol_mesh_get_skin(source->mesh)->uvs ? 32 : 16;

  if (is_needed)
    return vol_memory_require(source->job, 16 * triangles + per_vertex * source->vertices->count,
                              error) &&
           vol_split_make(split, source->mesh, source->job, error);

  *split = (VolSplit){1, g_new0(VolSplitStart, 2)};
  split->starts[1] = (VolSplitStart){triangles, source->vertices->count};
  return true;
}

void vol_mesh_append_comments(GString *text, const VolMeshSource *source, VolOutput *output,
                              const char *lead) {
  g_auto(GStrv) steps = g_strsplit_set(vol_output_take_history(output), "\r\n", -1);

  g_string_append_printf(text, "%sVolscope %s\n", lead,
                         vol_mesh_name_space(source->vertices->space, source->axes));
  for (char **step = steps; *step; step++)
    if (**step)
      g_string_append_printf(text, "%s%s%s\n", lead, VOL_MESH_STEP, *step);
}

static void trim_behind(const Saving *saving, int64_t first, int64_t end) {
  if (saving->triangles) {
    const uint32_t *corners = saving->triangles->corners[first];
    uint32_t lowest = UINT32_MAX;
    uint32_t highest = 0;

    for (int64_t i = 0; i < 3 * (end - first); i++) {
      lowest = MIN(lowest, corners[i]);
      highest = MAX(highest, corners[i]);
    }
    vol_triangles_trim(saving->triangles, first, end);
    first = lowest;
    end = highest + 1;
  }
  vol_vertices_trim(saving->source->vertices, first, end);
}

static bool encode_chunk(int64_t chunk, int worker, void *data, GError **error) {
  Saving *saving = data;
  int64_t first = chunk * CHUNK_RECORDS;
  int64_t end = MIN(first + CHUNK_RECORDS, saving->count);
  char *buffer = saving->buffers + (size_t)worker * CHUNK_BYTES;
  char *to = buffer;

  for (int64_t index = first; index < end; index++)
    to = saving->encode(saving->source, index, to);
  saving->lengths[worker] = to - buffer;
  trim_behind(saving, first, end);
  return true;
}

static bool write_chunk(int64_t chunk, int worker, void *data, GError **error) {
  Saving *saving = data;

  return vol_output_write(saving->output, saving->buffers + (size_t)worker * CHUNK_BYTES,
                          saving->lengths[worker], error);
}

static bool save(Saving saving, GError **error) {
  VolJob *job = saving.source->job;
  int64_t chunks = vol_ceil_div(saving.count, CHUNK_RECORDS);
  int workers = (int)CLAMP(chunks, 1, vol_memory_count_workers(job, CHUNK_BYTES));
  vol_autofree char *buffers = vol_alloc(workers, CHUNK_BYTES, error);
  g_autofree size_t *lengths = g_new(size_t, workers);

  saving.buffers = buffers;
  saving.lengths = lengths;
  return buffers && vol_parallel_run(
                      job, &(VolLoop){chunks, workers, encode_chunk, write_chunk, &saving}, error);
}

bool vol_mesh_save_vertices(VolOutput *output, const VolMeshSource *source, VolMeshEncoder encode,
                            GError **error) {
  return vol_mesh_save_records(output, source, source->vertices->count, encode, error);
}

bool vol_mesh_save_triangles(VolOutput *output, const VolMeshSource *source, VolMeshEncoder encode,
                             GError **error) {
  const VolTriangles *triangles = source->mesh ? vol_mesh_get_triangles(source->mesh) : NULL;

  return !triangles || save((Saving){output, source, encode, triangles, triangles->count}, error);
}

bool vol_mesh_save_records(VolOutput *output, const VolMeshSource *source, int64_t count,
                           VolMeshEncoder encode, GError **error) {
  return save((Saving){output, source, encode, NULL, count}, error);
}

/* printf would take most of the time of writing a text file. */
static char *put_digits(char *to, uint64_t value, int decimals) {
  char digits[24];
  int count = 0;

  for (; value > 0 || count <= decimals; value /= 10)
    digits[count++] = (char)('0' + value % 10);
  while (count-- > 0) {
    *to++ = digits[count];
    if (count == decimals && decimals > 0)
      *to++ = '.';
  }
  return to;
}

char *vol_put_integer(char *to, uint64_t value) {
  return put_digits(to, value, 0);
}

char *vol_put_decimal(char *to, double value, int decimals) {
  double power = 1; /* exact, so that the value is rounded only once */

  for (int i = 0; i < decimals; i++)
    power *= 10;

  double scaled = fabs(value) * power;

  if (!(scaled < 1e18) || decimals > MOST_DECIMALS)
    return stpcpy(to, vol_format_real(value).text);

  uint64_t digits = (uint64_t)(scaled + 0.5);

  for (; decimals > 0 && digits % 10 == 0; decimals--)
    digits /= 10;
  if (value < 0 && digits > 0)
    *to++ = '-';
  return put_digits(to, digits, decimals);
}

/* The decimals that give a number of that size so many digits. */
static int count_decimals(double size, int digits) {
  return size > 0 ? (int)CLAMP(digits - 1 - floor(log10(size)), 0, MOST_DECIMALS + 1) : 0;
}

/* Nine digits tell any two float32 values apart. A double keeps any fifteen, but sums leave noise
 * in those of a small coordinate, so they are counted from the largest. */
char *vol_put_place(char *to, const VolMeshSource *source, int64_t vertex, char separator) {
  double place[3];
  double position[3];

  vol_vector_store(vol_mesh_source_get_place(source, vertex), place);
  vol_vector_store(vol_mesh_source_turn(source, source->vertices->positions[vertex]), position);

  double largest = fmax(fabs(place[0]), fmax(fabs(place[1]), fabs(place[2])));

  for (int axis = 0; axis < 3; axis++) {
    if (axis > 0)
      *to++ = separator;
    to = vol_put_decimal(to, place[axis],
                         source->vertices->exact ? count_decimals(largest, 15)
                                                 : count_decimals(fabs(position[axis]), 9));
  }
  return to;
}
