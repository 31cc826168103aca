#include "tools/tool.h"

G_DEFINE_INTERFACE(VolscopeTool, volscope_tool, G_TYPE_OBJECT)

static void volscope_tool_default_init(VolscopeToolInterface *interface) {
}
