// A handler checks a request and the caller's rights, and returns the job that
// fills the response. The request and the response outlive the job. An error
// never repeats the request's text.

#ifndef RIFFLE_SERVER_HANDLERS_HANDLERS_H_
#define RIFFLE_SERVER_HANDLERS_HANDLERS_H_

#include <cstddef>

#include "absl/status/statusor.h"
#include "server/pipeline/call.h"

namespace riffle::v1 {
class BlocksRequest;
class BlocksResponse;
class DetokenizeRequest;
class DetokenizeResponse;
class EvaluateRequest;
class EvaluateResponse;
class GenerateRequest;
class GetCacheStatsRequest;
class GetCacheStatsResponse;
class IntegersRequest;
class IntegersResponse;
class KeystreamRequest;
class KeystreamResponse;
class ListProfilesRequest;
class ListProfilesResponse;
class RandomResponse;
class RetokenizeRequest;
class RetokenizeResponse;
class StreamRequest;
class TokenizeRequest;
class TokenizeResponse;
}  // namespace riffle::v1

namespace riffle::server {

// The size of a server stream's responses. A stalled reader holds one.
inline constexpr size_t kStreamChunkBytes = 32 << 10;

template <typename Request, typename Response>
using Handler = absl::StatusOr<Job>(Call& call, const Request& request, Response& response);

Handler<v1::TokenizeRequest, v1::TokenizeResponse> HandleTokenize;
Handler<v1::DetokenizeRequest, v1::DetokenizeResponse> HandleDetokenize;
Handler<v1::RetokenizeRequest, v1::RetokenizeResponse> HandleRetokenize;
Handler<v1::ListProfilesRequest, v1::ListProfilesResponse> HandleListProfiles;

Handler<v1::IntegersRequest, v1::IntegersResponse> HandleEncrypt, HandleDecrypt;
Handler<v1::BlocksRequest, v1::BlocksResponse> HandleEncryptBlock, HandleDecryptBlock;

Handler<v1::GenerateRequest, v1::RandomResponse> HandleGenerate;
Handler<v1::StreamRequest, v1::RandomResponse> HandleStream;

Handler<v1::EvaluateRequest, v1::EvaluateResponse> HandleEvaluate;
Handler<v1::KeystreamRequest, v1::KeystreamResponse> HandleKeystream;

Handler<v1::GetCacheStatsRequest, v1::GetCacheStatsResponse> HandleGetCacheStats;

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_HANDLERS_HANDLERS_H_
