#include "core/simd.h"
#include "measure/summary.h"

enum { WIDTH = VOL_LANES / 2 };

typedef double Doubles __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef int64_t Flags __attribute__((vector_size(8 * WIDTH)));

static inline Doubles choose(Flags where, Doubles yes, Doubles no) {
  return (Doubles)((where & (Flags)yes) | (~where & (Flags)no));
}

/* These keep `known` where `value` is NaN. One instruction waits less than a test and a choice. */
#if VOL_LANES == 16
#define LEAST _mm512_min_pd
#define GREATEST _mm512_max_pd
#elif VOL_LANES == 8
#define LEAST _mm256_min_pd
#define GREATEST _mm256_max_pd
#else
#define LEAST(value, known) choose((value) < (known), value, known)
#define GREATEST(value, known) choose((value) > (known), value, known)
#endif

void VOL_KERNEL(vol_summarise_row)(const double *values, int64_t count, double largest,
                                   VolLanes *lanes) {
  const Doubles zero = {0};

  for (int first = 0; first < VOL_VALUES_PADDING; first += WIDTH) {
    Doubles taken = *(Doubles *)&lanes->count[first];
    Doubles sum = *(Doubles *)&lanes->sum[first];
    Doubles squares = *(Doubles *)&lanes->squares[first];
    Doubles min = *(Doubles *)&lanes->min[first];
    Doubles max = *(Doubles *)&lanes->max[first];

    for (int64_t i = first; i < count; i += VOL_VALUES_PADDING) {
      Doubles value = *(const Doubles *)&values[i];
      Flags counts = (Doubles)((Flags)value & INT64_MAX) <= largest;
      Doubles distance = choose(counts, value - lanes->shift, zero);

      taken += choose(counts, zero + 1, zero);
      sum += distance;
      squares += distance * distance;
      value = choose(counts, value, zero + NAN);
      min = LEAST(value, min);
      max = GREATEST(value, max);
    }

    *(Doubles *)&lanes->count[first] = taken;
    *(Doubles *)&lanes->sum[first] = sum;
    *(Doubles *)&lanes->squares[first] = squares;
    *(Doubles *)&lanes->min[first] = min;
    *(Doubles *)&lanes->max[first] = max;
  }
}
