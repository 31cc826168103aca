/* A row with the control for one setting of the scene or of a layer (render/settings.h). */
#pragma once

#include "render/settings.h"
#include "session/session.h"

#include <adwaita.h>

/* What the slider spans. */
typedef enum {
  VOLSCOPE_SPAN_OWN,       /* the setting's useful range, or else its valid one */
  VOLSCOPE_SPAN_VALUES,    /* the layer's */
  VOLSCOPE_SPAN_NEGATIVES, /* those of them below zero */
  VOLSCOPE_SPAN_TURN,
  VOLSCOPE_SPAN_HALF_TURN,
  VOLSCOPE_SPAN_SCENE, /* distances from its middle */
} VolscopeSpan;

typedef struct {
  const char *name;
  const char *label; /* NULL takes the setting's */
  int part;          /* which number of a list, from 1; 0 is the whole setting */
  VolscopeSpan span;
  bool (*applies)(const VolScene *scene, const VolLayer *layer); /* NULL: always */
  bool of_base; /* a setting of the base, rather than of the selected layer */
} VolscopeSettingSpec;

#define VOLSCOPE_TYPE_SETTING_ROW (volscope_setting_row_get_type())
G_DECLARE_FINAL_TYPE(VolscopeSettingRow, volscope_setting_row, VOLSCOPE, SETTING_ROW, GtkListBoxRow)

GtkWidget *volscope_setting_row_new(VolscopeSession *session, const VolscopeSettingSpec *spec);

/* Shows the present value, or hides the row. Returns whether it is shown. */
bool volscope_setting_row_refresh(VolscopeSettingRow *self);
