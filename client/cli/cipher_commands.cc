// The commands that take a key and no profile.

#include <charconv>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/console.h"

namespace riffle::cli {
namespace {

using client::Client;

template <typename Request>
Request KeyedRequest(const Flags& flags) {
  Request request;
  request.set_key(flags.key);
  request.set_key_version(flags.key_version);
  return request;
}

v1::PrfVariant VariantOf(const Flags& flags) {
  return flags.variant == "bch" ? v1::PRF_VARIANT_BCH : v1::PRF_VARIANT_CRT;
}

// `add` parses a value into a request, and `show` prints a result.
template <typename Request, typename Response, typename Add, typename Show>
absl::Status AnswerWith(absl::StatusOr<Response> (Client::*method)(Request) const,
                        const Request& base, const Flags& flags, Add add, Show show) {
  RIFFLE_ASSIGN_OR_RETURN(const Client client, Connect(flags.connection));
  return AnswerEach(
      flags.values, [&](const std::vector<std::string>& values) -> absl::StatusOr<Answers> {
        Request request = base;
        Answers answers;
        for (const std::string& value : values) {
          const absl::Status status = add(value, request);
          answers.push_back(status.ok() ? Answers::value_type("") : status);
        }
        RIFFLE_ASSIGN_OR_RETURN(const Response response, (client.*method)(std::move(request)));
        auto result = response.results().begin();
        for (absl::StatusOr<std::string>& answer : answers) {
          if (!answer.ok()) continue;
          answer = result->has_error() ? absl::InvalidArgumentError(result->error().message())
                                       : Answers::value_type(show(*result));
          ++result;
        }
        return answers;
      });
}

absl::Status AddInteger(std::string_view text, v1::IntegersRequest& request) {
  text = absl::StripAsciiWhitespace(text);
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) {
    return absl::InvalidArgumentError("expected a whole number from 0 to 2^64 - 1");
  }
  request.add_values(value);
  return absl::OkStatus();
}

absl::Status AddHex(std::string_view hex, google::protobuf::RepeatedPtrField<std::string>& list) {
  RIFFLE_ASSIGN_OR_RETURN(std::string bytes, ParseHex(hex));
  list.Add(std::move(bytes));
  return absl::OkStatus();
}

}  // namespace

absl::Status RunIntegers(Direction direction, const Flags& flags) {
  auto request = KeyedRequest<v1::IntegersRequest>(flags);
  request.set_domain(flags.domain);
  request.set_engine(flags.engine == "ff1" ? v1::ENGINE_FF1 : v1::ENGINE_FASTPRP);
  request.set_tweak(flags.tweak);
  request.set_constant_time(flags.constant_time);
  return AnswerWith(direction == Direction::kForward ? &Client::Encrypt : &Client::Decrypt, request,
                    flags, AddInteger,
                    [](const v1::IntegerResult& result) { return absl::StrCat(result.value()); });
}

absl::Status RunBlocks(Direction direction, const Flags& flags) {
  auto request = KeyedRequest<v1::BlocksRequest>(flags);
  request.set_tweak(flags.tweak);
  return AnswerWith(
      direction == Direction::kForward ? &Client::EncryptBlock : &Client::DecryptBlock, request,
      flags,
      [](std::string_view hex, v1::BlocksRequest& batch) {
        return AddHex(hex, *batch.mutable_blocks());
      },
      [](const v1::BlockResult& result) { return absl::BytesToHexString(result.block()); });
}

absl::Status RunPrf(const Flags& flags) {
  auto request = KeyedRequest<v1::EvaluateRequest>(flags);
  request.set_variant(VariantOf(flags));
  request.set_as_messages(flags.as_messages);
  return AnswerWith(
      &Client::Evaluate, request, flags,
      [](std::string_view hex, v1::EvaluateRequest& batch) {
        return AddHex(hex, *batch.mutable_inputs());
      },
      [](const v1::PrfResult& result) { return absl::BytesToHexString(result.output()); });
}

absl::Status RunKeystream(const Flags& flags) {
  const absl::StatusOr<std::string> nonce = ParseHex(flags.nonce);
  if (!nonce.ok()) return UsageError(absl::StrCat("--nonce: ", nonce.status().message()));
  auto request = KeyedRequest<v1::KeystreamRequest>(flags);
  request.set_variant(VariantOf(flags));
  request.set_nonce(*nonce);
  request.set_offset(flags.offset);
  request.set_count(flags.count.value_or(0));
  RIFFLE_ASSIGN_OR_RETURN(const Client client, Connect(flags.connection));
  RIFFLE_RETURN_IF_ERROR(client.Keystream(request, [&](const v1::KeystreamResponse& response) {
    return flags.hex ? Print(absl::BytesToHexString(response.data())) : Print(response.data());
  }));
  return Print(flags.hex ? "\n" : "");
}

}  // namespace riffle::cli
