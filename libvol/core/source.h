/* A source is a file or a folder that data were made from, as it was when it was read. Its checksum
 * is worked out only when somebody will ask. Sources are shared, and any thread may use them. */
#pragma once

#include <vol/job.h>

typedef struct {
  char *path;  /* absolute */
  char *stamp; /* changes whenever the content may have */

  /* Private. */
  GPtrArray *files; /* the path itself, or the files under it */
  uint64_t size;
  GMutex lock;
  char *checksum;
  GThread *hasher; /* if it was hashed ahead, under a job of its own */
  VolJob *hasher_job;
  GCond hashed;
} VolSource;

VolSource *vol_source_new(const char *path);

/* One that was looked at before, by another process. */
VolSource *vol_source_new_known(const char *path, const char *checksum);
void vol_source_unref(void *source);

/* "sha256:HEX" for a file; "sha256-folder:HEX"; "sha256-sampled:HEX" for either if it is very
 * large; or "unknown" if it has changed or gone since it was read. NULL if the job is cancelled. */
const char *vol_source_get_checksum(VolSource *source, VolJob *job, GError **error);

/* If the job expects to save, starts on the checksum of a large source in another thread. */
void vol_source_hash_ahead(VolSource *source, VolJob *job);

/* Whether equal checksums of this kind mean equal contents. */
bool vol_checksum_is_whole(const char *checksum);

/* A list of sources, in which no path comes twice. */
GPtrArray *vol_sources_new(void);
void vol_sources_add(GPtrArray *sources, VolSource *source);

/* `more` may be NULL. */
void vol_sources_merge(GPtrArray *sources, const GPtrArray *more);

/* In job.c: a job notes the files that it opens. The count marks a moment, and the last of these
 * adds those that were opened since. */
void vol_job_note_file(VolJob *job, const char *path);
guint vol_job_count_files(VolJob *job);
void vol_job_list_files(VolJob *job, guint since, GPtrArray *sources);

/* Also there: whether what the job loads will go into a file, whose history needs checksums. */
void vol_job_expect_to_save(VolJob *job, bool will_save);
bool vol_job_expects_to_save(const VolJob *job);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VolSource, vol_source_unref)
