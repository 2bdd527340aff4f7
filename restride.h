// Shapes, views, every op and the CPU back end. The GPU back ends are in
// gpu/cuda/backend.h and gpu/hip/backend.h.

#ifndef RESTRIDE_RESTRIDE_H_
#define RESTRIDE_RESTRIDE_H_

// IWYU pragma: begin_exports
#include "restride/cpu/backend.h"
#include "restride/kernels/allocating.h"
#include "restride/kernels/arithmetic.h"
#include "restride/kernels/arrange.h"
#include "restride/kernels/backend.h"
#include "restride/kernels/copy.h"
#include "restride/kernels/indexing.h"
#include "restride/kernels/join.h"
#include "restride/kernels/scalar.h"
#include "restride/kernels/tensor.h"
#include "restride/kernels/transfer.h"
#include "restride/kernels/view.h"
#include "restride/shape/broadcast.h"
#include "restride/shape/dtype.h"
#include "restride/shape/infer_join.h"
#include "restride/shape/infer_ops.h"
#include "restride/shape/infer_view.h"
#include "restride/shape/layout.h"
#include "restride/shape/odometer.h"
#include "restride/shape/shape.h"
#include "restride/shape/status.h"
// IWYU pragma: end_exports

#endif  // RESTRIDE_RESTRIDE_H_
