#include "world/explorer.h"

#include "core/base.h"
#include "op/call.h"
#include "render/settings.h"
#include "render/vantage.h"
#include "world/physics/walker.h"
#include "world/snapshot.h"

#include <gdk/gdk.h>
#include <vol/generator.h>

/* Blocks, or degrees, a second. */
enum { WALK_SPEED = 6, FLY_SPEED = 24, HURRY = 3, TURN_SPEED = 100 };

/* Milliseconds between steps, and the most that one may cover when drawing is slow. */
enum { TICK = 8, LONGEST_TICK = 250 };

/* Blocks across the slices about the body. */
#define SLICE_SPAN 128.0

struct _VolscopeExplorer {
  GObject parent;
  VolscopeSession *session;
  VolWalker walker;
  VolscopeUrge urge;
  guint ticking;
  gint64 ticked_at;
  VolMode mode;         /* as it was last seen */
  VolscopeGait awaited; /* for when a world arrives; orbiting if none is expected */

  int size;
  uint8_t material;
};

G_DEFINE_FINAL_TYPE(VolscopeExplorer, volscope_explorer, G_TYPE_OBJECT)

static VolScene *get_scene(VolscopeExplorer *self) {
  return volscope_session_get_scene(self->session);
}

VolscopeGait volscope_explorer_get_gait(VolscopeExplorer *self) {
  const VolScene *scene = get_scene(self);

  if (vol_scene_get_3d_view(scene) != VOL_VIEW_WORLD || !vol_scene_has_eye(scene))
    return VOLSCOPE_GAIT_ORBIT;
  return self->walker.is_flying ? VOLSCOPE_GAIT_FLY : VOLSCOPE_GAIT_WALK;
}

/* The slices pass through the block that the feet are in, and keep it in their middle. */
static bool lead_slices(VolScene *scene, const VolWorld *world, const double feet[3]) {
  const VolLayer *layer = vol_scene_find_world(scene);
  VolAffine placement = vol_world_get_placement(world);
  double place[3] = {floor(feet[0]) + 0.5, floor(feet[1]) + 0.5, floor(feet[2] + 0.01) + 0.5};
  bool has_moved = false;

  vol_affine_apply(&placement, place, place);
  for (int axis = 0; axis < 3; axis++) {
    has_moved = has_moved || scene->cursor[axis] != place[axis];
    scene->cursor[axis] = place[axis];
    scene->pan[axis] = place[axis] - (layer->bounds[0][axis] + layer->bounds[1][axis]) / 2;
  }
  return has_moved;
}

static void show_body(VolscopeExplorer *self) {
  VolScene *scene = get_scene(self);
  const VolWorld *world = vol_scene_peek_world(scene);
  const double *feet = self->walker.feet;

  vol_vantage_place_eye(scene, world,
                        (VolVector){feet[0], feet[1], feet[2] + VOL_WALKER_EYE_HEIGHT});
  volscope_session_notify(self->session, lead_slices(scene, world, feet)
                                           ? VOLSCOPE_CHANGE_CURSOR | VOLSCOPE_CHANGE_EYE
                                           : VOLSCOPE_CHANGE_EYE);
}

/* A scene that was loaded has put the eye elsewhere. */
static void follow_eye(VolscopeExplorer *self) {
  const VolScene *scene = get_scene(self);
  VolVector feet = vol_vantage_find_centre(scene, vol_scene_peek_world(scene));

  feet.z -= VOL_WALKER_EYE_HEIGHT;
  if (vol_vector_length(vol_vector_subtract(feet, vol_vector(self->walker.feet))) > 1e-4)
    vol_vector_store(feet, self->walker.feet);
}

static void turn(VolScene *scene, double right, double down) {
  scene->azimuth = remainder(scene->azimuth - right, 360);
  scene->elevation = CLAMP(scene->elevation + down, -90, 90);
}

static void find_wish(VolscopeExplorer *self, double wish[3]) {
  const VolScene *scene = get_scene(self);
  VolscopeUrge urge = self->urge;
  double speed = (self->walker.is_flying ? FLY_SPEED : WALK_SPEED) * (urge.is_hurried ? HURRY : 1);
  VolVector forward;
  VolVector right;

  vol_vantage_find_axes(scene, &forward, &right);
  if (!self->walker.is_flying)
    forward = vol_vector_unit((VolVector){forward.x, forward.y, 0});

  VolVector along = vol_vector_move(vol_vector_scale(forward, urge.forward), right, urge.right);

  vol_vector_store(vol_vector_scale(along, speed / fmax(vol_vector_length(along), 1)), wish);
  wish[2] += speed * urge.up;
}

/* Moves the body up to the present, and returns whether it may move on. */
static bool advance(VolscopeExplorer *self) {
  VolScene *scene = get_scene(self);
  VolscopeUrge urge = self->urge;
  gint64 now = g_get_monotonic_time();
  double seconds = (double)CLAMP(now - self->ticked_at, 1, LONGEST_TICK * 1000) / 1e6;
  g_autoptr(GError) error = NULL;
  double wish[3];

  self->ticked_at = now;
  if (volscope_explorer_get_gait(self) == VOLSCOPE_GAIT_ORBIT)
    return false;

  follow_eye(self);
  turn(scene, urge.turn_right * TURN_SPEED * seconds, urge.turn_down * TURN_SPEED * seconds);
  find_wish(self, wish);
  if (!vol_walker_advance(&self->walker, vol_scene_peek_world(scene), wish, seconds, &error)) {
    volscope_session_report(self->session, error);
    return false;
  }
  show_body(self);
  return urge.forward || urge.right || urge.up || urge.turn_right || urge.turn_down ||
         !(self->walker.is_flying || self->walker.is_grounded || self->walker.is_afloat);
}

static gboolean on_tick(void *data) {
  VolscopeExplorer *self = data;
  const double *feet = self->walker.feet;

  if (advance(self))
    return G_SOURCE_CONTINUE;
  g_debug("at rest: %s,%s,%s", vol_format_rounded(feet[0]).text, vol_format_rounded(feet[1]).text,
          vol_format_rounded(feet[2]).text);
  self->ticking = 0;
  return G_SOURCE_REMOVE;
}

/* Steps yield to drawing. */
static void stir(VolscopeExplorer *self) {
  if (self->ticking || volscope_explorer_get_gait(self) == VOLSCOPE_GAIT_ORBIT)
    return;
  self->ticked_at = g_get_monotonic_time();
  self->ticking = g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, TICK, on_tick, self, NULL);
}

void volscope_explorer_urge(VolscopeExplorer *self, VolscopeUrge urge) {
  /* A key may go down and up between two steps. */
  if (self->ticking)
    advance(self);
  self->urge = urge;
  stir(self);
}

void volscope_explorer_turn(VolscopeExplorer *self, double right, double down) {
  turn(get_scene(self), right, down);
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_EYE);
}

static void stand(VolscopeExplorer *self) {
  g_autoptr(GError) error = NULL;

  if (vol_walker_find_room(&self->walker, vol_scene_peek_world(get_scene(self)), &error))
    show_body(self);
  else
    volscope_session_report(self->session, error);
}

void volscope_explorer_go_to_cursor(VolscopeExplorer *self) {
  const VolScene *scene = get_scene(self);

  if (volscope_explorer_get_gait(self) == VOLSCOPE_GAIT_ORBIT)
    return;

  VolAffine placement = vol_world_get_placement(vol_scene_peek_world(scene));
  VolAffine to_blocks = vol_affine_inverse(&placement);

  vol_affine_apply(&to_blocks, scene->cursor, self->walker.feet);
  stand(self);
  stir(self);
}

/* At the spawn, facing the middle of the world. */
static void arrive(VolscopeExplorer *self, VolScene *scene, const VolWorld *world) {
  VolBlockBox extent = vol_world_get_extent(world);
  double width = (double)MAX(extent.high[0] - extent.low[0], extent.high[1] - extent.low[1]);

  vol_world_get_spawn(world, self->walker.feet);
  vol_vantage_face(scene, vol_vector_subtract(vol_vantage_find_centre(scene, world),
                                              vol_vector(self->walker.feet)));
  scene->zoom = CLAMP(width / SLICE_SPAN, 1, VOL_MOST_ZOOM);
  stand(self);
}

static void import_base(VolscopeExplorer *self) {
  VolLayer *base = vol_scene_get_base(get_scene(self));

  if (base)
    volscope_session_run(self->session, base, VOL_ARGS("world-import"), VOLSCOPE_REPLACE_LAYER);
}

void volscope_explorer_set_gait(VolscopeExplorer *self, VolscopeGait gait) {
  VolScene *scene = get_scene(self);
  const VolWorld *world = vol_scene_peek_world(scene);

  if (!world) {
    import_base(self);
    self->awaited = gait;
    return;
  }

  scene->mode = VOL_MODE_WORLD;
  scene->view = vol_view_is_3d(scene->view) ? VOL_VIEW_WORLD : VOL_VIEW_QUAD;
  self->walker.is_flying = gait == VOLSCOPE_GAIT_FLY;
  self->walker.rise = 0;
  if (gait == VOLSCOPE_GAIT_ORBIT)
    vol_scene_reset_cameras(scene);
  else if (!vol_scene_has_eye(scene))
    arrive(self, scene, world);
  volscope_session_notify(self->session, VOLSCOPE_CHANGE_SCENE);
  g_signal_emit_by_name(self, "entered");
  stir(self);
}

void volscope_explorer_await_world(VolscopeExplorer *self) {
  self->awaited = VOLSCOPE_GAIT_WALK;
}

void volscope_explorer_set_size(VolscopeExplorer *self, int size) {
  self->size = size;
}

void volscope_explorer_set_material(VolscopeExplorer *self, uint8_t material) {
  self->material = material;
}

static void run_brush(VolscopeExplorer *self, VolBrushMode mode, const double centre[3]) {
  static const char *const modes[] = {"add", "dig", "paint"};
  VolScene *scene = get_scene(self);
  VolAffine placement = vol_world_get_placement(vol_scene_peek_world(scene));
  VolVector at = vol_affine_map(&placement, vol_vector(centre));
  double radius = self->size / 2.0 * vol_affine_spacing(&placement, 0);
  g_autofree char *place = g_strjoin(",", vol_format_real(at.x).text, vol_format_real(at.y).text,
                                     vol_format_real(at.z).text, NULL);

  volscope_session_run(self->session, vol_scene_find_world(scene),
                       VOL_ARGS("world-edit", "--brush", modes[mode], "--points", place, "--shape",
                                self->size > 1 ? "ball" : "cube", "--radius",
                                vol_format_real(radius).text, "--material",
                                vol_format_int(self->material).text),
                       VOLSCOPE_REPLACE_LAYER);
}

void volscope_explorer_edit(VolscopeExplorer *self, VolBrushMode mode, const VolPane *pane,
                            double x, double y) {
  const VolScene *scene = get_scene(self);
  VolCamera camera = vol_camera_make(scene, pane);
  VolWorldHit hit;
  double centre[3];

  if (!vol_vantage_pick(scene, &camera, x, y, &hit))
    return;
  for (int axis = 0; axis < 3; axis++)
    centre[axis] = (double)(hit.block[axis] + (mode == VOL_BRUSH_ADD ? hit.normal[axis] : 0)) + 0.5;

  if (mode == VOL_BRUSH_ADD && vol_walker_is_within(&self->walker, centre, self->size / 2.0))
    gdk_display_beep(gdk_display_get_default());
  else
    run_brush(self, mode, centre);
}

static void on_changed(VolscopeExplorer *self, VolscopeChange what) {
  VolScene *scene = get_scene(self);
  VolscopeGait awaited = self->awaited;
  bool wants_world = scene->mode == VOL_MODE_WORLD && self->mode != VOL_MODE_WORLD;

  /* The mode also changes when the history is travelled, and then the layers are as they were. */
  self->mode = scene->mode;
  if (what & VOLSCOPE_CHANGE_LAYERS)
    stir(self);
  else if (wants_world && !vol_scene_find_world(scene))
    import_base(self);

  if (awaited == VOLSCOPE_GAIT_ORBIT || volscope_session_is_busy(self->session))
    return;

  self->awaited = VOLSCOPE_GAIT_ORBIT;
  if (vol_scene_find_world(scene)) {
    vol_scene_set(scene, "eye", "", NULL);
    volscope_explorer_set_gait(self, awaited);
  }
}

static void finalize(GObject *object) {
  VolscopeExplorer *self = VOLSCOPE_EXPLORER(object);

  g_clear_handle_id(&self->ticking, g_source_remove);
  g_object_unref(self->session);
  G_OBJECT_CLASS(volscope_explorer_parent_class)->finalize(object);
}

static void volscope_explorer_class_init(VolscopeExplorerClass *class) {
  G_OBJECT_CLASS(class)->finalize = finalize;
  g_signal_new("entered", VOLSCOPE_TYPE_EXPLORER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
               G_TYPE_NONE, 0);
}

/* In a scene that opens with an eye, the body stays where it was left. */
static void volscope_explorer_init(VolscopeExplorer *self) {
  self->walker.is_flying = true;
  self->size = 1;
  self->material = VOL_BLOCK_BRICK;
}

VolscopeExplorer *volscope_explorer_new(VolscopeSession *session) {
  VolscopeExplorer *self = g_object_new(VOLSCOPE_TYPE_EXPLORER, NULL);

  self->session = g_object_ref(session);
  g_signal_connect_object(session, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
  return self;
}
