/* Files. Content picks the reader, and the extension picks the writer. */
#pragma once

#include <vol/op.h>

G_BEGIN_DECLS

/* A file being written under a temporary name. The host syncs and renames it on success. */
typedef struct VolOutput VolOutput;

/* What a format is shown of a file in order to recognise it. */
typedef struct {
  const char *path;
  bool is_folder;
  bool is_gzip;
  uint64_t size;       /* on disk */
  const uint8_t *head; /* the first bytes, inflated if `is_gzip`; zero from `length` to the end */
  size_t length;       /* at most VOL_PROBE_BYTES */
} VolProbe;

enum { VOL_PROBE_BYTES = 4096 };

/* The best match reads the file. */
typedef enum {
  VOL_MATCH_NO,
  VOL_MATCH_NAME,    /* only the name speaks for it */
  VOL_MATCH_LIKELY,  /* plausible fields, or a container that a narrower format may claim */
  VOL_MATCH_CERTAIN, /* a magic number */
  VOL_MATCH_ASKED,   /* the user gave this format's options for a file with no signature */
} VolMatch;

/* `call` holds the job and the values of `params`. The host puts the file's name before errors. */
typedef struct {
  const char *name;
  const char *summary;
  const char *extensions; /* ".nii|.nii.gz" */
  VolKind kinds;          /* 0 means a volume */
  const VolParam *params; /* options for reading and writing, named apart from any operation's */
  VolMatch (*probe)(const VolProbe *probe, const VolCall *call);
  void *(*read)(const char *path, VolCall *call, GError **error);
  bool (*write)(void *data, VolOutput *output, VolCall *call, GError **error);
} VolFormat;

/* `options` is NULL, or names and values in turn, ended by NULL: {"dataset", "raw", NULL}. */
void *vol_load(const char *path, VolKind kinds, const char *const *options, VolJob *job,
               GError **error);

/* Replaces `path` atomically. It refuses a file that this job has loaded. */
bool vol_save(void *data, const char *path, const char *const *options, VolJob *job,
              GError **error);

/* The name that the file will have. */
const char *vol_output_get_path(const VolOutput *output);

/* Appends. */
bool vol_output_write(VolOutput *output, const void *bytes, size_t length, GError **error);

/* Appends all the stored voxels, x fastest, in the machine's byte order. */
bool vol_output_write_volume(VolOutput *output, const VolVolume *volume, VolJob *job,
                             GError **error);

/* A volume whose voxels stand uncompressed at `offset` in a file, x fastest, and are read in
 * place. Refuses an absurd header or a file that is too short. */
VolVolume *vol_volume_new_from_file(const VolHeader *header, const char *path, uint64_t offset,
                                    bool big_endian, VolJob *job, GError **error);

G_END_DECLS
