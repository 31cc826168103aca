/* Many classes from classifiers of two (Knerr, Personnaz and Dreyfus 1990). */
#include "core/base.h"
#include "fmri/decode/patterns.h"

int8_t *vol_patterns_dup_signs(const VolPatterns *patterns, const int *labels, int one, int other) {
  int8_t *signs = g_new(int8_t, patterns->count);

  for (int sample = 0; sample < patterns->count; sample++)
    signs[sample] = (int8_t)((labels[sample] == one) - (labels[sample] == other));
  return signs;
}

static bool sorts_before(const VolPatterns *patterns, int one, int other) {
  return strcmp(patterns->classes->pdata[one], patterns->classes->pdata[other]) < 0;
}

static int elect(const VolPatterns *patterns, const int *votes) {
  int best = 0;

  for (int label = 1; label < (int)patterns->classes->len; label++)
    if (votes[label] > votes[best] ||
        (votes[label] == votes[best] && sorts_before(patterns, label, best)))
      best = label;
  return best;
}

int vol_patterns_classify(const VolPatterns *patterns, const int *labels, VolDecider decide,
                          void *state, int *predicted, GError **error) {
  int classes = (int)patterns->classes->len;
  g_autofree int *votes = g_new0(int, (size_t)patterns->count *classes);
  g_autofree double *decisions = g_new(double, patterns->count);
  int correct = 0;

  for (int one = 0; one < classes; one++)
    for (int other = 0; other < classes; other++) {
      if (!sorts_before(patterns, one, other))
        continue;

      g_autofree int8_t *signs = vol_patterns_dup_signs(patterns, labels, one, other);

      if (!decide(state, signs, decisions, error))
        return -1;
      for (int sample = 0; sample < patterns->count; sample++)
        votes[sample * classes + (decisions[sample] > 0 ? one : other)]++;
    }

  for (int sample = 0; sample < patterns->count; sample++) {
    int winner = elect(patterns, votes + (size_t)sample * classes);

    correct += winner == labels[sample];
    if (predicted)
      predicted[sample] = winner;
  }
  return correct;
}
