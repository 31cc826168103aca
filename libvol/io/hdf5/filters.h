/* The filters that a dataset's chunks pass through, and what keeps them within bounds. */
#pragma once

#include "io/hdf5/library.h"

typedef struct {
  bool is_deflated;
  bool is_shuffled;
  bool is_shuffled_last; /* after deflate, which is of no use but is done */
  bool is_usual;         /* deflate, after shuffle or alone, on every chunk */
  bool packs;            /* a filter before deflate may make a chunk smaller */
} H5Filters;

/* Adds h5py's LZF, and lets the library load plugins only from folders that HDF5_PLUGIN_PATH
 * names in full. */
void h5_set_up_filters(void);

/* Refuses a filter that is missing, and compression of what is already compressed. */
bool h5_find_filters(hid_t dataset, H5Filters *filters, GError **error);

/* Inflates a chunk to exactly `plain_length` bytes. It needs no lock. */
bool h5_inflate(const void *bytes, size_t length, void *plain, size_t plain_length, GError **error);

/* The library inflates a chunk to any size, and then trusts it to hold `count` values. Call this
 * before it reads one that is deflated. */
bool h5_check_chunk(hid_t dataset, const hsize_t *start, const H5Filters *filters, size_t count,
                    GError **error);
