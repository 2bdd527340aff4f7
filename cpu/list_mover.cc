#include "restride/cpu/list_mover.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "absl/types/span.h"
#include "restride/cpu/fetches.h"
#include "restride/cpu/footprint.h"
#include "restride/cpu/index_op.h"
#include "restride/cpu/loops.h"
#include "restride/cpu/machine.h"
#include "restride/cpu/runs.h"
#include "restride/cpu/scheduler.h"
#include "restride/cpu/stream.h"
#include "restride/cpu/word_list.h"

namespace restride::cpu {
namespace {

// A list is worked off in parts, between which memory is kept busy: with so
// many streamed bytes, or so many lines of a later row.
constexpr int64_t kPartBytes = 1024;
constexpr int64_t kLinesPerPart = 24;
constexpr int64_t kLeastPartBytes = 2 * kLineBytes;

// A row of the table up to this size stays in L2 while the next is fetched.
constexpr int64_t kMaxFetchedRow = 256 << 10;

constexpr int64_t kRowBytesAhead = 12 << 10;
constexpr int64_t kMaxRowInL1 = 8 << 10;

// So many rows of a table are unlikely to be in a near cache.
constexpr int64_t kManyRows = 3;

constexpr int64_t kRowsWorthAWordList = 4;

}  // namespace

ListMover::ListMover(const plan::Nest<1>& slice, int64_t run, Table table,
                     ListFn add, const Worker& worker)
    : slice_(slice),
      run_(run),
      table_(table),
      adds_(add != nullptr),
      worker_(worker),
      fetch_into_(ThisMachine().fetch_into),
      move_(adds_ ? add : FindCopyList(run, /*packs=*/false)),
      pack_(FindCopyList(run, /*packs=*/true)) {}

int64_t ListMover::RowBytes() const {
  return table_.extent * std::abs(table_.stride) * table_.rows.extent;
}

ListedRuns ListMover::PlanFetches(int64_t rows, absl::Span<Offsets> list,
                                  bool adjacent) {
  const auto count = static_cast<int64_t>(list.size());
  const bool uses_rows_densely =
      RowBytes() <=
      std::min(kMaxFetchedRow, count * std::max(run_, kLineBytes));
  if (uses_rows_densely && worker_.prefetch && rows > 1 && table_lines_.empty())
    table_lines_ =
        Footprint({{table_.extent, 0, {table_.stride}}, table_.rows}, run_)
            .Lines();

  const bool fetch_table =
      !uses_rows_densely && (worker_.far || RowBytes() > kNearTable ||
                             (worker_.prefetch && rows >= kManyRows));
  const bool streams = worker_.stream && !table_.written;
  const bool fetch_listed =
      worker_.far && (!adjacent || (run_ >= kLineBytes / 2 && !streams));
  ListedRuns runs = {list.data(),
                     count,
                     count,
                     /*ahead=*/0,
                     table_.written ? fetch_table : fetch_listed,
                     table_.written ? fetch_listed : fetch_table,
                     fetch_into_};
  if (!fetch_table && !fetch_listed) return runs;
  runs.ahead = std::max<int64_t>(
      4, kLinesAhead / CeilDiv(run_ + kLineBytes / 2, kLineBytes));
  // The prefetches go on into the next rows.
  if (rows > 1) {
    const Loop& next = slice_.axes[0];
    for (Offsets* at = list.data(); at < list.data() + runs.ahead; ++at)
      at[count] = {at->to + next.to, at->from + next.from[0]};
    runs.listed += runs.ahead;
  }
  return runs;
}

void ListMover::Run(Range runs, absl::Span<Offsets> list, bool adjacent) {
  const ListedRuns all = PlanFetches(runs.size(), list, adjacent);
  const bool packs = adjacent && !table_.written;
  const bool streams = packs && worker_.stream &&
                       all.count * run_ >= kLeastPartBytes &&
                       2 * (run_ + kPartBytes) <= kMaxBlockBytes;
  std::byte* const stage = worker_.scratch.results[0].bytes;

  const auto lines = static_cast<int64_t>(table_lines_.size());
  int64_t per_part = streams ? CeilDiv(kPartBytes, run_) : all.count;
  if (lines > 0) {
    per_part = std::min(per_part, std::max(CeilDiv(kLeastPartBytes, run_),
                                           all.count * kLinesPerPart / lines));
  }
  const int64_t parts = std::max<int64_t>(1, all.count / per_part);
  const int64_t lines_per_part = CeilDiv(lines, parts);
  const Level row_into = RowBytes() <= kMaxRowInL1 ? fetch_into_ : Level::kL2;

  std::optional<WordList> words;
  if (adjacent && !adds_ && all.ahead == 0 &&
      runs.size() >= kRowsWorthAWordList &&
      RowBytes() + table_.rows.extent * std::abs(table_.rows.from[0]) <=
          INT32_MAX)
    words = WordList::From(list, run_, table_.written);
  const Offsets origin =
      words ? words->origin() : Offsets{packs ? list[0].to : 0, 0};

  LoopCursor cursor(LoopsOf(slice_), runs.begin);
  LoopCursor later(
      LoopsOf(slice_),
      lines == 0 ? 0 : runs.begin + CeilDiv(kRowBytesAhead, RowBytes() + run_));
  for (int64_t i = runs.begin; i < runs.end; ++i, cursor.Next(), later.Next()) {
    std::byte* to = slice_.to + cursor.at().to + origin.to;
    const std::byte* from = slice_.from[0] + cursor.at().from + origin.from;
    Fetch later_row = {table_.written ? slice_.to + later.at().to
                                      : slice_.from[0] + later.at().from,
                       table_lines_.data(), table_lines_.data() + lines,
                       row_into};
    ListedRuns part = all;
    for (int64_t left = parts; left > 0; --left) {
      // The last part takes the remainder too, so as to have a whole line.
      part.count = left > 1 ? per_part : all.count - (parts - 1) * per_part;
      later_row.Make(lines_per_part);
      if (words) {
        words->Move(streams ? stage : to, from, all.listed - part.listed,
                    part.count);
        if (!packs) from += part.count * run_;
      } else {
        (packs ? pack_ : move_)(streams ? stage : to, from, run_, part);
      }
      if (streams)
        streamer_.Stream(to, stage, part.count * run_, seam_, fetches_);
      if (packs) to += part.count * run_;
      part.offsets += part.count;
      part.listed -= part.count;
    }
  }
}

}  // namespace restride::cpu
