#include "window/panels.h"

#include "core/base.h"
#include "dialogs/import-dialog.h"
#include "dialogs/plugin-list.h"
#include "forms/palette.h"
#include "results/results.h"
#include "results/time-panel.h"
#include "settings/contrast.h"
#include "settings/transfer-editor.h"
#include "tools/brush.h"
#include "tools/easel-row.h"
#include "tools/gauge.h"

/* In the order of VolscopeGaugeKind, and of VolscopeTouch. */
static const VolscopeToolInfo gauges[] = {
  {"ruler", N_("Ruler"), "volscope-ruler-symbolic", "m"},
  {"angle", N_("Angle"), "volscope-angle-symbolic", "a"},
  {"profile", N_("Line Profile"), "volscope-profile-symbolic", "l"},
  {"region", N_("Region Statistics"), "volscope-region-symbolic", "s"},
};

static const VolscopeToolInfo brushes[] = {
  {"brush", N_("Brush"), "volscope-brush-symbolic", "b"},
  {"eraser", N_("Eraser"), "volscope-eraser-symbolic", "e"},
  {"fill", N_("Flood Fill"), "volscope-fill-symbolic", "f"},
};

static void add_tool(VolscopeWindow *window, VolscopeTool *tool, VolscopeToolInfo info,
                     GtkWidget *options) {
  info.label = _(info.label);
  info.options = options;
  volscope_window_add_tool(window, tool, &info);
}

static void add_tools(VolscopeWindow *window, VolscopeSession *session) {
  g_autoptr(VolscopeEasel) easel = volscope_easel_new(session);

  for (VolscopeGaugeKind kind = 0; kind < G_N_ELEMENTS(gauges); kind++) {
    GtkWidget *options;
    VolscopeTool *gauge = volscope_gauge_new(session, kind, &options);

    add_tool(window, gauge, gauges[kind], options);
  }
  for (VolscopeTouch touch = 0; touch < G_N_ELEMENTS(brushes); touch++)
    add_tool(window, volscope_brush_new(easel, touch), brushes[touch],
             volscope_easel_row_new(easel, touch));
}

static void on_import(VolscopeSession *session, const char *path, const char *reason,
                      GtkWindow *window) {
  volscope_import_dialog_show(window, session, path);
}

static void on_edit(VolscopeSession *session, VolNode *node, GtkWidget *palette) {
  volscope_window_reveal(VOLSCOPE_WINDOW(gtk_widget_get_root(palette)), VOLSCOPE_PLACE_OPERATIONS);
  volscope_palette_edit(VOLSCOPE_PALETTE(palette), node);
}

void volscope_panels_install(VolscopeWindow *window) {
  VolscopeSession *session = volscope_window_get_session(window);
  GtkWidget *palette = GTK_WIDGET(volscope_palette_new(session));

  volscope_window_place(window, VOLSCOPE_PLACE_OPERATIONS, palette);
  volscope_window_place(window, VOLSCOPE_PLACE_HISTOGRAM, volscope_contrast_new(session));
  volscope_window_place(window, VOLSCOPE_PLACE_TRANSFER, volscope_transfer_editor_new(session));
  volscope_window_place(window, VOLSCOPE_PLACE_BOTTOM, volscope_time_panel_new(session));
  volscope_window_place(window, VOLSCOPE_PLACE_BOTTOM, volscope_results_new(session));
  add_tools(window, session);
  volscope_plugin_list_install(window, VOLSCOPE_PALETTE(palette));

  g_signal_connect_object(session, "import", G_CALLBACK(on_import), window, 0);
  g_signal_connect_object(session, "edit", G_CALLBACK(on_edit), palette, 0);
}
