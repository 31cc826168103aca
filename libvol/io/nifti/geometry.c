/* NIfTI's two transforms and its units, to and from our one affine in millimetres. */
#include "core/base.h"
#include "core/text.h"
#include "io/nifti/nifti.h"
#include "model/header.h"

static double voxel_size(const nifti_2_header *nifti, int axis) {
  double size = fabs(nifti->pixdim[axis + 1]);

  return size > 0 && isfinite(size) ? size : 1;
}

static VolAffine get_sform(const nifti_2_header *nifti) {
  VolAffine affine;

  for (int column = 0; column < 4; column++) {
    affine.m[0][column] = nifti->srow_x[column];
    affine.m[1][column] = nifti->srow_y[column];
    affine.m[2][column] = nifti->srow_z[column];
  }
  return affine;
}

static VolAffine get_qform(const nifti_2_header *nifti) {
  nifti_dmat44 matrix = nifti_quatern_to_dmat44(
    nifti->quatern_b, nifti->quatern_c, nifti->quatern_d, nifti->qoffset_x, nifti->qoffset_y,
    nifti->qoffset_z, voxel_size(nifti, 0), voxel_size(nifti, 1), voxel_size(nifti, 2),
    nifti->pixdim[0] < 0 ? -1 : 1);
  VolAffine affine;

  memcpy(affine.m, matrix.m, sizeof affine.m);
  return affine;
}

/* The furthest that the two put any corner of the volume apart. */
static double disagreement(const VolHeader *header, const VolAffine *a, const VolAffine *b) {
  double furthest = 0;

  for (int corner = 0; corner < 8; corner++) {
    double p[3];
    double q[3];

    for (int axis = 0; axis < 3; axis++)
      p[axis] = corner >> axis & 1 ? (double)header->shape[axis] : 0;
    vol_affine_apply(b, p, q);
    vol_affine_apply(a, p, p);
    furthest = fmax(furthest, hypot(hypot(p[0] - q[0], p[1] - q[1]), p[2] - q[2]));
  }
  return furthest;
}

static double finest_spacing(const VolAffine *affine) {
  return fmin(vol_affine_spacing(affine, 0),
              fmin(vol_affine_spacing(affine, 1), vol_affine_spacing(affine, 2)));
}

static void compare_forms(const VolHeader *header, const VolAffine *sform, const VolAffine *qform,
                          GPtrArray *doubts) {
  double gap = disagreement(header, sform, qform);

  if (vol_affine_determinant(sform) * vol_affine_determinant(qform) < 0)
    g_ptr_array_add(doubts, g_strdup(_("The qform and the sform disagree about left and right. The "
                                       "sform is used; check the side against a known landmark")));
  else if (gap > finest_spacing(sform) / 4)
    g_ptr_array_add(
      doubts, g_strdup_printf(_("The qform and the sform disagree, by up to %s "
                                "voxels. The sform is used"),
                              vol_format_real(ceil(10 * gap / finest_spacing(sform)) / 10).text));
}

static void choose_affine(const nifti_2_header *nifti, VolHeader *header, GPtrArray *doubts) {
  VolAffine sform = get_sform(nifti);
  VolAffine qform = get_qform(nifti);
  VolAffine unused;
  bool has_sform = nifti->sform_code > 0 && vol_affine_invert(&sform, &unused);
  bool has_qform = nifti->qform_code > 0 && vol_affine_invert(&qform, &unused);
  int code = has_sform ? nifti->sform_code : nifti->qform_code;

  if (nifti->sform_code > 0 && !has_sform)
    g_ptr_array_add(doubts, g_strdup(_("The sform is singular or not finite, and is ignored")));
  if (nifti->qform_code > 0 && !has_qform)
    g_ptr_array_add(doubts, g_strdup(_("The qform is not finite, and is ignored")));
  if (has_sform && has_qform)
    compare_forms(header, &sform, &qform, doubts);

  if (has_sform || has_qform) {
    header->affine = has_sform ? sform : qform;
    header->space = code <= VOL_SPACE_TEMPLATE ? code : VOL_SPACE_ALIGNED;
    return;
  }
  for (int axis = 0; axis < 3; axis++) {
    header->affine.m[axis][axis] = voxel_size(nifti, axis);
    if (header->shape[axis] > 1 && fabs(nifti->pixdim[axis + 1]) != voxel_size(nifti, axis))
      g_ptr_array_add(doubts, g_strdup_printf(_("Axis %d has no spacing; 1 is assumed"), axis + 1));
  }
}

static void read_time_step(const nifti_2_header *nifti, VolHeader *header, GPtrArray *notes) {
  int unit = XYZT_TO_TIME(nifti->xyzt_units);
  double step = nifti->pixdim[4];

  if (header->axis != VOL_AXIS_TIME || !(step > 0 && isfinite(step)) || unit > NIFTI_UNITS_USEC)
    return;

  /* 1.23 was meant, not the float32 nearest to it. */
  if (step == (float)step)
    vol_parse_real(vol_format_float((float)step).text, &step);
  header->time_step = step / (unit == NIFTI_UNITS_MSEC ? 1e3 : unit == NIFTI_UNITS_USEC ? 1e6 : 1);
  if (unit == NIFTI_UNITS_UNKNOWN && header->shape[3] > 1)
    g_ptr_array_add(notes, g_strdup(_("The TR has no unit; seconds are assumed")));
}

void vol_nifti_read_geometry(const nifti_2_header *nifti, VolHeader *header, GPtrArray *doubts,
                             GPtrArray *notes) {
  int unit = XYZT_TO_SPACE(nifti->xyzt_units);
  double to_mm = unit == NIFTI_UNITS_METER ? 1e3 : unit == NIFTI_UNITS_MICRON ? 1e-3 : 1;
  bool is_calibrated;

  choose_affine(nifti, header, doubts);
  is_calibrated = unit != NIFTI_UNITS_UNKNOWN || header->space != VOL_SPACE_NONE;
  for (int axis = 0; axis < 3; axis++)
    is_calibrated |= voxel_size(nifti, axis) != 1;

  for (int row = 0; row < 3; row++) {
    header->units[row] = is_calibrated ? VOL_UNIT_MM : VOL_UNIT_VOXEL;
    for (int column = 0; column < 4; column++)
      header->affine.m[row][column] *= to_mm;
  }
  read_time_step(nifti, header, notes);
}

static void write_forms(const VolHeader *header, nifti_2_header *nifti) {
  nifti_dmat44 matrix = {.m[3][3] = 1};
  double turn[3];
  double shift[3];
  double size[3];
  double handedness;

  memcpy(matrix.m, header->affine.m, sizeof header->affine.m);
  nifti_dmat44_to_quatern(matrix, &turn[0], &turn[1], &turn[2], &shift[0], &shift[1], &shift[2],
                          &size[0], &size[1], &size[2], &handedness);
  nifti->pixdim[0] = handedness;
  nifti->quatern_b = turn[0];
  nifti->quatern_c = turn[1];
  nifti->quatern_d = turn[2];
  nifti->qoffset_x = shift[0];
  nifti->qoffset_y = shift[1];
  nifti->qoffset_z = shift[2];
  for (int column = 0; column < 4; column++) {
    nifti->srow_x[column] = matrix.m[0][column];
    nifti->srow_y[column] = matrix.m[1][column];
    nifti->srow_z[column] = matrix.m[2][column];
  }

  /* A qform cannot shear, and a wrong one is worse than none. */
  VolAffine qform = get_qform(nifti);
  bool is_exact = disagreement(header, &header->affine, &qform) < finest_spacing(&qform) / 50;

  nifti->sform_code = (int)header->space;
  nifti->qform_code = is_exact ? (int)header->space : 0;
}

static bool is_only_spacing(const VolAffine *affine) {
  for (int row = 0; row < 3; row++)
    for (int column = 0; column < 4; column++)
      if (affine->m[row][column] != (row == column ? vol_affine_spacing(affine, row) : 0))
        return false;
  return true;
}

void vol_nifti_write_geometry(const VolHeader *header, nifti_2_header *nifti, VolJob *job) {
  for (int i = 0; i < 8; i++)
    nifti->pixdim[i] = i >= 1 && i <= 3 ? vol_affine_spacing(&header->affine, i - 1) : 1;
  nifti->xyzt_units = header->units[0] == VOL_UNIT_MM ? NIFTI_UNITS_MM : NIFTI_UNITS_UNKNOWN;
  if (header->axis == VOL_AXIS_TIME)
    nifti->pixdim[4] = header->time_step;
  if (header->time_step > 0)
    nifti->xyzt_units |= NIFTI_UNITS_SEC;

  if (vol_header_is_oriented(header))
    write_forms(header, nifti);
  else if (header->space == VOL_SPACE_SURVEY)
    vol_job_warn(job, _("NIfTI has no survey geometry: the map position, the line numbers and the "
                        "units are lost, and only the spacing is kept. A .h5 file keeps them all"));
  else if (!is_only_spacing(&header->affine))
    vol_job_warn(job, _("The volume has no anatomical orientation, so NIfTI keeps only its "
                        "spacing, not its origin or axes. A .h5 or .nrrd file keeps them"));
}
