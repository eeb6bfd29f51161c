#include "client/table/testing.h"

#include <iconv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/table/text.h"
#include "core/base/file.h"
#include "utf8_validity.h"

namespace riffle::table {
namespace {

// Also holds the library to its side of the contract.
class FakeTransformer : public Transformer {
 public:
  using Function = std::function<Outcome(const Cell&)>;

  explicit FakeTransformer(Function function) : function_(std::move(function)) {}

  absl::Status Transform(std::span<const Cell> cells, std::vector<Outcome>& outcomes) override {
    bool is_valid = outcomes.empty() && cells.size() <= kMaxCells;
    size_t bytes = 0;
    for (const Cell& cell : cells) {
      is_valid &= !cell.value.empty() && utf8_range::IsStructurallyValid(cell.value) &&
                  utf8_range::IsStructurallyValid(cell.tweak.value_or(""));
      bytes += cell.value.size() + cell.tweak.value_or("").size();
      outcomes.push_back(function_(cell));
    }
    return is_valid && bytes <= kMaxBytes ? absl::OkStatus() : absl::InternalError("bad batch");
  }

 private:
  Function function_;
};

std::string PathOf(const File& file) { return absl::StrCat("/proc/self/fd/", file.descriptor()); }

}  // namespace

Outcome Mirror(const Cell& cell) {
  if (absl::StrContains(cell.value, '!') || cell.value == "NULL") return {false, "bad value"};
  constexpr std::u32string_view kPairs = U"éñÉØЖа😀𝄞";
  Outcome outcome{true, ""};
  for (std::string_view rest = cell.value; !rest.empty();) {
    char32_t c = document::TakeCodePoint(rest);
    if (c >= '0' && c <= '9') c = '0' + (c - '0' + 5) % 10;
    if (c >= 'a' && c <= 'z') c = 'a' + (c - 'a' + 13) % 26;
    if (c >= 'A' && c <= 'Z') c = 'A' + (c - 'A' + 13) % 26;
    if (const size_t index = kPairs.find(c); index != kNotFound) c = kPairs[index ^ 1];
    document::AppendUtf8(c, outcome.text);
  }
  return outcome;
}

TableTest::TableTest(Kind kind) {
  options.kind = kind;
  options.threads = 2;
  options.on_blanked = [this](std::string_view message) { messages.emplace_back(message); };
  Choose({"ssn"});
}

void TableTest::Choose(const std::vector<std::string>& names) {
  options.columns.clear();
  for (const std::string& name : names) options.columns.push_back({name, "mirror", {}});
}

void TableTest::MakeResult(const std::string& result) {
  transform = [result](const Cell& /*cell*/) { return Outcome{true, result}; };
}

absl::StatusOr<Summary> TableTest::RunOnFiles() {
  return TransformTable(options, [this] { return std::make_unique<FakeTransformer>(transform); });
}

// Through standard input and output, which shows what a failed run lets out, and
// waits for no disk.
absl::StatusOr<std::string> TableTest::Transform(std::string_view input) {
  File source(memfd_create("input", 0), "input");
  const File sink(memfd_create("output", 0), "output");
  RIFFLE_RETURN_IF_ERROR(source.Write(input));
  lseek(source.descriptor(), 0, SEEK_SET);
  options.input = options.output = "-";
  messages.clear();

  std::fflush(stdout);
  const File real_input(dup(STDIN_FILENO), "input");
  const File real_output(dup(STDOUT_FILENO), "output");
  dup2(source.descriptor(), STDIN_FILENO);
  dup2(sink.descriptor(), STDOUT_FILENO);
  const absl::StatusOr<Summary> result = RunOnFiles();
  dup2(real_input.descriptor(), STDIN_FILENO);
  dup2(real_output.descriptor(), STDOUT_FILENO);

  RIFFLE_ASSIGN_OR_RETURN(written,
                          ReadSmallFile(PathOf(sink), lseek(sink.descriptor(), 0, SEEK_END)));
  RIFFLE_ASSIGN_OR_RETURN(summary, result);
  return written;
}

void TableTest::ExpectRoundTrip(std::string_view plain, std::string_view tokens) {
  SCOPED_TRACE(Printable(plain));
  const size_t usual = options.chunk_bytes;
  for (size_t size = 1; size <= plain.size() + 1 && !HasFailure(); ++size) {
    options.chunk_bytes = size;
    EXPECT_THAT(Transform(plain), IsOkAndHolds(testing::Eq(tokens))) << "chunks of " << size;
  }
  options.chunk_bytes = usual;
  EXPECT_THAT(Transform(tokens), IsOkAndHolds(testing::Eq(plain)));
}

std::string Convert(std::string_view text, const char* encoding) {
  std::string from(text);
  std::string to(4 * text.size(), '\0');
  char* next_from = from.data();
  char* next_to = to.data();
  size_t from_left = from.size();
  size_t to_left = to.size();
  iconv_t converter = iconv_open(encoding, "UTF-8");
  EXPECT_EQ(iconv(converter, &next_from, &from_left, &next_to, &to_left), 0) << encoding;
  iconv_close(converter);
  to.resize(to.size() - to_left);
  return to;
}

}  // namespace riffle::table
