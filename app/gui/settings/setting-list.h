/* A boxed list of settings. Its rows are made when it is first seen, to keep the launch short. */
#pragma once

#include "settings/setting-row.h"

#define VOLSCOPE_TYPE_SETTING_LIST (volscope_setting_list_get_type())
G_DECLARE_FINAL_TYPE(VolscopeSettingList, volscope_setting_list, VOLSCOPE, SETTING_LIST, AdwBin)

/* `specs` is static, and ends with a NULL name. */
void volscope_setting_list_fill(VolscopeSettingList *self, VolscopeSession *session,
                                const VolscopeSettingSpec *specs);
