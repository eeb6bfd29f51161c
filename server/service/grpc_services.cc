#include "server/service/grpc_services.h"

#include "grpcpp/support/message_allocator.h"
#include "riffle/v1/admin.grpc.pb.h"
#include "riffle/v1/cipher.grpc.pb.h"
#include "riffle/v1/prf.grpc.pb.h"
#include "riffle/v1/random.grpc.pb.h"
#include "riffle/v1/token.grpc.pb.h"

namespace riffle::server {
namespace {

using Context = grpc::CallbackServerContext;

// Saves two allocations for each item of a batch.
template <typename Request, typename Response>
class ArenaAllocator final : public grpc::MessageAllocator<Request, Response> {
  class Holder final : public grpc::MessageHolder<Request, Response> {
   public:
    Holder() {
      this->set_request(google::protobuf::Arena::Create<Request>(&arena_));
      this->set_response(google::protobuf::Arena::Create<Response>(&arena_));
    }
    void Release() override { delete this; }

   private:
    google::protobuf::Arena arena_;
  };

  grpc::MessageHolder<Request, Response>* AllocateMessages() override { return new Holder; }
};

template <typename Service>
class Base : public Service::CallbackService {
 public:
  explicit Base(const Entrance& entrance) : entrance_(entrance) {}

 protected:
  const Entrance& entrance_;
};

class TokenService final : public Base<v1::TokenService> {
 public:
  explicit TokenService(const Entrance& entrance) : Base(entrance) {
    SetMessageAllocatorFor_Tokenize(&tokenize_allocator_);
    SetMessageAllocatorFor_Detokenize(&detokenize_allocator_);
  }

  grpc::ServerUnaryReactor* Tokenize(Context* context, const v1::TokenizeRequest* request,
                                     v1::TokenizeResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Tokenize", HandleTokenize, *request, *response);
  }
  grpc::ServerUnaryReactor* Detokenize(Context* context, const v1::DetokenizeRequest* request,
                                       v1::DetokenizeResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Detokenize", HandleDetokenize, *request,
                            *response);
  }
  grpc::ServerBidiReactor<v1::TokenizeRequest, v1::TokenizeResponse>* TokenizeStream(
      Context* context) override {
    return new BidiReactor<v1::TokenizeRequest, v1::TokenizeResponse>(
        entrance_, *context, "TokenizeStream", HandleTokenize);
  }
  grpc::ServerBidiReactor<v1::DetokenizeRequest, v1::DetokenizeResponse>* DetokenizeStream(
      Context* context) override {
    return new BidiReactor<v1::DetokenizeRequest, v1::DetokenizeResponse>(
        entrance_, *context, "DetokenizeStream", HandleDetokenize);
  }
  grpc::ServerUnaryReactor* Retokenize(Context* context, const v1::RetokenizeRequest* request,
                                       v1::RetokenizeResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Retokenize", HandleRetokenize, *request,
                            *response);
  }
  grpc::ServerUnaryReactor* ListProfiles(Context* context, const v1::ListProfilesRequest* request,
                                         v1::ListProfilesResponse* response) override {
    return new UnaryReactor(entrance_, *context, "ListProfiles", HandleListProfiles, *request,
                            *response);
  }

 private:
  ArenaAllocator<v1::TokenizeRequest, v1::TokenizeResponse> tokenize_allocator_;
  ArenaAllocator<v1::DetokenizeRequest, v1::DetokenizeResponse> detokenize_allocator_;
};

class CipherService final : public Base<v1::CipherService> {
 public:
  using Base::Base;

  grpc::ServerUnaryReactor* Encrypt(Context* context, const v1::IntegersRequest* request,
                                    v1::IntegersResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Encrypt", HandleEncrypt, *request, *response);
  }
  grpc::ServerUnaryReactor* Decrypt(Context* context, const v1::IntegersRequest* request,
                                    v1::IntegersResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Decrypt", HandleDecrypt, *request, *response);
  }
  grpc::ServerUnaryReactor* EncryptBlock(Context* context, const v1::BlocksRequest* request,
                                         v1::BlocksResponse* response) override {
    return new UnaryReactor(entrance_, *context, "EncryptBlock", HandleEncryptBlock, *request,
                            *response);
  }
  grpc::ServerUnaryReactor* DecryptBlock(Context* context, const v1::BlocksRequest* request,
                                         v1::BlocksResponse* response) override {
    return new UnaryReactor(entrance_, *context, "DecryptBlock", HandleDecryptBlock, *request,
                            *response);
  }
};

class RandomService final : public Base<v1::RandomService> {
 public:
  using Base::Base;

  grpc::ServerUnaryReactor* Generate(Context* context, const v1::GenerateRequest* request,
                                     v1::RandomResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Generate", HandleGenerate, *request, *response);
  }
  grpc::ServerWriteReactor<v1::RandomResponse>* Stream(Context* context,
                                                       const v1::StreamRequest* request) override {
    return new WriteReactor<v1::StreamRequest, v1::RandomResponse>(entrance_, *context, "Stream",
                                                                   HandleStream, *request);
  }
};

class PrfService final : public Base<v1::PrfService> {
 public:
  using Base::Base;

  grpc::ServerUnaryReactor* Evaluate(Context* context, const v1::EvaluateRequest* request,
                                     v1::EvaluateResponse* response) override {
    return new UnaryReactor(entrance_, *context, "Evaluate", HandleEvaluate, *request, *response);
  }
  grpc::ServerWriteReactor<v1::KeystreamResponse>* Keystream(
      Context* context, const v1::KeystreamRequest* request) override {
    return new WriteReactor<v1::KeystreamRequest, v1::KeystreamResponse>(
        entrance_, *context, "Keystream", HandleKeystream, *request);
  }
};

class AdminService final : public Base<v1::AdminService> {
 public:
  using Base::Base;

  grpc::ServerUnaryReactor* GetCacheStats(Context* context, const v1::GetCacheStatsRequest* request,
                                          v1::GetCacheStatsResponse* response) override {
    return new UnaryReactor(entrance_, *context, "GetCacheStats", HandleGetCacheStats, *request,
                            *response);
  }
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> MakeServices(const Entrance& entrance) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<TokenService>(entrance));
  services.push_back(std::make_unique<CipherService>(entrance));
  services.push_back(std::make_unique<RandomService>(entrance));
  services.push_back(std::make_unique<PrfService>(entrance));
  services.push_back(std::make_unique<AdminService>(entrance));
  return services;
}

}  // namespace riffle::server
