/* The measuring tools. Each leaves marks in the slices, whose points can be dragged again. */
#pragma once

#include "session/session.h"
#include "tools/tool.h"

typedef enum {
  VOLSCOPE_GAUGE_RULER,
  VOLSCOPE_GAUGE_ANGLE,
  VOLSCOPE_GAUGE_PROFILE,
  VOLSCOPE_GAUGE_REGION,
} VolscopeGaugeKind;

#define VOLSCOPE_TYPE_GAUGE (volscope_gauge_get_type())
G_DECLARE_FINAL_TYPE(VolscopeGauge, volscope_gauge, VOLSCOPE, GAUGE, GObject)

/* `options` is given a new row, with a hint or the last reading, and a button to clear. */
VolscopeTool *volscope_gauge_new(VolscopeSession *session, VolscopeGaugeKind kind,
                                 GtkWidget **options);
