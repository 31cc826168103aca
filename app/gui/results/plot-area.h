/* A plot of a table. A click or a drag on it activates an action with the nearest row. */
#pragma once

#include "render/plot/plot.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_PLOT_AREA (volscope_plot_area_get_type())
G_DECLARE_FINAL_TYPE(VolscopePlotArea, volscope_plot_area, VOLSCOPE, PLOT_AREA, GtkDrawingArea)

/* `action` is a static string, and takes an int64. */
void volscope_plot_area_set_action(VolscopePlotArea *self, const char *action);

/* Each replaces the other. A table that cannot be plotted shows the reason. */
void volscope_plot_area_show(VolscopePlotArea *self, VolTable *table,
                             const VolPlotOptions *options);
void volscope_plot_area_say(VolscopePlotArea *self, const char *message);

/* -1 marks none. */
void volscope_plot_area_mark(VolscopePlotArea *self, int64_t row);
