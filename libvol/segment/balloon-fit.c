/* The forces on the surface, after Smith (2002), Fast robust automated brain extraction. */
#include "core/base.h"
#include "core/job.h"
#include "core/vector.h"
#include "segment/balloon.h"

/* A vertex moves a tenth of a millimetre in a round, so it need not look at the scan in each. */
enum { ROUNDS = 1000, ROUNDS_PER_LOOK = 4, VERTICES_PER_TASK = 322 };

/* In mm. */
#define TIGHTEST_RADIUS 3.33 /* bends this sharp are smoothed away */
#define GENTLE_RADIUS 10.0   /* and those this wide are left alone */
#define DARK_DEPTH 7         /* how far inside the surface the least intensity is sought */
#define BRIGHT_DEPTH 3       /* and the greatest */
#define OVERHANG 20.0        /* how far the head is taken to go on where the volume cuts it */

/* The far side of each triangle around a vertex. */
typedef struct {
  int count;
  int sides[6][2];
} Fan;

typedef struct {
  const VolBalloon *balloon;
  const VolHead *head;
  double fraction;
  double overhang[3]; /* in voxels */
  double edge;        /* the mean length */
  bool looks;         /* in this round */
  double pressures[VOL_BALLOON_VERTICES];
  Fan fans[VOL_BALLOON_VERTICES];
  double moved[VOL_BALLOON_VERTICES][3];
} Fit;

/* Linear between voxels. NaN is air. */
static double sample(const Fit *fit, const double index[3]) {
  const VolHead *head = fit->head;
  const float *voxel = head->voxels;
  double shares[3];
  int64_t strides[3] = {1, head->shape[0], head->shape[0] * head->shape[1]};

  for (int axis = 0; axis < 3; axis++) {
    double last = (double)head->shape[axis] - 1;

    if (!(index[axis] > -fit->overhang[axis] && index[axis] < last + fit->overhang[axis]))
      return head->floor;

    double place = CLAMP(index[axis], 0, last);
    int64_t low = MIN((int64_t)place, head->shape[axis] - 2);

    voxel += low * strides[axis];
    shares[axis] = place - (double)low;
  }

  double rows[4];

  for (int i = 0; i < 4; i++) {
    const float *row = voxel + i % 2 * strides[1] + i / 2 * strides[2];

    rows[i] = row[0] + shares[0] * (row[1] - row[0]);
  }

  double below = rows[0] + shares[1] * (rows[1] - rows[0]);
  double above = rows[2] + shares[1] * (rows[3] - rows[2]);
  double value = below + shares[2] * (above - below);

  return isnan(value) ? head->floor : value;
}

/* Outward while all is bright under the surface; inward once it has passed something dark. */
static double find_pressure(const Fit *fit, const double point[3], const double normal[3]) {
  const VolHead *head = fit->head;
  double darkest = head->median;
  double brightest = head->threshold;
  double index[3];
  double step[3];

  vol_affine_apply(&head->to_index, point, index);
  for (int axis = 0; axis < 3; axis++)
    step[axis] = vol_dot(head->to_index.m[axis], normal);

  for (int depth = 1; depth <= DARK_DEPTH; depth++) {
    for (int axis = 0; axis < 3; axis++)
      index[axis] -= step[axis];

    double value = sample(fit, index);

    darkest = MIN(darkest, value);
    brightest = depth <= BRIGHT_DEPTH ? MAX(brightest, value) : brightest;
  }
  return 2 *
         ((MAX(darkest, head->floor) - head->floor) / (MIN(brightest, head->median) - head->floor) -
          fit->fraction);
}

/* The unit normal at a vertex, and the way from it to the middle of its neighbours. */
static void survey_fan(const Fit *fit, int vertex, double normal[3], double pull[3]) {
  const Fan *fan = &fit->fans[vertex];

  for (int side = 0; side < fan->count; side++) {
    const double *a = fit->balloon->points[fan->sides[side][0]];
    const double *b = fit->balloon->points[fan->sides[side][1]];

    /* Around a closed fan, the cross products add up alike about any origin. */
    normal[0] += a[1] * b[2] - a[2] * b[1];
    normal[1] += a[2] * b[0] - a[0] * b[2];
    normal[2] += a[0] * b[1] - a[1] * b[0];
    for (int axis = 0; axis < 3; axis++)
      pull[axis] += a[axis];
  }

  double length = sqrt(vol_dot(normal, normal)) + G_MINFLOAT;

  for (int axis = 0; axis < 3; axis++) {
    normal[axis] /= length;
    pull[axis] = pull[axis] / fan->count - fit->balloon->points[vertex][axis];
  }
}

static void move_vertex(Fit *fit, int vertex) {
  const double *point = fit->balloon->points[vertex];
  double normal[3] = {0};
  double pull[3] = {0};

  survey_fan(fit, vertex, normal, pull);
  if (fit->looks)
    fit->pressures[vertex] = find_pressure(fit, point, normal);

  double bend = vol_dot(pull, normal);
  double curvature = 2 * fabs(bend) / (fit->edge * fit->edge + G_MINFLOAT);
  double middle = (1 / TIGHTEST_RADIUS + 1 / GENTLE_RADIUS) / 2;
  double steepness = 12 / (1 / TIGHTEST_RADIUS - 1 / GENTLE_RADIUS);
  double smoothing = 1 / (1 + exp(steepness * (middle - curvature)));
  double outward = smoothing * bend + 0.05 * fit->edge * fit->pressures[vertex];

  /* Along the surface, vertices only keep their distance. */
  for (int axis = 0; axis < 3; axis++)
    fit->moved[vertex][axis] =
      point[axis] + (pull[axis] - bend * normal[axis]) / 2 + outward * normal[axis];
}

static bool move_vertices(int64_t index, int worker, void *fit, GError **error) {
  int first = (int)index * VERTICES_PER_TASK;

  for (int vertex = first; vertex < MIN(first + VERTICES_PER_TASK, VOL_BALLOON_VERTICES); vertex++)
    move_vertex(fit, vertex);
  return true;
}

static double measure_edges(const VolBalloon *balloon) {
  double sum = 0;

  for (int triangle = 0; triangle < VOL_BALLOON_TRIANGLES; triangle++) {
    const double *a = balloon->points[balloon->corners[triangle][0]];
    const double *b = balloon->points[balloon->corners[triangle][1]];
    double edge[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};

    sum += sqrt(vol_dot(edge, edge));
  }
  return sum / VOL_BALLOON_TRIANGLES;
}

bool vol_balloon_fit(VolBalloon *balloon, const VolHead *head, double fraction, VolJob *job,
                     GError **error) {
  g_autofree Fit *fit = g_new0(Fit, 1);
  VolSpan outer = vol_job_enter(job);
  bool ok = true;

  fit->balloon = balloon;
  fit->head = head;
  fit->fraction = fraction;
  for (int axis = 0; axis < 3; axis++)
    fit->overhang[axis] = OVERHANG * sqrt(vol_dot(head->to_index.m[axis], head->to_index.m[axis]));

  for (int triangle = 0; triangle < VOL_BALLOON_TRIANGLES; triangle++)
    for (int i = 0; i < 3; i++) {
      const int *corners = balloon->corners[triangle];
      Fan *fan = &fit->fans[corners[i]];

      fan->sides[fan->count][0] = corners[(i + 1) % 3];
      fan->sides[fan->count++][1] = corners[(i + 2) % 3];
    }

  for (int round = 0; ok && round < ROUNDS; round++) {
    vol_job_set_phase(job, round, ROUNDS);
    fit->looks = round % ROUNDS_PER_LOOK == 0;
    if (fit->looks)
      fit->edge = measure_edges(balloon);
    ok = vol_job_parallel(job, vol_ceil_div(VOL_BALLOON_VERTICES, VERTICES_PER_TASK), move_vertices,
                          fit, error);
    memcpy(balloon->points, fit->moved, sizeof fit->moved);
  }
  vol_job_leave(job, outer);
  return ok;
}
