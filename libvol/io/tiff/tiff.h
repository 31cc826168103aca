/* What the files that read and write TIFF share. */
#pragma once

#include "io/pages.h"

#include <vol/format.h>

/* Our extras (io/extras.h) follow this in the description. */
#define VOL_TIFF_EXTRAS "volscope="

/* A file as libtiff sees it. Thumbnails are left out. */
typedef struct {
  uint64_t size;
  GPtrArray *pages;     /* samples that are stored apart have a page each, one after another */
  int planes;           /* how many pages the first directory gave */
  char *description;    /* of the first directory; never NULL */
  double resolution[2]; /* pixels to a unit, or 0 */
  double unit;          /* mm, or 0 */
} VolTiff;

bool vol_tiff_has_signature(const uint8_t *head);

/* Refuses a file whose directories or pixels are cut. */
VolTiff *vol_tiff_scan(const char *path, VolJob *job, GError **error);
void vol_tiff_free(VolTiff *tiff);

enum { VOL_TIFF_Z, VOL_TIFF_C, VOL_TIFF_T };

static inline int vol_tiff_find_axis(char letter) {
  return letter == 'Z' ? VOL_TIFF_Z : letter == 'C' ? VOL_TIFF_C : VOL_TIFF_T;
}

/* What a description says that the directories mean. */
typedef struct {
  const char *variant;
  int64_t sizes[3];  /* of Z, C and T, in directories; zero if it does not say */
  char order[4];     /* the same letters, fastest first */
  double spacing[3]; /* or 0 */
  double units[3];   /* mm, or 0 */
  double time_step;
  double slope; /* or 0 */
  double intercept;
  char *extras;
} VolTiffStack;

static inline void vol_tiff_stack_clear(VolTiffStack *stack) {
  g_clear_pointer(&stack->extras, g_free);
}

/* Reads the notes of ImageJ or of tifffile, or else the resolution tags alone. */
VolTiffStack vol_tiff_describe(VolTiff *tiff);

/* The volume of `pages`, which match and are exactly those that `stack` counts. */
VolVolume *vol_tiff_load_stack(const VolTiffStack *stack, GPtrArray *pages, int planes, VolJob *job,
                               GError **error);

bool vol_ome_is_present(const VolTiff *tiff);

/* Describes the first image, for a file that is one slice of many. */
void vol_ome_describe(const VolTiff *tiff, VolTiffStack *stack);

/* `series` picks one of several images, and may be NULL. Pages may come from files beside it. */
VolVolume *vol_ome_load(VolTiff *tiff, const char *series, VolJob *job, GError **error);

bool vol_tiff_write(void *data, VolOutput *output, VolCall *call, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolTiff, vol_tiff_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VolTiffStack, vol_tiff_stack_clear)
