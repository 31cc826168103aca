/* Shares this machine among subjects. Each gets a process, so that a crash costs only that subject
 * and no memory builds up. */
#include "batch/parts.h"
#include "core/file.h"
#include "core/job.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MILLISECONDS = 100, LEAST_MEMORY = 64 << 20, LONGEST_PLEA = 1024, STOPPED = 130 };

typedef struct {
  VolSubject *subject; /* NULL while the seat is free */
  pid_t process;
} Seat;

typedef struct {
  VolCohort *cohort;
  VolJob *job;
  int count;
  int busy;
  Seat *seats;
  struct pollfd *pipes; /* each closes when its process ends, and tells why it left no entry */
} Pool;

/* A small scan's buffers come from malloc, and to fault their pages in one by one would take a
 * third of so short a life. This leaves malloc a stretch of huge pages, which cost nothing unused.
 */
static void prepare_heap(void) {
  enum { HUGE_PAGE = 2 << 20, STRETCH = 12 * HUGE_PAGE };

  mallopt(M_MMAP_THRESHOLD, STRETCH + 3 * HUGE_PAGE);
  mallopt(M_TRIM_THRESHOLD, 2 * STRETCH);

  void *stretch = aligned_alloc(HUGE_PAGE, STRETCH);

  madvise(stretch, STRETCH, MADV_HUGEPAGE);
  free(stretch);
}

/* The job is a copy, and the signal handlers that cancel it come along. */
G_NORETURN static void work(const Pool *pool, int seat, int pipe) {
  g_autoptr(GError) error = NULL;
  int threads = vol_job_get_threads(pool->job);

  prctl(PR_SET_PDEATHSIG, SIGTERM);
  prepare_heap();
  vol_job_set_threads(pool->job, threads / pool->count + (seat < threads % pool->count));
  vol_job_set_memory(pool->job, vol_job_get_memory(pool->job) / pool->count);

  if (vol_subject_work(pool->seats[seat].subject, pool->cohort, pool->job, &error))
    _exit(EXIT_SUCCESS);
  if (!vol_job_check(pool->job, NULL))
    _exit(STOPPED);
  _exit(write(pipe, error->message, strnlen(error->message, LONGEST_PLEA)) > 0 ? 1 : 2);
}

static void start(Pool *pool, int seat, VolSubject *subject) {
  g_autoptr(GError) error = NULL;
  int ends[2] = {-1, -1};

  vol_ledger_forget(pool->cohort, subject);
  subject->state = VOL_SUBJECT_RUNNING;
  subject->lacked_memory = false;
  pool->seats[seat].subject = subject;

  pid_t process = pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? fork() : -1;

  if (process == 0)
    work(pool, seat, ends[1]);
  if (process < 0) {
    vol_fail_errno(&error, _("Cannot start a process"));
    vol_subject_fail(subject, "%s", error->message);
    vol_file_close(ends[0]);
  }

  vol_file_close(ends[1]);
  pool->seats[seat] = (Seat){process > 0 ? subject : NULL, process};
  pool->pipes[seat].fd = process > 0 ? ends[0] : -1;
  pool->busy += process > 0;
}

static bool was_stopped(int status) {
  return WIFEXITED(status) && WEXITSTATUS(status) == STOPPED;
}

/* When memory runs out, the kernel sends SIGKILL. */
static void explain_end(VolSubject *subject, int status, const char *plea) {
  subject->lacked_memory = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  if (*plea)
    vol_subject_fail(subject, "%s", plea);
  else if (was_stopped(status))
    vol_subject_fail(subject, _("Its process was told to stop"));
  else if (subject->lacked_memory)
    vol_subject_fail(subject, _("Its process was killed, perhaps for lack of memory"));
  else if (WIFSIGNALED(status))
    vol_subject_fail(subject, _("Its process crashed: %s"), g_strsignal(WTERMSIG(status)));
  else
    vol_subject_fail(subject, _("Its process ended with status %d, and gave no result"),
                     WEXITSTATUS(status));
}

static void finish(Pool *pool, int seat) {
  VolSubject *subject = g_steal_pointer(&pool->seats[seat].subject);
  char plea[LONGEST_PLEA + 1];
  int status = 0;

  TEMP_FAILURE_RETRY(waitpid(pool->seats[seat].process, &status, 0));

  ssize_t length = read(pool->pipes[seat].fd, plea, LONGEST_PLEA);

  plea[MAX(length, 0)] = '\0';
  close(pool->pipes[seat].fd);
  pool->pipes[seat].fd = -1;
  pool->busy--;
  if (!vol_ledger_review(pool->cohort, subject, true, pool->job) &&
      vol_job_check(pool->job, NULL)) {
    g_auto(GVariantDict) entry = G_VARIANT_DICT_INIT(NULL);

    explain_end(subject, status, plea);
    g_variant_dict_insert(&entry, "error", "s", subject->error);

    /* To requeue a task, Slurm may stop this process's child first. The subject then still waits.
     */
    if (!was_stopped(status))
      vol_ledger_write(pool->cohort, subject, &entry, NULL);
  }
}

static void watch(Pool *pool) {
  bool is_cancelled = !vol_job_check(pool->job, NULL);

  for (int seat = 0; is_cancelled && seat < pool->count; seat++)
    if (pool->seats[seat].subject)
      kill(pool->seats[seat].process, SIGTERM);

  int ready = pool->busy > 0 ? poll(pool->pipes, pool->count, POLL_MILLISECONDS) : 0;

  for (int seat = 0; ready > 0 && seat < pool->count; seat++)
    if (pool->pipes[seat].revents)
      finish(pool, seat);
  vol_cohort_report(pool->cohort);
}

static void run_pool(VolCohort *cohort, const GPtrArray *queue, int count, VolJob *job) {
  g_autofree Seat *seats = g_new0(Seat, count);
  g_autofree struct pollfd *pipes = g_new(struct pollfd, count);
  Pool pool = {cohort, job, count, 0, seats, pipes};
  guint next = 0;

  for (int seat = 0; seat < count; seat++)
    pipes[seat] = (struct pollfd){-1, POLLIN};

  while (pool.busy > 0 || (next < queue->len && vol_job_check(job, NULL))) {
    for (int seat = 0; seat < count && next < queue->len && vol_job_check(job, NULL); seat++)
      if (!seats[seat].subject)
        start(&pool, seat, queue->pdata[next++]);
    watch(&pool);
  }
}

/* Unless the user has set a limit, one more subject than there are cores keeps them busy while
 * another waits for the disk. */
static int count_seats(const VolCohort *cohort, guint subjects, const VolJob *job) {
  int64_t room = (int64_t)(vol_job_get_memory(job) / LEAST_MEMORY);
  int64_t seats = MIN(vol_job_get_threads(job) + !vol_call_has(cohort->options, "threads"), room);

  if (vol_call_has(cohort->options, "task"))
    return 1;
  if (vol_call_has(cohort->options, "jobs"))
    seats = MIN(vol_call_get_int(cohort->options, "jobs"), VOL_MAX_THREADS);
  return (int)MAX(MIN(seats, subjects), 1);
}

/* A subject for which its share of the memory was too little gets all of it afterwards. */
bool vol_cohort_run_here(VolCohort *cohort, VolJob *job, GError **error) {
  g_autoptr(GPtrArray) queue = vol_cohort_list(cohort, VOL_SUBJECT_WAITING);
  g_autoptr(GPtrArray) large = g_ptr_array_new();
  int seats = count_seats(cohort, queue->len, job);

  /* What planning has freed would otherwise stay mapped in every process. */
  malloc_trim(0);
  run_pool(cohort, queue, seats, job);
  for (guint i = 0; seats > 1 && i < queue->len; i++) {
    VolSubject *subject = queue->pdata[i];

    if (subject->lacked_memory) {
      g_clear_pointer(&subject->error, g_free);
      g_ptr_array_add(large, subject);
    }
  }
  run_pool(cohort, large, 1, job);
  return vol_job_check(job, error);
}
