/* The operations on all the components of a mask. */
#include "core/base.h"
#include "core/job.h"
#include "core/memory.h"
#include "op/call.h"
#include "segment/components.h"

static const VolParam connectivity_params[] = {VOL_CONNECTIVITY_PARAM, {0}};

/* Finding is the first half of each operation's progress. */
static VolComponents *find(const VolCall *call, VolSelection selection, GError **error) {
  VolJob *job = vol_call_get_job(call);

  vol_job_set_phase(job, 0, 2);

  VolComponents *components = vol_components_find(vol_call_get_input(call, NULL), selection,
                                                  vol_call_get_connectivity(call), job, error);

  vol_job_set_phase(job, 1, 2);
  return components;
}

static bool run_label(VolCall *call, GError **error) {
  g_autoptr(VolComponents) components = find(call, VOL_FOREGROUND, error);

  return components &&
         vol_call_set_output(call, NULL, vol_components_paint_labels(components, error));
}

const VolOp vol_op_label = {
  .name = "label",
  .summary = N_("Number the connected components of a mask"),
  .description = N_("The mask is every voxel that is neither zero nor NaN. Components are numbered "
                    "from 1 in the order of their first voxels, x fastest, anew in each frame. The "
                    "result is uint16, or uint32 if there are more than 65,535."),
  .category = N_("Segment"),
  .example = "vol label mask.nii.gz --connectivity 26 -o components.nii.gz",
  .alias = "components",
  .flags = VOL_OP_MASK_CLEARS,
  .params = connectivity_params,
  .run = run_label,
};

static const VolParam largest_params[] = {
  {.name = "count",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .min = 1,
   .max = INFINITY,
   .slider_min = 1,
   .slider_max = 20,
   .help = N_("How many components to keep")},
  VOL_CONNECTIVITY_PARAM,
  {0},
};

static int64_t count_as_large(const VolExtent *extents, int64_t count, int64_t voxels) {
  int64_t found = 0;

  for (int64_t i = 0; i < count; i++)
    found += extents[i].voxels >= voxels;
  return found;
}

/* Bisects for the least size that is kept, which needs no memory, and empties what is smaller. */
static void drop_all_but(int64_t kept, VolExtent *extents, int64_t count) {
  int64_t least = 1;
  int64_t too_large = 2;

  while (count_as_large(extents, count, too_large) >= kept)
    too_large *= 2;
  while (too_large - least > 1) {
    int64_t middle = (least + too_large) / 2;

    *(count_as_large(extents, count, middle) >= kept ? &least : &too_large) = middle;
  }

  int64_t ties = kept - count_as_large(extents, count, too_large);

  for (int64_t i = 0; i < count; i++)
    if (extents[i].voxels < least || (extents[i].voxels == least && ties-- <= 0))
      extents[i].voxels = 0;
}

static uint32_t is_kept(int64_t component, int64_t frame, const void *extents) {
  return ((const VolExtent *)extents)[component].voxels > 0;
}

static bool run_keep_largest(VolCall *call, GError **error) {
  g_autoptr(VolComponents) components = find(call, VOL_FOREGROUND, error);
  vol_autofree VolExtent *extents = components ? vol_components_measure(components, error) : NULL;

  if (!extents)
    return false;

  for (int64_t frame = 0; frame < vol_call_get_header(call, NULL)->shape[3]; frame++) {
    int64_t first = vol_components_get_first(components, frame);

    drop_all_but(vol_call_get_int(call, "count"), extents + first,
                 vol_components_get_first(components, frame + 1) - first);
  }
  return vol_call_set_output(call, NULL,
                             vol_components_paint_mask(components, is_kept, extents, false, error));
}

const VolOp vol_op_keep_largest = {
  .name = "keep-largest",
  .summary = N_("Keep the largest connected component of a mask"),
  .description = N_("Of components of equal size, the first is kept. Each frame keeps its own. The "
                    "result is a mask."),
  .category = N_("Segment"),
  .example = "vol keep-largest rock.nii.gz -o largest.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = largest_params,
  .run = run_keep_largest,
};

typedef struct {
  const VolExtent *extents;
  int open_faces;
} Holes;

static uint32_t is_hole(int64_t component, int64_t frame, const void *data) {
  const Holes *holes = data;

  return !(holes->extents[component].faces & holes->open_faces);
}

static bool run_fill_holes(VolCall *call, GError **error) {
  g_autoptr(VolComponents) components = find(call, VOL_BACKGROUND, error);
  vol_autofree VolExtent *extents = components ? vol_components_measure(components, error) : NULL;
  Holes holes = {extents};

  for (int axis = 0; axis < 3; axis++)
    if (vol_call_get_header(call, NULL)->shape[axis] > 1)
      holes.open_faces |= VOL_FACES(axis);
  holes.open_faces = holes.open_faces ?: VOL_FACES(0);

  return extents &&
         vol_call_set_output(call, NULL,
                             vol_components_paint_mask(components, is_hole, &holes, true, error));
}

const VolOp vol_op_fill_holes = {
  .name = "fill-holes",
  .summary = N_("Fill the cavities of a mask"),
  .description = N_("A hole is background with no path to the edge of the volume; the connectivity "
                    "is that of the path. A single slice is filled as a picture. The result is a "
                    "mask."),
  .category = N_("Segment"),
  .example = "vol fill-holes rock.nii.gz -o filled.nii.gz",
  .flags = VOL_OP_MASK_CLEARS,
  .params = connectivity_params,
  .run = run_fill_holes,
};
