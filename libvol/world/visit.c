/* Keeps the regions around a viewer loaded, and no others. */
#include "core/base.h"
#include "world/light.h"

enum { FARTHEST_VIEW = 2048 };

typedef struct {
  VolWorld *world;
  VolBlockBox box;
} Visit;

/* Reading a block also makes its region the last that the cache would give up. */
static bool load_region(int64_t index, int worker, void *data, GError **error) {
  const Visit *visit = data;
  VolBlockBox region = vol_blocks_get_region(&visit->box, index);
  VolBlockBox inside = vol_blocks_intersect(&region, &visit->box);
  VolBlockBox one = vol_blocks_around(inside.low, 1);

  return vol_world_read(visit->world, &one, &(VolBlock){0}, error);
}

static bool load(VolWorld *world, const VolBlockBox *box, VolJob *job, GError **error) {
  VolBlockBox land = vol_world_get_land(world);
  Visit visit = {world, vol_blocks_intersect(box, &land)};

  return vol_job_parallel(job, vol_blocks_count_regions(&visit.box), load_region, &visit, error);
}

static bool load_kept_zones(VolWorld *world, VolJob *job, GError **error) {
  g_autoptr(GArray) zones = vol_places_list(world->settings.zones, VOL_ZONE_SIZE);

  for (guint i = 0; i < zones->len; i++) {
    VolBlockBox zone = g_array_index(zones, VolBlockBox, i);

    zone.low[2] = -VOL_WORLD_HEIGHT;
    zone.high[2] = VOL_WORLD_HEIGHT;
    if (vol_world_get_zone(world, zone.low[0], zone.low[1]).is_kept &&
        !load(world, &zone, job, error))
      return false;
  }
  return true;
}

static bool is_kept(const VolWorld *world, const int64_t corner[3]) {
  return vol_world_get_zone(world, corner[0], corner[1]).is_kept;
}

static bool keeps_light(const int64_t origin[4], bool is_written, void *data) {
  const Visit *visit = data;

  return vol_blocks_hold(&visit->box, origin) || is_kept(visit->world, origin);
}

/* An edited region stays in the store, which moves it to disk if it needs the room. */
static bool keeps_blocks(const int64_t origin[4], bool is_written, void *data) {
  return is_written || keeps_light(origin, is_written, data);
}

/* A ring of one region stays too: the light at the edge of the view comes from it. */
static void let_go(VolWorld *world, const VolBlockBox *view) {
  Visit visit = {world, vol_blocks_grow(view, VOL_REGION_SIZE)};

  vol_bricks_filter(world->blocks, keeps_blocks, &visit);
  vol_bricks_filter(world->light, keeps_light, &visit);
  visit.box.low[2] = 0;
  visit.box.high[2] = 1;
  vol_sky_filter(world->sky, keeps_light, &visit);
}

static bool leaves_changes(const VolWorld *world, const VolBlockBox *view) {
  VolWorldChange *saved = vol_world_file_dup_state(world->file);
  g_autoptr(GArray) regions =
    vol_world_change_list_regions(world->change, saved, 0, false, &(bool){0});

  vol_world_change_unref(saved);
  for (guint i = 0; i < regions->len; i++)
    if (!vol_blocks_overlap(&g_array_index(regions, VolBlockBox, i), view))
      return true;
  return false;
}

bool vol_world_visit(VolWorld *world, const double position[3], double radius, VolJob *job,
                     GError **error) {
  int64_t block[3];

  if (!(radius >= 0 && radius <= FARTHEST_VIEW))
    return vol_fail(error, VOL_ERROR_USAGE, _("A view reaches from 0 to %d blocks"), FARTHEST_VIEW);
  for (int axis = 0; axis < 3; axis++)
    block[axis] = (int64_t)floor(fmin(fmax(position[axis], INT32_MIN), INT32_MAX));

  VolBlockBox own = vol_blocks_around(block, VOL_REGION_SIZE);
  VolBlockBox view = vol_blocks_grow(&own, vol_round_up((int64_t)ceil(radius), VOL_REGION_SIZE));

  if (memcmp(&view, &world->view, sizeof view) == 0)
    return true;
  if (world->autosaves && leaves_changes(world, &view) && !vol_world_save(world, NULL, job, error))
    return false;

  let_go(world, &view);
  if (!load(world, &view, job, error) || !load_kept_zones(world, job, error))
    return false;
  world->view = view;
  return true;
}
