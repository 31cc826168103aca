/* Fits a set's model, thresholds its map, and saves and shows the results. */
#include "core/job.h"
#include "fmri/design/run-design.h"
#include "study/page.h"

static VolCall *plan_fit(VolStudy *study, const VolContrast *contrast, const GPtrArray *runs,
                         VolVolume *mask) {
  VolCall *call =
    vol_study_plan(study, "glm", VOL_INPUTS({"mask", mask}),
                   VOL_ARGS("contrast", contrast->weights, VOL_PASS_ON("noise"), VOL_PASS_ON("hrf"),
                            VOL_PASS_ON("high-pass"), VOL_PASS_ON("tr")));

  for (guint i = 0; !study->error && i < runs->len; i++)
    vol_call_add_input(call, NULL, runs->pdata[i], &study->error);
  return call;
}

void vol_study_try_contrast(VolStudy *study, const VolRunSet *set, const VolContrast *contrast,
                            GError **problem) {
  g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(vol_unref);

  vol_job_set_header_only(study->job, true);
  for (guint i = 0; i < set->runs->len; i++)
    g_ptr_array_add(runs, vol_study_load(study, set->runs->pdata[i], VOL_KIND_VOLUME));
  vol_job_set_header_only(study->job, false);

  g_autoptr(VolCall) call = plan_fit(study, contrast, runs, NULL);

  for (int run = 0; !study->error && !*problem && run < (int)runs->len; run++) {
    call->job = study->job;

    g_autoptr(VolDesign) design = vol_call_make_design(call, run, &study->error);
    g_autoptr(VolMatrix) weights =
      design ? vol_design_parse_contrast(design, contrast->weights, problem) : NULL;

    if (design && !weights)
      vol_blame_origin(runs->pdata[run], problem);
  }
}

static VolCall *fit(VolStudy *study, const VolChain *chain, const VolContrast *contrast) {
  const char *columns = vol_study_get_option(study, "confound-columns");
  VolCall *call = plan_fit(study, contrast, chain->smoothed, chain->mask);

  for (guint i = 0; !study->error && columns && i < chain->confounds->len; i++)
    vol_call_add_input(call, "confounds", chain->confounds->pdata[i], &study->error);
  if (!study->error && columns)
    vol_call_set(call, "confound-columns", columns, &study->error);
  for (int i = 0; call && call->op->outputs[i].name; i++)
    if (g_strv_contains(VOL_ARGS("fitted", "design-picture"), call->op->outputs[i].name))
      call->unwanted |= UINT64_C(1) << i;
  return vol_study_run(study, call);
}

static void save_sidecar(VolStudy *study, const char *stem, const VolFinding *finding) {
  g_autoptr(VolRecord) sidecar = vol_record_new();
  g_autofree char *name = g_strconcat(stem, "_statmap", NULL);
  g_autofree char *weights = g_utf8_make_valid(finding->contrast->weights, -1);

  vol_record_set_text(sidecar, "Contrast", weights);
  vol_record_set_int(sidecar, "Runs", finding->runs);
  vol_record_set_int(sidecar, "DegreesOfFreedom", finding->df);
  vol_record_set_text(sidecar, "NoiseModel", vol_study_get_option(study, "noise"));
  vol_record_set_real(sidecar, "SmoothingFWHM", vol_call_get_real(study->call, "fwhm"));
  vol_record_set_text(sidecar, "Correction", vol_study_get_option(study, "correction"));
  vol_record_set_real(sidecar, "Alpha", vol_call_get_real(study->call, "alpha"));
  vol_record_set_real(sidecar, "Threshold", finding->threshold);
  vol_study_write_sidecar(study, sidecar, name);
}

static void show_finding(VolStudy *study, const VolChain *chain, const VolFinding *finding,
                         VolVolume *z, VolVolume *kept, const VolTable *clusters) {
  const char *correction =
    (const char *[]){_("uncorrected"), _("Bonferroni"),
                     _("false discovery rate")}[vol_call_get_choice(study->call, "correction")];
  const char *alpha = vol_study_get_option(study, "alpha");
  bool is_empty = finding->positive + finding->negative == 0;

  vol_page_add(study->page, _("<h3>Contrast: %s</h3>\n"), finding->contrast->weights);
  if (is_empty)
    vol_page_add(study->page, _("<p>No voxel is significant at %s (%s).</p>\n"), alpha, correction);
  else
    vol_page_add(
      study->page,
      _("<p>At %s (%s), |z| must reach %.2f. %d voxels are positive, and %d negative.</p>\n"),
      alpha, correction, finding->threshold, finding->positive, finding->negative);

  vol_show_map(study, chain, finding->contrast->label, is_empty ? z : kept,
               is_empty ? 0 : finding->threshold, clusters);
  if (vol_table_count_rows(clusters) > 0)
    vol_page_add(
      study->page, "<p>%s</p>\n",
      _("Clusters and their peaks. Places are in mm, values are z, and volumes in mm³."));
  vol_page_add_table(study->page, clusters);
}

static VolFinding summarise(const VolChain *chain, const VolContrast *contrast,
                            const VolRecord *fitted, const VolRecord *tested) {
  return (VolFinding){
    .model = g_strdup(chain->set->name),
    .contrast = contrast,
    .runs = (int)chain->smoothed->len,
    .df = (int)vol_record_get_real(fitted, "df"),
    .threshold = vol_record_get_real(tested, "threshold"),
    .positive = (int)vol_record_get_real(tested, "positive"),
    .negative = (int)vol_record_get_real(tested, "negative"),
  };
}

void vol_study_analyse(VolStudy *study, VolChain *chain, const VolContrast *contrast,
                       bool is_first) {
  g_autoptr(VolCall) model = fit(study, chain, contrast);

  if (!model)
    return;

  VolVolume *z = vol_call_get_output(model, NULL);
  bool is_f = vol_record_get_real(vol_call_get_output(model, "report"), "contrast_rows") > 1;
  bool is_normalized = chain->space && study->template;
  g_autofree char *stem =
    g_strdup_printf("%s%s_contrast-%s", chain->stem, chain->space_entity, contrast->label);

  if (is_first) {
    vol_study_save(study, vol_call_get_output(model, "save-design"), "%s_design.tsv", chain->stem);
    vol_show_design(study, chain, vol_call_get_output(model, "save-design"));
  }
  vol_study_save(study, z, "%s_stat-z_statmap.nii.gz", stem);
  for (const char *const *pair =
         VOL_ARGS("statistic", is_f ? "F" : "t", "effect", "effect", "variance", "variance");
       *pair; pair += 2)
    vol_study_save(study, vol_call_get_output(model, pair[0]), "%s_stat-%s_statmap.nii.gz", stem,
                   pair[1]);

  g_autoptr(VolCall) test = vol_study_run(
    study, vol_study_plan(study, "significance", VOL_INPUTS({NULL, z}, {"mask", chain->mask}),
                          VOL_ARGS(VOL_PASS_ON("correction"), VOL_PASS_ON("alpha"), "tail",
                                   is_f ? "positive" : vol_study_get_option(study, "tail"))));
  VolVolume *kept = vol_output_of(test, NULL);
  g_autoptr(VolTable) clusters = vol_study_apply(
    study, "clusters", VOL_INPUTS({NULL, kept}, {"atlas", is_normalized ? study->atlas : NULL}),
    VOL_ARGS("threshold", "0", VOL_PASS_ON("min-voxels"), "lookup",
             is_normalized ? vol_study_get_option(study, "lookup") : NULL));

  vol_study_save(study, kept, "%s_stat-z_desc-thresholded_statmap.nii.gz", stem);
  vol_study_save(study, clusters, "%s_clusters.tsv", stem);
  if (study->error)
    return;

  VolFinding finding = summarise(chain, contrast, vol_call_get_output(model, "report"),
                                 vol_call_get_output(test, "report"));

  g_array_append_val(study->findings, finding);
  save_sidecar(study, stem, &finding);
  show_finding(study, chain, &finding, z, kept, clusters);
}

VolTable *vol_findings_tabulate(const GArray *findings, guint first) {
  VolTable *table = vol_table_new(findings->len - first);
  char **models = vol_table_add_texts(table, "model");
  char **contrasts = vol_table_add_texts(table, "contrast");
  int64_t *runs = vol_table_add_ints(table, "runs");
  int64_t *dfs = vol_table_add_ints(table, "df");
  double *thresholds = vol_table_add_reals(table, "threshold");
  int64_t *positives = vol_table_add_ints(table, "positive");
  int64_t *negatives = vol_table_add_ints(table, "negative");

  for (guint row = 0; first + row < findings->len; row++) {
    const VolFinding *finding = &g_array_index(findings, VolFinding, first + row);

    models[row] = g_utf8_make_valid(finding->model, -1);
    contrasts[row] = g_strdup(finding->contrast->label);
    runs[row] = finding->runs;
    dfs[row] = finding->df;
    thresholds[row] = finding->threshold;
    positives[row] = finding->positive;
    negatives[row] = finding->negative;
  }
  return table;
}
