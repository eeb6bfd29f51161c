#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/aes/slowness.h"
#include "core/base/status_macros.h"
#include "core/simpira/wide_block_cipher.h"
#include "core/token/permutation.h"
#include "server/handlers/fingerprints.h"
#include "server/handlers/handlers.h"

namespace riffle::server {
namespace {

constexpr double kBlockKeyNs = 500;
constexpr double kBlockByteNs = 1;
// Between two, a batch can be cancelled or give way.
constexpr size_t kBlockSliceBytes = 512 << 10;

Operation OperationFor(Direction direction) {
  return direction == Direction::kForward ? Operation::kEncrypt : Operation::kDecrypt;
}

template <typename Request, typename Response>
absl::StatusOr<const KeyVersion*> KeyFor(Call& call, Direction direction, const Request& request,
                                         Response& response) {
  RIFFLE_ASSIGN_OR_RETURN(const KeyVersion* key,
                          UseKey(call, OperationFor(direction), direction, request, response));
  if (request.tweak().size() > kMaxTweakBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("the tweak is over the limit of ", kMaxTweakBytes, " bytes"));
  }
  return key;
}

absl::StatusOr<Engine> EngineFor(const v1::IntegersRequest& request) {
  if (!v1::Engine_IsValid(request.engine())) return absl::InvalidArgumentError("unknown engine");
  if (request.domain() == 0) return absl::InvalidArgumentError("the domain must be at least 1");
  const Engine engine = request.engine() == v1::ENGINE_FF1 ? Engine::kFf1 : Engine::kFastPrp;
  if (const MaybeError error = Permutation::CheckDomain(engine, request.domain(), false)) {
    return absl::InvalidArgumentError(absl::StrCat(
        error->message, engine == Engine::kFf1 ? " (--engine fastprp)" : " (--engine ff1)"));
  }
  return engine;
}

absl::StatusOr<Job> HandleIntegers(Direction direction, Call& call,
                                   const v1::IntegersRequest& request,
                                   v1::IntegersResponse& response) {
  RIFFLE_ASSIGN_OR_RETURN(const KeyVersion* key, KeyFor(call, direction, request, response));
  RIFFLE_ASSIGN_OR_RETURN(const Engine engine, EngineFor(request));
  RIFFLE_RETURN_IF_ERROR(
      call.AdmitBatch(request.values_size(), 8 * request.values().size() + request.tweak().size()));
  call.record().constant_time = request.constant_time() || call.snapshot().constant_time;
  response.set_constant_time(call.record().constant_time);
  std::vector<uint64_t> ranks;
  for (const uint64_t value : request.values()) {
    v1::IntegerResult& result = *response.add_results();
    if (value < request.domain()) {
      ranks.push_back(value);
    } else {
      call.FailItem(response.results_size() - 1,
                    {Reason::kOutOfRange, "the value is not below the domain's size"},
                    *result.mutable_error());
    }
  }
  return [&, direction, key, engine, ranks = std::move(ranks), progress = Permuter::Progress(),
          permuter = Permuter(direction, &call.caches())](Allowance& allowance) mutable {
    const Domain domain = {.n = request.domain(), .is_shared = true};
    RIFFLE_RETURN_IF_ERROR(permuter.Apply(
        {key, engine, std::nullopt, &domain, request.tweak(), response.constant_time()}, ranks,
        progress, allowance));
    auto rank = ranks.begin();
    for (v1::IntegerResult& result : *response.mutable_results()) {
      if (!result.has_error()) result.set_value(*rank++);
    }
    Usage& usage = call.UsageOf(OperationFor(direction), nullptr, key, EngineName(engine));
    usage.values = ranks.size();
    usage.failures = request.values_size() - ranks.size();
    call.record().constant_time_overflows = permuter.overflows();
    return absl::OkStatus();
  };
}

absl::StatusOr<Job> HandleBlocks(Direction direction, Call& call, const v1::BlocksRequest& request,
                                 v1::BlocksResponse& response) {
  RIFFLE_ASSIGN_OR_RETURN(const KeyVersion* key, KeyFor(call, direction, request, response));
  size_t bytes = 0;
  for (const std::string& block : request.blocks()) bytes += block.size();
  RIFFLE_RETURN_IF_ERROR(call.AdmitBatch(request.blocks_size(), bytes + request.tweak().size()));
  return [&, direction, key, bytes](Allowance& allowance) {
    RIFFLE_RETURN_IF_ERROR(allowance.Spend(
        kBlockByteNs * AesSlowness(), bytes + std::min(request.blocks_size(), 4096) * kBlockKeyNs));
    Usage& usage = call.UsageOf(OperationFor(direction), nullptr, key, "simpira");
    // Each length has its own key.
    std::map<size_t, std::vector<uint8_t*>> by_length;
    for (const std::string& block : request.blocks()) {
      v1::BlockResult& result = *response.add_results();
      if (const absl::Status status = WideBlockCipher::CheckLength(block.size()); !status.ok()) {
        call.FailItem(response.results_size() - 1,
                      {Reason::kWrongLength, std::string(status.message())},
                      *result.mutable_error());
        ++usage.failures;
        continue;
      }
      result.set_block(block);
      by_length[block.size()].push_back(reinterpret_cast<uint8_t*>(result.mutable_block()->data()));
    }
    for (const auto& [length, blocks] : by_length) {
      RIFFLE_ASSIGN_OR_RETURN(const WideBlockCipher cipher,
                              WideBlockCipher::Derive(*key->deriver, length, request.tweak()));
      const size_t slice = kBlockSliceBytes / length;
      for (size_t i = 0; i < blocks.size(); i += slice) {
        RIFFLE_RETURN_IF_ERROR(allowance.cancel()());
        cipher.Apply(direction, std::span(blocks).subspan(i, std::min(slice, blocks.size() - i)));
      }
      usage.values += blocks.size();
      usage.bytes += length * blocks.size();
    }
    return absl::OkStatus();
  };
}

}  // namespace

absl::StatusOr<Job> HandleEncrypt(Call& call, const v1::IntegersRequest& request,
                                  v1::IntegersResponse& response) {
  return HandleIntegers(Direction::kForward, call, request, response);
}

absl::StatusOr<Job> HandleDecrypt(Call& call, const v1::IntegersRequest& request,
                                  v1::IntegersResponse& response) {
  return HandleIntegers(Direction::kInverse, call, request, response);
}

absl::StatusOr<Job> HandleEncryptBlock(Call& call, const v1::BlocksRequest& request,
                                       v1::BlocksResponse& response) {
  return HandleBlocks(Direction::kForward, call, request, response);
}

absl::StatusOr<Job> HandleDecryptBlock(Call& call, const v1::BlocksRequest& request,
                                       v1::BlocksResponse& response) {
  return HandleBlocks(Direction::kInverse, call, request, response);
}

}  // namespace riffle::server
