#include "world/settings.h"

#include "core/base.h"
#include "model/table.h"
#include "world/box.h"

void vol_settings_init(VolWorldSettings *settings) {
  *settings = (VolWorldSettings){
    .water_table = -INFINITY,
    .zones = vol_places_new(g_free),
    .placement = vol_affine_identity(),
  };
  vol_palette_fill_building(settings->palette);
}

static void copy_zone(void *corner, void *zone, void *zones) {
  vol_places_insert(zones, corner, g_memdup2(zone, sizeof(VolZone)));
}

void vol_settings_copy(const VolWorldSettings *from, VolWorldSettings *to) {
  *to = *from;
  to->generator = g_strdup(from->generator);
  to->options = g_strdupv(from->options);
  to->zones = vol_places_new(g_free);
  g_hash_table_foreach(from->zones, copy_zone, to->zones);
}

void vol_settings_clear(VolWorldSettings *settings) {
  g_clear_pointer(&settings->generator, g_free);
  g_clear_pointer(&settings->options, g_strfreev);
  g_clear_pointer(&settings->zones, g_hash_table_unref);
}

static GVariant *describe_material(const VolBlockMaterial *material) {
  g_autoptr(VolRecord) record = vol_record_new();
  const uint8_t *rgba = material->colour;

  vol_record_set_text(record, "name", material->name);
  vol_record_set_ints(record, "color", (int64_t[]){rgba[0], rgba[1], rgba[2], rgba[3]}, 4);
  vol_record_set_int(record, "emission", material->emission);
  vol_record_set_int(record, "reflectance", material->reflectance);
  return vol_record_dup_fields(record);
}

static GVariant *describe_zone(const int64_t corner[3], const VolZone *zone) {
  g_autoptr(VolRecord) record = vol_record_new();

  vol_record_set_ints(record, "corner", corner, 2);
  vol_record_set_real(record, "water_table", zone->water_table);
  vol_record_set(record, "kept", g_variant_new_boolean(zone->is_kept));
  return vol_record_dup_fields(record);
}

static void describe_lists(const VolWorldSettings *settings, VolRecord *record) {
  g_autoptr(GArray) corners = vol_places_list(settings->zones, VOL_ZONE_SIZE);
  GVariantBuilder zones = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));
  GVariantBuilder palette = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("aa{sv}"));

  for (guint i = 0; i < corners->len; i++) {
    const int64_t *corner = g_array_index(corners, VolBlockBox, i).low;
    g_autoptr(GVariant) zone = describe_zone(corner, g_hash_table_lookup(settings->zones, corner));

    g_variant_builder_add_value(&zones, zone);
  }
  for (int i = 0; i < VOL_MATERIALS; i++) {
    g_autoptr(GVariant) material = describe_material(&settings->palette[i]);

    g_variant_builder_add_value(&palette, material);
  }
  vol_record_set(record, "zones", g_variant_builder_end(&zones));
  vol_record_set(record, "palette", g_variant_builder_end(&palette));
}

/* The seed is text, since readers of JSON keep only 53 bits of a number. */
VolRecord *vol_settings_describe(const VolWorldSettings *settings) {
  VolRecord *record = vol_record_new();
  g_autofree char *seed = g_strdup_printf("%" PRIu64, settings->seed);
  const char *const *options = (const char *const *)settings->options;
  const VolUnit *units = settings->units;

  vol_record_set_text(record, "generator", settings->generator);
  vol_record_set_text(record, "seed", seed);
  vol_record_set(record, "options", g_variant_new_strv(options, options ? -1 : 0));
  vol_record_set(record, "endless", g_variant_new_boolean(settings->is_endless));
  vol_record_set_ints(record, "home_low", settings->home.low, 3);
  vol_record_set_ints(record, "home_high", settings->home.high, 3);
  vol_record_set_ints(record, "low", settings->extent.low, 3);
  vol_record_set_ints(record, "high", settings->extent.high, 3);
  vol_record_set_reals(record, "spawn", settings->spawn, 3);
  vol_record_set_real(record, "water_table", settings->water_table);
  vol_record_set_reals(record, "placement", (const double *)&settings->placement, 12);
  vol_record_set_int(record, "space", settings->space);
  vol_record_set_ints(record, "units", (int64_t[]){units[0], units[1], units[2]}, 3);
  describe_lists(settings, record);
  return record;
}

/* Reading goes on past a bad field, with values in range, and the first is reported at the end. */
typedef struct {
  const char *bad;
} Reading;

static bool expect(Reading *reading, bool is_sound, const char *name) {
  if (!is_sound && !reading->bad)
    reading->bad = name;
  return is_sound;
}

/* One number, or an array of `count`. */
static void get_reals(Reading *reading, const cJSON *object, const char *name, double *values,
                      int count) {
  const cJSON *field = cJSON_GetObjectItemCaseSensitive(object, name);

  expect(reading, count == 1 || cJSON_GetArraySize(field) == count, name);
  for (int i = 0; i < count; i++) {
    double value = cJSON_GetNumberValue(count == 1 ? field : cJSON_GetArrayItem(field, i));

    values[i] = expect(reading, isfinite(value), name) ? value : 0;
  }
}

static void get_ints(Reading *reading, const cJSON *object, const char *name, int64_t *values,
                     int count, int64_t least, int64_t most) {
  double reals[4];

  get_reals(reading, object, name, reals, count);
  for (int i = 0; i < count; i++) {
    bool fits =
      reals[i] == floor(reals[i]) && reals[i] >= (double)least && reals[i] <= (double)most;

    values[i] = expect(reading, fits, name) ? (int64_t)reals[i] : 0;
  }
}

static uint8_t get_byte(Reading *reading, const cJSON *object, const char *name, int most) {
  int64_t value;

  get_ints(reading, object, name, &value, 1, 0, most);
  return (uint8_t)value;
}

static double get_water_table(Reading *reading, const cJSON *object) {
  double height = -INFINITY;

  if (!cJSON_IsNull(cJSON_GetObjectItemCaseSensitive(object, "water_table")))
    get_reals(reading, object, "water_table", &height, 1);
  return height;
}

static VolBlockBox get_box(Reading *reading, const cJSON *json, const char *low, const char *high) {
  VolBlockBox box;

  get_ints(reading, json, low, box.low, 3, -VOL_WORLD_REACH, VOL_WORLD_REACH);
  get_ints(reading, json, high, box.high, 3, -VOL_WORLD_REACH, VOL_WORLD_REACH);
  expect(reading, vol_blocks_check(&box, NULL), high);
  return box;
}

const char *vol_settings_find_text(const cJSON *json, const char *name) {
  return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, name));
}

static void parse_generator(Reading *reading, const cJSON *json, VolWorldSettings *settings) {
  const cJSON *options = cJSON_GetObjectItemCaseSensitive(json, "options");
  const char *seed = vol_settings_find_text(json, "seed") ?: "";
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  const cJSON *word;

  settings->generator = g_strdup(vol_settings_find_text(json, "generator"));
  settings->is_endless = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(json, "endless"));
  expect(reading, settings->generator || !settings->is_endless, "generator");
  expect(reading, g_ascii_string_to_unsigned(seed, 10, 0, UINT64_MAX, &settings->seed, NULL),
         "seed");
  expect(reading, cJSON_GetArraySize(options) % 2 == 0, "options");

  cJSON_ArrayForEach(word, options) {
    const char *text = cJSON_GetStringValue(word);

    if (expect(reading, text && g_utf8_validate(text, -1, NULL), "options"))
      g_strv_builder_add(words, text);
  }
  settings->options = g_strv_builder_end(words);
}

static void parse_geometry(Reading *reading, const cJSON *json, VolWorldSettings *settings) {
  int64_t units[3];

  settings->home = get_box(reading, json, "home_low", "home_high");
  settings->extent = get_box(reading, json, "low", "high");
  expect(reading, vol_blocks_count(&settings->home) <= VOL_MOST_BLOCKS, "home_high");

  /* A generator is told a size, which counts from the origin. */
  for (int axis = 0; axis < 3 && settings->is_endless; axis++) {
    expect(reading, settings->home.low[axis] == 0, "home_low");
    expect(reading, settings->home.high[axis] > 0, "home_high");
  }

  get_reals(reading, json, "spawn", settings->spawn, 3);
  for (int axis = 0; axis < 3; axis++)
    settings->spawn[axis] = CLAMP(settings->spawn[axis], -VOL_WORLD_REACH, VOL_WORLD_REACH);

  get_reals(reading, json, "placement", (double *)&settings->placement, 12);
  expect(reading, vol_affine_invert(&settings->placement, &(VolAffine){0}), "placement");

  settings->space = get_byte(reading, json, "space", VOL_SPACE_SURVEY);
  get_ints(reading, json, "units", units, 3, 0, VOL_UNIT_MS);
  for (int axis = 0; axis < 3; axis++)
    settings->units[axis] = (VolUnit)units[axis];
}

static void parse_zones(Reading *reading, const cJSON *json, VolWorldSettings *settings) {
  const cJSON *zones = cJSON_GetObjectItemCaseSensitive(json, "zones");
  const cJSON *item;

  settings->water_table = get_water_table(reading, json);
  cJSON_ArrayForEach(item, zones) {
    VolZone *zone = g_new0(VolZone, 1);
    int64_t corner[3] = {0};

    get_ints(reading, item, "corner", corner, 2, -VOL_WORLD_REACH, VOL_WORLD_REACH);
    expect(reading, (corner[0] | corner[1]) % VOL_ZONE_SIZE == 0, "corner");
    zone->water_table = get_water_table(reading, item);
    zone->is_kept = cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(item, "kept"));
    vol_places_insert(settings->zones, corner, zone);
  }
}

static void parse_palette(Reading *reading, const cJSON *json, VolBlockMaterial *palette) {
  const cJSON *items = cJSON_GetObjectItemCaseSensitive(json, "palette");
  const cJSON *item;

  if (!expect(reading, cJSON_GetArraySize(items) == VOL_MATERIALS, "palette"))
    return;
  cJSON_ArrayForEach(item, items) {
    VolBlockMaterial *material = palette++;
    int64_t rgba[4];

    get_ints(reading, item, "color", rgba, 4, 0, UINT8_MAX);
    *material = (VolBlockMaterial){
      .colour = {rgba[0], rgba[1], rgba[2], rgba[3]},
      .emission = get_byte(reading, item, "emission", VOL_FULL_LIGHT),
      .reflectance = get_byte(reading, item, "reflectance", UINT8_MAX),
    };
    g_strlcpy(material->name, vol_settings_find_text(item, "name") ?: "", sizeof material->name);
  }
}

bool vol_settings_parse(VolWorldSettings *settings, const cJSON *json, GError **error) {
  Reading reading = {0};

  if (!cJSON_IsObject(json))
    return vol_fail(error, VOL_ERROR_FORMAT, _("The world's settings are not valid JSON"));

  parse_generator(&reading, json, settings);
  parse_geometry(&reading, json, settings);
  parse_zones(&reading, json, settings);
  parse_palette(&reading, json, settings->palette);
  return !reading.bad ||
         vol_fail(error, VOL_ERROR_FORMAT, _("The world's setting '%s' is missing or out of range"),
                  reading.bad);
}
