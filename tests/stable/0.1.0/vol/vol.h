/* libvol: all that a program may use. A plugin includes plugin.h, or generator.h. */
#pragma once

#include <vol/affine.h>
#include <vol/call.h>
#include <vol/data.h>
#include <vol/error.h>
#include <vol/format.h>
#include <vol/job.h>
#include <vol/mesh.h>
#include <vol/mesher.h>
#include <vol/op.h>
#include <vol/table.h>
#include <vol/volume.h>
#include <vol/world.h>
