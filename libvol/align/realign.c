#include "align/motion.h"
#include "align/regrid.h"
#include "core/base.h"
#include "core/job.h"
#include "model/table.h"
#include "model/views.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "reference-frame",
   .type = VOL_PARAM_INT,
   .fallback = "0",
   .max = INT32_MAX,
   .slider_max = 200,
   .help = N_("The frame to align to, counted from 0")},
  {.name = "interp",
   .type = VOL_PARAM_CHOICE,
   .choices = VOL_INTERPOLATION_NAMES,
   .fallback = "cubic",
   .help = N_("The interpolation of the result")},
  {0},
};

static const VolPort inputs[] = {
  {"input", .help = N_("The time series")},
  {"to", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("Another volume of the same contrast to take the reference and the grid from")},
  {"mask", .flags = VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   .help = N_("The part of the reference to align by")},
  {0},
};

static const VolPort outputs[] = {
  {"output", .help = N_("The series with the motion taken out")},
  {"motion", VOL_KIND_TABLE, VOL_PORT_OPTIONAL,
   N_("For each frame: shifts in mm, turns in radians, framewise displacement and score")},
  {"report", VOL_KIND_RECORD, VOL_PORT_OPTIONAL, N_("The mean and the greatest displacement")},
  {0},
};

static VolRecord *summarise(const VolTable *motion) {
  VolRecord *report = vol_record_new();
  int column = vol_table_find_column(motion, "framewise_displacement");
  int64_t frames = vol_table_count_rows(motion);
  double greatest = 0;
  double sum = 0;

  for (int64_t frame = 1; frame < frames; frame++) {
    sum += vol_table_get_real(motion, frame, column);
    greatest = fmax(greatest, vol_table_get_real(motion, frame, column));
  }
  vol_record_set_int(report, "frames", frames);
  vol_record_set_real(report, "mean_framewise_displacement", sum / (double)(frames - 1));
  vol_record_set_real(report, "max_framewise_displacement", greatest);
  return report;
}

static VolVolume *choose_reference(const VolCall *call, GError **error) {
  VolVolume *volume = vol_call_get_input(call, "to") ?: vol_call_get_input(call, NULL);
  int64_t frames = vol_volume_get_header(volume)->shape[3];
  int64_t frame = vol_call_get_int(call, "reference-frame");

  if (!vol_call_get_input(call, "to") && frames == 1)
    vol_fail(error, VOL_ERROR_FAILED,
             _("The input has one frame, so there is no motion to take out. To align it to another "
               "volume, use `vol register`"));
  else if (frame >= frames)
    vol_fail(error, VOL_ERROR_USAGE, _("--reference-frame is %d, but the frames run from 0 to %d"),
             (int)frame, (int)frames - 1);
  else
    return vol_view_frame(volume, frame);
  return NULL;
}

static bool run(VolCall *call, GError **error) {
  VolVolume *series = vol_call_get_input(call, NULL);
  VolJob *job = vol_call_get_job(call);
  g_autoptr(VolVolume) reference = choose_reference(call, error);

  vol_job_set_phase(job, 0, 2);
  if (!reference ||
      !vol_call_set_output(
        call, "motion",
        vol_motion_estimate(series, reference, vol_call_get_input(call, "mask"), job, error)))
    return false;

  const VolTable *table = vol_call_get_output(call, "motion");
  g_autofree VolAffine *motion = vol_motion_read(table, vol_table_count_rows(table), error);
  VolRegrid regrid = {*vol_volume_get_header(reference), vol_affine_identity(),
                      vol_call_get_choice(call, "interp"), .motion = motion};

  vol_job_set_phase(job, 1, 2);
  return motion && vol_call_set_output(call, "report", summarise(table)) &&
         vol_call_set_output(call, NULL, vol_regrid(series, &regrid, job, error));
}

const VolOp vol_op_realign = {
  .name = "realign",
  .summary = N_("Take head motion out of a time series"),
  .description = N_(
    "Each frame is aligned rigidly to the reference, by correlation. The parameters are SPM's: "
    "T Rx Ry Rz takes a point of the frame to the reference. Framewise displacement is Power's, at "
    "a radius of 50 mm. What moves out of the field of view takes the nearest voxel on its rim. To "
    "go on to another space with one interpolation, give the table to `resample --motion`."),
  .category = N_("Geometry"),
  .example = "vol realign bold.nii.gz --motion motion.tsv -o realigned.nii.gz",
  .citation = "Friston et al. 1995, Hum Brain Mapp 3:165; Power et al. 2012, NeuroImage 59:2142",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
