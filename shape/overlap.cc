// Regions are first separated by their spans. Those whose spans interleave, as
// the columns of a matrix do, are folded: taken modulo the row pitch, their
// spans come apart. Only what no folding separates is searched pair by pair.

#include "restride/shape/overlap.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "restride/shape/footprint.h"
#include "restride/shape/prefetch.h"
#include "restride/shape/room.h"

namespace restride {
namespace {

using internal::Footprint;
using internal::TryReserve;
using Term = Footprint::Term;

// The steps of search that one question may take: a few milliseconds, and a few
// microseconds more for each region.
constexpr int64_t kWork = int64_t{1} << 18;
constexpr int64_t kWorkPerRegion = 256;

constexpr Conflict kOutOfMemory = {Overlap::kUndecided, 0, 0, true};

// A region's footprint after any folding. There may be a million, so the terms
// of a whole group share one list.
struct Member {
  uint64_t begin;
  uint64_t end;
  const Region* region;
  absl::Span<Term> terms;
};

Footprint FootprintOf(const Region& region) {
  Footprint footprint =
      internal::FootprintOf(*region.layout, region.element_bytes, region.begin);
  footprint.Simplify();
  return footprint;
}

// Which span of an item counts.
struct Bounds {
  uint64_t begin;
  uint64_t end;
};
struct Itself {
  template <typename Item>
  Bounds operator()(const Item& item) const {
    return {item.begin, item.end};
  }
};
struct Unfolded {
  Bounds operator()(const Member& member) const {
    return Itself()(*member.region);
  }
};

// Sorts `items` and calls `check` on each group of two or more whose spans are
// chained together, until it finds something.
template <typename Item, typename Check, typename SpanOf = Itself>
Conflict CheckGroups(absl::Span<Item> items, Check check, SpanOf span = {}) {
  const auto lower = [&](const Item& a, const Item& b) {
    return span(a).begin < span(b).begin;
  };
  if (!std::is_sorted(items.begin(), items.end(), lower)) {
    std::sort(items.begin(), items.end(), lower);
  }
  for (size_t first = 0, last = 0; first < items.size(); first = last) {
    uint64_t end = span(items[last++]).end;
    while (last < items.size() && span(items[last]).begin < end) {
      end = std::max(end, span(items[last++]).end);
    }
    if (last - first == 1) continue;
    const Conflict conflict = check(items.subspan(first, last - first));
    if (conflict.overlap != Overlap::kNo) return conflict;
  }
  return {};
}

// Takes the addresses of a member, less `origin`, modulo `period`. They may
// pass the period. A term that is a multiple of the period vanishes.
struct Folding {
  uint64_t origin;
  uint64_t period;

  bool Keeps(const Term& term) const { return term.step % period != 0; }

  // The folded span, with the terms as they were.
  Member Span(Member member) const {
    uint64_t length = member.end - member.begin;
    for (const Term& term : member.terms) {
      if (!Keeps(term)) length -= term.step * term.last;
    }
    member.begin = (member.begin - origin) % period;
    member.end = member.begin + length;
    return member;
  }

  void Apply(Member& member) const {
    member = Span(member);
    const Term* end =
        std::remove_if(member.terms.begin(), member.terms.end(),
                       [&](const Term& term) { return !Keeps(term); });
    member.terms = member.terms.first(end - member.terms.begin());
  }
};

// The folding, of as long a period as possible, within which every member of a
// sorted group fits.
std::optional<Folding> FindFolding(absl::Span<const Member> group) {
  Folding folding = {group[0].begin, 0};
  for (const Member& member : group) {
    if (member.terms.empty()) continue;
    folding.period = std::max(folding.period, member.terms.front().step);
  }
  if (folding.period == 0) return std::nullopt;
  // Each restart at least halves the period.
  for (size_t i = 0; i < group.size();) {
    const Member& member = group[i++];
    if (folding.Span(member).end <= folding.period) continue;
    const Term* kept =
        std::find_if(member.terms.begin(), member.terms.end(),
                     [&](const Term& term) { return folding.Keeps(term); });
    if (kept == member.terms.end()) return std::nullopt;
    folding.period = std::gcd(folding.period, kept->step);
    i = 0;
  }
  return folding;
}

// Searches each pair of a sorted group whose spans meet, and of which one is
// written. Folding can make regions meet, so the search takes them unfolded.
Conflict CheckPairs(absl::Span<const Member> group, int64_t& work) {
  using Members = absl::InlinedVector<const Member*, 4>;
  Members open_written;
  Members open_read;
  Conflict conflict;
  // Checks `member` against the earlier ones that it has not yet passed.
  const auto check = [&](const Member& member, Members& open) {
    open.erase(std::remove_if(open.begin(), open.end(),
                              [&](auto* m) { return m->end <= member.begin; }),
               open.end());
    for (const Member* earlier : open) {
      const Region* a = earlier->region;
      const Region* b = member.region;
      if (!a->written) std::swap(a, b);
      conflict = {Overlap::kUndecided, a->id, b->id};
      if (--work < 0) return false;
      if (a->end <= b->begin || b->end <= a->begin) continue;
      conflict.overlap = Intersect(FootprintOf(*a), FootprintOf(*b), work);
      if (conflict.overlap != Overlap::kNo) return false;
    }
    return true;
  };
  for (const Member& member : group) {
    const bool written = member.region->written;
    if (!check(member, open_written)) return conflict;
    if (written && !check(member, open_read)) return conflict;
    Members& open = written ? open_written : open_read;
    if (!TryReserve(open, open.size() + 1)) return kOutOfMemory;
    open.push_back(&member);
  }
  return {};
}

// Folding lays regions on each other that lie far apart, and that only those of
// other groups had chained together.
Conflict CheckFolded(absl::Span<Member> group, int64_t& work) {
  const auto by_pairs = [&](absl::Span<Member> part) {
    return CheckPairs(part, work);
  };
  return CheckGroups(
      group,
      [&](absl::Span<Member> near) { return CheckGroups(near, by_pairs); },
      Unfolded());
}

Conflict CheckGroup(absl::Span<Member> group, int folds, int64_t& work) {
  const auto written =
      std::count_if(group.begin(), group.end(),
                    [](const Member& m) { return m.region->written; });
  if (written == 0) return {};
  // With one written region there are few pairs anyway.
  const std::optional<Folding> folding =
      written > 1 && folds < kMaxRank ? FindFolding(group) : std::nullopt;
  if (!folding)
    return folds == 0 ? CheckPairs(group, work) : CheckFolded(group, work);
  for (Member& member : group) folding->Apply(member);
  return CheckGroups(group, [&](absl::Span<Member> part) {
    return CheckGroup(part, folds + 1, work);
  });
}

Conflict CheckInterleaved(absl::Span<const Region> group, int64_t& work) {
  absl::InlinedVector<Member, 4> members;
  absl::InlinedVector<Term, 16> terms;
  if (!TryReserve(members, group.size()) || !TryReserve(terms, group.size()))
    return kOutOfMemory;
  // Sorting left the layouts in no order, so each is visited only once.
  for (size_t i = 0; i < group.size(); ++i) {
    if (i + internal::kPrefetchDistance < group.size())
      internal::Prefetch(*group[i + internal::kPrefetchDistance].layout);
    const Region& region = group[i];
    const Footprint footprint = FootprintOf(region);
    const size_t count = footprint.terms.size();
    if (!TryReserve(terms, terms.size() + count)) return kOutOfMemory;
    for (const Term& term : footprint.terms) terms.push_back(term);
    members.push_back({region.begin, region.end, &region, {nullptr, count}});
  }
  // The terms have now stopped moving.
  Term* next = terms.data();
  for (Member& member : members) {
    member.terms = {next, member.terms.size()};
    next += member.terms.size();
  }
  return CheckGroup(absl::MakeSpan(members), /*folds=*/0, work);
}

// Whether each axis steps over all the later ones, as in any slice of a
// row-major array with unit steps.
bool IsNested(const Layout& layout) {
  int64_t reach = 0;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    const int64_t last = layout.shape()[axis] - 1;
    const int64_t step = std::abs(layout.strides()[axis]);
    if (last > 0 && step <= reach) return false;
    reach += step * last;
  }
  return true;
}

}  // namespace

Overlap SelfOverlap(const Layout& layout) {
  if (layout.is_contiguous() || IsNested(layout)) return Overlap::kNo;
  if (layout.num_elements() > layout.span_end() - layout.span_begin()) {
    return Overlap::kYes;
  }
  Footprint inner = internal::FootprintOf(layout, /*element_bytes=*/1, 0);
  if (inner.terms.back().step == 0) return Overlap::kYes;

  // Two indices that collide first differ on some axis. Then the inner axes, at
  // position 0 of that one, meet themselves at one of its later positions.
  int64_t work = kWork;
  while (inner.terms.size() > 1) {
    Footprint later = inner;
    later.begin = later.terms.front().step;
    --later.terms.front().last;
    inner.terms.erase(inner.terms.begin());
    if (later.begin > inner.Reach()) continue;
    const Overlap overlap = Intersect(inner, later, work);
    if (overlap != Overlap::kNo) return overlap;
  }
  return Overlap::kNo;
}

Conflict FindConflict(absl::Span<Region> regions) {
  int64_t work = kWork + kWorkPerRegion * static_cast<int64_t>(regions.size());
  return CheckGroups(regions, [&](absl::Span<Region> group) -> Conflict {
    if (std::none_of(group.begin(), group.end(),
                     [](const Region& region) { return region.written; })) {
      return {};
    }
    return CheckInterleaved(group, work);
  });
}

}  // namespace restride
