/* The history of a node as words for `vol`, which give the same result bit for bit. A result that
 * is needed again later is saved on the way, as step-N in the working folder. */
#pragma once

#include "recipe/document/node.h"

/* A shell command that writes `output`. */
char *vol_script_make_command(VolNode *node, const char *output);

/* A recipe file that leaves out the first input, so that it can be run on others. */
bool vol_script_save_recipe(VolNode *node, const char *path, VolJob *job, GError **error);

/* Saves the result of `node`, which may be NULL. If that was made with results that are in no file,
 * its history is the recipe that makes them too. */
bool vol_script_save_result(VolNode *node, void *data, const char *path, VolJob *job,
                            GError **error);
