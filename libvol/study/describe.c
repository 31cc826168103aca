/* The JSON files that BIDS asks of derivatives. */
#include "fmri/bids.h"
#include "io/json.h"
#include "io/text-file.h"
#include "model/data.h"
#include "model/table.h"
#include "study/study.h"

enum { LARGEST_TEXT = 1 << 26 };

/* BIDS wants this in the name of the folder, as in derivatives/volscope. */
#define PIPELINE "volscope"

/* A URI holds nothing that JSON must escape. */
#define DESCRIPTION                                                                                \
  "{\n"                                                                                            \
  "  \"Name\": \"Volscope fMRI results\",\n"                                                       \
  "  \"BIDSVersion\": \"1.9.0\",\n"                                                                \
  "  \"DatasetType\": \"derivative\",\n"                                                           \
  "  \"GeneratedBy\": [{\"Name\": \"" PIPELINE "\", \"Version\": \"" VOL_VERSION "\"}],\n"         \
  "  \"DatasetLinks\": {\"raw\": \"%s\"}\n"                                                        \
  "}\n"

/* The kinds of file that BIDS has yet to standardise, and our histories. */
static const char IGNORED[] =
  "*.html\nfigures/\n*_xfm.*\n*_boldref.*\n*_boldmap.*\n*_timeseries.*\n"
  "*_design.*\n*_statmap.*\n*_clusters.*\n*.vol\n";

static char *make_file_uri(const char *path) {
  g_autofree char *absolute = realpath(path, NULL) ?: g_canonicalize_filename(path, NULL);

  return g_filename_to_uri(absolute, NULL, NULL);
}

/* Of a file in the study's folder. */
static char *make_raw_uri(const VolStudy *study, const char *path) {
  g_autofree char *root = g_build_filename(vol_study_get_option(study, "bids-dir"), "/", NULL);
  g_autofree char *inner = g_uri_escape_string(path + strlen(root), "/+", false);

  return g_strconcat("bids:raw:", inner, NULL);
}

/* The folder may hold earlier results of ours, but no other data set. */
void vol_study_describe_dataset(VolStudy *study) {
  const char *output = vol_study_get_option(study, "output");
  g_autofree char *path = vol_study_dup_path(study, "dataset_description.json");
  g_autofree char *from = make_file_uri(vol_study_get_option(study, "bids-dir"));
  g_autofree char *to = make_file_uri(output);
  g_autofree char *description = g_strdup_printf(DESCRIPTION, from);
  g_autofree char *old = NULL;

  if (path && g_file_test(path, G_FILE_TEST_IS_REGULAR))
    g_file_get_contents(path, &old, NULL, NULL);
  if (path && (g_str_equal(from, to) || (old && !strstr(old, "\"" PIPELINE "\""))))
    vol_fail(&study->error, VOL_ERROR_USAGE,
             _("%s holds another data set. Give -o a folder of its own, such as "
               "derivatives/volscope"),
             output);

  vol_study_write(study, description, "dataset_description.json");
  vol_study_write(study, IGNORED, ".bidsignore");
}

/* A sidecar describes a result, and needs no history file of its own. */
void vol_study_write_sidecar(VolStudy *study, VolRecord *record, const char *name) {
  g_autofree char *file = g_strconcat(name, ".json", NULL);
  g_autoptr(GString) json = g_string_new(NULL);

  vol_json_append_data(json, record);
  vol_study_write(study, g_string_append_c(json, '\n')->str, file);
}

/* The label of a space need not be one that BIDS knows, so the file that defines it is named. */
static VolRecord *describe_image(const VolStudy *study, const char *source, const char *space) {
  VolRecord *record = vol_record_new();
  g_autofree char *uri = make_raw_uri(study, source);
  g_autofree char *reference = !space            ? NULL
                               : study->template ? make_file_uri(vol_data_get_path(study->template))
                                                 : make_raw_uri(study, study->subject->anatomy);

  vol_record_set(record, "Sources", g_variant_new_strv(VOL_ARGS(uri), 1));
  if (reference)
    vol_record_set_text(record, "SpatialReference", reference);
  return record;
}

void vol_study_describe_anatomy(VolStudy *study, const char *name) {
  g_autoptr(VolRecord) record =
    describe_image(study, study->subject->anatomy, study->template_name);

  vol_record_set(record, "SkullStripped", g_variant_new_boolean(false));
  vol_study_write_sidecar(study, record, name);
}

void vol_study_describe_mask(VolStudy *study, const VolChain *chain, const char *name) {
  g_autoptr(VolRecord) record = describe_image(study, chain->set->runs->pdata[0], chain->space);

  vol_record_set_text(record, "Type", "Brain");
  vol_study_write_sidecar(study, record, name);
}

static void set_times(VolRecord *record, const char *key, const GArray *times) {
  vol_record_set_reals(record, key, (const double *)times->data, (int)times->len);
}

/* Slice times mean nothing on another grid, so the time that they give the model is kept. */
static void add_timing(VolRecord *record, const VolChain *chain, const VolRun *run) {
  const VolSidecar *raw = run->sidecar;

  if (run->timing.is_even)
    vol_record_set_real(record, "RepetitionTime", run->timing.tr);
  else
    set_times(record, "VolumeTiming", raw->frame_times);

  vol_record_set(record, "SliceTimingCorrected",
                 g_variant_new_boolean(run->is_slice_timed || raw->is_slice_timed));
  vol_record_set_real(record, "StartTime",
                      run->is_slice_timed ? g_ascii_strtod(chain->start_time, NULL)
                                          : vol_sidecar_find_start(raw, run->timing.tr));
  if (run->is_slice_timed || !raw->slice_times || chain->space)
    return;
  set_times(record, "SliceTiming", raw->slice_times);
  if (raw->slice_direction)
    vol_record_set_text(record, "SliceEncodingDirection", raw->slice_direction);
}

static void copy_events(VolStudy *study, const VolRun *run) {
  g_autofree char *path = study->error ? NULL : vol_bids_find(run->path, "events.tsv");
  g_autofree char *text =
    path ? vol_text_file_load(path, LARGEST_TEXT, study->job, &study->error) : NULL;
  g_autofree char *name = g_strconcat(run->stem, "_events.tsv", NULL);

  if (text)
    vol_study_write(study, text, name);
  else if (path)
    g_prefix_error(&study->error, "%s: ", path);
}

/* With its timing and its events beside it, the saved run serves `glm` as it is. */
void vol_study_describe_run(VolStudy *study, const VolChain *chain, const VolRun *run,
                            const char *name) {
  g_autoptr(VolRecord) record = describe_image(study, run->path, chain->space);
  g_autofree char *label = vol_bids_dup_entity(run->path, "task");
  g_autofree char *task = g_utf8_make_valid(label ?: "", -1);

  vol_record_set_text(record, "TaskName", task);
  vol_record_set(record, "SkullStripped", g_variant_new_boolean(false));
  add_timing(record, chain, run);
  vol_study_write_sidecar(study, record, name);
  copy_events(study, run);
}
