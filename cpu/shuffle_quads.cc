#include "restride/cpu/shuffle_quads.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/parts.h"
#include "restride/cpu/quad_kernel.h"
#include "restride/cpu/rows.h"
#include "restride/cpu/shuffle_kernel.h"

namespace restride::cpu {
namespace {

// The cycles to load a window and pick from it, to store a register, and to
// store a quad's vectors one by one.
constexpr double kWindowCycles = 0.75;
constexpr double kStoreCycles = 1;
constexpr double kApartCycles = 3;
// Two windows in one register take one pick.
constexpr double kHalfWindowCycles = 0.7;

// Sets the windows of the quad's vectors from `first` on, which are the
// `vectors` of the tables, to the fewest of theirs that have all their bytes.
// Returns false if those are too many.
bool ShareWindows(const ShuffleTables& tables, absl::Span<const size_t> vectors,
                  size_t first, Quad& quad) {
  absl::InlinedVector<int64_t, 16> starts;
  // Where each byte comes from, and its place in the quad.
  absl::InlinedVector<std::pair<int64_t, size_t>, 32> bytes;
  for (const size_t v : vectors) {
    const ShufflePass& pass = tables.passes[v];
    const ShuffleOutput& output = tables.outputs[v];
    starts.insert(starts.end(), pass.from, pass.from + pass.windows);
    for (int b = 0; b < Quad::kVectorBytes; ++b) {
      bytes.emplace_back(pass.from[output.window[b]] + output.lane[b],
                         first * Quad::kVectorBytes + bytes.size());
    }
  }
  std::sort(starts.begin(), starts.end());
  std::sort(bytes.begin(), bytes.end());

  int windows = 0;
  int64_t start = 0;
  for (const auto& [from, place] : bytes) {
    if (windows == 0 || from >= start + Quad::kVectorBytes) {
      if (windows == Quad::kMaxWindows) return false;
      start = std::upper_bound(starts.begin(), starts.end(), from)[-1];
      // If other vectors have more windows, this one is loaded again.
      for (int w = windows++; w < Quad::kMaxWindows; ++w)
        quad.from[w][first] = start;
    }
    quad.lanes[windows - 1][place] = static_cast<uint8_t>(from - start);
  }
  quad.windows = std::max(quad.windows, windows);
  return true;
}

// Of four `vectors` of the tables, of which so many at a time share windows.
std::optional<Quad> MakeQuad(const ShuffleTables& tables,
                             absl::Span<const size_t> vectors, size_t sharing) {
  Quad quad = {};
  std::memset(quad.lanes, Quad::kNotHere, sizeof(quad.lanes));
  quad.shares = sharing > 1;
  quad.together = true;
  for (size_t v = 0; v < vectors.size(); ++v) {
    quad.to[v] = tables.outputs[vectors[v]].to;
    quad.together &=
        v == 0 || quad.to[v] == quad.to[v - 1] + Quad::kVectorBytes;
    if (v % sharing == 0 &&
        !ShareWindows(tables, vectors.subspan(v, sharing), v, quad))
      return std::nullopt;
  }
  return quad;
}

double CyclesOf(const Quad& quad, int in_register) {
  const double window = quad.shares || in_register == 1
                            ? kWindowCycles
                            : kHalfWindowCycles * in_register;
  return (window * quad.windows + kStoreCycles) * Quad::kVectors / in_register +
         (quad.together ? 0 : kApartCycles);
}

}  // namespace

std::optional<ShuffleQuads> ShuffleQuads::Fuse(const ShuffleTables& tables) {
  if (std::any_of(tables.outputs.begin(), tables.outputs.end(),
                  [](const ShuffleOutput& output) {
                    return output.store != ShuffleOutput::Store::kWhole;
                  }))
    return std::nullopt;

  const int in_register = VectorsInARegister();
  const size_t count = tables.outputs.size();
  ShuffleQuads fused;
  fused.steps_.reserve(CeilDiv(static_cast<int64_t>(count), Quad::kVectors));
  for (size_t next = 0; next < count;) {
    // The last quad may have to build a vector again.
    size_t vectors[Quad::kVectors];
    for (size_t& vector : vectors) vector = std::min(next++, count - 1);
    std::optional<Quad> quad = MakeQuad(tables, vectors, in_register);
    if (!quad) return std::nullopt;
    if (quad->shares && quad->windows > 2) {
      const std::optional<Quad> halves = MakeQuad(tables, vectors, 1);
      if (halves && halves->windows <= Quad::kMaxUnsharedWindows &&
          CyclesOf(*halves, in_register) < CyclesOf(*quad, in_register))
        quad = halves;
    }
    fused.cycles_ += CyclesOf(*quad, in_register);
    fused.windows_ +=
        quad->windows * Quad::kVectors / (quad->shares ? in_register : 1);
    fused.steps_.push_back({*quad, FindBuilders(*quad)});
  }
  return fused;
}

bool ShuffleQuads::AreLines() const {
  return std::all_of(steps_.begin(), steps_.end(), [](const Step& step) {
    return step.quad.together && step.quad.to[0] % kLineBytes == 0;
  });
}

void ShuffleQuads::Place(const Parts& parts) {
  for (Step& step : steps_) {
    for (auto& window : step.quad.from) {
      for (int64_t& from : window) from = parts.Place(from);
    }
  }
}

void ShuffleQuads::Run(std::byte* to, const std::byte* from,
                       absl::Span<const Offsets> repeats, Stores stores,
                       Fetches& fetches) const {
  const bool streams = stores == Stores::kStreamed;
  // A batch of repeats is small enough to be in L1 still for the next quad.
  const size_t length = streams || fetches.wants_reports() ? 32 : 64;
  for (size_t first = 0; first < repeats.size(); first += length) {
    const absl::Span<const Offsets> batch = repeats.subspan(first, length);
    const auto lines = static_cast<int64_t>(batch.size());
    for (const auto& [quad, builders] : steps_) {
      if (streams) {
        builders.streamed(to, from, quad, batch);
        fetches.ReportStreamed(lines);
      } else {
        builders.cached(to, from, quad, batch);
        fetches.Report(lines * (quad.windows + 2));
      }
    }
  }
}

}  // namespace restride::cpu
