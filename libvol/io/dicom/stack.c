/* The affine of a series, from the positions of its slices. The step from one to the next is taken
 * as it is, so that a tilted gantry gives shear. */
#include "core/base.h"
#include "core/text.h"
#include "io/dicom/dicom.h"

#define SAME_PLACE 0.02 /* of a pixel */
#define LEEWAY 0.2      /* of a step: positions are rounded to a few digits */

typedef struct {
  double height; /* along the normal */
  const double *at;
  int images; /* that lie here */
} Slice;

static int compare_slices(const void *one, const void *other) {
  double gap = ((const Slice *)one)->height - ((const Slice *)other)->height;

  return (gap > 0) - (gap < 0);
}

/* Mosaics, and stacks that turn with the head, are left to dcm2niix. */
static bool is_one_stack(const GPtrArray *files) {
  const VolDicomFile *first = files->pdata[0];

  for (guint i = 0; i < files->len; i++) {
    const VolDicomFile *file = files->pdata[i];
    double length = 0;

    if (file->is_mosaic || file->is_turning || (int)file->positions->len != file->frames ||
        !(file->spacing[0] > 0 && file->spacing[1] > 0))
      return false;
    for (int k = 0; k < 6; k++) {
      if (fabs(file->directions[k] - first->directions[k]) > 1e-3)
        return false;
      length += file->directions[k] * file->directions[k];
    }
    if (fabs(length - 2) > 0.1)
      return false;
  }
  return true;
}

static GArray *list_slices(const GPtrArray *files) {
  const VolDicomFile *first = files->pdata[0];
  const double *row = first->directions;
  const double *column = row + 3;
  GArray *slices = g_array_new(false, false, sizeof(Slice));
  guint distinct = 0;

  for (guint i = 0; i < files->len; i++) {
    const GArray *positions = ((VolDicomFile *)files->pdata[i])->positions;

    for (guint frame = 0; frame < positions->len; frame++) {
      Slice slice = {0, g_array_index(positions, VolDicomPosition, frame).at, 1};

      for (int k = 0; k < 3; k++)
        slice.height += slice.at[k] * (row[(k + 1) % 3] * column[(k + 2) % 3] -
                                       row[(k + 2) % 3] * column[(k + 1) % 3]);
      g_array_append_val(slices, slice);
    }
  }
  g_array_sort(slices, compare_slices);

  Slice *all = (Slice *)slices->data;

  for (guint i = 1; i < slices->len; i++) {
    if (all[i].height - all[distinct].height < SAME_PLACE * first->spacing[0])
      all[distinct].images++;
    else
      all[++distinct] = all[i];
  }
  return g_array_set_size(slices, distinct + 1);
}

static VolNumber format(double millimetres) {
  return vol_format_rounded(round(millimetres * 1000) / 1000);
}

static bool check_steps(const Slice *slices, int count, GError **error) {
  double shortest = INFINITY;
  int most = slices[0].images;

  for (int i = 1; i < count; i++) {
    shortest = fmin(shortest, slices[i].height - slices[i - 1].height);
    most = MAX(most, slices[i].images);
  }
  for (int i = 0; i < count; i++) {
    double step = i > 0 ? slices[i].height - slices[i - 1].height : 0;

    if (step > shortest * (1 + 2 * LEEWAY))
      return vol_fail(
        error, VOL_ERROR_FORMAT,
        _("Slices are missing or unevenly spaced: there is a gap of %s mm between "
          "those at %s and %s mm, where the step is %s mm. Restore the missing files, "
          "or put each even stretch in a folder of its own"),
        format(step).text, format(slices[i - 1].height).text, format(slices[i].height).text,
        format(shortest).text);
    if (slices[i].images < most)
      return vol_fail(error, VOL_ERROR_FORMAT,
                      _("A slice is missing or repeated: there are %d images at %s mm, and %d at "
                        "other places. Restore the missing files, or remove the incomplete volume"),
                      slices[i].images, format(slices[i].height).text, most);
  }
  return true;
}

static bool check_line(const Slice *slices, int count, const double step[3], GError **error) {
  double length = hypot(hypot(step[0], step[1]), step[2]);

  for (int i = 0; i < count; i++) {
    double drift = 0;

    for (int k = 0; k < 3; k++)
      drift = hypot(drift, slices[i].at[k] - slices->at[k] - i * step[k]);
    if (drift > LEEWAY * length)
      return vol_fail(
        error, VOL_ERROR_FORMAT,
        _("The slices are unevenly spaced: the one at %s mm lies %s mm from where even "
          "steps would put it. Put each even stretch in a folder of its own"),
        format(slices[i].height).text, format(drift).text);
  }
  return true;
}

bool vol_dicom_measure(const GPtrArray *files, VolDicomStack *stack, GError **error) {
  g_autoptr(GArray) list = is_one_stack(files) ? list_slices(files) : NULL;

  *stack = (VolDicomStack){0};
  if (!list || list->len < 2)
    return true;

  const VolDicomFile *file = files->pdata[0];
  const Slice *slices = (Slice *)list->data;
  int count = (int)list->len;
  double step[3];

  for (int k = 0; k < 3; k++) {
    double sign = k < 2 ? -1 : 1;

    step[k] = (slices[count - 1].at[k] - slices->at[k]) / (count - 1);
    stack->affine.m[k][0] = sign * file->directions[k] * file->spacing[1] + 0.0;
    stack->affine.m[k][1] = sign * file->directions[3 + k] * file->spacing[0] + 0.0;
    stack->affine.m[k][2] = sign * step[k] + 0.0;
    stack->affine.m[k][3] = sign * slices->at[k] + 0.0;
  }
  stack->count = count;
  return check_steps(slices, count, error) && check_line(slices, count, step, error);
}
