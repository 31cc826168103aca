/* A fixed world as a JSON file of its settings, with a PNG for each zone beside it. A picture holds
 * the zone's layers as maps, from the lowest up, sixteen to a row. A pixel's colour names the
 * material, and its opacity is the density. */
#include "core/base.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/fields.h"
#include "io/json.h"
#include "io/output.h"
#include "io/text-file.h"
#include "io/unpacking.h"
#include "world/state.h"

#include <png.h>
#include <sys/stat.h>

enum {
  VERSION = 1,
  LAYERS_ACROSS = 16,
  MOST_ZONES = 512,
  MOST_LAYERS = 8192,
  LONGEST_INDEX = 1 << 24,
  MOST_PIXELS_PER_BYTE = 8 * 1032, /* of one bit each, at the best that deflate can do */
};

typedef uint8_t Pixel[4];

typedef struct {
  VolWorld *world;
  VolJob *job;
  GArray *zones;                /* their parts of the extent */
  GPtrArray *pictures;          /* for each: a path to read, or an output */
  uint32_t keys[VOL_MATERIALS]; /* the colour of each material, as 0xRRGGBB */
} Album;

static void clear_album(Album *album) {
  g_clear_pointer(&album->world, vol_world_free);
  g_clear_pointer(&album->zones, g_array_unref);
  g_clear_pointer(&album->pictures, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Album, clear_album)

static uint32_t make_key(const uint8_t *colour) {
  return (uint32_t)colour[0] << 16 | colour[1] << 8 | colour[2];
}

/* Air is a pale blue. A colour that is taken gets other low bits, three in each channel. */
static void choose_keys(const VolBlockMaterial *palette, uint32_t *keys) {
  g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

  for (int i = 1; i <= VOL_MATERIALS; i++) {
    uint32_t colour = i < VOL_MATERIALS ? make_key(palette[i].colour) : 0x96b4d2;
    uint32_t *key = &keys[i % VOL_MATERIALS];
    uint32_t nudge = 0;

    do {
      *key = colour ^ (nudge & 7) ^ (nudge >> 3 & 7) << 8 ^ (nudge >> 6) << 16;
      nudge++;
    } while (!g_hash_table_add(taken, GUINT_TO_POINTER(*key)));
  }
}

/* Air is chosen only by its very key, which no painter is likely to use. */
static uint8_t find_nearest(const uint32_t *keys, uint32_t colour) {
  int least = INT_MAX;
  int nearest = 0;

  for (int i = 1; i < VOL_MATERIALS && colour != keys[0] && least > 0; i++) {
    int distance = 0;

    for (int shift = 0; shift < 24; shift += 8) {
      int difference = (int)(keys[i] >> shift & 0xff) - (int)(colour >> shift & 0xff);

      distance += difference * difference;
    }
    nearest = distance < least ? i : nearest;
    least = MIN(least, distance);
  }
  return (uint8_t)nearest;
}

/* libpng counts the bytes of a picture in 32 bits. */
static bool lay_out(Album *album, GError **error) {
  const VolBlockBox *extent = &album->world->settings.extent;
  VolBlockBox first = vol_blocks_around(extent->low, VOL_ZONE_SIZE);

  album->zones = g_array_new(false, false, sizeof(VolBlockBox));
  album->pictures = g_ptr_array_new();
  choose_keys(album->world->settings.palette, album->keys);
  if (vol_blocks_side(extent, 2) > MOST_LAYERS)
    return vol_fail(error, VOL_ERROR_FAILED, _("A world of pictures is at most %d blocks high"),
                    MOST_LAYERS);

  for (int64_t y = first.low[1]; y < extent->high[1]; y += VOL_ZONE_SIZE)
    for (int64_t x = first.low[0]; x < extent->high[0]; x += VOL_ZONE_SIZE) {
      VolBlockBox zone = {{x, y, INT32_MIN}, {x + VOL_ZONE_SIZE, y + VOL_ZONE_SIZE, INT32_MAX}};
      VolBlockBox part = vol_blocks_intersect(&zone, extent);

      if (album->zones->len == MOST_ZONES || vol_blocks_are_none(&part))
        return vol_fail(error, VOL_ERROR_FAILED, _("A world of pictures has 1 to %d zones"),
                        MOST_ZONES);
      g_array_append_val(album->zones, part);
    }
  return true;
}

static png_image describe_picture(const VolBlockBox *zone) {
  int64_t layers = vol_blocks_side(zone, 2);

  return (png_image){
    .version = PNG_IMAGE_VERSION,
    .width = vol_blocks_side(zone, 0) * MIN(layers, LAYERS_ACROSS),
    .height = vol_blocks_side(zone, 1) * vol_ceil_div(layers, LAYERS_ACROSS),
    .format = PNG_FORMAT_RGBA,
  };
}

/* Where a row of blocks starts in the zone's picture. North is up. */
static int64_t locate(const VolBlockBox *zone, int64_t x, int64_t y, int64_t z) {
  int64_t layer = z - zone->low[2];
  int64_t row = layer / LAYERS_ACROSS * vol_blocks_side(zone, 1) + zone->high[1] - 1 - y;

  return row * describe_picture(zone).width + layer % LAYERS_ACROSS * vol_blocks_side(zone, 0) + x -
         zone->low[0];
}

static void draw_row(const uint32_t *keys, const VolBlock *blocks, Pixel *pixels, int64_t count) {
  for (int64_t x = 0; x < count; x++) {
    uint32_t key = keys[blocks[x].material];

    memcpy(pixels[x], (Pixel){key >> 16, key >> 8, key, blocks[x].density}, sizeof(Pixel));
  }
}

static void read_row(const uint32_t *keys, VolBlock *blocks, Pixel *pixels, int64_t count) {
  for (int64_t x = 0; x < count; x++) {
    uint32_t colour = make_key(pixels[x]);
    bool repeats = x > 0 && colour == make_key(pixels[x - 1]);

    blocks[x] =
      (VolBlock){pixels[x][3], repeats ? blocks[x - 1].material : find_nearest(keys, colour)};
  }
}

static bool transfer(const Album *album, const VolBlockBox *zone, Pixel *pixels, bool into_world,
                     GError **error) {
  g_autofree VolBlock *blocks = g_new(VolBlock, VOL_REGION_BLOCKS);

  for (int64_t i = 0; i < vol_blocks_count_regions(zone); i++) {
    VolBlockBox region = vol_blocks_get_region(zone, i);
    VolBlockBox part = vol_blocks_intersect(&region, zone);

    if (!vol_job_check(album->job, error) ||
        (!into_world && !vol_world_read(album->world, &part, blocks, error)))
      return false;
    for (int64_t z = part.low[2]; z < part.high[2]; z++)
      for (int64_t y = part.low[1]; y < part.high[1]; y++) {
        VolBlock *row = blocks + vol_blocks_index(&part, part.low[0], y, z);
        Pixel *line = pixels + locate(zone, part.low[0], y, z);

        if (into_world)
          read_row(album->keys, row, line, vol_blocks_side(&part, 0));
        else
          draw_row(album->keys, row, line, vol_blocks_side(&part, 0));
      }
    if (into_world && !vol_world_put(album->world, &part, blocks, error))
      return false;
  }
  return true;
}

static Pixel *make_pixels(const png_image *image, VolJob *job, GError **error) {
  return vol_alloc_spillable((uint64_t)image->width * image->height, sizeof(Pixel), job, error);
}

static bool encode(png_image *image, Pixel *pixels, VolOutput *output, VolJob *job,
                   GError **error) {
  size_t length = PNG_IMAGE_PNG_SIZE_MAX(*image);
  vol_autofree void *bytes = vol_alloc_spillable(length, 1, job, error);

  image->flags = PNG_IMAGE_FLAG_FAST;
  return bytes &&
         (png_image_write_to_memory(image, bytes, &length, false, pixels, 0, NULL) ||
          vol_fail(error, VOL_ERROR_FAILED, _("Cannot encode a zone: %s"), image->message)) &&
         vol_output_write(output, bytes, length, error);
}

static bool write_zone(int64_t index, int worker, void *data, GError **error) {
  const Album *album = data;
  const VolBlockBox *zone = &g_array_index(album->zones, VolBlockBox, index);
  png_image image = describe_picture(zone);
  vol_autofree Pixel *pixels = make_pixels(&image, album->job, error);

  return pixels && transfer(album, zone, pixels, false, error) &&
         encode(&image, pixels, album->pictures->pdata[index], album->job, error);
}

static bool decode(const Album *album, const VolBlockBox *zone, FILE *file, png_image *image,
                   GError **error) {
  png_image wanted = describe_picture(zone);
  struct stat status;

  if (image->width != wanted.width || image->height != wanted.height)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The picture is %u×%u, and its zone needs %u×%u"),
                    image->width, image->height, wanted.width, wanted.height);
  if (fstat(fileno(file), &status) == 0 &&
      status.st_size < (int64_t)wanted.width * wanted.height / MOST_PIXELS_PER_BYTE)
    return vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"), "", "");

  vol_autofree Pixel *pixels = make_pixels(image, album->job, error);

  image->format = wanted.format;
  image->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  return pixels &&
         (png_image_finish_read(image, NULL, pixels, 0, NULL) ||
          vol_fail(error, VOL_ERROR_FORMAT, _("The file is truncated or corrupt%s%s"), ": ",
                   image->message)) &&
         transfer(album, zone, pixels, true, error);
}

static bool read_zone(int64_t index, int worker, void *data, GError **error) {
  const Album *album = data;
  const char *path = album->pictures->pdata[index];
  g_autoptr(FILE) file = vol_fields_open(path, album->job, error);
  png_image image = {.version = PNG_IMAGE_VERSION};
  bool ok = file &&
            (png_image_begin_read_from_stdio(&image, file) ||
             vol_fail(error, VOL_ERROR_FORMAT, "%s", image.message)) &&
            decode(album, &g_array_index(album->zones, VolBlockBox, index), file, &image, error);

  png_image_free(&image);
  if (!ok)
    g_prefix_error(error, "%s: ", path);
  return ok;
}

static bool for_each_zone(Album *album, VolTask task, GError **error) {
  uint64_t bytes = (uint64_t)VOL_ZONE_SIZE * VOL_ZONE_SIZE * 2 * sizeof(Pixel) *
                   MAX(vol_blocks_side(&album->world->settings.extent, 2), 1);
  VolLoop loop = {album->zones->len, vol_memory_count_workers(album->job, bytes), task,
                  .data = album};

  return vol_parallel_run(album->job, &loop, error);
}

/* FOLDER/STEM_X_Y.png, with the zone's number along each axis. */
static char *name_picture(const Album *album, guint index, const char *index_path,
                          const char *stem) {
  VolBlockBox zone =
    vol_blocks_around(g_array_index(album->zones, VolBlockBox, index).low, VOL_ZONE_SIZE);
  g_autofree char *folder = g_path_get_dirname(index_path);

  return g_strdup_printf("%s/%s_%" PRId64 "_%" PRId64 ".png", folder, stem,
                         zone.low[0] / VOL_ZONE_SIZE, zone.low[1] / VOL_ZONE_SIZE);
}

static bool write_index(const VolWorld *world, const char *stem, VolOutput *output,
                        GError **error) {
  g_autoptr(VolRecord) settings = vol_settings_describe(&world->settings);
  g_autoptr(GString) fields = g_string_new(NULL);
  g_autoptr(GString) json = g_string_new(NULL);

  vol_record_set_text(settings, "pictures", stem);
  vol_record_set(settings, "endless", g_variant_new_boolean(false));
  vol_json_append_data(fields, settings);
  g_string_replace(fields, ", {\"name\": ", ",\n  {\"name\": ", 0);
  g_string_printf(json, "{\"volzones\": %d, %s\n", VERSION, fields->str + 1);
  return vol_output_write(output, json->str, json->len, error);
}

static bool write_zones(void *volume, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_auto(Album) album = {vol_world_new_from_volume(volume, job, error), job};
  g_autofree char *stem = g_path_get_basename(vol_output_get_path(output));

  *strrchr(stem, '.') = '\0';
  if (!album.world || !lay_out(&album, error))
    return false;
  for (guint i = 0; i < album.zones->len; i++) {
    g_autofree char *path = name_picture(&album, i, vol_output_get_path(output), stem);
    VolOutput *picture = vol_output_add_sibling(output, path, error);

    if (!picture)
      return false;
    g_ptr_array_add(album.pictures, picture);
  }
  return for_each_zone(&album, write_zone, error) && write_index(album.world, stem, output, error);
}

static bool parse_index(const cJSON *json, VolWorldSettings *settings, GError **error) {
  double version = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(json, "volzones"));
  const char *stem = vol_settings_find_text(json, "pictures");

  if (json && version != VERSION)
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("'volzones' must be %d, the only version that is read"), VERSION);
  if (json && (!stem || strchr(stem, '/')))
    return vol_fail(error, VOL_ERROR_FORMAT,
                    _("'pictures' must start the names of files in the same folder"));
  if (!vol_settings_parse(settings, json, error))
    return false;
  settings->is_endless = false;
  return true;
}

static void *read_zones(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autofree char *text = vol_text_file_load(path, LONGEST_INDEX, job, error);
  g_autoptr(cJSON) json = cJSON_Parse(text);
  g_auto(Album) album = {vol_world_new(job), job};

  if (!text || !parse_index(json, &album.world->settings, error) || !lay_out(&album, error))
    return NULL;
  g_ptr_array_set_free_func(album.pictures, g_free);
  for (guint i = 0; i < album.zones->len; i++)
    g_ptr_array_add(album.pictures,
                    name_picture(&album, i, path, vol_settings_find_text(json, "pictures")));

  uint64_t bytes = vol_blocks_count(&album.world->settings.extent) * sizeof(Pixel);

  return vol_unpacking_check_files(bytes, album.pictures, error) &&
             for_each_zone(&album, read_zone, error)
           ? vol_world_snapshot(album.world, VOL_WORLD_DENSITY, NULL)
           : NULL;
}

static VolMatch probe_zones(const VolProbe *probe, const VolCall *call) {
  if (strstr((const char *)probe->head, "\"volzones\":"))
    return VOL_MATCH_CERTAIN;
  return vol_has_extension(probe->path, ".volzones") ? VOL_MATCH_LIKELY : VOL_MATCH_NO;
}

const VolFormat vol_format_volzones = {
  .name = "volzones",
  .summary = N_("A fixed world, as an index and a PNG picture for each zone"),
  .extensions = ".volzones",
  .probe = probe_zones,
  .read = read_zones,
  .write = write_zones,
};
