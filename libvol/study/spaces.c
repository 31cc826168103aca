/* Finds the way from the runs to the anatomy, and on to the template. */
#include "core/text.h"
#include "model/header.h"
#include "model/transform.h"
#include "study/page.h"

/* In `register`'s terms. Whole brains that fit a template have been seen to reach 0.13 and more,
 * and ones that lie the wrong way round up to 0.07. */
#define LEAST_EDGE_AGREEMENT 0.1
#define SURE_SCORE 0.97

int vol_find_flat_axis(const VolVolume *volume) {
  for (int axis = 0; axis < 3; axis++)
    if (vol_volume_get_header(volume)->shape[axis] == 1)
      return axis;
  return -1;
}

typedef struct {
  VolVolume *volume;
  const char *label; /* in file names */
  const char *title;
} End;

static void judge_normalisation(const VolStudy *study, const VolRecord *report) {
  double agreement = vol_record_get_real(report, "edge_agreement");

  if (agreement < LEAST_EDGE_AGREEMENT && vol_record_get_real(report, "score") < SURE_SCORE)
    vol_job_warn(study->job,
                 _("The fit to the template is doubtful: their inner edges agree by %.2f, and "
                   "should by %.2f or more. Look at it in the report. If the head lies the wrong "
                   "way round, mend the scan with `vol set-geometry --orientation`"),
                 agreement, LEAST_EDGE_AGREEMENT);
}

/* Registers, saves the transform after `stem`, and shows the fit. */
static VolCall *align(VolStudy *study, const char *stem, End moving, End fixed, const char *model) {
  VolCall *call =
    vol_study_run(study, vol_study_plan(study, "register",
                                        VOL_INPUTS({NULL, moving.volume}, {"to", fixed.volume}),
                                        VOL_ARGS("model", model)));

  if (!call)
    return NULL;
  if (fixed.volume == study->template)
    judge_normalisation(study, vol_call_get_output(call, "report"));

  /* Translators: two scans, "rigid" or the like, and a score. */
  g_autofree char *caption = g_strdup_printf(
    _("%s, under the edges of %s. The registration is %s, and scores %.2f"), moving.title,
    fixed.title, model, vol_record_get_real(vol_call_get_output(call, "report"), "score"));

  vol_study_save(study, vol_call_get_output(call, "save-transform"),
                 "%s_from-%s_to-%s_mode-image_xfm.txt", stem, moving.label, fixed.label);
  vol_show_fit(study, strrchr(stem, '/') + 1, vol_call_get_output(call, NULL), fixed.volume,
               caption);
  return call;
}

static End get_template(const VolStudy *study) {
  return (End){study->template, study->template_name, _("the template")};
}

void vol_study_place_anatomy(VolStudy *study) {
  const char *subject = study->subject->name;

  study->anatomy = vol_study_load(study, study->subject->anatomy, VOL_KIND_VOLUME);
  if (!study->anatomy || !study->template) {
    study->shown_anatomy = vol_ref(study->anatomy);
    return;
  }

  vol_page_add(study->page, "<h2>%s</h2>\n", _("Anatomy"));

  g_autofree char *stem = g_strdup_printf("%s/anat/%s", subject, subject);
  g_autoptr(VolCall) call =
    align(study, stem, (End){study->anatomy, "T1w", _("The T1")}, get_template(study),
          vol_study_get_option(study, "registration") ?: "nonlinear");

  study->to_template = vol_ref(vol_output_of(call, "save-transform"));
  study->shown_anatomy = vol_ref(vol_output_of(call, NULL));

  g_autofree char *name =
    g_strdup_printf("%s_space-%s_desc-preproc_T1w", stem, study->template_name);

  vol_study_save(study, study->shown_anatomy, "%s.nii.gz", name);
  vol_study_describe_anatomy(study, name);
}

static double find_finest(const VolVolume *volume) {
  const VolAffine *affine = &vol_volume_get_header(volume)->affine;

  return fmin(vol_affine_spacing(affine, 0),
              fmin(vol_affine_spacing(affine, 1), vol_affine_spacing(affine, 2)));
}

/* A 1 mm target would multiply the size of the runs, and add nothing to them. */
static VolVolume *make_grid(VolStudy *study, VolVolume *target, const VolVolume *reference) {
  double own = find_finest(reference);
  double spacing = vol_call_has(study->call, "spacing") ? vol_call_get_real(study->call, "spacing")
                   : own < 1                            ? own
                                                        : round(own - 0.01);

  if (!vol_call_has(study->call, "spacing") && find_finest(target) > 0.99 * spacing)
    return vol_ref(target);
  return vol_study_apply(study, "resample", VOL_INPUTS({NULL, target}),
                         VOL_ARGS("spacing", vol_format_real(spacing).text));
}

void vol_study_place_runs(VolStudy *study, VolChain *chain) {
  VolVolume *target = study->template ?: study->anatomy;

  if (study->error)
    return;
  if (target && vol_find_flat_axis(chain->reference) >= 0) {
    vol_job_warn(study->job,
                 _("A single slice cannot be registered, so it stays in its own space"));
    target = NULL;
  }
  if (!target) {
    chain->grid = vol_ref(chain->reference);
    return;
  }

  End moving = {chain->reference, "boldref", _("The reference frame")};

  vol_page_add(study->page, "<h3>%s</h3>\n", _("Registration"));

  g_autoptr(VolCall) call =
    study->anatomy
      ? align(study, chain->stem, moving, (End){study->anatomy, "T1w", _("the T1")}, "rigid")
      : align(study, chain->stem, moving, get_template(study),
              vol_study_get_option(study, "registration") ?: "affine");

  chain->to_target = vol_ref(vol_output_of(call, "save-transform"));
  chain->space = study->template ? study->template_name : "T1w";
  chain->backdrop = study->shown_anatomy ?: study->template;
  chain->grid = make_grid(study, target, chain->reference);
}
