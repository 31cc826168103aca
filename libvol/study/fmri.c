/* The `fmri` operation: a whole study, subject after subject. */
#include "fmri/atlas.h"
#include "fmri/bids.h"
#include "fmri/checks.h"
#include "fmri/choices.h"
#include "model/data.h"
#include "model/volume.h"
#include "study/page.h"

enum { LONGEST_LABEL = 60 };

static const VolParam params[] = {
  {.name = "bids-dir",
   .type = VOL_PARAM_PATH,
   .flags = VOL_PARAM_INPUT | VOL_PARAM_REQUIRED,
   .help = N_("The folder that holds sub-01 and the other subjects")},
  {.name = "output",
   .type = VOL_PARAM_PATH,
   .flags = VOL_PARAM_OUTPUT | VOL_PARAM_REQUIRED,
   .help = N_("The folder for the derivatives and reports")},
  {.name = "contrast",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_JOINS,
   .help = N_("What to test, as 'face - house' or 'NAME = face - house'. Repeat it for more. With "
              "none, the runs are only preprocessed")},
  {.name = "subject",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_JOINS,
   .help = N_("The subjects to take, as 01,02; by default, all")},
  {.name = "session",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_JOINS,
   .help = N_("The sessions to take; by default, all")},
  {.name = "task",
   .type = VOL_PARAM_TEXT,
   .flags = VOL_PARAM_JOINS,
   .help = N_("The tasks to take; by default, all")},
  {.name = "slice-timing",
   .type = VOL_PARAM_BOOL,
   .fallback = "true",
   .help = N_("Correct slice timing, where a sidecar's SliceTiming or --slice-order gives it")},
  VOL_SLICE_ORDER_PARAM,
  {.name = "realign",
   .type = VOL_PARAM_BOOL,
   .fallback = "true",
   .help = N_("Correct head motion")},
  {.name = "template",
   .type = VOL_PARAM_PATH,
   .help = N_("A volume to normalise to. Without it, results are in the T1's space, or the runs'")},
  {.name = "space",
   .type = VOL_PARAM_TEXT,
   .help = N_("The template's name in file names; by default, from its own")},
  {.name = "registration",
   .type = VOL_PARAM_CHOICE,
   .choices = "affine|nonlinear",
   .help = N_("The way to the template; by default, nonlinear from a T1 and affine without one")},
  {.name = "spacing",
   .type = VOL_PARAM_REAL,
   .flags = VOL_PARAM_POSITIVE,
   .unit = VOL_WORLD_UNITS,
   .help =
     N_("The voxel size in the template's or T1's space; by default, about the runs' finest")},
  {.name = "fwhm",
   .type = VOL_PARAM_REAL,
   .fallback = "6",
   .unit = VOL_WORLD_UNITS,
   .max = 100,
   .slider_max = 12,
   .help = N_("The width of the smoothing before the fit; 0 for none")},
  VOL_NOISE_PARAM,
  VOL_HRF_PARAM,
  VOL_DRIFT_PARAM,
  {.name = "confound-columns",
   .type = VOL_PARAM_TEXT,
   .help = N_("The confounds to model, as trans_*,rot_*; by default, none")},
  VOL_TR_PARAM,
  VOL_CORRECTION_PARAM,
  VOL_ALPHA_PARAM,
  VOL_TAIL_PARAM,
  {.name = "min-voxels",
   .type = VOL_PARAM_INT,
   .flags = VOL_PARAM_POSITIVE,
   .fallback = "2",
   .help = N_("Leave clusters of fewer voxels out of the tables")},
  {.name = "atlas",
   .type = VOL_PARAM_PATH,
   .help = N_("Labels in the template's space, to name the peaks by")},
  VOL_LOOKUP_PARAM,
  {0},
};

static const VolPort inputs[] = {{0}};

static const VolPort outputs[] = {
  {"summary", VOL_KIND_TABLE, .help = N_("A row for each model and contrast")},
  {0},
};

static void clear_contrast(void *data) {
  g_free(((VolContrast *)data)->label);
  g_free(((VolContrast *)data)->weights);
}

static void clear_finding(void *data) {
  g_free(((VolFinding *)data)->model);
}

static bool add_contrast(GArray *contrasts, char *text, GError **error) {
  char *equals = strchr(text, '=');

  if (equals)
    *equals = '\0';

  VolContrast contrast = {vol_make_label(text), g_strstrip(g_strdup(equals ? equals + 1 : text))};
  bool is_usable = *contrast.label != '\0';

  contrast.label[MIN(strlen(contrast.label), LONGEST_LABEL)] = '\0';
  for (guint i = 0; i < contrasts->len; i++)
    is_usable &= !g_str_equal(g_array_index(contrasts, VolContrast, i).label, contrast.label);
  g_array_append_val(contrasts, contrast);
  return is_usable ||
         vol_fail(error, VOL_ERROR_USAGE,
                  _("The contrast '%s' needs a name of its own for its files. Give it as "
                    "'NAME = %s'"),
                  contrast.weights, contrast.weights);
}

static GArray *parse_contrasts(const VolCall *call, GError **error) {
  g_autoptr(GArray) contrasts = g_array_new(false, false, sizeof(VolContrast));
  g_auto(GStrv) texts = g_strsplit(vol_call_get_text(call, "contrast") ?: "", ";", -1);

  g_array_set_clear_func(contrasts, clear_contrast);
  for (char **text = texts; *text; text++)
    if (*g_strstrip(*text) && !add_contrast(contrasts, *text, error))
      return NULL;
  return g_steal_pointer(&contrasts);
}

static bool check(const VolCall *call, GError **error) {
  for (const char *const *name = VOL_ARGS("space", "registration", "atlas"); *name; name++)
    if (vol_call_has(call, *name) && !vol_call_has(call, "template"))
      return vol_fail(error, VOL_ERROR_USAGE, _("--%s needs --template"), *name);

  g_autoptr(GArray) contrasts = parse_contrasts(call, error);

  return contrasts != NULL;
}

/* TemplateFlow's files have a tpl- entity. Of other names, the first word serves. */
static char *name_template(const VolCall *call) {
  const char *path = vol_call_get_text(call, "template");
  g_autofree char *name = g_path_get_basename(path);
  g_autofree char *given = g_strdup(vol_call_get_text(call, "space"))
                             ?: vol_bids_dup_entity(path, "tpl")
                             ?: g_strndup(name, strcspn(name, "_.-"));
  g_autofree char *label = vol_make_label(given);

  return *label ? g_steal_pointer(&label) : g_strdup("template");
}

/* Many templates' headers say "scanner". The results take their header from it, and must not pass
 * for scans that were never normalised. */
static VolVolume *load_template(VolStudy *study) {
  const char *path = vol_study_get_option(study, "template");
  g_autoptr(VolVolume) loaded = vol_study_load(study, path, VOL_KIND_VOLUME);

  if (!loaded || vol_volume_get_header(loaded)->space != VOL_SPACE_SCANNER)
    return g_steal_pointer(&loaded);

  VolHeader header = *vol_volume_get_header(loaded);

  header.space = VOL_SPACE_ALIGNED;

  VolVolume *template = vol_volume_with_header(loaded, &header);

  ((VolData *)template)->path = g_strdup(path);
  vol_data_set_sources(template, ((VolData *)loaded)->sources);
  return template;
}

static void clear_study(VolStudy *study) {
  g_clear_error(&study->error);
  g_array_unref(study->contrasts);
  g_array_unref(study->findings);
  vol_unref(study->template);
  g_free(study->template_name);
  vol_unref(study->atlas);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolStudy, clear_study)

static bool begin(VolStudy *study, GError **error) {
  g_array_set_clear_func(study->findings, clear_finding);
  study->template = load_template(study);
  study->template_name = study->template ? name_template(study->call) : NULL;
  study->atlas = vol_study_load(study, vol_study_get_option(study, "atlas"), VOL_KIND_VOLUME);
  if (study->template && !study->error)
    vol_require_one_frame(study->template, &study->error);
  vol_study_describe_dataset(study);
  if (!study->error)
    return true;
  g_propagate_error(error, g_steal_pointer(&study->error));
  return false;
}

static bool run(VolCall *call, GError **error) {
  VolSelection wanted = {vol_call_get_text(call, "subject"), vol_call_get_text(call, "session"),
                         vol_call_get_text(call, "task")};
  g_autoptr(GPtrArray) subjects =
    vol_layout_find_subjects(vol_call_get_text(call, "bids-dir"), &wanted, error);
  g_auto(VolStudy) study = {call, vol_call_get_job(call), .contrasts = parse_contrasts(call, NULL),
                            .findings = g_array_new(false, false, sizeof(VolFinding))};
  g_autoptr(GStrvBuilder) failed = g_strv_builder_new();

  if (!subjects || !begin(&study, error))
    return false;
  for (guint i = 0; i < subjects->len; i++) {
    const VolParticipant *subject = subjects->pdata[i];

    if (!vol_study_do_subject(&study, subject))
      g_strv_builder_add(failed, subject->name);
    if (!vol_job_check(study.job, error))
      return false;
  }

  g_auto(GStrv) names = g_strv_builder_end(failed);
  g_autofree char *list = g_strjoinv(", ", names);

  if (names[0])
    return vol_fail(error, VOL_ERROR_FAILED,
                    _("%u of %u subjects failed: %s. The warnings and the reports in %s say why"),
                    g_strv_length(names), subjects->len, list, vol_call_get_text(call, "output"));
  return vol_call_set_output(call, NULL, vol_findings_tabulate(study.findings, 0));
}

const VolOp vol_op_fmri = {
  .name = "fmri",
  .summary = N_("Take a BIDS study from raw runs to thresholded maps, with a report"),
  .description = N_(
    "For each subject: slice timing; motion correction, registration to the T1 and normalisation, "
    "in one interpolation; smoothing; a GLM with fixed effects across runs; a threshold and "
    "clusters. "
    "It writes BIDS derivatives and a report, sub-LABEL.html. If a subject fails, the others are "
    "still done, and the command then fails with its name."),
  .category = N_("fMRI"),
  .example = "vol fmri study --contrast 'face - house' -o derivatives",
  .params = params,
  .inputs = inputs,
  .outputs = outputs,
  .check = check,
  .run = run,
};
