/* Balls overlap so much that nearly all of each is hidden by larger ones. So they are painted from
 * the largest down, and a bit for each voxel says that it is still bare: one vector then tests 31
 * voxels in each of its rows, and a voxel is written only once. */
#include "rock/balls.h"

#include "core/memory.h"
#include "core/simd.h"
#include "model/tile.h"

/* The largest radius among the neighbours at each kind of step. */
static void find_rivals(const VolTile *radii, const float *at, int64_t count, VolFloats rivals[8]) {
#pragma GCC unroll 27
  for (int i = 0; i < 27; i++) {
    int x = i % 3 - 1;
    int y = i / 3 % 3 - 1;
    int z = i / 9 - 1;
    const float *row =
      (const float *)((const char *)at + y * radii->stride[1] + z * radii->stride[2]);
    VolFloats *rival = &rivals[x * x + 2 * y * y + 4 * z * z];

    *rival = vol_max(*rival, vol_load_some(row + x, count));
  }
}

static bool is_covered(const VolBalls *balls, const VolFloats rivals[8], int lane) {
  float radius = rivals[0][lane];
  const double *covers = balls->covers[(int64_t)(vol_ball_get_limit(radius) / balls->bin_width)];
  bool is_held = false;

  for (int step = 1; step < 8; step++)
    is_held |=
      (rivals[step][lane] > radius) & (vol_ball_get_limit(rivals[step][lane]) > covers[step]);
  return is_held;
}

bool VOL_KERNEL(vol_balls_thin)(const void *balls, const VolTile *in, VolTile *out,
                                GError **error) {
  for (int64_t row = 0; row < vol_tile_count_rows(out); row++) {
    const float *radii = vol_tile_nth_row(in, row);
    float *kept = memset(vol_tile_nth_row(out, row), 0, out->shape[0] * sizeof *kept);

    for (int64_t x = 0; x < out->shape[0]; x += VOL_LANES) {
      int64_t count = MIN(VOL_LANES, out->shape[0] - x);
      unsigned pores = vol_lane_bits(vol_load_some(radii + x, count) > 0);
      VolFloats rivals[8] = {0};

      if (pores)
        find_rivals(in, radii + x, count, rivals);
      for (; pores; pores &= pores - 1) {
        int lane = __builtin_ctz(pores);

        kept[x + lane] = is_covered(balls, rivals, lane) ? 0 : radii[x + lane];
      }
    }
  }
  return true;
}

typedef struct {
  float radius;
  int32_t centre[3]; /* from the tile's origin */
} Ball;

/* Counts the balls that may reach the tile, and lists them unless `list` is NULL. */
static int64_t list_balls(const VolBalls *balls, const VolTile *in, Ball *list) {
  int64_t first[3];
  int64_t end[3];
  int64_t count = 0;

  for (int axis = 0; axis < 3; axis++) {
    first[axis] = -MIN(balls->reach[axis], in->origin[axis]);
    end[axis] =
      MIN(in->shape[axis] + balls->reach[axis], balls->header->shape[axis] - in->origin[axis]);
  }

  for (int64_t z = first[2]; z < end[2]; z++)
    for (int64_t y = first[1]; y < end[1]; y++) {
      const float *radii = vol_tile_row(in, y, z);
      double dy = (double)(y - CLAMP(y, 0, in->shape[1] - 1));
      double dz = (double)(z - CLAMP(z, 0, in->shape[2] - 1));
      float gap = (float)(0.99 * sqrt(balls->weights[1] * dy * dy + balls->weights[2] * dz * dz));

      for (int64_t x = first[0]; x < end[0]; x += VOL_LANES) {
        unsigned found = vol_lane_bits(vol_load_some(radii + x, end[0] - x) > gap);

        for (; found && list; found &= found - 1) {
          int64_t at = x + __builtin_ctz(found);

          list[count++] = (Ball){radii[at], {(int32_t)at, (int32_t)y, (int32_t)z}};
        }
        count += __builtin_popcount(found);
      }
    }
  return count;
}

static int get_digit(const Ball *ball, int byte) {
  return ((const uint8_t *)&ball->radius)[byte];
}

/* By radix, as positive floats are in the order of their bits. It ends where it began. */
static void sort_largest_first(Ball *list, Ball *spare, int64_t count) {
  for (int byte = 0; byte < 4; byte++) {
    const Ball *from = byte % 2 ? spare : list;
    Ball *to = byte % 2 ? list : spare;
    int64_t places[256] = {0};
    int64_t end = count;

    for (int64_t i = 0; i < count; i++)
      places[get_digit(&from[i], byte)]++;
    for (int digit = 0; digit < 256; digit++)
      places[digit] = end -= places[digit];
    for (int64_t i = 0; i < count; i++)
      to[places[get_digit(&from[i], byte)]++] = from[i];
  }
}

/* Voxels to a word of bits. With 32, a shift would not give both a full word and an empty one. */
enum { WORD = 31 };

/* A slice through a ball, kept for the next ball of that radius. */
typedef struct {
  float radius;
  int32_t height;   /* the rows on each side of the middle one */
  int32_t halves[]; /* likewise the voxels, for each row; then a vector of -1 */
} Disc;

typedef struct {
  const VolBalls *balls;
  const VolTile *out;
  int64_t words; /* to a row */
  int64_t pitch; /* rows, and a vector more */
  int32_t *bare; /* [z][word][y] */
  size_t disc_bytes;
  char *discs; /* by their distance from the centre */
} Canvas;

static int32_t count_steps(const VolBalls *balls, int axis, double square) {
  return (int32_t)MIN(sqrt(MAX(square, 0) / balls->weights[axis]), (double)balls->reach[axis]);
}

static const Disc *get_disc(const Canvas *canvas, float radius, int64_t dz) {
  Disc *disc = (Disc *)(canvas->discs + dz * canvas->disc_bytes);

  if (disc->radius == radius)
    return disc;

  const VolBalls *balls = canvas->balls;
  double rest = vol_ball_get_limit(radius) - balls->weights[2] * (double)(dz * dz);
  int32_t height = count_steps(balls, 1, rest);

  for (int64_t dy = 0; dy <= height; dy++)
    disc->halves[height - dy] = disc->halves[height + dy] =
      count_steps(balls, 0, rest - balls->weights[1] * (double)(dy * dy));
  memset(disc->halves + 2 * (int64_t)height + 1, -1, sizeof(VolInts));
  disc->radius = radius;
  disc->height = height;
  return disc;
}

/* The bits of a word from this place up. */
static inline VolInts take_from(VolInts place) {
  typedef uint32_t Bits __attribute__((vector_size(sizeof(VolInts))));
  VolInts zero = {0};

  return (VolInts)(~(Bits)zero << (Bits)vol_min_ints(vol_max_ints(place, zero), zero + WORD));
}

/* Paints one word of each row in a vector. `centre` counts from the start of the word. */
static inline void paint_words(const Canvas *canvas, const int32_t *halves, int32_t centre,
                               int64_t word, int64_t y, int64_t z, float diameter) {
  int32_t *words = canvas->bare + (z * canvas->words + word) * canvas->pitch + y;
  VolInts bare;
  VolInts half;

  memcpy(&bare, words, sizeof bare);
  memcpy(&half, halves, sizeof half);

  VolInts fresh = bare & take_from(centre - half) & ~take_from(centre + half + 1);

  for (unsigned rows = vol_lane_bits(fresh != 0); rows; rows &= rows - 1) {
    int lane = __builtin_ctz(rows);
    float *voxels = (float *)vol_tile_row(canvas->out, y + lane, z) + word * WORD;

    words[lane] ^= fresh[lane];
    for (unsigned bits = fresh[lane]; bits; bits &= bits - 1)
      voxels[__builtin_ctz(bits)] = diameter;
  }
}

static void paint_ball(const Canvas *canvas, const Ball *ball) {
  const int64_t *shape = canvas->out->shape;
  const int64_t centre[3] = {ball->centre[0], ball->centre[1], ball->centre[2]};
  int64_t depth = count_steps(canvas->balls, 2, vol_ball_get_limit(ball->radius));

  for (int64_t z = MAX(centre[2] - depth, 0); z <= MIN(centre[2] + depth, shape[2] - 1); z++) {
    const Disc *disc = get_disc(canvas, ball->radius, ABS(z - centre[2]));
    int64_t top = centre[1] - disc->height;
    int64_t end_y = MIN(centre[1] + disc->height + 1, shape[1]);
    int64_t end_x = MIN(centre[0] + disc->halves[disc->height] + 1, shape[0]);

    for (int64_t word = MAX(centre[0] - disc->halves[disc->height], 0) / WORD; word * WORD < end_x;
         word++)
      for (int64_t y = MAX(top, 0); y < end_y; y += VOL_LANES)
        paint_words(canvas, disc->halves + y - top, (int32_t)(centre[0] - word * WORD), word, y, z,
                    2 * ball->radius);
  }
}

static void clear_canvas(const Canvas *canvas) {
  const int64_t *shape = canvas->out->shape;

  vol_tile_fill(canvas->out, &(float){0});
  for (int64_t column = 0; column < shape[2] * canvas->words; column++) {
    int64_t width = MIN(WORD, shape[0] - column % canvas->words * WORD);

    for (int64_t y = 0; y < shape[1]; y++)
      canvas->bare[column * canvas->pitch + y] = (int32_t)((1U << width) - 1);
  }
}

bool VOL_KERNEL(vol_balls_paint)(const void *state, const VolTile *in, VolTile *out,
                                 GError **error) {
  const VolBalls *balls = state;
  Canvas canvas = {balls, out, vol_ceil_div(out->shape[0], WORD), out->shape[1] + VOL_LANES,
                   .disc_bytes =
                     sizeof(Disc) + (2 * balls->reach[1] + 1) * sizeof(int32_t) + sizeof(VolInts)};
  int64_t count = list_balls(balls, in, NULL);
  int64_t words = out->shape[2] * canvas.words * canvas.pitch;
  vol_autofree Ball *list = vol_alloc_spillable(2 * count * sizeof(Ball) + words * sizeof(int32_t) +
                                                  (balls->reach[2] + 1) * canvas.disc_bytes,
                                                1, balls->job, error);

  if (!list)
    return false;
  canvas.bare = (int32_t *)(list + 2 * count);
  canvas.discs = (char *)(canvas.bare + words);

  list_balls(balls, in, list);
  sort_largest_first(list, list + count, count);
  clear_canvas(&canvas);
  for (int64_t i = 0; i < count; i++) {
    if (i % 256 == 0 && !vol_job_check(balls->job, error))
      return false;
    paint_ball(&canvas, &list[i]);
  }
  return true;
}
