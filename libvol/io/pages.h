/* Volumes whose slices are stored apart: as the pages of a TIFF file, or in many files. */
#pragma once

#include <vol/volume.h>

/* In one file. */
enum { VOL_MOST_PAGES = 1 << 20 };

typedef struct VolPage VolPage;

struct VolPage {
  char *path;
  int64_t width;
  int64_t height;
  VolType type;
  int samples; /* side by side in each pixel; 1 for a colour type */

  /* Uncompressed pixels, as a grid of equal blocks with an offset for each, row by row. */
  uint64_t *offsets;
  int64_t block[2];
  bool big_endian;

  /* Without offsets, this gives all the pixels, packed. It runs on any thread. */
  bool (*decode)(const VolPage *page, void *pixels, GError **error);
  uint64_t directory; /* TIFF: where the page is described */
  int plane;          /* TIFF: which sample it is, if they are stored apart */
};

/* A page of one sample with no pixels yet, and a list that holds a reference to each of its own. */
VolPage *vol_page_new(const char *path, int64_t width, int64_t height, VolType type);
VolPage *vol_page_ref(VolPage *page);
void vol_page_unref(VolPage *page);
GPtrArray *vol_pages_new(void);

/* Says that the pixels stand in one uncompressed run. */
void vol_page_place(VolPage *page, uint64_t offset, bool big_endian);

uint64_t vol_page_count_bytes(const VolPage *page);

bool vol_page_matches(const VolPage *page, const VolPage *other);

/* "512×512 uint16", for messages. */
char *vol_page_describe(const VolPage *page);

/* The pages match, and are in the order of slices, then frames. `header` gives the result, in which
 * each sample is a frame. If all pages have offsets they are read in place; otherwise all are
 * decoded now. Errors name the file of the page if there are several. */
VolVolume *vol_pages_load(const VolHeader *header, GPtrArray *pages, VolJob *job, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolPage, vol_page_unref)
