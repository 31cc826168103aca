/* Van Herk's running maximum: cut into blocks of one window, any window is the end of one block and
 * the start of the next. That is three comparisons a value, whatever the radius. */
#include "core/simd.h"
#include "segment/morphology.h"

/* `before` is never NaN, so NaN is skipped. */
static inline void accumulate(double *restrict to, const double *restrict before,
                              const double *restrict values, double sign, int64_t lanes) {
  for (int64_t lane = 0; lane < lanes; lane++) {
    double best = before ? before[lane] : -INFINITY;

    to[lane] = sign * values[lane] > best ? sign * values[lane] : best;
  }
}

VOL_INLINE void morph_lines(VolLines lines, int64_t lanes, double sign, int64_t radius,
                            double *restrict result, double *scratch) {
  int64_t window = 2 * radius + 1;
  double *heads = scratch; /* the best from the start of the block */
  double *tails = scratch + lines.count * lanes;

  for (int64_t first = 0; first < lines.count; first += window) {
    int64_t last = MIN(first + window, lines.count) - 1;

    accumulate(heads + first * lanes, NULL, lines.values + first * lines.stride, sign, lanes);
    accumulate(tails + last * lanes, NULL, lines.values + last * lines.stride, sign, lanes);
    for (int64_t up = first + 1, down = last - 1; up <= last; up++, down--) {
      accumulate(heads + up * lanes, heads + (up - 1) * lanes, lines.values + up * lines.stride,
                 sign, lanes);
      accumulate(tails + down * lanes, tails + (down + 1) * lanes,
                 lines.values + down * lines.stride, sign, lanes);
    }
  }

  int64_t last_block = (lines.count - 1) / window * window;

  for (int64_t i = 0; i < lines.count; i++) {
    const double *head = heads + MIN(i + radius, lines.count - 1) * lanes;
    const double *tail = i > radius ? tails + (i - radius) * lanes : head;

    head = i - radius >= last_block ? tail : head;
    for (int64_t lane = 0; lane < lanes; lane++)
      result[i * lanes + lane] = sign * (head[lane] > tail[lane] ? head[lane] : tail[lane]);
  }
}

void VOL_KERNEL(vol_lines_morph)(VolLines lines, VolMorph morph, int64_t radius, double *result,
                                 double *scratch) {
  double sign = morph == VOL_DILATE ? 1 : -1;

  if (lines.lanes == 1)
    morph_lines(lines, 1, sign, radius, result, scratch);
  else
    morph_lines(lines, lines.lanes, sign, radius, result, scratch);
}
