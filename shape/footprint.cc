#include "restride/shape/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "absl/types/span.h"

namespace restride::internal {
namespace {

using Term = Footprint::Term;

void SortTerms(Footprint& footprint) {
  std::sort(footprint.terms.begin(), footprint.terms.end(),
            [](const Term& a, const Term& b) { return a.step > b.step; });
}

// Whether `terms` and a run, which together reach `reach`, can add up to
// `target`, which is no more than that.
Overlap Search(absl::Span<const Term> terms, uint64_t reach, uint64_t target,
               int64_t& work) {
  if (terms.empty()) return Overlap::kYes;
  work -= static_cast<int64_t>(terms.size());
  if (work < 0) return Overlap::kUndecided;

  // Any leading terms add up to a multiple of their common divisor, and the
  // others must make up the remainder. This settles columns and interleaving.
  uint64_t divisor = 0;
  uint64_t others = reach;
  for (const Term& term : terms) {
    divisor = std::gcd(divisor, term.step);
    others -= term.step * term.last;
    if (target % divisor > others) return Overlap::kNo;
  }

  const Term& term = terms.front();
  const uint64_t rest = reach - term.step * term.last;
  const uint64_t fewest =
      target > rest ? (target - rest - 1) / term.step + 1 : 0;
  const uint64_t most = std::min(term.last, target / term.step);
  for (uint64_t x = fewest; x <= most; ++x) {
    const Overlap found =
        Search(terms.subspan(1), rest, target - x * term.step, work);
    if (found != Overlap::kNo) return found;
  }
  return Overlap::kNo;
}

}  // namespace

void Footprint::Simplify() {
  SortTerms(*this);
  // Merged terms collect at the end of the list, from `kept` on.
  auto kept = terms.end();
  for (auto term = terms.rbegin(); term != terms.rend(); ++term) {
    if (term->last == 0) continue;
    if (term->step <= run + 1) {
      run += term->step * term->last;
    } else if (kept != terms.end() && term->step % kept->step == 0 &&
               term->step / kept->step <= kept->last + 1) {
      kept->last += term->step / kept->step * term->last;
    } else {
      *--kept = *term;
    }
  }
  terms.erase(terms.begin(), kept);
}

uint64_t Footprint::Reach() const {
  uint64_t reach = run;
  for (const Term& term : terms) reach += term.step * term.last;
  return reach;
}

Footprint FootprintOf(const Layout& layout, int element_bytes, uint64_t begin) {
  Footprint footprint;
  footprint.begin = begin;
  footprint.run = element_bytes - 1;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    const uint64_t last = layout.shape()[axis] - 1;
    if (last == 0) continue;
    const uint64_t stride = std::abs(layout.strides()[axis]);
    footprint.terms.push_back({stride * element_bytes, last});
  }
  SortTerms(footprint);
  return footprint;
}

Overlap Contains(const Footprint& footprint, uint64_t address, int64_t& work) {
  const uint64_t reach = footprint.Reach();
  if (address < footprint.begin || address - footprint.begin > reach) {
    return Overlap::kNo;
  }
  return Search(footprint.terms, reach, address - footprint.begin, work);
}

Overlap Intersect(const Footprint& a, const Footprint& b, int64_t& work) {
  // A footprint is the same walked down from its last address. So the two meet
  // if steps of both, taken from the first address of `a`, lead to the last of
  // `b`. Each reaches less than 2^63, so the sum fits.
  Footprint both = a;
  both.run += b.run;
  both.terms.insert(both.terms.end(), b.terms.begin(), b.terms.end());
  both.Simplify();
  return Contains(both, b.begin + b.Reach(), work);
}

}  // namespace restride::internal
