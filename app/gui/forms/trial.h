/* A worker's task that previews a call. Inputs that are files are read when it runs. */
#pragma once

#include "forms/input.h"
#include "op/preview.h"

typedef struct {
  VolCall *call;
  GArray *sources;
  VolPreview preview;
} VolscopeTrial;

/* What the slice views show. */
VolGaze volscope_find_gaze(const VolScene *scene);

/* Takes the call. */
VolscopeTrial *volscope_trial_new(VolCall *call, const VolGaze *gaze);
void volscope_trial_free(void *task);

/* Adds what the row has chosen, if anything. */
void volscope_trial_add_input(VolscopeTrial *trial, VolscopeInput *input);

bool volscope_trial_run(void *task, VolJob *job, GError **error);
