/* What one window shows and does: a document, its scene, the selection, and the work in progress.
 * Widgets share nothing but a session. Everything here is for the main thread. */
#pragma once

#include "recipe/document/document.h"

#include <gio/gio.h>

/* Signals:
 *   changed (VolscopeChange what)
 *   message (const char *text, gboolean is_error)    an error or a warning
 *   note    (const char *text)                       what is worth only a moment's notice
 *   saved   (const char *path)                       a file was written
 *   result  (VolData *data, const char *title)       an output that is no layer: a table, a picture
 *   import  (const char *path)                       a file needs reading options. Answer with
 *                                                    volscope_session_open()
 *   used    (const char *path)                       a file was opened, or a scene was saved
 *   edit    (VolNode *node)                          the user wants to change an earlier step.
 *                                                    Answer with volscope_session_revise() */
#define VOLSCOPE_TYPE_SESSION (volscope_session_get_type())
G_DECLARE_FINAL_TYPE(VolscopeSession, volscope_session, VOLSCOPE, SESSION, GObject)

typedef enum {
  VOLSCOPE_CHANGE_LAYERS = 1 << 0,    /* which there are, or their data: keep no VolLayer past it */
  VOLSCOPE_CHANGE_SELECTION = 1 << 1, /* also sent with every change of the layers */
  VOLSCOPE_CHANGE_STYLE = 1 << 2,     /* a layer's settings */
  VOLSCOPE_CHANGE_SCENE = 1 << 3,     /* the scene's own settings, such as clip planes */
  VOLSCOPE_CHANGE_CURSOR = 1 << 4,
  VOLSCOPE_CHANGE_FRAME = 1 << 5,
  VOLSCOPE_CHANGE_PREVIEW = 1 << 6,
  VOLSCOPE_CHANGE_OVERLAY = 1 << 7, /* only what a tool draws */
  VOLSCOPE_CHANGE_HISTORY = 1 << 8,
  VOLSCOPE_CHANGE_BUSY = 1 << 9,    /* work began or ended */
  VOLSCOPE_CHANGE_CAMERA = 1 << 10, /* zoom, pan or orbit */
  VOLSCOPE_CHANGE_EYE = 1 << 11,    /* only where a world is seen from */
} VolscopeChange;

/* Where a step's result goes. */
typedef enum { VOLSCOPE_REPLACE_LAYER, VOLSCOPE_NEW_LAYER } VolscopePlacement;

VolscopeSession *volscope_session_new(void);

/* Another takes its place when a scene is loaded, with VOLSCOPE_CHANGE_LAYERS. */
VolDocument *volscope_session_get_document(VolscopeSession *self);

/* Change its settings, or its layers', in place; then say what changed. */
VolScene *volscope_session_get_scene(VolscopeSession *self);
void volscope_session_notify(VolscopeSession *self, VolscopeChange what);

/* NULL while there are no layers. */
VolLayer *volscope_session_get_selected(VolscopeSession *self);

/* The selected layer if it is a volume, or else the base; or NULL. */
VolLayer *volscope_session_get_volume(VolscopeSession *self);

void volscope_session_select(VolscopeSession *self, VolLayer *layer);

/* A step that is replacing the layer ends with it. */
void volscope_session_remove(VolscopeSession *self, VolLayer *layer);
void volscope_session_move(VolscopeSession *self, VolLayer *layer, guint position);

/* In world coordinates. */
const double *volscope_session_get_cursor(VolscopeSession *self);
void volscope_session_set_cursor(VolscopeSession *self, const double world[3]);

/* Work runs off the main thread, one piece at a time in the order asked, with progress and a cancel
 * button. A failure is reported in the window. */

/* `options` is as for vol_load(). Without any, a file that needs some sends "import". */
void volscope_session_open(VolscopeSession *self, const char *path, const char *const *options);

/* Runs a step on what `layer` holds when its turn comes, and adds it to the history. `words` is a
 * line of a recipe: {"smooth", "--fwhm", "2", "--mask", other, NULL}, where another input is an
 * absolute path or the name from volscope_session_refer(). `layer` is NULL if the words give every
 * input. A result that cannot be a layer, and every output after the first, sends "result". */
void volscope_session_run(VolscopeSession *self, VolLayer *layer, const char *const *words,
                          VolscopePlacement placement);

/* "@7": what a layer holds now, as an input among the words of a step. */
const char *volscope_session_refer(VolscopeSession *self, VolLayer *layer);

/* Gives an earlier step other words, and recomputes all that follows from it. */
void volscope_session_revise(VolscopeSession *self, VolNode *node, const char *const *words);

/* Writes any data; the extension picks the format. */
void volscope_session_save_data(VolscopeSession *self, void *data, const char *path);

/* Undoes or redoes so many revisions: -1 is one step back. */
void volscope_session_travel(VolscopeSession *self, int revisions);

/* Replaces the document. With `is_recovery`, it is unsaved and belongs to no file. */
void volscope_session_load_scene(VolscopeSession *self, const char *path, bool is_recovery);
void volscope_session_save_scene(VolscopeSession *self, const char *path);

/* The steps that made a layer. */
void volscope_session_save_recipe(VolscopeSession *self, VolLayer *layer, const char *path);

/* `scene` is the caller's own copy, which it no longer changes. */
void volscope_session_save_figure(VolscopeSession *self, VolScene *scene, int width, int height,
                                  const char *path);

bool volscope_session_is_busy(VolscopeSession *self);

/* Whether any of the work is to write a file. */
bool volscope_session_is_writing(VolscopeSession *self);

/* The title of the work in progress, or NULL. */
const char *volscope_session_get_progress(VolscopeSession *self, double *fraction);

/* Stops the work in progress, and drops what waits. */
void volscope_session_cancel(VolscopeSession *self);

/* Shows `pieces`, volumes on any grids or meshes, in place of `layer` and with its look; or over
 * it, as a new layer would be. NULL ends the preview, and so does the end of all queued work. */
void volscope_session_set_preview(VolscopeSession *self, VolLayer *layer, const GPtrArray *pieces,
                                  VolscopePlacement placement);

/* The scene as a view shows it now, with any preview. */
VolScene *volscope_session_dup_shown(VolscopeSession *self, VolView view);

/* Each shows a text in the window: a warning until it is dismissed, and a note for a moment. */
void volscope_session_warn(VolscopeSession *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
void volscope_session_note(VolscopeSession *self, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Shows an error in the window, unless it is a cancellation. */
void volscope_session_report(VolscopeSession *self, const GError *error);
