#include "targets.h"

#include "batch/parts.h"
#include "batch/roster.h"
#include "bundle.h"
#include "dcm/model.h"
#include "fmri/design/design.h"
#include "io/formats.h"
#include "io/history.h"
#include "op/call.h"
#include "recipe/document/scene-file.h"
#include "render/lookup.h"
#include "use.h"
#include "world/palette.h"
#include "world/volworld/file.h"

#include <vol/vol.h>

enum { BUDGET = 64 << 20 };

typedef struct {
  const char *name;
  void (*run)(char **files, VolJob *job, GError **error);
  const char *formats; /* an input that another format claims is left to that one's target */
} Target;

static const Target *target;

static char *read_text(const char *path) {
  char *text = NULL;

  return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* The file "options" holds names and values in turn, one to a line. */
static char **read_options(void) {
  g_autofree char *text = read_text("options");
  char **words = g_strsplit(text, "\n", -1);
  guint count = g_strv_length(words);

  if (count % 2 == 1)
    g_clear_pointer(&words[count - 1], g_free);
  return words;
}

static void load(const char *path, VolKind kinds, VolJob *job, GError **error) {
  g_auto(GStrv) words = read_options();
  const char *const *options = (const char *const *)words;
  const VolFormat *format = vol_format_for_reading(path, kinds, options, job, error);

  if (!format)
    return;
  if (!strstr(target->formats, format->name)) {
    vol_fail(error, VOL_ERROR_FORMAT, "%s is left to another target", format->name);
    return;
  }

  g_autoptr(VolData) data = vol_load(path, kinds, options, job, error);

  g_assert(!data != !*error);
  use_data(data);
}

static void load_file(char **files, VolJob *job, GError **error) {
  load(files[0], VOL_KIND_ANY, job, error);
}

static void load_points(char **files, VolJob *job, GError **error) {
  load(files[0], VOL_KIND_POINTS, job, error);
}

static void load_transform(char **files, VolJob *job, GError **error) {
  load(files[0], VOL_KIND_TRANSFORM, job, error);
}

static void load_folder(char **files, VolJob *job, GError **error) {
  load(".", VOL_KIND_ANY, job, error);
}

static bool add_regions(VolWorldDraft *draft, char **files, GError **error) {
  for (int64_t i = 0; files[i]; i++) {
    char *bytes;
    size_t length;

    g_assert(g_file_get_contents(files[i], &bytes, &length, NULL));

    g_autoptr(GBytes) packed = g_bytes_new_take(bytes, length);

    if (!vol_world_draft_add(draft, &(VolRegionRow){{{i * VOL_REGION_SIZE}}, packed}, error))
      return false;
  }
  return true;
}

/* A palette must be full, and would take most of the mutations: "others" stands for all but one. */
static char *read_settings(const char *path) {
  g_autofree char *text = read_text(path);
  g_autoptr(GString) others = g_string_new(NULL);
  GString *settings = g_string_new(text);

  for (int i = 1; i < VOL_MATERIALS; i++)
    g_string_append(others, ",{\"color\":[0,0,0,0],\"emission\":0,\"reflectance\":0}");
  g_string_replace(settings, ",\"others\"", others->str, 1);
  return g_string_free(settings, false);
}

/* Loose settings and regions are put into a sound database, so that SQLite refuses none of them. */
static void assemble_world(char **files, const char *path, VolJob *job) {
  g_autofree char *settings = read_settings(files[0]);
  g_autoptr(VolOutput) output = vol_output_open(path, job, NULL);
  g_autoptr(VolWorldDraft) draft = vol_world_draft_new(output, NULL);

  g_assert(add_regions(draft, files + 1, NULL) && vol_world_draft_finish(draft, settings, NULL) &&
           vol_output_commit(output, NULL));
}

static void load_world(char **files, VolJob *job, GError **error) {
  bool is_loose = g_str_equal(files[0], "settings");

  if (is_loose)
    assemble_world(files, "_.volworld", job);
  load(is_loose ? "_.volworld" : files[0], VOL_KIND_ANY, job, error);
}

static void load_roster(const char *path, VolJob *job) {
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  g_auto(VolArguments) patterns = vol_arguments_make();
  g_auto(VolRoster) roster = {0};

  g_assert(vol_recipe_add_text(recipe, "stats", NULL));
  if (vol_roster_load(&roster, path, recipe, &patterns, job, NULL))
    vol_unref(vol_roster_dup_columns(&roster));
}

static void load_lookup(const char *path, GError **error) {
  g_autoptr(VolLookup) lookup = vol_lookup_load(path, error);

  for (int label = -1; lookup && label < 4; label++) {
    g_assert(g_utf8_validate(vol_lookup_get_name(lookup, label) ?: "", -1, NULL));
    vol_lookup_get_colour(lookup, label);
  }
}

static void load_table(char **files, VolJob *job, GError **error) {
  if (g_str_has_prefix(files[0], "lookup")) {
    load_lookup(files[0], error);
    return;
  }
  load(files[0], VOL_KIND_TABLE, job, error);
  load_roster(files[0], job);
}

static VolVolume *make_run(VolType type, VolJob *job) {
  VolHeader header = vol_header_make(type, 2, 2, 2);
  void *voxels;

  return vol_volume_new(&header, &voxels, job, NULL);
}

static void load_bids(char **files, VolJob *job, GError **error) {
  g_autoptr(VolSidecar) sidecar = vol_bids_load_sidecar("sub-1_task-a_bold.nii", job, NULL);
  g_autoptr(VolTable) table = vol_load(files[0], VOL_KIND_TABLE, NULL, job, error);
  g_autoptr(VolVolume) run = make_run(VOL_FLOAT32, job);
  g_autoptr(VolCall) call = vol_call_new(vol_op_find("glm", NULL));

  if (sidecar)
    vol_sidecar_find_start(sidecar, 2);
  if (!table)
    return;
  call->job = job;
  g_assert(vol_call_add_input(call, NULL, run, NULL));
  g_assert(vol_call_add_input(call, "events", table, NULL));

  g_autoptr(VolEvents) events = vol_call_find_events(call, 0, error);
  g_autoptr(VolDesign) design = vol_design_new(10);
  VolTiming timing = {2, (double[]){0, 2, 4, 6, 8, 10, 12, 14, 16, 18}, .is_even = true};

  if (events)
    vol_design_add_events(design, events, VOL_HRF_CANONICAL, &timing, 0, job, error);
}

static void calculate(char **files, VolJob *job, GError **error) {
  g_autofree char *text = read_text(files[0]);
  g_autoptr(VolCall) call = vol_call_new(vol_op_find("calc", NULL));
  g_autoptr(VolVolume) a = make_run(VOL_INT64, job);
  g_autoptr(VolVolume) b = make_run(VOL_UINT8, job);

  g_assert(vol_call_add_input(call, NULL, a, NULL) && vol_call_add_input(call, NULL, b, NULL));
  if (vol_call_set(call, "expression", text, error) && vol_call_run(call, job, error))
    use_data(vol_call_get_output(call, NULL));
}

static void parse_contrast(const char *path, GError **error) {
  g_autofree char *text = read_text(path);
  g_autoptr(VolDesign) design = vol_design_new(4);

  for (const char *const *name = VOL_ARGS("a", "b", "face", "2-back", "left hand"); *name; name++)
    vol_design_add(design, *name);
  g_free(vol_design_parse_contrast(design, text, error));
}

static void load_models(char **files, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) regions = vol_strings_new();
  g_autoptr(GPtrArray) signals = vol_strings_new();

  vol_pairs_add(regions, "early", "late");
  vol_pairs_add(regions, "Left-V1", "Région 3, superior");
  vol_pairs_add(signals, "face", "house");

  g_autoptr(VolDcmFamily) family = vol_dcm_family_load(files[0], regions, signals, job, error);

  g_assert(!family != !*error);
}

static void load_design(char **files, VolJob *job, GError **error) {
  if (g_str_equal(files[0], "contrast"))
    parse_contrast(files[0], error);
  else if (g_str_equal(files[0], "models.txt"))
    load_models(files, job, error);
  else
    load_bids(files, job, error);
}

/* A recipe is bound and checked, and never run. */
static void check_recipe(const char *text, GError **error) {
  g_autoptr(VolRecipe) recipe = vol_recipe_new();
  g_auto(VolArguments) arguments = vol_arguments_make();
  g_autofree char *line = read_text("arguments");
  g_auto(GStrv) words = g_strsplit(line, " ", -1);

  if (vol_recipe_add_text(recipe, text, error) &&
      vol_recipe_sort_words(recipe, (const char *const *)words, NULL, &arguments, error) &&
      vol_recipe_bind(recipe, &arguments, error) && vol_recipe_check(recipe, 0, error)) {
    VolRecipeFiles files = vol_recipe_list_files(recipe);

    vol_recipe_files_clear(&files);
  }
}

static void load_history(const char *path, VolJob *job, GError **error) {
  g_autofree char *history = vol_history_load(path, job, error);
  g_autoptr(VolRecord) record = history ? vol_history_describe(history) : NULL;

  use_data(record);
  if (history)
    check_recipe(history, NULL);
}

static void load_plan(const char *path, GError **error) {
  g_autoptr(GPtrArray) settings = vol_strings_new();

  vol_pairs_add(settings, "task", "0");

  g_autoptr(VolCohort) cohort = vol_cohort_load(path, settings, error);

  use_data(cohort ? cohort->columns : NULL);
}

static void load_recipe(char **files, VolJob *job, GError **error) {
  if (g_str_equal(files[0], "plan")) {
    load_plan(files[0], error);
  } else if (g_str_has_suffix(files[0], ".vol")) {
    g_autofree char *text = vol_recipe_load_text(files[0], error);

    if (text)
      check_recipe(text, error);
  } else {
    load_history(files[0], job, error);
  }
}

/* Opening a scene runs its steps, so these are kept to quick ones, on files of its own folder. */
static bool is_tame(const char *path) {
  g_autofree char *text = read_text(path);

  for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
    if (slash == text || !(g_ascii_isdigit(slash[-1]) || slash[-1] == '.'))
      return false;
  for (const char *run = text; (run = strstr(run, "run")); run++)
    if (!g_str_has_prefix(run, "run=read ") && !g_str_has_prefix(run, "run=threshold "))
      return false;
  return !strstr(text, "..") && !strchr(text, '\\');
}

static void load_scene(char **files, VolJob *job, GError **error) {
  g_autoptr(VolDocument) document =
    is_tame(files[0]) ? vol_scene_file_load(files[0], job, error) : NULL;

  if (document)
    g_free(vol_scene_file_format(document, NULL, error));
}

static const Target targets[] = {
  {"nifti", load_file, "nifti"},
  {"nrrd", load_file, "nrrd"},
  {"metaimage", load_file, "metaimage"},
  {"plain", load_file, "mgh mrc npy raw"},
  {"tiff", load_file, "tiff png-slice"},
  {"folder", load_folder, "dicom slices"},
  {"segy", load_file, "segy"},
  {"hdf5", load_file, "hdf5 minc"},
  {"ply", load_file, "ply stl"},
  {"obj", load_file, "obj"},
  {"gltf", load_file, "gltf"},
  {"gifti", load_file, "gifti"},
  {"points", load_points, "las xyz cloud-csv"},
  {"vox", load_file, "vox"},
  {"world", load_world, "volworld volzones"},
  {"table", load_table, "csv tsv"},
  {"transform", load_transform, "world-affine world-warp fsl-affine itk-affine ants-affine"},
  {"design", load_design},
  {"expression", calculate},
  {"recipe", load_recipe},
  {"scene", load_scene},
};

static void check_warning(const char *message, void *data) {
  g_assert(strlen(message) > 0);
}

void targets_init(void) {
  /* GLib warns of an error that is set twice. */
  g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
  g_setenv("VOL_UNPACK_LIMIT", "16M", true);
  vol_init();
  bundle_enter_scratch();
}

void targets_run(const char *name, const uint8_t *bytes, size_t length, GError **error) {
  g_auto(GStrv) files = bundle_unpack(bytes, length);
  g_autoptr(VolJob) job = vol_job_new();

  for (target = targets; g_strcmp0(target->name, name) != 0; target++)
    if (target == &targets[G_N_ELEMENTS(targets) - 1])
      g_error("There is no target '%s'", name);

  vol_job_set_threads(job, 1);
  vol_job_set_memory(job, BUDGET);
  vol_job_on_warning(job, check_warning, NULL);
  if (files[0])
    target->run(files, job, error);
}
