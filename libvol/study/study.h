/* What the parts of `vol fmri` share. The chain is made of other operations, run one after another.
 * The first failure is kept in `error`; from then on every step does nothing and gives NULL, so a
 * chain reads straight down and is checked once. */
#pragma once

#include "core/base.h"
#include "fmri/sidecar.h"
#include "op/call.h"
#include "study/layout.h"

#include <vol/table.h>

typedef struct {
  char *label; /* letters and digits, for file names */
  char *weights;
} VolContrast;

/* A row of the summary. */
typedef struct {
  char *model;
  const VolContrast *contrast;
  int runs;
  int df;
  double threshold;
  int positive;
  int negative;
} VolFinding;

typedef struct {
  const VolCall *call;
  VolJob *job;
  GError *error;
  GArray *contrasts;
  GArray *findings;
  VolVolume *template; /* or NULL */
  char *template_name;
  VolVolume *atlas; /* or NULL */

  /* Of the subject in hand. */
  const VolParticipant *subject;
  GString *page;
  VolVolume *anatomy;        /* or NULL */
  VolVolume *shown_anatomy;  /* the same in the template's space, if there is one */
  VolTransform *to_template; /* from the anatomy */
} VolStudy;

/* A set of runs on its way through the chain. */
typedef struct {
  const VolRunSet *set;
  char *stem;           /* the start of its files' names, with their folder */
  const char *space;    /* NULL while results stay in the runs' own */
  char *space_entity;   /* "_space-T1w", or empty */
  VolVolume *reference; /* the first frame of the first run */
  VolTransform *to_target;
  VolVolume *grid; /* of the results */
  VolVolume *mean;
  VolVolume *mask;
  VolVolume *backdrop; /* what maps are shown over; borrowed */
  char *start_time;    /* what slice timing was corrected to, or NULL */
  GPtrArray *smoothed;
  GPtrArray *confounds;
} VolChain;

/* One run of a set. */
typedef struct {
  const char *path;
  char *stem; /* the start of its files' names, with their folder */
  VolVolume *raw;
  VolSidecar *sidecar;
  VolTiming timing;
  VolTable *motion;    /* or NULL */
  bool is_slice_timed; /* by the chain */
} VolRun;

/* steps.c */

/* Inputs and parameters that are NULL are left out. A NULL port is the next by position. */
typedef struct {
  const char *port;
  void *data;
} VolInput;

#define VOL_INPUTS(...) ((const VolInput[]){__VA_ARGS__, {""}})

VolCall *vol_study_plan(VolStudy *study, const char *name, const VolInput *inputs,
                        const char *const *arguments);

/* Takes a planned call, and gives it back if it ran. */
VolCall *vol_study_run(VolStudy *study, VolCall *call);

/* Both of those, and a reference to the first output. */
void *vol_study_apply(VolStudy *study, const char *name, const VolInput *inputs,
                      const char *const *arguments);

void *vol_study_load(VolStudy *study, const char *path, VolKind kinds);

/* Names are below the output folder, and folders are made as needed. */
char *vol_study_dup_path(VolStudy *study, const char *name);
void vol_study_save(VolStudy *study, void *data, const char *format, ...) G_GNUC_PRINTF(3, 4);
void vol_study_write(VolStudy *study, const char *text, const char *name);

static inline const char *vol_study_get_option(const VolStudy *study, const char *name) {
  return vol_call_get_text(study->call, name);
}

/* Among the arguments of a step: an option of the study's, under the same name. */
#define VOL_PASS_ON(name) name, vol_study_get_option(study, name)

/* Borrowed; NULL if the call is. */
static inline void *vol_output_of(const VolCall *call, const char *port) {
  return call ? vol_call_get_output(call, port) : NULL;
}

/* Letters and digits alone, as a BIDS label must be: "face - house" gives "faceMinusHouse". */
char *vol_make_label(const char *text);

/* subject.c: false if any of it failed, which has then been warned of. */
bool vol_study_do_subject(VolStudy *study, const VolParticipant *subject);

/* spaces.c */
void vol_study_place_anatomy(VolStudy *study);
void vol_study_place_runs(VolStudy *study, VolChain *chain);

/* The voxel axis along which there is one slice, or -1. */
int vol_find_flat_axis(const VolVolume *volume);

/* describe.c. `name` is that of the file to describe, without its extension. */
void vol_study_write_sidecar(VolStudy *study, VolRecord *record, const char *name);
void vol_study_describe_dataset(VolStudy *study);
void vol_study_describe_anatomy(VolStudy *study, const char *name);
void vol_study_describe_mask(VolStudy *study, const VolChain *chain, const char *name);
void vol_study_describe_run(VolStudy *study, const VolChain *chain, const VolRun *run,
                            const char *name);

/* prepare.c */
void vol_study_prepare_run(VolStudy *study, VolChain *chain, const char *path);

/* analyse.c */

/* Reads only the runs' headers. `problem` is set if the set's design lacks what the contrast names.
 */
void vol_study_try_contrast(VolStudy *study, const VolRunSet *set, const VolContrast *contrast,
                            GError **problem);
void vol_study_analyse(VolStudy *study, VolChain *chain, const VolContrast *contrast,
                       bool is_first);
