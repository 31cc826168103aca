/* The panel under the views for the tables, records and pictures that operations give. */
#pragma once

#include "session/session.h"

#include <adwaita.h>

#define VOLSCOPE_TYPE_RESULTS (volscope_results_get_type())
G_DECLARE_FINAL_TYPE(VolscopeResults, volscope_results, VOLSCOPE, RESULTS, GtkBox)

GtkWidget *volscope_results_new(VolscopeSession *session);
