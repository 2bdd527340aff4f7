#include "restride/testing/traffic/device_code.h"

#include <cxxabi.h>

#include <cstddef>
#include <cstdlib>
#include <fstream>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "restride/gpu/kernel.h"
#include "restride/testing/emulator/machine.h"

namespace restride::traffic {
namespace {

// From a mangled name that mentions a kernel, the kernel's name and template
// arguments, spelt alike whichever vendor's namespace it is in.
std::string FunctionName(const char* symbol) {
  char* demangled = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
  if (demangled == nullptr) return symbol;
  std::string name = demangled;
  std::free(demangled);

  name = absl::StrReplaceAll(name, {{"restride::gpu::on_cuda::", ""},
                                    {"restride::gpu::on_emulator::", ""},
                                    {"(anonymous namespace)::", ""}});
  for (const std::string prefix : {"Named<&", "(", "void "}) {
    if (name.compare(0, prefix.size(), prefix) == 0)
      name.erase(0, prefix.size());
  }
  // The parameter follows, or the end of Named<...>.
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && (name[i] == '(' || name[i] == '>'))
      return name.substr(0, i);
    depth += (name[i] == '<' ? 1 : 0) - (name[i] == '>' ? 1 : 0);
  }
  return name;
}

}  // namespace

absl::StatusOr<DeviceCode> DeviceCode::Load(const std::string& path) {
  std::ifstream file(path);
  DeviceCode result;
  std::string symbol;
  KernelCode code;
  while (file >> symbol >> code.registers >> code.local_bytes >>
         code.wide_divisions >> code.widest_load >> code.widest_store) {
    if (!result.by_function_.emplace(FunctionName(symbol.c_str()), code)
             .second) {
      return absl::InvalidArgumentError(
          absl::StrCat("Two kernels are named ", FunctionName(symbol.c_str())));
    }
  }
  if (!file.eof()) {
    return absl::InvalidArgumentError(
        absl::StrCat("Cannot read descriptions of kernels from ", path));
  }
  return result;
}

absl::StatusOr<KernelCode> DeviceCode::Find(const gpu::Kernel& emulated) const {
  const std::string name = FunctionName(
      static_cast<const gpu::on_emulator::Entry*>(emulated.entry)->symbol);
  const auto found = by_function_.find(name);
  if (found == by_function_.end()) {
    return absl::NotFoundError(absl::StrCat("No sm_90 code for ", name));
  }
  return found->second;
}

}  // namespace restride::traffic
