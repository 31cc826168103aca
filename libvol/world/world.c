#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "model/tile.h"
#include "world/light.h"

enum { LEAST_UNDO_BYTES = 1 << 20 };

VolWorld *vol_world_new(VolJob *job) {
  VolWorld *world = g_new0(VolWorld, 1);

  vol_settings_init(&world->settings);
  world->source = g_new0(VolWorldSource, 1);
  world->blocks = vol_bricks_new_with_loader(sizeof(VolBlock), vol_source_load, world->source,
                                             vol_source_free, job);
  world->light = vol_bricks_new(1, job);
  world->sky = vol_sky_new(NULL);
  world->undo_limit = MAX(vol_memory_get_share(job) / 4, LEAST_UNDO_BYTES);
  world->claim = -1;
  return world;
}

VolWorld *vol_world_copy(const VolWorld *world) {
  VolWorld *copy = g_new0(VolWorld, 1);

  vol_settings_copy(&world->settings, &copy->settings);
  copy->source = world->source;
  copy->blocks = vol_bricks_snapshot(world->blocks);
  copy->change = vol_world_change_ref(world->change);
  copy->light = vol_bricks_snapshot(world->light);
  copy->sky = vol_sky_new(world->sky);
  copy->undo_limit = world->undo_limit;
  copy->file = vol_world_file_ref(world->file);
  copy->claim = -1;
  return copy;
}

void vol_world_free(VolWorld *world) {
  vol_world_clear_history(world);
  vol_settings_clear(&world->settings);
  vol_bricks_free(world->blocks);
  vol_world_change_unref(world->change);
  vol_bricks_free(world->light);
  vol_sky_free(world->sky);
  vol_world_file_unref(world->file);
  vol_file_close(world->claim);
  g_free(world);
}

bool vol_world_check_size(const VolBlockBox *home, GError **error) {
  if (vol_blocks_are_none(home))
    return vol_fail(error, VOL_ERROR_USAGE, _("A world is at least one block along each axis"));
  if (vol_blocks_count(home) > VOL_MOST_BLOCKS)
    return vol_fail(error, VOL_ERROR_USAGE, _("A world is made with at most 2^38 blocks"));
  return vol_blocks_check(home, error);
}

VolWorld *vol_world_generate(const char *generator, uint64_t seed, const int64_t size[3],
                             const char *const *options, VolJob *job, GError **error) {
  const VolGenerator *found = vol_generator_find(generator, error);
  g_autoptr(VolWorld) world = vol_world_new(job);
  VolWorldSettings *settings = &world->settings;
  const VolLand *land = &world->source->told;

  settings->generator = g_strdup(generator);
  settings->seed = seed;
  settings->options = g_strdupv((char **)options);
  settings->is_endless = found && (found->flags & VOL_GENERATOR_ENDLESS);
  settings->extent = settings->home = (VolBlockBox){.high = {size[0], size[1], size[2]}};
  if (!found || !vol_world_check_size(&settings->home, error) ||
      !vol_source_start(world->source, settings, job, error))
    return NULL;

  memcpy(settings->palette, land->palette, sizeof settings->palette);
  memcpy(settings->spawn, land->spawn, sizeof settings->spawn);
  settings->water_table = land->water_table;
  if (isnan(land->spawn[2]) && !vol_world_spawn_on_top(world, error))
    return NULL;
  return g_steal_pointer(&world);
}

bool vol_world_spawn_on_top(VolWorld *world, GError **error) {
  const VolBlockBox *extent = &world->settings.extent;
  VolBlockBox middle = *extent;
  int16_t top;

  for (int axis = 0; axis < 2; axis++) {
    middle.low[axis] += vol_blocks_side(extent, axis) / 2;
    middle.high[axis] = middle.low[axis] + 1;
    world->settings.spawn[axis] = (double)middle.low[axis] + 0.5;
  }
  if (!vol_sky_read(world, &middle, &top, error))
    return false;
  world->settings.spawn[2] = top == VOL_NO_GROUND ? (double)extent->high[2] : top;
  return true;
}

VolBlockBox vol_world_get_extent(const VolWorld *world) {
  return world->settings.extent;
}

VolBlockBox vol_world_get_land(const VolWorld *world) {
  return vol_blocks_unite(&world->settings.extent, &world->source->land);
}

bool vol_world_is_endless(const VolWorld *world) {
  return world->settings.is_endless;
}

void vol_world_get_spawn(const VolWorld *world, double position[3]) {
  memcpy(position, world->settings.spawn, sizeof world->settings.spawn);
}

const VolBlockMaterial *vol_world_get_palette(const VolWorld *world) {
  return world->settings.palette;
}

VolAffine vol_world_get_placement(const VolWorld *world) {
  return world->settings.placement;
}

VolZone vol_world_get_zone(const VolWorld *world, int64_t x, int64_t y) {
  VolBlockBox box = vol_blocks_around((int64_t[]){x, y, 0}, VOL_ZONE_SIZE);
  const VolZone *zone = g_hash_table_lookup(world->settings.zones, box.low);

  return zone ? *zone : (VolZone){.water_table = world->settings.water_table};
}

void vol_world_set_zone(VolWorld *world, int64_t x, int64_t y, const VolZone *zone) {
  VolBlockBox box = vol_blocks_around((int64_t[]){x, y, 0}, VOL_ZONE_SIZE);

  g_return_if_fail(vol_blocks_check(&box, NULL));
  VolWorldDelta changed = {.shows_anywhere =
                             zone->water_table != vol_world_get_zone(world, x, y).water_table};

  vol_places_insert(world->settings.zones, box.low, g_memdup2(zone, sizeof *zone));
  world->view = (VolBlockBox){0};
  world->change = vol_world_change_new(world->change, &changed);
}

void vol_world_set_material(VolWorld *world, uint8_t index, const VolBlockMaterial *material) {
  VolBlockMaterial *own = &world->settings.palette[index];
  VolBlockBox everywhere = vol_blocks_get_limits();

  if (material->emission != own->emission)
    vol_light_forget(world, &everywhere);
  *own = *material;
  own->name[sizeof own->name - 1] = '\0';
  own->emission = MIN(own->emission, VOL_FULL_LIGHT);
  world->change = vol_world_change_new(world->change, &(VolWorldDelta){.shows_anywhere = true});
}

void vol_world_set_spawn(VolWorld *world, const double position[3]) {
  g_return_if_fail(isfinite(position[0] + position[1] + position[2]));
  memcpy(world->settings.spawn, position, sizeof world->settings.spawn);
  world->change = vol_world_change_new(world->change, &(VolWorldDelta){0});
}

bool vol_store_holds(VolBricks *store, const VolBlockBox *region) {
  return vol_bricks_holds(store, (int64_t[4]){region->low[0], region->low[1], region->low[2]});
}

/* The air around the land is never asked of the store, so it takes no room there. */
bool vol_world_read_within(const VolWorld *world, const VolBlockBox *box, const VolBlockBox *bounds,
                           VolBlock *blocks, GError **error) {
  VolBlockBox land = vol_world_get_land(world);
  VolBlockBox wanted = vol_blocks_intersect(box, bounds);
  VolBlockBox inside = vol_blocks_intersect(&wanted, &land);
  VolTile whole = vol_blocks_as_tile(box, blocks, sizeof *blocks);
  VolTile frame = vol_blocks_as_tile(&inside, NULL, sizeof *blocks);

  if (vol_blocks_count(&inside) < vol_blocks_count(box))
    memset(blocks, 0, vol_blocks_count(box) * sizeof *blocks);
  if (vol_blocks_are_none(&inside))
    return true;

  VolTile part = vol_tile_crop(&whole, frame.origin, frame.shape);

  return vol_bricks_read(world->blocks, &part, error);
}

bool vol_world_read(const VolWorld *world, const VolBlockBox *box, VolBlock *blocks,
                    GError **error) {
  return vol_world_read_within(world, box, box, blocks, error);
}

bool vol_world_put(VolWorld *world, const VolBlockBox *box, const VolBlock *blocks,
                   GError **error) {
  VolTile tile = vol_blocks_as_tile(box, blocks, sizeof *blocks);

  return vol_bricks_write(world->blocks, &tile, error);
}

uint64_t vol_world_get_revision(const VolWorld *world) {
  return vol_world_change_get_revision(world->change);
}

static GArray *list_between(const VolWorldChange *one, const VolWorldChange *other, int margin,
                            bool with_light) {
  bool shows_anywhere;
  g_autoptr(GArray) regions =
    vol_world_change_list_regions(one, other, margin, with_light, &shows_anywhere);

  return shows_anywhere ? NULL : g_steal_pointer(&regions);
}

GArray *vol_world_list_changes(const VolWorld *world, uint64_t since, int margin, bool with_light) {
  return list_between(world->change, vol_world_change_find_revision(world->change, since), margin,
                      with_light);
}

GArray *vol_world_list_differences(const VolWorld *one, const VolWorld *other, int margin,
                                   bool with_light) {
  return one->source == other->source ? list_between(one->change, other->change, margin, with_light)
                                      : NULL;
}
