/* Opening and saving a .volworld, for programs and as a format. */
#include "core/base.h"
#include "core/file.h"
#include "core/parallel.h"
#include "io/json.h"
#include "io/output.h"
#include "model/data.h"
#include "model/table.h"
#include "world/pack.h"
#include "world/state.h"

typedef struct {
  const VolWorld *world;
  GArray *regions;
  VolRegionRow *rows;
  VolWorldDraft *draft; /* if the whole world is being written */
} Saving;

static void clear_saving(Saving *saving) {
  for (guint i = 0; saving->rows && i < saving->regions->len; i++)
    g_bytes_unref(saving->rows[i].packed);
  g_free(saving->rows);
  g_clear_pointer(&saving->regions, g_array_unref);
  g_clear_pointer(&saving->draft, vol_world_draft_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Saving, clear_saving)

static char *describe(const VolWorld *world, const char *history) {
  g_autoptr(VolRecord) record = vol_settings_describe(&world->settings);
  GString *json = g_string_new(NULL);

  vol_record_set_text(record, "history", history);
  vol_json_append_data(json, record);
  return g_string_free(json, false);
}

/* A region that is not loaded goes past the cache, which keeps what the viewer needs. */
static bool pack_region(int64_t index, int worker, void *data, GError **error) {
  Saving *saving = data;
  const VolWorld *world = saving->world;
  const VolBlockBox *region = &g_array_index(saving->regions, VolBlockBox, index);
  g_autofree VolBlock *blocks = g_new0(VolBlock, VOL_REGION_BLOCKS);
  VolTile tile = vol_blocks_as_tile(region, blocks, sizeof *blocks);

  if (vol_store_holds(world->blocks, region) ? !vol_bricks_read(world->blocks, &tile, error)
                                             : !vol_source_load(world->source, &tile, error))
    return false;
  saving->rows[index] = (VolRegionRow){*region, vol_blocks_pack(blocks, VOL_REGION_BLOCKS, error)};
  return saving->rows[index].packed != NULL;
}

static bool is_air(GBytes *packed) {
  return g_bytes_get_size(packed) == sizeof(VolBlock) &&
         memcmp(g_bytes_get_data(packed, NULL), &(VolBlock){0}, sizeof(VolBlock)) == 0;
}

static bool add_to_draft(int64_t index, int worker, void *data, GError **error) {
  Saving *saving = data;
  VolRegionRow *row = &saving->rows[index];
  bool is_implied =
    is_air(row->packed) && vol_blocks_overlap(&row->region, &saving->world->settings.home);
  bool ok = is_implied || vol_world_draft_add(saving->draft, row, error);

  g_clear_pointer(&row->packed, g_bytes_unref);
  return ok;
}

static bool pack_regions(Saving *saving, VolJob *job, GError **error) {
  VolLoop loop = {
    .count = saving->regions->len,
    .task = pack_region,
    .emit = saving->draft ? add_to_draft : NULL,
    .data = saving,
  };

  saving->rows = g_new0(VolRegionRow, saving->regions->len);
  return vol_parallel_run(job, &loop, error);
}

static bool note_if_written(const int64_t origin[4], bool is_written, void *places) {
  if (is_written)
    vol_places_insert(places, origin, NULL);
  return true;
}

static bool write_whole(const VolWorld *world, const char *history, VolOutput *output, VolJob *job,
                        GError **error) {
  g_auto(Saving) saving = {world, .draft = vol_world_draft_new(output, error)};
  g_autoptr(GHashTable) places = vol_places_new(NULL);
  g_autofree char *settings = describe(world, history);
  VolWorldFile *old = world->source->file;

  if (!saving.draft || (old && !vol_world_file_list(old, places, error)))
    return false;
  if (!old && world->source->generator)
    vol_places_add_regions(places, &world->settings.home);
  vol_bricks_filter(world->blocks, note_if_written, places);

  saving.regions = vol_places_list(places, VOL_REGION_SIZE);
  return pack_regions(&saving, job, error) && vol_world_draft_finish(saving.draft, settings, error);
}

static bool claim(VolWorld *world, const char *path, GError **error) {
  if (world->claim < 0)
    world->claim = vol_world_file_claim(path, error);
  return world->claim >= 0;
}

static bool save_as(VolWorld *world, const char *path, VolJob *job, GError **error) {
  g_autoptr(VolOutput) output = vol_output_open(path, job, error);

  if (!output || !write_whole(world, NULL, output, job, error) || !vol_output_commit(output, error))
    return false;
  g_clear_pointer(&output, vol_output_free);

  VolWorldFile *file = vol_world_file_open(path, world->change, error);

  if (!file)
    return false;
  vol_world_file_unref(world->file);
  vol_file_close(world->claim);
  world->file = file;
  world->claim = -1;
  return claim(world, path, error);
}

static bool save_changes(VolWorld *world, VolJob *job, GError **error) {
  const char *path = vol_world_file_get_path(world->file);

  if (!vol_world_file_is_at(world->file, path))
    return vol_fail(error, VOL_ERROR_IO,
                    _("The file was moved or replaced since it was opened; save under a name"));
  if (!claim(world, path, error))
    return false;
  if (!vol_world_is_modified(world))
    return true;

  VolWorldChange *saved = vol_world_file_dup_state(world->file);
  g_auto(Saving)
    saving = {world, vol_world_change_list_regions(world->change, saved, 0, false, &(bool){0})};
  g_autofree char *settings = describe(world, NULL);

  vol_world_change_unref(saved);
  return pack_regions(&saving, job, error) &&
         vol_world_file_update(world->file, settings, saving.rows, saving.regions->len,
                               world->change, error);
}

bool vol_world_save(VolWorld *world, const char *path, VolJob *job, GError **error) {
  if (path && !(world->file && vol_world_file_is_at(world->file, path) &&
                vol_world_file_is_at(world->file, vol_world_file_get_path(world->file))))
    return save_as(world, path, job, error) || vol_file_blame(path, error);
  if (!world->file)
    return vol_fail(error, VOL_ERROR_USAGE, _("The world has no file yet; save it under a name"));
  return save_changes(world, job, error) ||
         vol_file_blame(vol_world_file_get_path(world->file), error);
}

bool vol_world_is_modified(const VolWorld *world) {
  VolWorldChange *saved = world->file ? vol_world_file_dup_state(world->file) : NULL;
  bool is_modified = !world->file || saved != world->change;

  vol_world_change_unref(saved);
  return is_modified;
}

/* A fixed world is stored whole, and an endless one is of use without its generator. */
static bool restart_generator(VolWorld *world, VolJob *job, GError **error) {
  g_autoptr(GError) problem = NULL;

  if (!world->settings.is_endless ||
      vol_source_start(world->source, &world->settings, job, &problem))
    return true;
  if (!g_error_matches(problem, VOL_ERROR, VOL_ERROR_USAGE)) {
    g_propagate_error(error, g_steal_pointer(&problem));
    return false;
  }
  vol_job_warn(job, _("Only the stored regions can be read. %s"), problem->message);
  return true;
}

static VolWorld *open_world(const char *path, VolWorldAccess access, char **history, VolJob *job,
                            GError **error) {
  g_autoptr(VolWorld) world = vol_world_new(job);

  if (access != VOL_WORLD_READ && !claim(world, path, error))
    return NULL;
  world->autosaves = access == VOL_WORLD_AUTOSAVE;
  world->file = vol_world_file_open(path, NULL, error);
  if (!world->file)
    return NULL;

  g_autoptr(cJSON) json = cJSON_Parse(vol_world_file_get_settings(world->file));

  if (!vol_settings_parse(&world->settings, json, error) || !restart_generator(world, job, error))
    return NULL;
  world->source->file = vol_world_file_ref(world->file);
  world->source->home = world->settings.home;
  if (history)
    *history = g_strdup(vol_settings_find_text(json, "history"));
  return g_steal_pointer(&world);
}

VolWorld *vol_world_open(const char *path, VolWorldAccess access, VolJob *job, GError **error) {
  VolWorld *world = open_world(path, access, NULL, job, error);

  if (!world)
    vol_file_blame(path, error);
  return world;
}

static void add_details(const VolWorldSettings *settings, VolRecord *details) {
  vol_record_set_text(details, "generator", settings->generator);
  if (settings->generator)
    vol_record_set_int(details, "seed", (int64_t)settings->seed);
  vol_record_set(details, "endless", g_variant_new_boolean(settings->is_endless));
  vol_record_set_ints(details, "corner", settings->extent.low, 3);
  vol_record_set_reals(details, "spawn", settings->spawn, 3);
  if (isfinite(settings->water_table))
    vol_record_set_real(details, "water_table", settings->water_table);
}

static void *read_world(const char *path, VolCall *call, GError **error) {
  g_autofree char *history = NULL;
  g_autoptr(VolWorld) world =
    open_world(path, VOL_WORLD_READ, &history, vol_call_get_job(call), error);

  if (!world)
    return NULL;

  VolVolume *volume = vol_world_snapshot(world, VOL_WORLD_DENSITY, NULL);

  if (vol_blocks_count(&world->settings.extent) > VOL_MOST_BLOCKS)
    vol_job_warn(vol_call_get_job(call),
                 _("The edits lie too far apart for one volume, so it has the size that the world "
                   "was made with; world-extract takes any other box"));
  vol_data_set_history(volume, history);
  add_details(&world->settings, vol_data_edit_details(volume));
  return volume;
}

static bool write_world(void *volume, VolOutput *output, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolWorld) world = vol_world_new_from_volume(volume, job, error);

  return world && write_whole(world, vol_output_take_history(output), output, job, error);
}

static VolMatch probe_world(const VolProbe *probe, const VolCall *call) {
  return !probe->is_gzip && vol_world_file_has_signature(probe->head) ? VOL_MATCH_CERTAIN
                                                                      : VOL_MATCH_NO;
}

const VolFormat vol_format_volworld = {
  .name = "volworld",
  .summary = N_("A world of blocks, in an SQLite file"),
  .extensions = ".volworld",
  .probe = probe_world,
  .read = read_world,
  .write = write_world,
};
