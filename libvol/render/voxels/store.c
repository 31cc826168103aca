#include "render/voxels/store.h"

#include "core/base.h"
#include "model/volume.h"
#include "op/preview.h"
#include "op/pyramid.h"
#include "render/voxels/sight.h"

enum {
  AT_ONCE_VOXELS = 1 << 20,  /* in memory, so few are read while drawing */
  OVERVIEW_VOXELS = 1 << 21, /* of the first look at a large volume */
  QUICK_VOXELS = 1 << 26,    /* need no first look */
  ORDINARY_VOXELS = 1 << 28, /* are held whole even if no view needs them all */
};

/* Of a volume's budget; the atlas has the rest. */
#define WHOLE_SHARE 0.6

/* Of the atlas, so that the panes of a window never push out each other's bricks. */
enum { SLICE_PARTS = 6, VOLUME_PARTS = 2 };

enum { BRICK_CELL = 8 };

static int64_t count_voxels(const VolVolume *level) {
  const int64_t *shape = vol_volume_get_header(level)->shape;

  return shape[0] * shape[1] * shape[2];
}

static void take_layer(VolStore *store, const VolLayer *layer) {
  VolVolume *level = vol_ref(layer->data);

  g_clear_pointer(&store->layer, vol_layer_free);
  store->layer = vol_layer_copy(layer);
  g_ptr_array_set_size(store->levels, 0);
  g_ptr_array_add(store->levels, level);
  while (count_voxels(level) > 1) {
    level = vol_pyramid_view(level);
    g_ptr_array_add(store->levels, level);
  }
}

bool vol_store_serves(const VolStore *store, const VolLayer *layer) {
  const VolLayer *held = store->layer;
  bool is_same_or_patched = layer->data == held->data || (layer->serial == held->serial &&
                                                          layer->patches->len > held->patches->len);

  return is_same_or_patched && vol_texels_choose(layer).kind == store->texels.kind &&
         (store->texels.kind != VOL_TEXELS_LABELS ||
          (layer->lookup == held->lookup &&
           vol_colour_pack(layer->colour) == vol_colour_pack(held->colour)));
}

VolStore *vol_store_obtain(VolRenderer *renderer, const VolLayer *layer, int64_t frame) {
  for (guint i = 0; i < renderer->stores->len; i++) {
    VolStore *store = renderer->stores->pdata[i];

    if (store->frame == frame && store->layer->id == layer->id && vol_store_serves(store, layer))
      return g_rc_box_acquire(store);
  }

  VolStore *store = g_rc_box_new0(VolStore);

  *store = (VolStore){renderer, .frame = frame, .texels = vol_texels_choose(layer),
                      .levels = g_ptr_array_new_with_free_func(vol_unref),
                      .goal = count_voxels(layer->data) <= ORDINARY_VOXELS ? 0 : -1};
  take_layer(store, layer);
  g_ptr_array_add(renderer->stores, store);
  return store;
}

static void drop_voxels(VolStore *store) {
  g_clear_pointer(&store->pieces, vol_batch_free);
  g_clear_pointer(&store->bricks, vol_batch_free);
  g_clear_pointer(&store->whole, vol_whole_free);
  g_clear_pointer(&store->coming, vol_whole_free);
  g_clear_pointer(&store->atlas, vol_atlas_free);
}

static void clear_store(void *data) {
  VolStore *store = data;

  g_ptr_array_remove(store->renderer->stores, store);
  drop_voxels(store);
  g_ptr_array_unref(store->levels);
  vol_layer_free(store->layer);
}

void vol_store_unref(VolStore *store) {
  g_rc_box_release_full(store, clear_store);
}

double vol_store_get_reduction(const VolStore *store, const VolVolume *level) {
  return round(vol_affine_spacing(&vol_volume_get_header(level)->affine, 0) /
               vol_affine_spacing(&vol_layer_get_header(store->layer)->affine, 0));
}

static double get_budget(const VolPass *pass) {
  return (double)pass->renderer->budget / pass->volumes;
}

static bool fits(const VolStore *store, const VolPass *pass, const VolVolume *level) {
  const int64_t *shape = vol_volume_get_header(level)->shape;
  double bytes = (double)count_voxels(level) * (double)store->texels.size;

  return MAX(shape[0], MAX(shape[1], shape[2])) <= pass->renderer->texture_limit &&
         bytes <= WHOLE_SHARE * get_budget(pass) &&
         (bytes <= VOL_LARGEST_SOFTWARE_TEXTURE || !pass->renderer->is_software);
}

static int find_fitting(const VolStore *store, const VolPass *pass, int finest) {
  int level = MIN(finest, (int)store->levels->len - 1);

  while (level < (int)store->levels->len - 1 && !fits(store, pass, store->levels->pdata[level]))
    level++;
  return level;
}

/* The level to read next as a whole, or NULL. */
static VolVolume *choose_whole(VolStore *store, const VolPass *pass, int wanted) {
  VolVolume *full = store->layer->data;
  int64_t frames = vol_volume_get_header(full)->shape[3];

  if (vol_view_is_3d(pass->pane->view) && (store->goal < 0 || wanted < store->goal))
    store->goal = wanted;
  if (store->goal >= 0)
    store->goal = find_fitting(store, pass, store->goal);

  if (!store->whole && (store->goal < 0 || (!pass->job && count_voxels(full) > QUICK_VOXELS))) {
    g_autoptr(VolVolume) overview = vol_view_thinned(full, OVERVIEW_VOXELS * frames);

    if (fits(store, pass, overview))
      return g_steal_pointer(&overview);
    store->goal = find_fitting(store, pass, MAX(store->goal, 0));
  }

  VolVolume *goal = store->goal < 0 ? NULL : store->levels->pdata[store->goal];

  return store->whole && store->whole->level == goal ? NULL : vol_ref(goal);
}

static void launch(const VolPass *pass, VolBatch *batch, bool at_once) {
  g_autoptr(VolJob) job = at_once && !pass->job ? vol_job_new() : NULL;

  if (pass->job || job)
    vol_errand_run(&batch->errand, pass->job ?: job);
  else
    vol_errand_start(&batch->errand, pass->renderer->wake, pass->renderer->wake_data);
}

/* Goes on until it is done, or has to wait for a thread. */
static bool load_whole(VolStore *store, const VolPass *pass, int wanted, GError **error) {
  while (!store->pieces || vol_errand_is_done(&store->pieces->errand)) {
    g_autoptr(VolBatch) arrived = g_steal_pointer(&store->pieces);
    g_autoptr(VolVolume) level = store->coming ? NULL : choose_whole(store, pass, wanted);

    if (!store->coming && !level)
      return true;
    if (level)
      store->coming = vol_whole_new(level, &store->texels);
    if (!vol_gl_check(error) || (arrived && !vol_errand_check(&arrived->errand, error)))
      return false;
    if (arrived)
      vol_whole_receive(store->coming, arrived);

    store->pieces = vol_whole_plan(store->coming, store->layer, &store->texels, store->frame);
    if (store->pieces) {
      launch(pass, store->pieces,
             vol_volume_peek(store->coming->level, VOL_STORED) &&
               count_voxels(store->coming->level) <= AT_ONCE_VOXELS);
    } else {
      g_clear_pointer(&store->whole, vol_whole_free);
      store->whole = g_steal_pointer(&store->coming);
      store->knows_bricks = false;
      store->whole_version = ++store->renderer->changes;
    }
  }
  return true;
}

static void take_bricks(VolStore *store, int level, const VolBatch *batch) {
  vol_atlas_receive(store->atlas, level, batch);
  vol_whole_note_detail(store->whole, batch);
  store->atlas_version++;
}

static bool patch_level(VolStore *store, const VolPass *pass, int level, bool is_whole, VolBox box,
                        GError **error) {
  g_autoptr(VolBatch) batch =
    vol_batch_new(store->layer, store->levels->pdata[level], &store->texels,
                  is_whole ? store->whole->cell : BRICK_CELL);

  for (int axis = 0; axis < 3; axis++) {
    box.low[axis] >>= level;
    box.high[axis] = vol_ceil_div(box.high[axis], INT64_C(1) << level);
  }
  if (is_whole)
    vol_batch_add(batch, &box, store->frame);
  else
    vol_atlas_list_held(store->atlas, level, &box, batch, store->frame);

  launch(pass, batch, true);
  if (!vol_errand_check(&batch->errand, error))
    return false;
  if (is_whole)
    vol_whole_receive(store->whole, batch);
  else
    take_bricks(store, level, batch);
  return true;
}

/* A thinned overview is left as it is, since bricks soon cover it. */
static bool take_patches(VolStore *store, const VolPass *pass, const VolLayer *layer,
                         GError **error) {
  guint first = store->layer->serial == layer->serial ? store->layer->patches->len : G_MAXUINT;
  guint held;
  bool is_level = g_ptr_array_find(store->levels, store->whole->level, &held);

  g_clear_pointer(&store->bricks, vol_batch_free);
  take_layer(store, layer);
  store->whole_version = ++store->renderer->changes;
  if (is_level) {
    vol_unref(store->whole->level);
    store->whole->level = vol_ref(store->levels->pdata[held]);
  }

  for (guint i = first; i < layer->patches->len; i++) {
    VolBox box = g_array_index(layer->patches, VolBox, i);

    if (is_level && !patch_level(store, pass, (int)held, true, box, error))
      return false;
    for (int level = 0; store->atlas && level < (int)store->levels->len; level++)
      if (!patch_level(store, pass, level, false, box, error))
        return false;
  }
  return true;
}

/* Finds the finest level, from the list's on, that is finer than the whole and fits the atlas. */
static bool choose_pages(VolStore *store, const VolPass *pass, VolPageList *list) {
  const VolPane *pane = pass->pane;
  uint64_t bytes = (uint64_t)((1 - WHOLE_SHARE) * get_budget(pass));
  int parts = pass->job                        ? 1
              : vol_view_is_3d(pane->view)     ? VOLUME_PARTS
              : pane->whole == VOL_VIEW_MOSAIC ? MAX(pane->siblings, SLICE_PARTS)
                                               : SLICE_PARTS;
  int most = vol_atlas_fit(G_MAXINT, bytes, &store->texels) / parts;

  for (; exp2(list->level) < vol_store_get_reduction(store, store->whole->level); list->level++) {
    const VolHeader *header = vol_volume_get_header(store->levels->pdata[list->level]);

    if (most == 0 || !vol_sight_list_pages(pass, store->layer, header, most, list))
      continue;

    int needed = MAX((int)list->pages->len, 1) * parts;

    if (!store->atlas || store->atlas->capacity < needed ||
        (vol_view_is_3d(pane->view) && !store->knows_bricks)) {
      store->knows_bricks = true;
      g_clear_pointer(&store->atlas, vol_atlas_free);
      store->atlas =
        vol_atlas_new(vol_atlas_fit(needed + needed / 4, bytes, &store->texels), &store->texels);
    }
    return true;
  }
  return false;
}

static bool receive_bricks(VolStore *store, GError **error) {
  if (!store->bricks || !vol_errand_is_done(&store->bricks->errand))
    return true;

  g_autoptr(VolBatch) arrived = g_steal_pointer(&store->bricks);

  if (!vol_errand_check(&arrived->errand, error))
    return false;
  take_bricks(store, store->bricks_level, arrived);
  return true;
}

/* Only one batch is on its way at a time, so bricks that are no longer looked at never queue up. */
static bool load_pages(VolStore *store, const VolPass *pass, const VolPageList *list, int *missing,
                       GError **error) {
  do {
    if (!vol_gl_check(error) || !receive_bricks(store, error))
      return false;

    g_autoptr(VolBatch) batch = store->bricks
                                  ? NULL
                                  : vol_batch_new(store->layer, store->levels->pdata[list->level],
                                                  &store->texels, BRICK_CELL);

    *missing = vol_atlas_map(store->atlas, list, batch, store->frame);
    if (batch && *missing > 0) {
      store->bricks = g_steal_pointer(&batch);
      store->bricks_level = list->level;
      launch(pass, store->bricks, false);
    }
  } while (pass->job && *missing > 0);
  return true;
}

static bool update(VolStore *store, const VolPass *pass, VolItem *item, GError **error) {
  g_autoptr(GArray) pages = g_array_new(false, false, sizeof(VolPage));
  VolPageList list = {vol_sight_choose_level(pass, vol_layer_get_header(store->layer)), {}, pages};
  const VolLayer *layer = item->layer;
  VolDrawStatus *status = pass->status;
  int wanted = list.level;
  int missing = 0;

  if (!load_whole(store, pass, list.level, error))
    return false;
  status->loading = status->loading || store->coming;
  if (!store->whole)
    return true;

  bool is_behind = layer->data != store->layer->data || layer->serial != store->layer->serial ||
                   layer->patches->len != store->layer->patches->len;

  if (is_behind && !store->coming && vol_store_serves(store, layer) &&
      !take_patches(store, pass, layer, error))
    return false;

  if (!(store->coming && vol_view_is_3d(pass->pane->view)) && choose_pages(store, pass, &list)) {
    if (!load_pages(store, pass, &list, &missing, error))
      return false;
    item->paged_level = list.level;
    memcpy(item->first_page, list.box.low, sizeof item->first_page);
  }

  double reduction = item->paged_level >= 0 && missing == 0
                       ? exp2(list.level)
                       : vol_store_get_reduction(store, store->whole->level);

  status->loading = status->loading || missing > 0;
  status->reduction = fmax(status->reduction, reduction);
  status->is_limited = status->is_limited || (reduction > exp2(wanted) && !status->loading);
  return true;
}

bool vol_store_update(VolStore *store, const VolPass *pass, VolItem *item, GError **error) {
  GError *problem = NULL;

  item->paged_level = -1;
  while (!store->has_failed && !update(store, pass, item, &problem)) {
    bool is_full = g_error_matches(problem, VOL_ERROR, VOL_ERROR_MEMORY);

    if (is_full)
      drop_voxels(store);
    if (!is_full || pass->renderer->budget <= VOL_LEAST_BUDGET) {
      store->has_failed = true;
      g_propagate_error(error, problem);
      return false;
    }
    pass->renderer->budget /= 2;
    g_clear_error(&problem);
  }
  return true;
}
