#include "restride/python/module.h"

#include <cstdint>

#include "absl/status/status.h"
#include "restride/cpu/backend.h"
#include "restride/python/backends.h"
#include "restride/python/call.h"
#include "restride/python/errors.h"
#include "restride/python/function.h"
#include "restride/python/values.h"

namespace restride::python {
namespace {

nb::object SetNumThreads(const Arguments& arguments) {
  constexpr int64_t kMost = 4096;
  const int64_t threads = ToInt(arguments[0], "n");
  if (threads < 1 || threads > kMost) {
    Raise(PyExc_ValueError, "set_num_threads: n is ", threads,
          ", but must be from 1 to ", kMost);
  }
  CpuOptions options;
  options.threads = static_cast<int>(threads);
  if (options.threads != Cpu().threads()) Cpu() = CpuBackend(options);
  return nb::none();
}

nb::object GetNumThreads(const Arguments& /*arguments*/) {
  return nb::int_(Cpu().threads());
}

nb::object Synchronize(const Arguments& arguments) {
  Call call("Synchronize");
  call.Source(arguments[0]);
  call.Run([](const Backend&) { return absl::OkStatus(); },
           DataErrors::kRaised);
  return nb::none();
}

}  // namespace

NB_MODULE(_core, module) {
  // The back ends and the frameworks' adaptors are kept to the end.
  nb::set_leak_warnings(false);
  DefineView(module);
  DefineMovementOps(module);
  DefineValueOps(module);
  Define<SetNumThreads>(module, "set_num_threads(n)",
                        "Sets the most threads that one op uses on the CPU.");
  Define<GetNumThreads>(module, "get_num_threads()",
                        "The most threads that one op uses: at first, the CPUs "
                        "that the process may run on.");
  Define<Synchronize>(module, "synchronize(x)",
                      "Waits for the current stream of x's device, and raises "
                      "any deferred data error.");
}

}  // namespace restride::python
