// The consumer's own header must win over restride's file of the same path.

#include "shape/shape.h"
