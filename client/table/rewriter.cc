#include "client/table/rewriter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/table/text.h"
#include "core/base/status_macros.h"
#include "utf8_validity.h"

namespace riffle::table {
namespace {

constexpr size_t kBatchCells = 4096;
// A batch closes once it is this large, and no cell is larger.
constexpr size_t kBatchBytes = Transformer::kMaxBytes / 2;
static_assert(kBatchCells <= Transformer::kMaxCells);

size_t SizeOf(const Cell& cell) { return cell.value.size() + cell.tweak.value_or("").size(); }

// These are nulls only where the profile refuses them. Elsewhere NULL could be a
// name, or a token.
bool IsNullWord(std::string_view value) {
  static constexpr std::string_view kWords[] = {"NULL", "null", "None", "NaN", "nan",
                                                "NA",   "N/A",  "n/a",  "#N/A"};
  return std::ranges::count(kWords, absl::StripAsciiWhitespace(value)) > 0;
}

// Returns whether the bytes of `text` in Windows-1252 are also UTF-8.
bool PassesForUtf8(std::string_view text) {
  if (!FitsWindows1252(text)) return false;
  std::string bytes(text);
  Encode(Encoding::kWindows1252, bytes);
  return utf8_range::IsStructurallyValid(bytes);
}

}  // namespace

absl::Status Rewriter::Rewrite(std::string_view chunk, Charset charset, RewrittenChunk& out) {
  charset_ = charset;
  parsed_.slots.clear();
  parsed_ = {.slots = std::move(parsed_.slots)};
  syntax_.Parse(chunk, parsed_);
  out.bytes.clear();
  out = {.bytes = std::move(out.bytes),
         .end = parsed_.end,
         .summary = {.rows = parsed_.rows, .empty = parsed_.empty},
         .found = parsed_.found};

  const char* copied = chunk.data();
  for (std::span<Slot> rest = parsed_.slots; !rest.empty();) {
    const std::span<Slot> batch = TakeBatch(rest);
    outcomes_.clear();
    if (!cells_.empty()) RIFFLE_RETURN_IF_ERROR(transformer_.Transform(cells_, outcomes_));
    if (outcomes_.size() != cells_.size()) {
      return absl::InternalError("a batch of values got the wrong number of results");
    }
    const Outcome* outcome = outcomes_.data();
    for (const Slot& slot : batch) {
      out.bytes.append(copied, slot.source.data() - copied);
      copied = slot.source.data() + slot.source.size();
      Replace(slot, slot.IsToBeSent() ? outcome++ : nullptr, out);
      if (out.fatal) return absl::OkStatus();
    }
  }
  out.fatal = parsed_.fatal;
  out.bytes.append(chunk.substr(copied - chunk.data()));
  Encode(charset.encoding.value_or(Encoding::kUtf8), out.bytes);
  return absl::OkStatus();
}

std::span<Slot> Rewriter::TakeBatch(std::span<Slot>& slots) {
  cells_.clear();
  size_t count = 0;
  size_t bytes = 0;
  while (count < slots.size() && cells_.size() < kBatchCells && bytes < kBatchBytes) {
    Slot& slot = slots[count++];
    if (slot.IsToBeSent()) slot.problem = CheckCell(slot.cell);
    if (!slot.IsToBeSent()) continue;
    cells_.push_back(slot.cell);
    bytes += SizeOf(slot.cell);
  }
  return std::exchange(slots, slots.subspan(count)).first(count);
}

void Rewriter::Replace(const Slot& slot, const Outcome* outcome, RewrittenChunk& out) const {
  if (slot.is_version) {
    absl::StrAppend(&out.bytes, options_.new_key_version);
    return;
  }
  std::string_view problem = slot.problem;
  if (outcome != nullptr && outcome->ok) {
    const size_t size = out.bytes.size();
    problem = AppendResult(slot, outcome->text, out);
    if (problem.empty()) {
      ++out.summary.values;
      return;
    }
    out.bytes.resize(size);
  } else if (outcome != nullptr && outcome->is_fault_of_value && IsNullWord(slot.cell.value)) {
    out.bytes.append(slot.source);
    ++out.summary.empty;
    return;
  } else if (outcome != nullptr) {
    problem = outcome->text;
  }
  Failure failure{slot.position, slot.cell.column, std::string(problem)};
  if (options_.on_error == OnError::kStop) {
    out.fatal = std::move(failure);
    return;
  }
  out.blanked.push_back(std::move(failure));
  out.bytes.append(syntax_.Blank(slot));
  ++out.summary.failures;
}

std::string_view Rewriter::CheckCell(const Cell& cell) const {
  if (SizeOf(cell) > kBatchBytes) return "the value and its tweak are longer than 1 MiB";
  const std::string_view problem = CheckText(cell.value);
  return problem.empty() && cell.tweak ? CheckText(*cell.tweak) : problem;
}

// Text read in the wrong encoding would get a token that no other file or caller gets.
std::string_view Rewriter::CheckText(std::string_view text) const {
  if (IsAscii(text)) return {};
  if (!utf8_range::IsStructurallyValid(text)) {
    if (!charset_.is_guess) return "the value or its tweak has a damaged character";
    return "the value or its tweak has a damaged character; if the file is not UTF-8, give "
           "--encoding windows-1252";
  }
  if (charset_.is_guess && charset_.encoding == Encoding::kWindows1252 && PassesForUtf8(text)) {
    return "the value or its tweak reads as UTF-8, but earlier text as Windows-1252; give "
           "--encoding";
  }
  return {};
}

std::string_view Rewriter::AppendResult(const Slot& slot, std::string_view result,
                                        RewrittenChunk& out) const {
  if (IsBlank(result)) return "the result would be taken for an empty cell";
  const bool is_ascii = IsAscii(result);
  if (!is_ascii && !utf8_range::IsStructurallyValid(result)) return "the result is not valid UTF-8";
  const size_t start = out.bytes.size();
  const std::string_view problem = syntax_.Spell(parsed_, slot, result, out.bytes);
  const std::string_view spelled = std::string_view(out.bytes).substr(start);
  if (!problem.empty() || is_ascii || IsAscii(spelled)) return problem;

  if (!charset_.encoding) out.assumes_utf8 = true;
  if (charset_.encoding != Encoding::kWindows1252) return {};
  if (!FitsWindows1252(spelled)) {
    return "the result has a letter that Windows-1252 lacks; save the file as UTF-8";
  }
  if (charset_.is_guess && PassesForUtf8(spelled)) {
    return "the result would later be taken for UTF-8; give --encoding windows-1252, both ways";
  }
  return {};
}

}  // namespace riffle::table
