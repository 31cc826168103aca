/* Keeps a session's unsaved work as a scene file, which outlives the process only if it crashes. */
#pragma once

#include "session/session.h"

#define VOLSCOPE_TYPE_RECOVERY (volscope_recovery_get_type())
G_DECLARE_FINAL_TYPE(VolscopeRecovery, volscope_recovery, VOLSCOPE, RECOVERY, GObject)

/* Its file goes when it does. */
VolscopeRecovery *volscope_recovery_new(VolscopeSession *session);

/* Whether a process that is gone has left work behind. */
bool volscope_recovery_is_available(void);

/* Takes over one such piece of work, and loads it into the session. It stays on offer if that
 * fails. */
bool volscope_recovery_resume(VolscopeRecovery *self);

/* Removes all such work. */
void volscope_recovery_discard(void);

/* Whether a path is that of kept work. */
bool volscope_recovery_owns(const char *path);
