/* What operations take and give. All data are reference-counted, and immutable once shared, so any
 * thread may use them. A `void *data` argument takes any of the types below. */
#pragma once

#include <vol/error.h>

G_BEGIN_DECLS

typedef struct VolData VolData;
typedef struct VolVolume VolVolume;
typedef struct VolMesh VolMesh;
typedef struct VolPoints VolPoints;
typedef struct VolTable VolTable;
typedef struct VolTransform VolTransform;
typedef struct VolImage VolImage;
typedef struct VolRecord VolRecord;

/* Flags, so that a port or a format can accept several. */
typedef enum {
  VOL_KIND_VOLUME = 1 << 0,
  VOL_KIND_MESH = 1 << 1,
  VOL_KIND_POINTS = 1 << 2,
  VOL_KIND_TABLE = 1 << 3,
  VOL_KIND_TRANSFORM = 1 << 4,
  VOL_KIND_IMAGE = 1 << 5,
  VOL_KIND_RECORD = 1 << 6,
  VOL_KIND_SCENE = 1 << 7,
  VOL_KIND_ANY = 0xffff,
} VolKind;

/* Both accept NULL. */
void *vol_ref(void *data);
void vol_unref(void *data);

VolKind vol_data_get_kind(const void *data);

/* The steps that made the data, one to a line, as in a recipe file. Never NULL. */
const char *vol_data_get_history(const void *data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolData, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolVolume, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolMesh, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolPoints, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolTable, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolTransform, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolImage, vol_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolRecord, vol_unref)

G_END_DECLS
