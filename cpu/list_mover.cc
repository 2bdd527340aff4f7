#include "restride/cpu/list_mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "absl/types/span.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"

namespace restride::cpu {
namespace {

// A list is worked off in parts of this size, between which memory is kept
// busy.
constexpr int64_t kPartBytes = 1024;

// A row of the table up to this size stays in L2 while the next is fetched.
constexpr int64_t kMaxFetchedRow = 256 << 10;

constexpr int64_t kRowBytesAhead = 12 << 10;
constexpr int64_t kMaxRowInL1 = 8 << 10;

}  // namespace

ListMover::ListMover(const plan::Nest<1>& slice, int64_t run, Table table,
                     BinaryFn add, int64_t width, const Worker& worker)
    : slice_(slice),
      run_(run),
      table_(table),
      add_(add),
      width_(width),
      worker_(worker),
      fetch_into_(ThisMachine().fetch_into),
      copy_(FindCopyList(run, /*packs=*/false)),
      pack_(FindCopyList(run, /*packs=*/true)) {}

void ListMover::Run(Range runs, absl::Span<const Offsets> list, bool adjacent) {
  const auto count = static_cast<int64_t>(list.size());
  const bool packs = adjacent && !table_.written;

  // A row of the table that the list uses densely is fetched whole, ahead.
  // Otherwise the kernel fetches what it is about to need.
  const int64_t row_bytes =
      table_.extent * std::abs(table_.stride) * table_.rows.extent;
  const bool by_row =
      row_bytes <= std::min(kMaxFetchedRow, count * std::max(run_, kLineBytes));
  if (by_row && worker_.prefetch && runs.size() > 1 && table_lines_.empty())
    table_lines_ =
        Footprint({{table_.extent, 0, {table_.stride}}, table_.rows}, run_)
            .Lines(/*continued=*/false);
  const bool fetch_table = !by_row && (worker_.far || row_bytes > kNearTable);
  const bool fetch_listed =
      worker_.far && (!adjacent || run_ >= kLineBytes / 2);
  const ListedRuns all = {
      list.data(),
      count,
      count,
      fetch_table || fetch_listed
          ? std::max<int64_t>(
                4, kLinesAhead / CeilDiv(run_ + kLineBytes / 2, kLineBytes))
          : 0,
      table_.written ? fetch_table : fetch_listed,
      table_.written ? fetch_listed : fetch_table,
      fetch_into_};

  LoopCursor cursor(LoopsOf(slice_), runs.begin);
  LoopCursor later(
      LoopsOf(slice_),
      table_lines_.empty()
          ? 0
          : runs.begin + CeilDiv(kRowBytesAhead, row_bytes + run_));
  for (int64_t i = runs.begin; i < runs.end; ++i) {
    std::byte* const to = slice_.to + cursor.at().to;
    const std::byte* const from = slice_.from[0] + cursor.at().from;
    cursor.Next();
    Fetch next_row = {table_.written ? slice_.to + later.at().to
                                     : slice_.from[0] + later.at().from,
                      table_lines_.data(),
                      table_lines_.data() + table_lines_.size(),
                      row_bytes <= kMaxRowInL1 ? fetch_into_ : Level::kL2};
    fetches_.Start(&next_row, &next_row + 1, next_row.end - next_row.offset);
    later.Next();

    if (packs && worker_.stream && count * run_ >= 2 * kLineBytes &&
        2 * (run_ + kPartBytes) <= kMaxBlockBytes) {
      StreamPacked(to + list[0].to, from, all);
      fetches_.Finish();
      continue;
    }
    fetches_.Finish();
    if (packs) {
      pack_(to + list[0].to, from, run_, all);
    } else if (add_ == nullptr) {
      copy_(to, from, run_, all);
    } else {
      const Rows row = {static_cast<size_t>(run_ / width_)};
      for (const Offsets at : list)
        add_(to + at.to, from + at.from, to + at.to, row);
    }
  }
}

void ListMover::StreamPacked(std::byte* to, const std::byte* from,
                             ListedRuns list) {
  std::byte* const stage = worker_.scratch.results[0].bytes;
  const int64_t per_part = CeilDiv(kPartBytes, run_);
  while (list.listed > 0) {
    // The last part takes the remainder too, so as to have a whole line.
    list.count = list.listed < 2 * per_part ? list.listed : per_part;
    pack_(stage, from, run_, list);
    fetches_.Report(list.count);
    streamer_.Stream(to, stage, list.count * run_, seam_, fetches_);
    to += list.count * run_;
    list.offsets += list.count;
    list.listed -= list.count;
  }
}

}  // namespace restride::cpu
