/* The subjects and scans of a BIDS folder. */
#pragma once

#include <vol/error.h>

/* Runs whose names differ only in run- and dir-. They share a reference frame and a model. */
typedef struct {
  char *name;      /* "sub-01_ses-2_task-faces" */
  char *folder;    /* "sub-01/ses-2/func" */
  GPtrArray *runs; /* their paths, in order */
} VolRunSet;

typedef struct {
  char *name;    /* "sub-01" */
  char *anatomy; /* the path of the first T1-weighted scan, or NULL */
  GPtrArray *sets;
} VolParticipant;

/* Labels between commas, with or without "sub-" and the like; NULL takes all. */
typedef struct {
  const char *subjects;
  const char *sessions;
  const char *tasks;
} VolSelection;

/* Fails if there is no run, or if a label matches nothing. */
GPtrArray *vol_layout_find_subjects(const char *root, const VolSelection *wanted, GError **error);

/* The file's name up to its last underscore: "sub-01_task-faces_run-1". */
char *vol_layout_dup_entities(const char *path);
