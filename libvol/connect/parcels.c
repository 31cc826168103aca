#include "connect/parcels.h"

#include "align/regrid.h"
#include "connect/grid.h"
#include "core/base.h"
#include "core/text.h"
#include "fmri/atlas.h"
#include "fmri/series.h"
#include "model/volume.h"

typedef struct {
  int32_t index[3];
  int32_t parcel;
} Member;

/* Reads a box of a volume, one slice at a time. */
typedef struct {
  const VolVolume *volume;
  VolTile tile;
} Slicer;

typedef struct {
  const VolParcels *parcels;
  VolTile box; /* around the members */
  VolMatrix *means;
  VolJob *job;
} Averaging;

static void clear_slicer(Slicer *slicer) {
  g_free(slicer->tile.data);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Slicer, clear_slicer)

static Slicer make_slicer(const VolVolume *volume, const VolTile *box, int64_t frame) {
  const int64_t *shape = box ? box->shape : vol_volume_get_header(volume)->shape;
  int64_t origin[4] = {box ? box->origin[0] : 0, box ? box->origin[1] : 0, -1, frame};

  return (Slicer){volume, vol_tile_make(g_new(double, shape[0] * shape[1]), sizeof(double), origin,
                                        (int64_t[]){shape[0], shape[1], 1, 1})};
}

static bool read_voxel(Slicer *slicer, const int32_t index[3], double *value, VolJob *job,
                       GError **error) {
  VolTile *tile = &slicer->tile;

  if (tile->origin[2] != index[2]) {
    tile->origin[2] = index[2];
    if (!vol_job_check(job, error) || !vol_volume_read(slicer->volume, VOL_FLOAT64, tile, error))
      return false;
  }
  *value =
    *(double *)vol_tile_at(tile, index[0] - tile->origin[0], index[1] - tile->origin[1], 0, 0);
  return true;
}

/* Moves to the next voxel, x fastest; false after the last. */
static bool advance(int32_t index[3], const int64_t low[3], const int64_t end[3]) {
  for (int axis = 0; axis < 3; axis++) {
    if (++index[axis] < end[axis])
      return true;
    index[axis] = (int32_t)low[axis];
  }
  return false;
}

static void clear_parcel(void *parcel) {
  g_free(((VolParcel *)parcel)->name);
}

VolParcels *vol_parcels_new(VolVolume *run) {
  VolParcels parcels = {run, g_array_new(false, false, sizeof(VolParcel)),
                        g_array_new(false, false, sizeof(Member))};

  g_array_set_clear_func(parcels.list, clear_parcel);
  return g_memdup2(&parcels, sizeof parcels);
}

void vol_parcels_free(VolParcels *parcels) {
  g_array_unref(parcels->list);
  g_array_unref(parcels->members);
  g_free(parcels);
}

static void add_parcel(VolParcels *parcels, const char *name, int64_t label,
                       const double centre[3]) {
  VolParcel parcel = {
    g_strdup(name ?: vol_format_int(label).text), label, {centre[0], centre[1], centre[2]}};

  g_array_append_val(parcels->list, parcel);
}

void vol_parcels_add_sphere(VolParcels *parcels, const char *name, const double centre[3],
                            double radius) {
  const VolHeader *header = vol_volume_get_header(parcels->run);
  Member member = {.parcel = (int32_t)parcels->list->len};
  int64_t nearest[3];
  bool is_inside = vol_header_locate(header, centre, nearest);
  int64_t low[3];
  int64_t end[3];
  VolAffine inverse;
  double place[3];

  vol_affine_invert(&header->affine, &inverse);
  vol_affine_apply(&inverse, centre, place);
  for (int axis = 0; axis < 3; axis++) {
    const double *row = inverse.m[axis];
    double reach = radius * hypot(hypot(row[0], row[1]), row[2]) + 1;

    low[axis] = (int64_t)CLAMP(place[axis] - reach, 0, header->shape[axis] - 1);
    end[axis] = (int64_t)CLAMP(place[axis] + reach, 0, header->shape[axis] - 1) + 1;
    member.index[axis] = (int32_t)low[axis];
  }

  do {
    const int32_t *at = member.index;

    vol_affine_apply(&header->affine, (double[]){at[0], at[1], at[2]}, place);
    if (hypot(hypot(place[0] - centre[0], place[1] - centre[1]), place[2] - centre[2]) <=
          radius * (1 + 1e-9) ||
        (is_inside && at[0] == nearest[0] && at[1] == nearest[1] && at[2] == nearest[2]))
      g_array_append_val(parcels->members, member);
  } while (advance(member.index, low, end));
  add_parcel(parcels, name, parcels->list->len + 1, centre);
}

static int compare_labels(const void *a, const void *b) {
  int64_t one = ((const VolParcel *)a)->label;
  int64_t other = ((const VolParcel *)b)->label;

  return (one > other) - (one < other);
}

static bool find_label(GArray *tally, double value, guint *position) {
  return g_array_binary_search(tally, &(VolParcel){.label = (int64_t)value}, compare_labels,
                               position);
}

static bool find_or_add_label(GArray *tally, double value, guint *position, GError **error) {
  if (value != floor(value) || fabs(value) > 0x1p53)
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("An atlas holds whole numbers, not %s. If it was resampled, use --interp "
                      "nearest; if it holds probabilities, threshold it"),
                    vol_format_rounded(value).text);
  if (find_label(tally, value, position))
    return true;
  if (tally->len == VOL_MOST_REGIONS)
    return vol_fail(error, VOL_ERROR_FAILED, _("An atlas may have at most %d labels"),
                    VOL_MOST_REGIONS);

  g_array_append_vals(tally, &(VolParcel){.label = (int64_t)value}, 1);
  g_array_sort(tally, compare_labels);
  return find_label(tally, value, position);
}

/* On the atlas's own grid, so that no label is lost. `centre` gets the sum of the indices. */
static bool tally_labels(const VolVolume *atlas, bool as_one, GArray *tally, VolJob *job,
                         GError **error) {
  const int64_t *shape = vol_volume_get_header(atlas)->shape;
  g_auto(Slicer) slicer = make_slicer(atlas, NULL, 0);
  int32_t index[3] = {0};
  guint position = 0;
  double last = 0;
  double value;

  if (shape[3] > 1)
    return vol_fail(error, VOL_ERROR_FAILED, _("Regions must be in one frame, not %d"),
                    (int)shape[3]);
  do {
    if (!read_voxel(&slicer, index, &value, job, error))
      return false;
    if (!(fabs(value) > 0))
      continue;
    if (value != last && !find_or_add_label(tally, as_one ? 1 : value, &position, error))
      return false;
    last = value;

    VolParcel *parcel = &g_array_index(tally, VolParcel, position);

    parcel->voxels++;
    for (int axis = 0; axis < 3; axis++)
      parcel->centre[axis] += index[axis];
  } while (advance(index, (int64_t[3]){0}, shape));
  return tally->len > 0 || vol_fail(error, VOL_ERROR_FAILED, _("It is empty: every voxel is 0"));
}

static bool add_members(VolParcels *parcels, VolVolume *atlas, GArray *tally, bool as_one,
                        VolJob *job, GError **error) {
  VolRegrid regrid = {*vol_volume_get_header(parcels->run), vol_affine_identity(), VOL_NEAREST};
  g_autoptr(VolVolume) labels = vol_regrid(atlas, &regrid, job, error);

  if (!labels)
    return false;

  g_auto(Slicer) slicer = make_slicer(labels, NULL, 0);
  Member member = {0};
  guint position;
  double value;

  do {
    if (!read_voxel(&slicer, member.index, &value, job, error))
      return false;
    if (fabs(value) > 0 && find_label(tally, as_one ? 1 : value, &position)) {
      member.parcel = (int32_t)(parcels->list->len + position);
      g_array_append_val(parcels->members, member);
    }
  } while (advance(member.index, (int64_t[3]){0}, regrid.grid.shape));
  return true;
}

bool vol_parcels_add_atlas(VolParcels *parcels, VolVolume *atlas, const VolLookup *names,
                           bool as_one, VolJob *job, GError **error) {
  const VolHeader *header = vol_volume_get_header(atlas);
  g_autoptr(GArray) tally = g_array_new(false, false, sizeof(VolParcel));

  if (!tally_labels(atlas, as_one, tally, job, error) ||
      !add_members(parcels, atlas, tally, as_one, job, error))
    return vol_blame_origin(atlas, error);
  if (vol_atlas_is_foreign(header, vol_volume_get_header(parcels->run)))
    vol_job_warn(job, _("The run is in the scanner's space, and the regions are in a template's: "
                        "the series are wrong unless the run was registered to it"));

  for (guint i = 0; i < tally->len; i++) {
    VolParcel *parcel = &g_array_index(tally, VolParcel, i);

    for (int axis = 0; axis < 3; axis++)
      parcel->centre[axis] /= (double)parcel->voxels;
    vol_affine_apply(&header->affine, parcel->centre, parcel->centre);
    add_parcel(parcels, vol_lookup_get_name(names, parcel->label), parcel->label, parcel->centre);
  }
  return true;
}

static int compare_slices(const void *a, const void *b) {
  return ((const Member *)a)->index[2] - ((const Member *)b)->index[2];
}

bool vol_parcels_restrict(VolParcels *parcels, VolVolume *mask, VolJob *job, GError **error) {
  if (!mask)
    return true;
  if (!vol_series_check_mask(parcels->run, mask, error))
    return false;

  g_auto(Slicer) slicer = make_slicer(mask, NULL, 0);
  Member *members = (Member *)parcels->members->data;
  guint kept = 0;
  double value;

  g_array_sort(parcels->members, compare_slices);
  for (guint i = 0; i < parcels->members->len; i++) {
    if (!read_voxel(&slicer, members[i].index, &value, job, error))
      return false;
    if (fabs(value) > 0)
      members[kept++] = members[i];
  }
  g_array_set_size(parcels->members, kept);
  return true;
}

static bool average_frame(int64_t frame, int worker, void *data, GError **error) {
  const Averaging *averaging = data;
  const GArray *members = averaging->parcels->members;
  g_auto(Slicer) slicer = make_slicer(averaging->parcels->run, &averaging->box, frame);
  g_autofree int64_t *counts = g_new0(int64_t, averaging->means->columns);
  double *means = &VOL_AT(averaging->means, frame, 0);
  double value;

  for (guint i = 0; i < members->len; i++) {
    const Member *member = &g_array_index(members, Member, i);

    if (!read_voxel(&slicer, member->index, &value, averaging->job, error))
      return false;
    if (!isnan(value)) {
      means[member->parcel] += value;
      counts[member->parcel]++;
    }
  }
  for (int parcel = 0; parcel < averaging->means->columns; parcel++)
    means[parcel] = counts[parcel] ? means[parcel] / (double)counts[parcel] : NAN;
  return true;
}

VolMatrix *vol_parcels_average(VolParcels *parcels, VolJob *job, GError **error) {
  const int64_t *shape = vol_volume_get_header(parcels->run)->shape;
  g_autoptr(VolMatrix) means = vol_matrix_new((int)shape[3], (int)parcels->list->len);
  Averaging averaging = {parcels, {.origin = {shape[0], shape[1]}}, means, job};
  VolTile *box = &averaging.box;
  int64_t end[2] = {0};

  g_array_sort(parcels->members, compare_slices);
  for (guint i = 0; i < parcels->members->len; i++) {
    const Member *member = &g_array_index(parcels->members, Member, i);

    g_array_index(parcels->list, VolParcel, member->parcel).voxels++;
    for (int axis = 0; axis < 2; axis++) {
      box->origin[axis] = MIN(box->origin[axis], member->index[axis]);
      end[axis] = MAX(end[axis], member->index[axis] + 1);
      box->shape[axis] = end[axis] - box->origin[axis];
    }
  }
  return vol_job_parallel(job, shape[3], average_frame, &averaging, error) ? g_steal_pointer(&means)
                                                                           : NULL;
}
