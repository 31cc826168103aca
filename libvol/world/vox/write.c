/* A world's extent as a .vox: models of at most 256³, and a scene that puts them in their places.
 */
#include "core/base.h"
#include "core/text.h"
#include "io/output.h"
#include "model/header.h"
#include "model/tile.h"
#include "world/state.h"
#include "world/vox/vox.h"

enum { VERSION = 150, CHUNK_HEADER = 12, MAIN_START = 8, MOST_MODELS = 4096 };

typedef struct {
  const VolWorld *world;
  VolOutput *output;
  VolJob *job;
  GArray *boxes; /* of the models that were written */
} Writer;

static void put_int(GString *bytes, int64_t value) {
  g_string_append_len(bytes, (const char *)&(uint32_t){GUINT32_TO_LE((uint32_t)value)}, 4);
}

static void put_ints(GString *bytes, const int64_t *values, int count) {
  for (int i = 0; i < count; i++)
    put_int(bytes, values[i]);
}

static void put_text(GString *bytes, const char *text) {
  put_int(bytes, (int64_t)strlen(text));
  g_string_append(bytes, text);
}

/* Moves `content` into `bytes`, as a chunk. */
static void put_chunk(GString *bytes, const char *name, GString *content) {
  g_string_append(bytes, name);
  put_ints(bytes, (int64_t[]){(int64_t)content->len, 0}, 2);
  g_string_append_len(bytes, content->str, (gssize)content->len);
  g_string_truncate(content, 0);
}

static bool mend_int(VolOutput *output, uint64_t offset, uint64_t value, GError **error) {
  return vol_output_write_at(output, offset, &(uint32_t){GUINT32_TO_LE((uint32_t)value)}, 4, error);
}

static bool list_voxels(const VolWorld *world, const VolBlockBox *model, int64_t index,
                        GString *voxels, GError **error) {
  VolBlockBox region = vol_blocks_get_region(model, index);
  VolBlockBox part = vol_blocks_intersect(&region, model);
  g_autofree VolBlock *blocks = g_new(VolBlock, vol_blocks_count(&part));
  const VolBlock *block = blocks;
  size_t length = voxels->len;

  if (!vol_world_read(world, &part, blocks, error))
    return false;

  uint8_t *bytes =
    (uint8_t *)g_string_set_size(voxels, length + 4 * (size_t)VOL_REGION_BLOCKS)->str;

  for (int64_t z = part.low[2]; z < part.high[2]; z++)
    for (int64_t y = part.low[1]; y < part.high[1]; y++)
      for (int64_t x = part.low[0]; x < part.high[0]; x++, block++) {
        uint8_t voxel[4] = {x - model->low[0], y - model->low[1], z - model->low[2],
                            MAX(block->material, 1)};

        memcpy(bytes + length, voxel, 4);
        length += block->density >= VOL_SOLID ? 4 : 0;
      }
  g_string_truncate(voxels, length);
  return true;
}

/* The heading waits for the first voxel, so that a model with none can be left out. */
static bool write_model(Writer *writer, const VolBlockBox *box, bool even_if_empty,
                        GError **error) {
  uint64_t start = vol_output_get_length(writer->output);
  int64_t size[3] = {vol_blocks_side(box, 0), vol_blocks_side(box, 1), vol_blocks_side(box, 2)};
  g_autoptr(GString) bytes = g_string_new("SIZE");

  put_ints(bytes, (int64_t[]){12, 0, size[0], size[1], size[2]}, 5);
  put_ints(g_string_append(bytes, "XYZI"), (int64_t[3]){0}, 3);

  size_t heading = bytes->len;
  bool is_begun = even_if_empty;

  for (int64_t i = 0; i < vol_blocks_count_regions(box); i++) {
    if (!vol_job_check(writer->job, error) || !list_voxels(writer->world, box, i, bytes, error))
      return false;
    is_begun = is_begun || bytes->len > heading;
    if (is_begun && !vol_output_write(writer->output, bytes->str, bytes->len, error))
      return false;
    g_string_truncate(bytes, is_begun ? 0 : heading);
  }
  if (!is_begun)
    return true;

  uint64_t length = vol_output_get_length(writer->output) - start - heading;

  g_array_append_vals(writer->boxes, box, 1);
  return mend_int(writer->output, start + heading - 12, 4 + length, error) &&
         mend_int(writer->output, start + heading - 4, length / 4, error);
}

/* The first and the last are always written, which keeps the extent. */
static bool write_models(Writer *writer, const VolBlockBox *extent, GError **error) {
  static const int64_t shape[3] = {VOL_VOX_SIDE, VOL_VOX_SIDE, VOL_VOX_SIDE};
  VolTile all = vol_blocks_as_tile(extent, NULL, 0);
  VolTile model;
  int64_t count = 1;

  for (int axis = 0; axis < 3; axis++)
    count *= vol_ceil_div(all.shape[axis], VOL_VOX_SIDE);
  if (count > MOST_MODELS)
    return vol_fail(error, VOL_ERROR_FAILED, _("A .vox is written with at most %d models of 256³"),
                    MOST_MODELS);

  for (int64_t i = 0; vol_tile_get_block(&all, shape, i, &model); i++) {
    VolBlockBox box = vol_blocks_of_tile(&model);

    if (!write_model(writer, &box, i == 0 || i == count - 1, error))
      return false;
    if (vol_output_get_length(writer->output) > INT32_MAX - (1 << 20))
      return vol_fail(error, VOL_ERROR_FAILED, _("A .vox holds at most 2 GiB; crop the volume"));
    vol_job_report(writer->job, (double)(i + 1) / (double)count);
  }
  return true;
}

/* A transform, then a group, then a transform and a shape for each model. */
static void put_scene(GString *bytes, const GArray *boxes) {
  g_autoptr(GString) node = g_string_new(NULL);

  put_ints(node, (int64_t[]){0, 0, 1, -1, -1, 1, 0}, 7);
  put_chunk(bytes, "nTRN", node);
  put_ints(node, (int64_t[]){1, 0, boxes->len}, 3);
  for (int64_t i = 0; i < boxes->len; i++)
    put_int(node, 2 + 2 * i);
  put_chunk(bytes, "nGRP", node);

  for (int64_t i = 0; i < boxes->len; i++) {
    const VolBlockBox *box = &g_array_index(boxes, VolBlockBox, i);
    g_autoptr(GString) centre = g_string_new(NULL);

    for (int axis = 0; axis < 3; axis++)
      g_string_append_printf(centre, " %" PRId64, box->low[axis] + vol_blocks_side(box, axis) / 2);
    put_ints(node, (int64_t[]){2 + 2 * i, 0, 3 + 2 * i, -1, 0, 1, 1}, 7);
    put_text(node, "_t");
    put_text(node, centre->str + 1);
    put_chunk(bytes, "nTRN", node);
    put_ints(node, (int64_t[]){3 + 2 * i, 0, 1, i, 0}, 5);
    put_chunk(bytes, "nSHP", node);
  }
  put_ints(node, (int64_t[]){0, 0, -1}, 3);
  put_chunk(bytes, "LAYR", node);
}

static void put_palette(GString *bytes, const VolBlockMaterial *palette) {
  g_autoptr(GString) chunk = g_string_new(NULL);

  for (int i = 1; i <= VOL_MATERIALS; i++)
    g_string_append_len(chunk, (const char *)palette[i % VOL_MATERIALS].colour, 4);
  put_chunk(bytes, "RGBA", chunk);

  for (int i = 1; i < VOL_MATERIALS; i++) {
    const char *type = palette[i].emission ? "_emit" : "_metal";
    double strength = palette[i].emission ? palette[i].emission / (double)VOL_FULL_LIGHT
                                          : palette[i].reflectance / 255.0;

    if (strength == 0)
      continue;
    put_ints(chunk, (int64_t[]){i, 2}, 2);
    put_text(chunk, "_type");
    put_text(chunk, type);
    put_text(chunk, type);
    put_text(chunk, vol_format_rounded(strength).text);
    put_chunk(bytes, "MATL", chunk);
  }
}

/* A plain volume of bytes or labels is what reading a .vox gives, so it goes back as it is. */
static VolWorld *make_world(VolVolume *volume, VolJob *job, GError **error) {
  const VolHeader *header = vol_volume_get_header(volume);
  bool has_indices = header->content != VOL_CONTENT_INTENSITY ||
                     (header->type == VOL_UINT8 && vol_header_is_whole(header));

  return has_indices && !vol_volume_peek_world(volume)
           ? vol_world_from_labels(volume, job, error)
           : vol_world_new_from_volume(volume, job, error);
}

bool vol_vox_write(void *volume, VolOutput *output, VolCall *call, GError **error) {
  g_autoptr(VolWorld) world = make_world(volume, vol_call_get_job(call), error);
  g_autoptr(GArray) boxes = g_array_new(false, false, sizeof(VolBlockBox));
  g_autoptr(GString) bytes = g_string_new("VOX ");
  Writer writer = {world, output, vol_call_get_job(call), boxes};

  if (!world)
    return false;

  VolBlockBox extent = vol_world_get_extent(world);

  if (vol_blocks_are_none(&extent))
    extent = (VolBlockBox){.high = {1, 1, 1}};
  put_int(bytes, VERSION);
  put_ints(g_string_append(bytes, "MAIN"), (int64_t[2]){0}, 2);
  if (!vol_output_write(output, bytes->str, bytes->len, error) ||
      !write_models(&writer, &extent, error))
    return false;

  g_string_truncate(bytes, 0);
  put_scene(bytes, boxes);
  put_palette(bytes, vol_world_get_palette(world));
  return vol_output_write(output, bytes->str, bytes->len, error) &&
         mend_int(output, MAIN_START + 8, vol_output_get_length(output) - MAIN_START - CHUNK_HEADER,
                  error);
}
