/* The few choices that last from one launch to the next, in volscope/preferences.ini under the
 * user's configuration folder. */
#pragma once

/* NULL if it was never set. */
char *volscope_preferences_dup(const char *name);
void volscope_preferences_set(const char *name, const char *value);
