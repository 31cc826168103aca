/* Linear support vector machines, with an unpenalised bias: C-SVC. */
#pragma once

#include "core/cpu.h"
#include "fmri/decode/patterns.h"

/* Some of the patterns' voxels, each as its row of values. */
typedef struct {
  const VolPatterns *patterns;
  int64_t count;
  const float **rows;
} VolFeatures;

/* The dot products of all the samples, worked out once for libsvm to use in every fit. */
typedef struct VolGram VolGram;

VolGram *vol_gram_new(const VolFeatures *features, VolJob *job, GError **error);
void vol_gram_free(VolGram *gram);

/* Trains on all runs but `left_out`, which may be -1. Gives each sample its coefficient, which is
 * zero unless it is a support vector, and returns the bias. */
double vol_gram_train(const VolGram *gram, const int8_t *signs, int left_out, double *coefficients);

/* A VolDecider for a VolGram. */
bool vol_gram_decide(void *gram, const int8_t *signs, double *decisions, GError **error);

/* The same decisions, many times sooner if there are far fewer voxels than samples. False if it
 * does not converge. */
VOL_KERNEL_DECLARE(bool, vol_decide_primal,
                   (const VolFeatures *features, const int8_t *signs, double *decisions));

/* Adds to products[n][j] the dot product of samples first + n and j, for j < first + count. */
VOL_KERNEL_DECLARE(void, vol_multiply_samples,
                   (const VolFeatures *features, int first, int count, VolMatrix *products));

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolGram, vol_gram_free)
