/* The drop-down for a setting that is a choice, with a swatch beside each colour map. */
#pragma once

#include <gtk/gtk.h>
#include <vol/op.h>

GtkWidget *volscope_setting_choice_new(const VolParam *param);

/* The word of the selected choice. */
const char *volscope_setting_choice_get(GtkDropDown *drop_down);
