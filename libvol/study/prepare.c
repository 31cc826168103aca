/* Takes one run from its raw file to where the model can be fitted. */
#include "align/motion.h"
#include "core/text.h"
#include "fmri/bids.h"
#include "fmri/preprocess/gaps.h"
#include "io/text-file.h"
#include "measure/distribution.h"
#include "model/views.h"
#include "study/page.h"

#include <float.h>

enum { LARGEST_EVENTS = 1 << 26 };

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

/* Later runs are shifted to the same time as the first, since they share a model. */
static VolVolume *correct_timing(VolStudy *study, VolChain *chain, VolVolume *raw,
                                 const VolRecord *sidecar) {
  const char *order = vol_study_get_option(study, "slice-order");
  int count;
  g_autofree double *times = vol_bids_dup_list(sidecar, "SliceTiming", &count);

  if (!vol_call_get_bool(study->call, "slice-timing") || (!order && !times))
    return NULL;

  g_autoptr(VolCall) call = vol_study_run(
    study, vol_study_plan(study, "slice-timing", VOL_INPUTS({NULL, raw}),
                          VOL_ARGS("slice-order", order, "reference-time", chain->start_time, "tr",
                                   vol_study_get_option(study, "tr"))));

  if (call && !chain->start_time)
    chain->start_time = g_strdup(
      vol_format_real(vol_record_get_real(vol_output_of(call, "report"), "reference_time")).text);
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
  g_autofree char *sidecar =
    g_strconcat(chain->stem, chain->space_entity, "_desc-brain_mask.json", NULL);

  chain->mean = vol_study_apply(study, "reduce", VOL_INPUTS({NULL, moved}), NULL);
  chain->mask = find_brain(study, chain);
  chain->backdrop = chain->backdrop ?: chain->mean;
  vol_study_save(study, chain->mean, "%s%s_boldref.nii.gz", chain->stem, chain->space_entity);
  vol_study_save(study, chain->mask, "%s%s_desc-brain_mask.nii.gz", chain->stem,
                 chain->space_entity);
  vol_study_write(study, "{\"Type\": \"Brain\"}\n", sidecar);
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
  vol_study_save(study, table, "%s_desc-confounds_timeseries.tsv", stem);
  vol_study_save(study, sidecar, "%s_desc-confounds_timeseries.json", stem);
  return table;
}

/* The model of a run that was not corrected takes its frames' times from these. */
static void keep_timing(VolRecord *sidecar, const VolRecord *original) {
  int count;
  g_autofree double *times = vol_bids_dup_list(original, "SliceTiming", &count);

  if (times)
    vol_record_set_reals(sidecar, "SliceTiming", times, count);
  if (isfinite(vol_record_get_real(original, "StartTime")))
    vol_record_set_real(sidecar, "StartTime", vol_record_get_real(original, "StartTime"));
}

/* With the TR, the start time and the events beside it, the saved run serves `glm` as it is. */
static void describe_run(VolStudy *study, const char *name, const char *stem, const VolVolume *raw,
                         const VolRecord *original, const char *start_time) {
  const char *path = vol_data_get_path(raw);
  g_autoptr(VolRecord) sidecar = vol_record_new();
  g_autofree char *task = vol_bids_dup_entity(path, "task");
  g_autofree char *events_path = vol_bids_find(path, "events.tsv");
  g_autofree char *events_name = g_strconcat(stem, "_events.tsv", NULL);
  double tr;

  if (study->error || !vol_call_find_tr(study->call, raw, &tr, &study->error))
    return;
  vol_record_set_text(sidecar, "TaskName", task ?: "");
  vol_record_set_real(sidecar, "RepetitionTime", tr);
  vol_record_set(sidecar, "SkullStripped", g_variant_new_boolean(false));
  vol_record_set(sidecar, "SliceTimingCorrected", g_variant_new_boolean(start_time != NULL));
  if (start_time)
    vol_record_set_real(sidecar, "StartTime", g_ascii_strtod(start_time, NULL));
  else
    keep_timing(sidecar, original);
  vol_study_save(study, sidecar, "%s.json", name);

  g_autofree char *events =
    events_path && !study->error
      ? vol_text_file_load(events_path, LARGEST_EVENTS, study->job, &study->error)
      : NULL;

  if (events)
    vol_study_write(study, events, events_name);
}

/* Motion is measured before slice timing mixes the frames. It and the transforms are then applied
 * in one interpolation. */
static VolVolume *correct(VolStudy *study, VolChain *chain, const char *path, const char *stem,
                          VolTable **motion) {
  g_autoptr(VolVolume) raw = vol_study_load(study, path, VOL_KIND_VOLUME);
  g_autoptr(VolRecord) sidecar = raw && vol_require_series(raw, &study->error)
                                   ? vol_bids_load_sidecar(path, study->job, &study->error)
                                   : NULL;

  if (sidecar && !chain->reference)
    adopt_reference(study, chain, raw);
  if (study->error)
    return NULL;
  if (vol_call_get_bool(study->call, "realign"))
    *motion = vol_motion_estimate(raw, chain->reference, NULL, study->job, &study->error);
  if (*motion)
    vol_study_save(study, *motion, "%s_desc-motion_timeseries.tsv", stem);

  g_autoptr(VolVolume) timed = correct_timing(study, chain, raw, sidecar);
  g_autofree char *name = g_strconcat(stem, chain->space_entity, "_desc-preproc_bold", NULL);
  VolVolume *moved =
    vol_study_apply(study, "resample",
                    VOL_INPUTS({NULL, timed ?: raw}, {"like", chain->grid}, {"motion", *motion},
                               {"transform", chain->to_target},
                               {"transform", chain->to_target ? study->to_template : NULL}),
                    VOL_ARGS("interp", "cubic"));

  vol_study_save(study, moved, "%s.nii.gz", name);
  describe_run(study, name, stem, raw, sidecar, timed ? chain->start_time : NULL);
  return moved;
}

void vol_study_prepare_run(VolStudy *study, VolChain *chain, const char *path) {
  g_autofree char *name = vol_layout_dup_entities(path);
  g_autofree char *stem = g_build_filename(chain->set->folder, name, NULL);
  g_autoptr(VolTable) motion = NULL;
  g_autoptr(VolVolume) moved = correct(study, chain, path, stem, &motion);
  bool is_first = !chain->mean;

  if (study->error)
    return;
  if (is_first)
    adopt_mean(study, chain, moved);

  const VolInput *masked = VOL_INPUTS({NULL, moved}, {"mask", chain->mask});
  g_autoptr(VolVolume) tsnr = vol_study_apply(study, "tsnr", VOL_INPUTS({NULL, moved}), NULL);
  g_autoptr(VolTable) dvars = vol_study_apply(study, "dvars", masked, NULL);
  VolTable *confounds = save_confounds(study, stem, motion, dvars);
  bool smooths = vol_call_get_real(study->call, "fwhm") > 0 && study->contrasts->len > 0;

  vol_study_save(study, tsnr, "%s%s_stat-tsnr_boldmap.nii.gz", stem, chain->space_entity);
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
