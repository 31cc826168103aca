/* Takes one run from its raw file to where the model can be fitted. */
#include "align/motion.h"
#include "core/text.h"
#include "fmri/checks.h"
#include "measure/distribution.h"
#include "model/data.h"
#include "model/table.h"
#include "model/views.h"
#include "study/page.h"

#include <float.h>

/* The surface that finds a brain needs most of a human head, in voxels no coarser than this. */
#define LEAST_EXTENT 70.0
#define COARSEST_VOXEL 7.0

/* The first run gives the reference, and with it the space of all. */
static void adopt_reference(VolStudy *study, VolChain *chain, VolVolume *raw) {
  chain->reference = vol_view_frame(raw, 0);
  vol_study_save(study, chain->reference, "%s_desc-coreg_boldref.nii.gz", chain->stem);
  vol_study_place_runs(study, chain);
  chain->space_entity = chain->space ? g_strconcat("_space-", chain->space, NULL) : g_strdup("");
}

static bool wants_slice_timing(const VolStudy *study, const VolRun *run) {
  if (!vol_call_get_bool(study->call, "slice-timing"))
    return false;
  if (vol_call_has(study->call, "slice-order"))
    return true;
  if (run->sidecar->slice_times && !run->timing.is_even)
    vol_job_warn(study->job, _("Slice timing is not corrected, as the frames are unevenly spaced"));
  return run->sidecar->slice_times && run->timing.is_even && !run->sidecar->is_slice_timed;
}

/* Later runs are shifted to the same time as the first, since they share a model. */
static VolVolume *correct_timing(VolStudy *study, VolChain *chain, VolRun *run) {
  if (!wants_slice_timing(study, run))
    return vol_ref(run->raw);

  g_autoptr(VolCall) call =
    vol_study_run(study, vol_study_plan(study, "slice-timing", VOL_INPUTS({NULL, run->raw}),
                                        VOL_ARGS(VOL_PASS_ON("slice-order"), VOL_PASS_ON("tr"),
                                                 "reference-time", chain->start_time)));

  if (call && !chain->start_time)
    chain->start_time = g_strdup(
      vol_format_real(vol_record_get_real(vol_output_of(call, "report"), "reference_time")).text);
  run->is_slice_timed = call != NULL;
  return vol_ref(vol_output_of(call, NULL));
}

static bool holds_head(const VolHeader *header) {
  for (int axis = 0; axis < 3; axis++) {
    double spacing = vol_affine_spacing(&header->affine, axis);

    if (spacing > COARSEST_VOXEL || spacing * (double)header->shape[axis] < LEAST_EXTENT)
      return false;
  }
  return true;
}

/* Where there is too little of a head, the mask is all that has a tenth of the usual signal. */
static VolVolume *find_brain(VolStudy *study, const VolChain *chain) {
  double bright;

  if (holds_head(vol_volume_get_header(chain->reference)))
    return vol_study_apply(study, "brain-mask", VOL_INPUTS({NULL, chain->mean}), NULL);
  if (study->error || !vol_measure_percentiles(chain->mean, NULL, (double[]){98}, 1, &bright,
                                               study->job, &study->error))
    return NULL;
  return vol_study_apply(study, "threshold", VOL_INPUTS({NULL, chain->mean}),
                         VOL_ARGS("min", vol_format_real(fmax(bright / 10, FLT_MIN)).text));
}

static void adopt_mean(VolStudy *study, VolChain *chain, VolVolume *moved) {
  g_autofree char *name = g_strconcat(chain->stem, chain->space_entity, "_desc-brain_mask", NULL);

  chain->mean = vol_study_apply(study, "reduce", VOL_INPUTS({NULL, moved}), NULL);
  chain->mask = find_brain(study, chain);
  chain->backdrop = chain->backdrop ?: chain->mean;
  vol_study_save(study, chain->mean, "%s%s_boldref.nii.gz", chain->stem, chain->space_entity);
  vol_study_save(study, chain->mask, "%s.nii.gz", name);
  vol_study_describe_mask(study, chain, name);
}

static const struct {
  const char *name;
  const char *unit;
  const char *description;
} CONFOUNDS[] = {
  {"trans_x", "mm", "Translation to the reference frame, along x"},
  {"trans_y", "mm", "Translation to the reference frame, along y"},
  {"trans_z", "mm", "Translation to the reference frame, along z"},
  {"rot_x", "rad", "Rotation to the reference frame, about x"},
  {"rot_y", "rad", "Rotation to the reference frame, about y"},
  {"rot_z", "rad", "Rotation to the reference frame, about z"},
  {"framewise_displacement", "mm", "Power's, at a radius of 50 mm"},
  {"dvars", "arbitrary", "Root mean square change from the frame before, in the brain mask"},
  {"dvars_percent", "%", "DVARS over the run's mean"},
  {"global_signal", "arbitrary", "Mean in the brain mask"},
};

/* `motion` may be NULL. */
static VolTable *save_confounds(VolStudy *study, const char *stem, const VolTable *motion,
                                const VolTable *dvars) {
  if (study->error)
    return NULL;

  VolTable *table = vol_table_new(vol_table_count_rows(dvars));
  g_autoptr(VolRecord) sidecar = vol_record_new();
  g_autofree char *file = g_strconcat(stem, "_desc-confounds_timeseries", NULL);

  for (size_t i = 0; i < G_N_ELEMENTS(CONFOUNDS); i++) {
    const char *name = CONFOUNDS[i].name;
    const VolTable *from = vol_table_find_column(dvars, name) >= 0 ? dvars : motion;

    if (!from)
      continue;

    double *values = vol_table_add_reals(table, name);

    for (int64_t row = 0; row < vol_table_count_rows(table); row++)
      values[row] = vol_table_get_real(from, row, vol_table_find_column(from, name));
    vol_record_set(sidecar, name,
                   g_variant_new_parsed("{'Description': <%s>, 'Units': <%s>}",
                                        CONFOUNDS[i].description, CONFOUNDS[i].unit));
  }
  vol_study_save(study, table, "%s.tsv", file);
  vol_study_write_sidecar(study, sidecar, file);
  return table;
}

static void clear_run(VolRun *run) {
  g_free(run->stem);
  vol_unref(run->raw);
  g_clear_pointer(&run->sidecar, vol_sidecar_free);
  vol_timing_clear(&run->timing);
  vol_unref(run->motion);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolRun, clear_run)

static bool open_run(VolStudy *study, VolRun *run) {
  run->raw = vol_study_load(study, run->path, VOL_KIND_VOLUME);
  if (run->raw && vol_require_series(run->raw, &study->error))
    run->sidecar = vol_bids_load_sidecar(run->path, study->job, &study->error);
  return run->sidecar && vol_call_find_timing(study->call, run->raw, &run->timing, &study->error);
}

/* BIDS wants the header and the sidecar to agree. */
static VolVolume *state_tr(VolStudy *study, VolVolume *volume, const VolTiming *timing) {
  if (!volume || !timing->is_even ||
      (float)vol_volume_get_header(volume)->time_step == (float)timing->tr)
    return vol_ref(volume);
  return vol_study_apply(study, "set-geometry", VOL_INPUTS({NULL, volume}),
                         VOL_ARGS("tr", vol_format_real(timing->tr).text));
}

/* Motion is measured before slice timing mixes the frames. It and the transforms are then applied
 * in one interpolation. */
static VolVolume *correct(VolStudy *study, VolChain *chain, VolRun *run) {
  if (!chain->reference)
    adopt_reference(study, chain, run->raw);
  if (!study->error && vol_call_get_bool(study->call, "realign"))
    run->motion = vol_motion_estimate(run->raw, chain->reference, NULL, study->job, &study->error);
  if (run->motion)
    vol_study_save(study, run->motion, "%s_desc-motion_timeseries.tsv", run->stem);

  g_autofree char *name = g_strconcat(run->stem, chain->space_entity, "_desc-preproc_bold", NULL);
  g_autoptr(VolVolume) timed = correct_timing(study, chain, run);
  g_autoptr(VolVolume) moved =
    vol_study_apply(study, "resample",
                    VOL_INPUTS({NULL, timed}, {"like", chain->grid}, {"motion", run->motion},
                               {"transform", chain->to_target},
                               {"transform", chain->to_target ? study->to_template : NULL}),
                    VOL_ARGS("interp", "cubic"));
  VolVolume *result = state_tr(study, moved, &run->timing);

  vol_study_save(study, result, "%s.nii.gz", name);
  vol_study_describe_run(study, chain, run, name);
  return result;
}

void vol_study_prepare_run(VolStudy *study, VolChain *chain, const char *path) {
  g_autofree char *name = vol_layout_dup_entities(path);
  g_auto(VolRun) run = {path, g_build_filename(chain->set->folder, name, NULL)};
  g_autoptr(VolVolume) moved = open_run(study, &run) ? correct(study, chain, &run) : NULL;
  bool is_first = !chain->mean;

  if (study->error)
    return;
  if (is_first)
    adopt_mean(study, chain, moved);

  const VolInput *masked = VOL_INPUTS({NULL, moved}, {"mask", chain->mask});
  g_autoptr(VolVolume) tsnr = vol_study_apply(study, "tsnr", VOL_INPUTS({NULL, moved}), NULL);
  g_autoptr(VolTable) dvars = vol_study_apply(study, "dvars", masked, NULL);
  VolTable *confounds = save_confounds(study, run.stem, run.motion, dvars);
  bool smooths = vol_call_get_real(study->call, "fwhm") > 0 && study->contrasts->len > 0;

  vol_study_save(study, tsnr, "%s%s_stat-tsnr_boldmap.nii.gz", run.stem, chain->space_entity);
  if (is_first) {
    vol_page_add(study->page, "<h3>%s</h3>\n", _("Data quality"));
    vol_show_quality(study, chain, tsnr);
  }
  vol_show_run(study, chain, name, moved, confounds);

  g_ptr_array_add(chain->confounds, confounds);
  g_ptr_array_add(chain->smoothed,
                  smooths ? vol_study_apply(study, "smooth", VOL_INPUTS({NULL, moved}),
                                            VOL_ARGS("boundary", "reflect", "fwhm",
                                                     vol_study_get_option(study, "fwhm")))
                          : vol_ref(moved));
}
