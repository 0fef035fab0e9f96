/* Rafter: GPU kernels that tune themselves. This header includes the whole public API. */
#ifndef RAFTER_RAFTER_H
#define RAFTER_RAFTER_H

#include <rafter/cascade.h>
#include <rafter/constants.h>
#include <rafter/conv.h>
#include <rafter/database.h>
#include <rafter/detect.h>
#include <rafter/device.h>
#include <rafter/files.h>
#include <rafter/filter.h>
#include <rafter/interop.h>
#include <rafter/kernel.h>
#include <rafter/matrix.h>
#include <rafter/roofline.h>
#include <rafter/spmv.h>
#include <rafter/status.h>
#include <rafter/tune.h>
#include <rafter/vector.h>

#endif
