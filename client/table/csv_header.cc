#include "client/table/csv_header.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/table/text.h"

namespace riffle::table {
namespace {

// Splits "name#2" or "#2". The number is 0 if there is none.
std::pair<std::string_view, size_t> SplitNumber(std::string_view name) {
  const size_t mark = name.rfind('#');
  size_t number = 0;
  if (mark == kNotFound || !absl::SimpleAtoi(name.substr(mark + 1), &number)) return {name, 0};
  return {name.substr(0, mark), number};
}

// Returns the fields of `row` that `name` could mean.
std::vector<size_t> FieldsNamed(const Row& row, std::string_view name) {
  const auto [base, number] = SplitNumber(name);
  if (IsColumnNumber(name)) {
    return number <= row.fields.size() ? std::vector{number - 1} : std::vector<size_t>{};
  }
  const std::string key = HeaderKey(name);
  const std::string base_key = HeaderKey(base);
  std::vector<size_t> exact, loose, numbered;
  for (size_t i = 0; i < row.fields.size(); ++i) {
    const std::string header = row.fields[i].Value();
    if (absl::StripAsciiWhitespace(header) == absl::StripAsciiWhitespace(name)) exact.push_back(i);
    const std::string header_key = HeaderKey(header);
    if (header_key.empty()) continue;
    if (header_key == key) loose.push_back(i);
    if (header_key == base_key) numbered.push_back(i);
  }
  if (!exact.empty()) return exact;
  if (loose.empty() && number > 0 && number <= numbered.size()) return {numbered[number - 1]};
  return loose;
}

size_t CountNamed(const Row& row, std::span<const std::string_view> names) {
  return std::ranges::count_if(names, [&](auto name) { return !FieldsNamed(row, name).empty(); });
}

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : a) {
    size_t diagonal = costs[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t cost = std::min({diagonal + (c != b[j - 1]), costs[j] + 1, costs[j - 1] + 1});
      diagonal = std::exchange(costs[j], cost);
    }
  }
  return costs.back();
}

}  // namespace

std::string HeaderKey(std::string_view header) {
  std::string key;
  AppendLowercase(absl::StripAsciiWhitespace(header), key);
  std::erase_if(key, [](char c) { return absl::StrContains(" _-.\"\r\n", c); });
  for (const std::string_view invisible : {kByteOrderMark, std::string_view("\u00A0")}) {
    for (size_t at = 0; (at = key.find(invisible, at)) != kNotFound;) {
      key.erase(at, invisible.size());
    }
  }
  return key;
}

bool IsColumnNumber(std::string_view name) {
  const auto [header, number] = SplitNumber(name);
  return header.empty() && number > 0;
}

const Row* FindHeader(const Sample& sample, std::span<const std::string_view> names) {
  const Row* header = nullptr;
  for (const Row& row : sample.rows) {
    const size_t filled = row.CountFilled();
    if (filled <= (header ? header->CountFilled() : 0)) continue;
    if (CountNamed(row, names) < names.size()) continue;
    header = &row;
    // A shorter row could be a title, such as "Date,2024-01-31".
    if (filled > 2 || names.empty()) break;
  }
  return header;
}

absl::Status MissingHeader(std::span<const Sample> samples,
                           std::span<const std::string_view> names) {
  const Row* best = nullptr;
  std::pair<size_t, size_t> best_score;
  for (const Sample& sample : samples) {
    for (const Row& row : sample.rows) {
      const size_t named = CountNamed(row, names);
      const std::pair score(named, named > 0 || row.CountFilled() < 2 ? row.CountFilled() : 2);
      if (score > best_score) std::tie(best, best_score) = std::pair(&row, score);
    }
  }
  if (best == nullptr) {
    return Refusal("found no rows: the file is empty, or its first row never ends");
  }
  const uint64_t number = best->position.row + 1;
  if (best->has_unclosed_quote) return Refusal("row ", number, ": ", kUnclosedQuote);
  const std::string_view name =
      *std::ranges::find_if(names, [&](auto name) { return FieldsNamed(*best, name).empty(); });
  const std::string missing = absl::StrCat("no column is headed ", Quoted(name));
  if (best->text.starts_with("{\"")) return Refusal(missing, "; for JSON Lines, give --jsonl");
  if (best->fields.size() == 1) {
    return Refusal(missing, "; row ", number, " is one cell, so the file may need --delimiter");
  }
  const std::string key = HeaderKey(name);
  for (size_t i = 0; i < best->fields.size(); ++i) {
    const std::string other = HeaderKey(best->fields[i].text);
    if (other.size() < 3 || other.size() > 100) continue;
    if (absl::StrContains(other, key) || absl::StrContains(key, other) ||
        EditDistance(key, other) <= (key.size() + 2) / 4) {
      return Refusal(missing, "; column ", i + 1, " of row ", number, " has a similar name");
    }
  }
  return Refusal(missing, " (row ", number, " has ", best->fields.size(),
                 " columns); in a file with no header, choose a column by number, as in \"#2\"");
}

absl::StatusOr<size_t> FindField(const Row& header, std::string_view name) {
  std::vector<size_t> fields = FieldsNamed(header, name);
  if (fields.size() == 1) return fields.front();
  if (fields.empty()) {
    return Refusal("there is no column ", Quoted(name), ": row ", header.position.row + 1,
                   " has only ", header.fields.size());
  }
  for (size_t& field : fields) ++field;
  return Refusal(Quoted(name), " heads columns ", absl::StrJoin(fields, " and "), "; choose as in ",
                 Quoted(absl::StrCat(name, "#1")), " and ", Quoted(absl::StrCat(name, "#2")));
}

}  // namespace riffle::table
