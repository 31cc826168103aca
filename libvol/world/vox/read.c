/* A .vox as a world, whose volume holds the palette indices. */
#include "core/base.h"
#include "core/file.h"
#include "core/memory.h"
#include "model/data.h"
#include "model/table.h"
#include "world/state.h"
#include "world/vox/vox.h"

enum {
  /* What placing a model more than once may add to what the file stores. */
  MOST_COPIED_VOXELS = 1 << 30,
  MOST_COPIED_REGIONS = 1 << 18,

  REGIONS_ACROSS = VOL_VOX_SIDE / VOL_REGION_SIZE + 1, /* that a model may cross */
  MODEL_REGIONS = REGIONS_ACROSS * REGIONS_ACROSS * REGIONS_ACROSS,
};

static const VolParam params[] = {
  {.name = "vox-model",
   .type = VOL_PARAM_INT,
   .flags = VOL_PARAM_READING,
   .max = INT32_MAX,
   .help = N_("Read only this model, counted from 0, in place of the scene")},
  {.name = "vox-hidden",
   .type = VOL_PARAM_BOOL,
   .flags = VOL_PARAM_READING,
   .help = N_("Read the hidden parts of the scene too")},
  {0},
};

static const VolVoxModel *get_model(const VolVox *vox, int index) {
  return &g_array_index(vox->models, VolVoxModel, index);
}

/* It is the voxel's cube that turns, so a reversed axis counts from the cube's far side. */
static void place(const VolVoxModel *model, const VolVoxInstance *instance, const uint8_t voxel[3],
                  int64_t block[3]) {
  for (int row = 0; row < 3; row++) {
    block[row] = instance->translation[row];
    for (int axis = 0; axis < 3; axis++) {
      int sign = instance->rotation[row][axis];

      block[row] += sign * (voxel[axis] - model->size[axis] / 2) - (sign < 0);
    }
  }
}

static VolBlockBox enclose(const VolVox *vox, const VolVoxInstance *instance) {
  const VolVoxModel *model = get_model(vox, instance->model);
  int64_t first[3];
  int64_t last[3];

  place(model, instance, (uint8_t[3]){0}, first);
  place(model, instance, (uint8_t[]){model->size[0] - 1, model->size[1] - 1, model->size[2] - 1},
        last);

  VolBlockBox one = vol_blocks_around(first, 1);
  VolBlockBox other = vol_blocks_around(last, 1);

  return vol_blocks_unite(&one, &other);
}

/* An instance's voxels, as a linked list for each region. They are numbered from 1, and 0 ends a
 * list. So the work goes by the voxels that there are, and not by the size of the model. */
typedef struct {
  const VolVoxModel *model;
  const VolVoxInstance *instance;
  VolBlockBox box;
  uint32_t first[MODEL_REGIONS];
  uint32_t *next;
} Sorting;

static void sort_by_region(Sorting *sorting) {
  VolBlockBox lowest = vol_blocks_around(sorting->box.low, VOL_REGION_SIZE);

  for (uint32_t number = sorting->model->count; number > 0; number--) {
    int64_t block[3];
    int64_t region = 0;

    place(sorting->model, sorting->instance, sorting->model->voxels[number - 1], block);
    for (int axis = 0; axis < 3; axis++)
      region = region * REGIONS_ACROSS + (block[axis] - lowest.low[axis]) / VOL_REGION_SIZE;
    sorting->next[number - 1] = sorting->first[region];
    sorting->first[region] = number;
  }
}

static bool lay_region(VolWorld *world, const Sorting *sorting, uint32_t first, GError **error) {
  const VolVoxModel *model = sorting->model;
  int64_t block[3];

  place(model, sorting->instance, model->voxels[first - 1], block);

  VolBlockBox region = vol_blocks_around(block, VOL_REGION_SIZE);
  VolBlockBox part = vol_blocks_intersect(&region, &sorting->box);
  g_autofree VolBlock *blocks = g_new(VolBlock, vol_blocks_count(&part));

  if (!vol_world_read(world, &part, blocks, error))
    return false;
  for (uint32_t number = first; number > 0; number = sorting->next[number - 1]) {
    const uint8_t *voxel = model->voxels[number - 1];

    place(model, sorting->instance, voxel, block);
    if (voxel[3] > 0)
      blocks[vol_blocks_index(&part, block[0], block[1], block[2])] =
        (VolBlock){UINT8_MAX, voxel[3]};
  }
  return vol_world_put(world, &part, blocks, error);
}

static bool lay_instance(VolWorld *world, const VolVox *vox, const VolVoxInstance *instance,
                         VolJob *job, GError **error) {
  const VolVoxModel *model = get_model(vox, instance->model);
  vol_autofree uint32_t *next = vol_alloc_spillable(model->count, sizeof *next, job, error);
  Sorting sorting = {model, instance, enclose(vox, instance), .next = next};

  if (!next || !vol_job_check(job, error))
    return false;
  sort_by_region(&sorting);
  for (int i = 0; i < MODEL_REGIONS; i++)
    if (sorting.first[i] > 0 && !lay_region(world, &sorting, sorting.first[i], error))
      return false;
  return true;
}

static int64_t count_stored(const VolVox *vox) {
  int64_t voxels = 0;

  for (guint i = 0; i < vox->models->len; i++)
    voxels += get_model(vox, (int)i)->count;
  return voxels;
}

/* Finds the box around the scene, and refuses one that is far larger than its file. */
static bool measure(const VolVox *vox, const GArray *shown, VolBlockBox *all, GError **error) {
  int64_t voxels = -count_stored(vox);
  int64_t regions = voxels;

  for (guint i = 0; i < shown->len; i++) {
    const VolVoxInstance *instance = &g_array_index(shown, VolVoxInstance, i);
    VolBlockBox box = enclose(vox, instance);
    int64_t count = get_model(vox, instance->model)->count;

    *all = vol_blocks_unite(all, &box);
    voxels += count;
    regions += MIN(count, vol_blocks_count_regions(&box));
  }
  return vol_blocks_check(all, error) &&
         ((voxels <= MOST_COPIED_VOXELS && regions <= MOST_COPIED_REGIONS &&
           vol_blocks_count(all) <= VOL_MOST_BLOCKS) ||
          vol_fail(error, VOL_ERROR_FAILED, _("The scene is too large; read one --vox-model")));
}

static VolWorld *build(const VolVox *vox, const GArray *shown, VolJob *job, GError **error) {
  g_autoptr(VolWorld) world = vol_world_new(job);
  VolWorldSettings *settings = &world->settings;

  if (!measure(vox, shown, &settings->home, error))
    return NULL;
  settings->extent = settings->home;
  memcpy(settings->palette, vox->palette, sizeof vox->palette);

  for (guint i = 0; i < shown->len; i++) {
    if (!lay_instance(world, vox, &g_array_index(shown, VolVoxInstance, i), job, error))
      return NULL;
    vol_job_report(job, (i + 1.0) / shown->len);
  }
  return vol_world_spawn_on_top(world, error) ? g_steal_pointer(&world) : NULL;
}

static bool choose_model(const VolVox *vox, const VolCall *call, GArray *shown, GError **error) {
  bool is_chosen = vol_call_has(call, "vox-model");
  VolVoxInstance alone = {is_chosen ? (int)vol_call_get_int(call, "vox-model") : 0};

  if (alone.model >= (int)vox->models->len)
    return vol_fail(error, VOL_ERROR_USAGE, _("--vox-model must be from 0 to %u"),
                    vox->models->len - 1);
  if (!is_chosen && vox->models->len > 1)
    vol_job_warn(vol_call_get_job(call),
                 _("No scene places the %u models, so the first is read; see --vox-model"),
                 vox->models->len);

  for (int axis = 0; axis < 3; axis++) {
    alone.rotation[axis][axis] = 1;
    alone.translation[axis] = get_model(vox, alone.model)->size[axis] / 2;
  }
  g_array_append_val(shown, alone);
  return true;
}

static bool choose_instances(const VolVox *vox, const VolCall *call, GArray *shown,
                             GError **error) {
  if (!vox->instances || vox->instances->len == 0 || vol_call_has(call, "vox-model"))
    return choose_model(vox, call, shown, error);

  for (guint i = 0; i < vox->instances->len; i++) {
    const VolVoxInstance *instance = &g_array_index(vox->instances, VolVoxInstance, i);

    if (!instance->is_hidden || vol_call_get_bool(call, "vox-hidden"))
      g_array_append_vals(shown, instance, 1);
  }
  if (shown->len < vox->instances->len)
    vol_job_warn(vol_call_get_job(call), _("Hidden parts were left out (%u); see --vox-hidden"),
                 vox->instances->len - shown->len);
  return true;
}

static void add_details(const VolVox *vox, const VolWorld *world, VolRecord *details) {
  vol_record_set_int(details, "version", vox->version);
  vol_record_set_int(details, "model_count", vox->models->len);
  vol_record_set_int(details, "voxels", count_stored(vox));
  vol_record_set_int(details, "instance_count", vox->instances ? vox->instances->len : 0);
  vol_record_set_ints(details, "corner", world->settings.extent.low, 3);
}

static void *read_vox(const char *path, VolCall *call, GError **error) {
  VolJob *job = vol_call_get_job(call);
  uint64_t size;
  vol_autoclose int file = vol_file_open(path, &size, job, error);

  if (file < 0)
    return NULL;
  if (size > INT32_MAX) {
    vol_fail(error, VOL_ERROR_FORMAT, _("A .vox holds at most 2 GiB, and this file is longer"));
    return NULL;
  }

  vol_autofree uint8_t *bytes = vol_alloc_spillable(size, 1, job, error);
  g_autoptr(GArray) shown = g_array_new(false, false, sizeof(VolVoxInstance));
  g_auto(VolVox) vox = {0};

  if (!bytes || !vol_file_read(file, 0, bytes, size, error) ||
      !vol_vox_parse(&vox, bytes, size, error) || !choose_instances(&vox, call, shown, error))
    return NULL;

  g_autoptr(VolWorld) world = build(&vox, shown, job, error);
  VolVolume *volume = world ? vol_world_snapshot(world, VOL_WORLD_MATERIAL, NULL) : NULL;

  if (volume)
    add_details(&vox, world, vol_data_edit_details(volume));
  return volume;
}

static VolMatch probe_vox(const VolProbe *probe, const VolCall *call) {
  return !probe->is_gzip && memcmp(probe->head, "VOX ", 4) == 0 ? VOL_MATCH_CERTAIN : VOL_MATCH_NO;
}

const VolFormat vol_format_vox = {
  .name = "vox",
  .summary = N_("MagicaVoxel models and scenes, as a world"),
  .extensions = ".vox",
  .params = params,
  .probe = probe_vox,
  .read = read_vox,
  .write = vol_vox_write,
};
