#include <charconv>
#include <iterator>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/cli/connect.h"

namespace riffle::cli {
namespace {

struct RandomFlags : ConnectionFlags {
  std::string draw;
  std::optional<uint64_t> count;
  std::optional<int64_t> min;
  std::optional<int64_t> max;
  std::optional<std::string> seed;
  uint64_t substream = 0;
  uint64_t position = 0;
  bool hex = false;
};

absl::Status CheckUsage(const RandomFlags& flags) {
  const bool has_range = flags.draw != "bytes" && flags.draw != "doubles";
  if (flags.min.has_value() != has_range || flags.max.has_value() != has_range) {
    return UsageError(flags.draw +
                      (has_range ? " needs --min and --max" : " takes no --min or --max"));
  }
  if (flags.draw == "sample" && !flags.count.has_value()) return UsageError("sample needs a COUNT");
  if (flags.hex && flags.draw != "bytes") return UsageError("--hex is for bytes");
  return absl::OkStatus();
}

template <typename Request>
absl::StatusOr<Request> RequestFrom(const RandomFlags& flags) {
  Request request;
  if (flags.count.has_value()) request.set_count(*flags.count);
  if (!flags.seed.has_value()) return request;
  const absl::StatusOr<std::string> seed = ParseHex(*flags.seed);
  if (!seed.ok()) return UsageError(absl::StrCat("--seed: ", seed.status().message()));
  request.mutable_seed()->set_value(*seed);
  request.mutable_seed()->set_substream(flags.substream);
  request.mutable_seed()->set_position(flags.position);
  return request;
}

absl::Status PrintResponse(const v1::RandomResponse& response, bool as_hex) {
  if (!response.data().empty()) {
    return as_hex ? Print(absl::BytesToHexString(response.data())) : Print(response.data());
  }
  std::string text;
  for (const int64_t integer : response.integers()) absl::StrAppend(&text, integer, "\n");
  for (const double number : response.doubles()) {
    // The shortest text that reads back as the same double.
    char digits[32];
    text.append(digits, std::to_chars(digits, std::end(digits), number).ptr) += '\n';
  }
  return Print(text);
}

absl::Status RunRandom(const RandomFlags& flags) {
  RIFFLE_RETURN_IF_ERROR(CheckUsage(flags));
  v1::Range range;
  range.set_min(flags.min.value_or(0));
  range.set_max(flags.max.value_or(0));
  if (flags.draw == "shuffle" || flags.draw == "sample") {
    RIFFLE_ASSIGN_OR_RETURN(auto request, RequestFrom<v1::GenerateRequest>(flags));
    *(flags.draw == "shuffle" ? request.mutable_shuffle() : request.mutable_sample()) = range;
    RIFFLE_ASSIGN_OR_RETURN(const client::Client client, Connect(flags, /*uses_keys=*/false));
    RIFFLE_ASSIGN_OR_RETURN(const v1::RandomResponse response, client.Generate(request));
    return PrintResponse(response, false);
  }
  RIFFLE_ASSIGN_OR_RETURN(auto request, RequestFrom<v1::StreamRequest>(flags));
  if (flags.draw == "bytes") request.mutable_bytes();
  if (flags.draw == "doubles") request.mutable_doubles();
  if (flags.draw == "integers") *request.mutable_integers() = range;
  RIFFLE_ASSIGN_OR_RETURN(const client::Client client, Connect(flags, /*uses_keys=*/false));
  RIFFLE_RETURN_IF_ERROR(client.Stream(request, [&](const v1::RandomResponse& response) {
    return PrintResponse(response, flags.hex);
  }));
  return Print(flags.hex ? "\n" : "");
}

}  // namespace

void AddRandomCommand(CLI::App& app) {
  auto [command, flags] = AddCall(app, "random", "Draw random values with Randen", RunRandom);
  AddChoice(command, "KIND", flags.draw, "", {"bytes", "integers", "doubles", "shuffle", "sample"})
      ->required();
  AddNumber<uint64_t>(command, "COUNT", flags.count, "If left out, a stream has no end");
  AddNumber<int64_t>(command, "--min", flags.min, "The least integer");
  AddNumber<int64_t>(command, "--max", flags.max, "The greatest integer");
  AddOptionalText(command, "--seed", flags.seed, "1 to 32 bytes; the same values for ever")
      ->type_name("HEX");
  AddNumber<uint64_t>(command, "--substream", flags.substream, "An independent stream of the seed")
      ->needs("--seed");
  AddNumber<uint64_t>(command, "--position", flags.position, "Bytes of the stream to skip")
      ->needs("--seed");
  command.add_flag("--hex", flags.hex, "Write bytes as hex, not raw");
}

}  // namespace riffle::cli
