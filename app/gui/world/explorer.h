/* The user in a world: a body whose eye is the scene's, and what it digs and builds with. */
#pragma once

#include "render/pane.h"
#include "session/session.h"

#include <vol/world.h>

/* Signal: entered ()    a gait was chosen, so the world view should have the keyboard */
#define VOLSCOPE_TYPE_EXPLORER (volscope_explorer_get_type())
G_DECLARE_FINAL_TYPE(VolscopeExplorer, volscope_explorer, VOLSCOPE, EXPLORER, GObject)

typedef enum { VOLSCOPE_GAIT_ORBIT, VOLSCOPE_GAIT_WALK, VOLSCOPE_GAIT_FLY } VolscopeGait;

/* Each is -1, 0 or 1. */
typedef struct {
  int forward;
  int right;
  int up;
  int turn_right;
  int turn_down;
  bool is_hurried;
} VolscopeUrge;

VolscopeExplorer *volscope_explorer_new(VolscopeSession *session);

VolscopeGait volscope_explorer_get_gait(VolscopeExplorer *self);

/* From orbiting, the body starts at the spawn. If the scene has no world, the base is first made
 * into one. Sends VOLSCOPE_CHANGE_SCENE. */
void volscope_explorer_set_gait(VolscopeExplorer *self, VolscopeGait gait);

/* Walks in the world that the queued work ends with, if there is one. */
void volscope_explorer_await_world(VolscopeExplorer *self);

void volscope_explorer_go_to_cursor(VolscopeExplorer *self);

/* It holds until the next. */
void volscope_explorer_urge(VolscopeExplorer *self, VolscopeUrge urge);

/* In degrees. */
void volscope_explorer_turn(VolscopeExplorer *self, double right, double down);

/* The width of the brush, in blocks. */
void volscope_explorer_set_size(VolscopeExplorer *self, int size);
void volscope_explorer_set_material(VolscopeExplorer *self, uint8_t material);

/* Brushes where a pixel of the pane points, as a step of the history. */
void volscope_explorer_edit(VolscopeExplorer *self, VolBrushMode mode, const VolPane *pane,
                            double x, double y);
