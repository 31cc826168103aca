/* The second level: one model of the subjects' effects. */
#include "core/base.h"
#include "core/text.h"
#include "fmri/design/group-design.h"
#include "fmri/glm/maps.h"
#include "fmri/glm/permute.h"
#include "op/call.h"

static const VolParam params[] = {
  {.name = "contrast",
   .type = VOL_PARAM_TEXT,
   .fallback = "constant",
   .help = N_("What to test, as 'patient - control' or 'age'; by default, the mean")},
  {.name = "covariate-columns",
   .type = VOL_PARAM_TEXT,
   .help = N_("The covariates to use, as group,age; by default, all")},
  {.name = "permutations",
   .type = VOL_PARAM_INT,
   .min = 2,
   .max = 1000000,
   .slider_min = 1000,
   .slider_max = 10000,
   .help = N_("Control the family-wise error rate with so many relabellings, such as 5000")},
  {.name = "seed",
   .type = VOL_PARAM_INT,
   .fallback = "1",
   .max = UINT32_MAX,
   .help = N_("Chooses the relabellings")},
  VOL_TAIL_PARAM,
  VOL_ALPHA_PARAM,
  {0},
};

static const VolPort inputs[] = {
  {"maps", .flags = VOL_PORT_MANY, .help = N_("The subjects' effects, as files or as frames")},
  VOL_GLM_MASK_PORT,
  {"covariates", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("A row for each subject, as in participants.tsv: texts name groups, numbers are covariates")},
  {"design", VOL_KIND_TABLE, VOL_PORT_NAMED | VOL_PORT_OPTIONAL,
   N_("A whole design matrix, used as it is")},
  {0},
};

static const VolPort outputs[] = {
  VOL_GLM_MAP_OUTPUTS,
  {"p-fwe", .help = N_("With --permutations: p, corrected for the family-wise error")},
  VOL_GLM_SUMMARY_OUTPUTS,
  {0},
};

static VolVolume *join_maps(const VolCall *call, GError **error) {
  g_autoptr(VolCall) join = vol_call_new(vol_op_find("join", NULL));

  if (vol_call_count_inputs(call, NULL) == 1)
    return vol_ref(vol_call_get_input(call, NULL));
  for (int i = 0; i < vol_call_count_inputs(call, NULL); i++)
    vol_call_add_input(join, NULL, vol_call_get_nth_input(call, NULL, i), NULL);
  return vol_call_set(join, "fourth-axis", "channel", error) &&
             vol_call_run(join, vol_call_get_job(call), error)
           ? vol_ref(vol_call_get_output(join, NULL))
           : NULL;
}

static bool permute(VolCall *call, const VolModel *model, VolVolume *maps, VolRecord *report,
                    GError **error) {
  VolJob *job = vol_call_get_job(call);
  VolPermutation test = {(int)vol_call_get_int(call, "permutations"),
                         (uint32_t)vol_call_get_int(call, "seed"),
                         vol_call_get_choice(call, "tail"), vol_call_get_real(call, "alpha")};

  if (!vol_call_set_output(
        call, "p-fwe",
        vol_model_permute(model, maps, vol_call_get_input(call, "mask"), &test, job, error)))
    return false;

  if (test.alpha * test.count < 1 + (test.flips_signs && test.tail == VOL_TAIL_BOTH))
    vol_job_warn(job, _("With only %d relabellings, p can hardly fall to %s"), test.count,
                 vol_format_rounded(test.alpha).text);
  vol_record_set_int(report, "permutations", test.count);
  vol_record_set_text(report, "relabeling", test.flips_signs ? "signs" : "order");
  vol_record_set_real(report, "threshold", test.threshold);
  return true;
}

static bool run(VolCall *call, GError **error) {
  g_autoptr(VolVolume) maps = join_maps(call, error);
  g_autoptr(VolDesign) design =
    maps ? vol_call_make_group_design(call, (int)vol_volume_get_header(maps)->shape[3], error)
         : NULL;
  g_autoptr(VolModel) model =
    design ? vol_model_new(design, vol_call_get_text(call, "contrast"), error) : NULL;
  g_auto(VolFitted) fit = {0};

  if (!model || !vol_model_fit(model, maps, vol_call_get_input(call, "mask"), (VolFitOptions){0},
                               &fit, vol_call_get_job(call), error))
    return false;

  VolEvidence evidence = {fit.estimates, model->contrast->rows, 1, model->df};
  VolRecord *report = vol_call_set_maps(call, &evidence, vol_design_dup_table(design), error);

  if (!report)
    return false;
  vol_record_set_int(report, "maps", design->rows);
  return !vol_call_has(call, "permutations") || permute(call, model, maps, report, error);
}

const VolOp vol_op_group_glm = {
  .name = "group-glm",
  .summary = N_("Test an effect across subjects"),
  .description =
    N_("With maps alone, this is a one-sample t test. A table of covariates adds groups, for a "
       "two-sample test with pooled variance, and numbers such as age, which are centred. Its rows "
       "go with the maps by participant_id if the files are named sub-…, and otherwise in order."),
  .category = N_("fMRI"),
  .example = "vol group-glm bold.nii.gz --permutations 300 --p-fwe p.nii.gz -o z.nii.gz",
  .citation = "Winkler et al. 2014, NeuroImage 92:381",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .run = run,
};
