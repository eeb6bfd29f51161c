#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/base/status_macros.h"
#include "core/token/tokenizer.h"
#include "riffle/v1/token.pb.h"
#include "server/handlers/handlers.h"
#include "server/handlers/mask.h"
#include "server/handlers/profile_resolver.h"

namespace riffle::server {
namespace {

// Each tweak may need a group of its own in the Tokenizer.
constexpr size_t kMemoryPerGroup = 400;
// Base32, in the result and on the wire.
constexpr size_t kMemoryPerPadByte = 4;

using Results = google::protobuf::RepeatedPtrField<v1::TokenResult>;

// Values on their way through a Tokenizer, and the items that they answer. An item
// that failed sooner has none; one that wants all versions has several.
struct Batch {
  void Add(size_t item, const TokenInput& input) {
    items.push_back(item);
    inputs.push_back(input);
  }
  absl::Status Run(Call& call, Direction direction, bool constant_time, Allowance& allowance) {
    if (tokenizer == nullptr) {
      tokenizer = std::make_unique<Tokenizer>(direction, inputs, &call.caches(), constant_time);
    }
    return tokenizer->Run(allowance);
  }
  void Count(Call& call, Operation operation) const;

  std::vector<uint32_t> items;
  std::vector<TokenInput> inputs;
  std::unique_ptr<Tokenizer> tokenizer;
};

void Batch::Count(Call& call, Operation operation) const {
  call.record().constant_time_overflows += tokenizer->overflows();
  const std::span<const TokenOutput> outputs = tokenizer->outputs();
  Usage* usage = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Engine> engine = outputs[i].engine;
    if (i == 0 || inputs[i].profile != inputs[i - 1].profile ||
        inputs[i].key != inputs[i - 1].key || engine != outputs[i - 1].engine) {
      usage = &call.UsageOf(operation, inputs[i].profile, inputs[i].key,
                            engine.has_value() ? EngineName(*engine) : "");
    }
    ++(outputs[i].error.has_value() ? usage->failures : usage->values);
  }
}

template <typename Request, typename Response>
ProfileResolver MakeResolver(Call& call, const Request& request, Response& response,
                             Operation operation, Direction direction, uint32_t reveal_last = 0,
                             bool reveal_mask = false) {
  return {call,
          {operation, direction, reveal_last, reveal_mask, request.constant_time(),
           request.expected_fingerprints(), *response.mutable_profiles()}};
}

// Call::AdmitBatch, but that the record of a refusal names the request's profiles.
template <typename Request>
absl::Status Admit(Call& call, Operation operation, const Request& request, size_t values,
                   size_t bytes) {
  const absl::Status status = call.AdmitBatch(values, bytes);
  if (status.ok()) return status;
  absl::flat_hash_set<const Profile*> seen = {nullptr};
  for (const v1::TokenItem& item : request.items()) {
    const std::string_view name = item.profile().empty() ? request.profile() : item.profile();
    // The request's own name would be hashed for each item, however long it is.
    const Profile* profile = call.snapshot().FindProfile(name.substr(0, kMaxNameBytes + 1));
    if (seen.insert(profile).second) call.UsageOf(operation, profile, nullptr, "");
  }
  return status;
}

// Gives each item a result, and returns those that go on.
template <typename Request>
absl::StatusOr<Batch> Gather(Call& call, const Request& request, ProfileResolver& resolver,
                             Results& results) {
  size_t bytes = request.tweak().size();
  size_t own_tweaks = 0;
  for (const v1::TokenItem& item : request.items()) {
    bytes += item.value().size() + item.tweak().size();
    own_tweaks += item.tweak().empty() ? 0 : 1;
  }
  RIFFLE_RETURN_IF_ERROR(call.Reserve(own_tweaks * kMemoryPerGroup));
  RIFFLE_RETURN_IF_ERROR(Admit(call, resolver.operation(), request, request.items_size(), bytes));
  // An empty batch checks a profile, and gets its fingerprint.
  if (request.items().empty() && !request.profile().empty()) {
    RIFFLE_RETURN_IF_ERROR(
        resolver.Resolve(request.profile(), request.key_version(), true).status());
  }
  Batch batch;
  batch.items.reserve(request.items_size());
  batch.inputs.reserve(request.items_size());
  results.Reserve(request.items_size());
  for (const v1::TokenItem& item : request.items()) {
    RIFFLE_ASSIGN_OR_RETURN(
        const ProfileResolver::Target* target,
        resolver.ResolveItem(item.profile().empty() ? request.profile() : item.profile(),
                             item.key_version() == 0 ? request.key_version() : item.key_version(),
                             item.profile().empty() && item.key_version() == 0, item.value()));
    const size_t index = results.size();
    v1::TokenResult& result = *results.Add();
    if (target->error.has_value()) {
      call.FailItem(index, *target->error, *result.mutable_error());
    } else {
      batch.Add(index, {target->profile, target->key, item.value(),
                        item.has_tweak() ? item.tweak() : request.tweak()});
    }
  }
  return batch;
}

// A sealed token can be far longer than its value, for which alone memory is reserved.
absl::Status ReservePadding(Call& call, const Batch& batch) {
  size_t bytes = 0;
  for (const TokenInput& input : batch.inputs) {
    if (input.profile->is_sealed()) bytes += input.profile->format().SealedPad();
  }
  return bytes == 0 ? absl::OkStatus() : call.Reserve(bytes * kMemoryPerPadByte);
}

absl::Status AddOtherVersions(Call& call, const v1::TokenizeRequest& request,
                              ProfileResolver& resolver, Batch& batch) {
  const size_t count = batch.inputs.size();
  const auto is_other = [&](size_t i, const Profile::Version& version) {
    return version.key != batch.inputs[i].key && version.key->state != KeyState::kDisabled;
  };
  size_t added = 0;
  size_t added_bytes = 0;
  for (size_t i = 0; i < count; ++i) {
    for (const Profile::Version& version : batch.inputs[i].profile->versions()) {
      if (!is_other(i, version)) continue;
      ++added;
      added_bytes += batch.inputs[i].value.size();
    }
  }
  RIFFLE_RETURN_IF_ERROR(WithContext(
      "for the other versions", Admit(call, resolver.operation(), request, added, added_bytes)));
  for (size_t i = 0; i < count; ++i) {
    TokenInput input = batch.inputs[i];
    for (const Profile::Version& version : input.profile->versions()) {
      if (!is_other(i, version)) continue;
      RIFFLE_RETURN_IF_ERROR(resolver.Note(*input.profile, version));
      input.key = version.key;
      batch.Add(batch.items[i], input);
    }
  }
  return absl::OkStatus();
}

// Moves the outputs into the results.
void Deliver(Call& call, const Batch& batch, Results& results) {
  for (size_t i = 0; i < batch.items.size(); ++i) {
    TokenOutput& output = batch.tokenizer->outputs()[i];
    v1::TokenResult& result = results[batch.items[i]];
    if (result.has_error()) continue;
    if (result.has_value()) {
      v1::VersionedToken& other = *result.add_other_versions();
      other.set_key_version(batch.inputs[i].key->number);
      other.set_value(std::move(output.value));
      continue;
    }
    result.set_key_version(batch.inputs[i].key->number);
    if (output.error.has_value()) {
      call.FailItem(batch.items[i], *output.error, *result.mutable_error());
    } else {
      result.set_value(std::move(output.value));
    }
  }
}

template <typename Response>
void NoteMode(Call& call, Response& response) {
  const bool constant_time =
      !response.profiles().empty() &&
      std::ranges::all_of(response.profiles(), &v1::ProfileUse::constant_time);
  response.set_constant_time(constant_time);
  call.record().constant_time = constant_time;
}

void MaskOutputs(const Batch& batch, const v1::DetokenizeRequest& request) {
  for (size_t i = 0; i < batch.inputs.size(); ++i) {
    const Format& format = batch.inputs[i].profile->format();
    TokenOutput& output = batch.tokenizer->outputs()[i];
    if (output.error.has_value()) continue;
    output.value = request.reveal_mask()
                       ? format.Mask(output.value).value()
                       : MaskAllButLast(output.value, batch.inputs[i].value, request.reveal_last(),
                                        format.Traits().new_punctuation);
  }
}

// Returns why the new token could show what the old one hides, or nothing if it cannot.
std::string_view RiskOfMoving(const Format& from, const Format& to) {
  if (from.ShiftDays() > 0 || to.ShiftDays() > 0) {
    return "moving a token from or to shift_days can show its value";
  }
  if (from.name() == to.name() && from.Settings() == to.Settings()) return "";
  return "moving a token to another format can show its value";
}

// The second half of Retokenize. The values are filled in once they are known.
absl::StatusOr<Batch> PlanNewTokens(Call& call, const v1::RetokenizeRequest& request,
                                    v1::RetokenizeResponse& response, Batch& old_tokens) {
  ProfileResolver resolver =
      MakeResolver(call, request, response, Operation::kRetokenize, Direction::kForward);
  Batch batch;
  absl::flat_hash_set<const Profile*> checked;
  if (request.items().empty() && !request.profile().empty()) {
    const std::string& name =
        request.to_profile().empty() ? request.profile() : request.to_profile();
    RIFFLE_RETURN_IF_ERROR(resolver.Resolve(name, request.to_key_version(), true).status());
  }
  for (size_t i = 0; i < old_tokens.inputs.size(); ++i) {
    const TokenInput& old = old_tokens.inputs[i];
    RIFFLE_ASSIGN_OR_RETURN(
        const ProfileResolver::Target* target,
        resolver.Resolve(request.to_profile().empty() ? old.profile->name() : request.to_profile(),
                         request.to_key_version(), true));
    if (checked.emplace(old.profile).second) {
      const std::string_view risk = RiskOfMoving(old.profile->format(), target->profile->format());
      if (!risk.empty()) {
        RIFFLE_RETURN_IF_ERROR(
            WithContext(risk, call.Authorize(Operation::kDetokenize, old.profile->name())));
      }
    }
    std::string_view tweak = target->profile->settings().takes_tweak ? old.tweak : "";
    if (request.has_to_tweak()) tweak = request.to_tweak();
    batch.Add(old_tokens.items[i], {target->profile, target->key, "", tweak});
  }
  return batch;
}

void DeliverNewTokens(Call& call, const Batch& old_tokens, const Batch& new_tokens,
                      Results& results) {
  for (size_t i = 0; i < new_tokens.inputs.size(); ++i) {
    MaybeError& error = new_tokens.tokenizer->outputs()[i].error;
    if (const MaybeError& first = old_tokens.tokenizer->outputs()[i].error; first.has_value()) {
      error = first;
    } else if (error.has_value() && error->reason != Reason::kMissingTweak &&
               error->reason != Reason::kUnexpectedTweak &&
               error->reason != Reason::kConstantTimeUnavailable) {
      // The detail would describe the plaintext.
      error = ValueError{Reason::kMalformedValue, "the new profile does not accept the value"};
    }
  }
  Deliver(call, new_tokens, results);
}

}  // namespace

absl::StatusOr<Job> HandleTokenize(Call& call, const v1::TokenizeRequest& request,
                                   v1::TokenizeResponse& response) {
  ProfileResolver resolver =
      MakeResolver(call, request, response, Operation::kTokenize, Direction::kForward);
  RIFFLE_ASSIGN_OR_RETURN(Batch batch,
                          Gather(call, request, resolver, *response.mutable_results()));
  if (request.all_versions()) {
    RIFFLE_RETURN_IF_ERROR(AddOtherVersions(call, request, resolver, batch));
  }
  RIFFLE_RETURN_IF_ERROR(ReservePadding(call, batch));
  NoteMode(call, response);
  return [&, batch = std::move(batch)](Allowance& allowance) mutable {
    RIFFLE_RETURN_IF_ERROR(
        batch.Run(call, Direction::kForward, request.constant_time(), allowance));
    batch.Count(call, Operation::kTokenize);
    Deliver(call, batch, *response.mutable_results());
    return absl::OkStatus();
  };
}

absl::StatusOr<Job> HandleDetokenize(Call& call, const v1::DetokenizeRequest& request,
                                     v1::DetokenizeResponse& response) {
  const Operation operation = request.has_reveal_last() || request.reveal_mask()
                                  ? Operation::kReveal
                                  : Operation::kDetokenize;
  if (request.reveal_mask() && request.reveal_last() > 0) {
    return absl::InvalidArgumentError("with reveal_mask, reveal_last must be 0");
  }
  ProfileResolver resolver = MakeResolver(call, request, response, operation, Direction::kInverse,
                                          request.reveal_last(), request.reveal_mask());
  RIFFLE_ASSIGN_OR_RETURN(Batch batch,
                          Gather(call, request, resolver, *response.mutable_results()));
  NoteMode(call, response);
  return [&, operation, batch = std::move(batch)](Allowance& allowance) mutable {
    RIFFLE_RETURN_IF_ERROR(
        batch.Run(call, Direction::kInverse, request.constant_time(), allowance));
    batch.Count(call, operation);
    if (operation == Operation::kReveal) MaskOutputs(batch, request);
    Deliver(call, batch, *response.mutable_results());
    return absl::OkStatus();
  };
}

absl::StatusOr<Job> HandleRetokenize(Call& call, const v1::RetokenizeRequest& request,
                                     v1::RetokenizeResponse& response) {
  ProfileResolver resolver =
      MakeResolver(call, request, response, Operation::kRetokenize, Direction::kInverse);
  RIFFLE_ASSIGN_OR_RETURN(Batch from, Gather(call, request, resolver, *response.mutable_results()));
  RIFFLE_ASSIGN_OR_RETURN(Batch to, PlanNewTokens(call, request, response, from));
  RIFFLE_RETURN_IF_ERROR(ReservePadding(call, to));
  NoteMode(call, response);
  return [&, from = std::move(from), to = std::move(to)](Allowance& allowance) mutable {
    RIFFLE_RETURN_IF_ERROR(from.Run(call, Direction::kInverse, request.constant_time(), allowance));
    for (size_t i = 0; i < to.inputs.size(); ++i) {
      to.inputs[i].value = from.tokenizer->outputs()[i].value;
    }
    RIFFLE_RETURN_IF_ERROR(to.Run(call, Direction::kForward, request.constant_time(), allowance));
    from.Count(call, Operation::kRetokenize);
    to.Count(call, Operation::kRetokenize);
    DeliverNewTokens(call, from, to, *response.mutable_results());
    return absl::OkStatus();
  };
}

}  // namespace riffle::server
