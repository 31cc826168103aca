/* The parts of a job that only the library and its two programs use. */
#pragma once

#include <sys/stat.h>
#include <vol/job.h>

enum { VOL_MAX_THREADS = 256 };

/* Names the work that progress reports are about, and restarts them. */
void vol_job_begin_stage(VolJob *job, const char *stage);

/* Makes the reports and loops that follow fill part `phase` of `count` equal parts of the stage. */
void vol_job_set_phase(VolJob *job, int phase, int count);

/* Work that is a part of other work reports within the phase that was current at `enter`. */
typedef struct {
  double start;
  double width;
} VolSpan;

VolSpan vol_job_enter(VolJob *job);
void vol_job_leave(VolJob *job, VolSpan outer);

/* While set, warnings start with this name of a file. */
void vol_job_set_subject(VolJob *job, const char *subject);

/* While `log` is set, warnings start with `topic`, which is borrowed, and are also added to it as
 * strings. One that it holds already is not given again. */
void vol_job_set_log(VolJob *job, const char *topic, GPtrArray *log);

/* A job remembers the files that it reads, so that it never writes over one. */
void vol_job_protect(VolJob *job, const struct stat *file);
bool vol_job_protects(VolJob *job, const char *path);

/* While set, a reader may return a volume whose voxels cannot be read, if that saves time. */
void vol_job_set_header_only(VolJob *job, bool header_only);
bool vol_job_is_header_only(const VolJob *job);
