// The parts of the module restride._core.

#ifndef RESTRIDE_PYTHON_MODULE_H_
#define RESTRIDE_PYTHON_MODULE_H_

#include "restride/python/errors.h"

namespace restride::python {

void DefineView(nb::module_& module);
void DefineMovementOps(nb::module_& module);
void DefineValueOps(nb::module_& module);

// View.__dlpack__. An argument that was left out is None.
nb::object ExportView(nb::handle self, nb::handle stream,
                      nb::handle max_version, nb::handle dl_device,
                      nb::handle copy);

}  // namespace restride::python

#endif  // RESTRIDE_PYTHON_MODULE_H_
