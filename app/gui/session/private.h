/* What the files of the session share. */
#pragma once

#include "recipe/document/change.h"
#include "session/session.h"

typedef struct VolscopeWork VolscopeWork;

/* A piece of work. Only `run` is off the main thread; `begin` and `finish` are optional. */
struct VolscopeWork {
  char *title;
  bool (*begin)(VolscopeWork *work, GError **error);
  bool (*run)(VolscopeWork *work, GError **error);
  void (*finish)(VolscopeWork *work, const GError *error);
  bool writes;

  /* The arguments and results of all kinds of work. It owns them. */
  char *path;
  char **words;
  char *text;
  uint64_t layer;
  uint64_t version;
  int number;
  bool is_in_place;
  bool is_recovery;
  bool replaces_input;
  int size[2];
  void *data;
  VolNode *node;
  VolChange *change;
  VolDocument *document;

  /* The queue's own. */
  VolscopeSession *session;
  VolJob *job;
  GPtrArray *warnings;
  int permille;
};

struct _VolscopeSession {
  GObject parent;
  VolDocument *document;
  uint64_t selected;
  VolConvention convention; /* as it was last seen */
  GQueue queue;             /* of VolscopeWork; the first is in progress */
  GPtrArray *preview;       /* of VolLayer */
  uint64_t previewed;       /* the layer that the preview stands for, or 0 */
};

/* Copies the struct, and takes what it holds. */
void volscope_session_enqueue(VolscopeSession *self, const VolscopeWork *template);

/* For a layer that has just been added. */
void volscope_session_choose_look(VolscopeSession *self, VolLayer *layer);

/* After the document's layers have changed. `layer`, if not NULL, becomes the selection. */
void volscope_session_refresh(VolscopeSession *self, VolLayer *layer);
