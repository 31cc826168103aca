/* The renderer, for the window and for figures alike. It needs OpenGL 4.3, and draws into the
 * caller's context, which must be current in every call here but vol_scene_draw_figure().
 *
 * A renderer holds what contexts of one share group have in common: shaders, voxels and meshes. A
 * canvas holds what belongs to one context, and the picture that it is refining. */
#pragma once

#include "model/image.h"
#include "render/pane.h"

typedef struct VolRenderer VolRenderer;
typedef struct VolCanvas VolCanvas;

/* Called on another thread when voxels have arrived: every pane should be drawn again. */
typedef void (*VolWake)(void *data);

typedef enum {
  VOL_DRAW_MOVING = 1 << 0, /* in a drag: lower the resolution as needed, and do not refine */
} VolDrawFlags;

typedef struct {
  bool again;       /* the picture is still being refined: draw again soon */
  bool loading;     /* voxels are on their way, and the wake-up will follow */
  double reduction; /* how many voxels across stand behind each one shown; 1 is full resolution */
  bool is_limited;  /* the budget, not the size of pixels, is what keeps it from being finer */
  double reach;     /* the blocks to which the budget has cut a world's view distance; or 0 */
} VolDrawStatus;

/* Fails with VOL_ERROR_GPU if the context is too old, and VOL_ERROR_MEMORY if the card is full. */
VolRenderer *vol_renderer_new(VolWake wake, void *data, GError **error);

/* After its canvases. No wake-up comes once it returns. */
void vol_renderer_free(VolRenderer *renderer);

VolCanvas *vol_canvas_new(VolRenderer *renderer);
void vol_canvas_free(VolCanvas *canvas);

/* Fills the bound framebuffer, which has the pane's size and needs no depth buffer. It never waits
 * for a file, and does a few hundredths of a second's work; it sees by itself what has changed. If
 * a layer cannot be read, the others are still drawn, and the error is given once.
 *
 * It expects the context's default state. It changes the viewport, the clear colour and the blend
 * and depth functions, and leaves nothing bound but the framebuffer. */
bool vol_canvas_draw(VolCanvas *canvas, const VolScene *scene, const VolPane *pane,
                     VolDrawFlags flags, VolDrawStatus *status, GError **error);

typedef struct {
  int width;
  int height;
  int frames;        /* of a turntable; 0 means 1 */
  uint64_t budget;   /* bytes of GPU memory for voxels; 0 follows the device */
  VolRecord *report; /* if not NULL, it is told the device, the resolution and the time taken */
} VolFigure;

/* The finished picture of the scene's view, with its decorations, at any size. It makes a context
 * of its own with no display, and then puts back the thread's EGL context, if there was one. */
VolImage *vol_scene_draw_figure(const VolScene *scene, const VolFigure *figure, VolJob *job,
                                GError **error);
