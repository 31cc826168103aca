/* The pictures of the report. Each is also saved in the subject's folder of figures. */
#include "core/text.h"
#include "measure/distribution.h"
#include "model/data.h"
#include "model/header.h"
#include "model/table.h"
#include "study/page.h"

#define PLOT_LOOK "size", "900x380", "font-size", "22"

/* Runs a planned call that gives a picture. */
static void show(VolStudy *study, VolCall *call, const char *name, const char *kind,
                 const char *caption) {
  if (!call)
    return;

  g_autoptr(VolCall) drawn = vol_study_run(study, call);
  VolImage *image = vol_output_of(drawn, NULL);
  g_autofree char *bytes = NULL;
  gsize length;

  if (!image && !g_error_matches(study->error, VOL_ERROR, VOL_ERROR_CANCELLED)) {
    vol_job_warn(study->job, _("The report lacks a picture: %s"), study->error->message);
    g_clear_error(&study->error);
    return;
  }

  vol_study_save(study, image, "%s/figures/%s_desc-%s.png", study->subject->name, name, kind);
  if (study->error ||
      !g_file_get_contents(vol_data_get_path(image), &bytes, &length, &study->error))
    return;

  g_autofree char *encoded = g_base64_encode((guchar *)bytes, length);

  vol_page_add(study->page,
               "<figure class=\"%s\"><img alt=\"%s\" src=\"data:image/png;base64,%s\">\n"
               "<figcaption>%s</figcaption></figure>\n",
               kind, caption, encoded, caption);
}

void vol_show_fit(VolStudy *study, const char *name, VolVolume *moved, VolVolume *fixed,
                  const char *caption) {
  show(study,
       vol_study_plan(study, "render", VOL_INPUTS({NULL, moved}, {NULL, fixed}),
                      VOL_ARGS("compare", "edges", "size", "1100x400", "crosshair", "false",
                               "color-bar", "false")),
       name, "registration", caption);
}

/* A single slice is shown as it is, and anything thicker as `view`. */
static const char *choose_view(const VolVolume *volume, const char *view) {
  int flat = volume ? vol_find_flat_axis(volume) : -1;
  int world_axis[3];
  int sense[3];

  if (flat < 0)
    return view;
  vol_header_match_axes(vol_volume_get_header(volume), world_axis, sense);
  return (const char *[]){"sagittal", "coronal", "axial"}[world_axis[flat]];
}

void vol_show_quality(VolStudy *study, const VolChain *chain, VolVolume *tsnr) {
  show(study,
       vol_study_plan(study, "render", VOL_INPUTS({NULL, tsnr}, {NULL, chain->mask}),
                      VOL_ARGS("view", choose_view(tsnr, "ortho"), "align", "grid", "size",
                               "1100x400", "crosshair", "false", "colormap", "viridis:", "name",
                               "tSNR:", "outline", "true")),
       chain->set->name, "tsnr",
       _("Temporal signal-to-noise ratio of the first run, with the outline of the brain mask"));
}

static void show_plot(VolStudy *study, const char *name, const char *kind, VolTable *table,
                      const char *columns, const char *unit, const char *caption) {
  show(study,
       vol_study_plan(study, "plot", VOL_INPUTS({NULL, table}),
                      VOL_ARGS("x", "frame", "y", columns, "y-label", unit, PLOT_LOOK)),
       name, kind, caption);
}

/* The confounds as they are plotted: with frame numbers, and turns in degrees. */
static VolTable *make_readable(const VolTable *confounds) {
  int64_t rows = vol_table_count_rows(confounds);
  VolTable *table = vol_table_new(rows);
  int64_t *frames = vol_table_add_ints(table, "frame");

  for (int column = 0; column < vol_table_count_columns(confounds); column++) {
    const char *name = vol_table_get_name(confounds, column);
    double *values = vol_table_add_reals(table, name);
    double factor = g_str_has_prefix(name, "rot_") ? 180 / M_PI : 1;

    for (int64_t row = 0; row < rows; row++) {
      frames[row] = row;
      values[row] = factor * vol_table_get_real(confounds, row, column);
    }
  }
  return table;
}

static void describe_motion(GString *page, const VolTable *confounds, int column) {
  int64_t rows = vol_table_count_rows(confounds);
  double sum = 0;
  double most = 0;

  for (int64_t row = 1; row < rows; row++) {
    sum += vol_table_get_real(confounds, row, column);
    most = fmax(most, vol_table_get_real(confounds, row, column));
  }
  vol_page_add(page, _("; framewise displacement %.2f mm on average, %.2f mm at most"),
               sum / (double)(rows - 1), most);
}

void vol_show_run(VolStudy *study, const VolChain *chain, const char *name, VolVolume *run,
                  VolTable *confounds) {
  if (study->error)
    return;

  g_autoptr(VolTable) table = make_readable(confounds);
  int displacement = vol_table_find_column(table, "framewise_displacement");

  vol_page_add(study->page,
               "<details%s><summary><b>%s</b>: ", chain->smoothed->len == 0 ? " open" : "", name);
  vol_page_add(study->page, _("%d frames"), (int)vol_table_count_rows(table));
  if (displacement >= 0)
    describe_motion(study->page, table, displacement);
  vol_page_add(study->page, "</summary>\n<div class=\"pair\">\n");
  if (displacement >= 0) {
    show_plot(study, name, "translation", table, "trans_x,trans_y,trans_z", _("mm"),
              _("Head motion: translation from the reference frame"));
    show_plot(study, name, "rotation", table, "rot_x,rot_y,rot_z", _("degrees"),
              _("Head motion: rotation from the reference frame"));
    show_plot(study, name, "displacement", table, "framewise_displacement", _("mm"),
              _("Framewise displacement"));
  }
  /* xgettext:no-c-format */
  show_plot(study, name, "dvars", table, "dvars_percent", _("% of the mean"),
            _("DVARS: the change from one frame to the next"));
  vol_page_add(study->page, "</div>\n");
  show(study,
       vol_study_plan(study, "plot-carpet", VOL_INPUTS({NULL, run}, {"mask", chain->mask}), NULL),
       name, "carpet",
       _("Carpet plot: brain voxels as rows, and time across. Upright bands are artefacts"));
  vol_page_add(study->page, "</details>\n");
}

void vol_show_design(VolStudy *study, const VolChain *chain, const VolTable *design) {
  vol_page_add(study->page, "<h3>%s</h3>\n", _("Design"));
  show(study, vol_study_plan(study, "plot-design", VOL_INPUTS({NULL, (void *)design}), NULL),
       chain->set->name, "design",
       _("The design matrix, with time running down. Each run is fitted by itself"));
}

static char *locate_peak(const VolTable *clusters) {
  int x = vol_table_find_column(clusters, "x");

  return g_strdup_printf("%s,%s,%s", vol_format_real(vol_table_get_real(clusters, 0, x)).text,
                         vol_format_real(vol_table_get_real(clusters, 0, x + 1)).text,
                         vol_format_real(vol_table_get_real(clusters, 0, x + 2)).text);
}

/* So that no slice of a mosaic is spent on scalp or air. */
static VolVolume *crop_to_brain(VolStudy *study, const VolChain *chain, VolVolume *volume) {
  g_autoptr(VolVolume) mask =
    vol_study_apply(study, "resample", VOL_INPUTS({NULL, chain->mask}, {"like", volume}), NULL);

  return vol_study_apply(study, "crop", VOL_INPUTS({NULL, volume}, {"mask", mask}),
                         VOL_ARGS("margin", "3"));
}

static VolCall *plan_map(VolStudy *study, VolVolume *backdrop, VolVolume *map, const char *window,
                         const char *view, const char *size, const char *cursor) {
  return vol_study_plan(study, "render", VOL_INPUTS({NULL, backdrop}, {NULL, map}),
                        VOL_ARGS("view", choose_view(map, view), "align", "grid", "size", size,
                                 "cursor", cursor, "crosshair", cursor ? "true" : "false", "window",
                                 window, "name", "z", "negative-colormap", "cool"));
}

void vol_show_map(VolStudy *study, const VolChain *chain, const char *label, VolVolume *map,
                  double threshold, const VolTable *clusters) {
  VolSummary summary;

  if (study->error || !vol_measure_finite(map, NULL, &summary, study->job, &study->error))
    return;

  g_autofree char *name = g_strdup_printf("%s_contrast-%s", chain->set->name, label);
  g_autofree char *window =
    g_strdup_printf("%s,%s", vol_format_real(threshold).text,
                    vol_format_real(fmax(fmax(summary.max, -summary.min), threshold + 1)).text);
  g_autofree char *peak = vol_table_count_rows(clusters) > 0 ? locate_peak(clusters) : NULL;
  bool is_flat = vol_find_flat_axis(map) >= 0;
  g_autoptr(VolVolume) brain = crop_to_brain(study, chain, chain->backdrop);
  g_autoptr(VolVolume) part = crop_to_brain(study, chain, map);

  show(study,
       plan_map(study, brain, part, window, "mosaic", is_flat ? "1100x480" : "1100x700", NULL),
       name, "map", threshold > 0 ? _("The thresholded z map") : _("The z map, with no threshold"));
  if (peak && !is_flat)
    show(study, plan_map(study, chain->backdrop, map, window, "ortho", "1100x400", peak), name,
         "peak", _("Slices through the strongest peak"));
}
