#include "server/grpc/grpc_services.h"

#include "riffle/v1/admin.grpc.pb.h"
#include "riffle/v1/cipher.grpc.pb.h"
#include "riffle/v1/prf.grpc.pb.h"
#include "riffle/v1/random.grpc.pb.h"
#include "riffle/v1/token.grpc.pb.h"

namespace riffle::server {
namespace {

using Bytes = grpc::ByteBuffer;
using Context = grpc::CallbackServerContext;

// A generated `Service` under each of `Methods`, which makes one take and give bytes.
template <typename Service, template <typename> typename... Methods>
struct Raw : Service {};
template <typename Service, template <typename> typename First,
          template <typename> typename... Rest>
struct Raw<Service, First, Rest...> : Raw<First<Service>, Rest...> {};

struct TokenService final
    : Raw<v1::TokenService::Service, v1::TokenService::WithRawCallbackMethod_Tokenize,
          v1::TokenService::WithRawCallbackMethod_Detokenize,
          v1::TokenService::WithRawCallbackMethod_TokenizeStream,
          v1::TokenService::WithRawCallbackMethod_DetokenizeStream,
          v1::TokenService::WithRawCallbackMethod_Retokenize,
          v1::TokenService::WithRawCallbackMethod_ListProfiles> {
  explicit TokenService(const Entrance& way_in) : entrance(way_in) {}

  grpc::ServerUnaryReactor* Tokenize(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleTokenize>("Tokenize"), *context, *in, *out);
  }
  grpc::ServerUnaryReactor* Detokenize(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleDetokenize>("Detokenize"), *context, *in, *out);
  }
  BidiReactor* TokenizeStream(Context* context) override {
    return ServeEachRequest(entrance, Route::To<HandleTokenize>("TokenizeStream"), *context);
  }
  BidiReactor* DetokenizeStream(Context* context) override {
    return ServeEachRequest(entrance, Route::To<HandleDetokenize>("DetokenizeStream"), *context);
  }
  grpc::ServerUnaryReactor* Retokenize(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleRetokenize>("Retokenize"), *context, *in, *out);
  }
  grpc::ServerUnaryReactor* ListProfiles(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleListProfiles>("ListProfiles"), *context, *in, *out);
  }

  const Entrance& entrance;
};

struct CipherService final
    : Raw<v1::CipherService::Service, v1::CipherService::WithRawCallbackMethod_Encrypt,
          v1::CipherService::WithRawCallbackMethod_Decrypt,
          v1::CipherService::WithRawCallbackMethod_EncryptBlock,
          v1::CipherService::WithRawCallbackMethod_DecryptBlock> {
  explicit CipherService(const Entrance& way_in) : entrance(way_in) {}

  grpc::ServerUnaryReactor* Encrypt(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleEncrypt>("Encrypt"), *context, *in, *out);
  }
  grpc::ServerUnaryReactor* Decrypt(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleDecrypt>("Decrypt"), *context, *in, *out);
  }
  grpc::ServerUnaryReactor* EncryptBlock(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleEncryptBlock>("EncryptBlock"), *context, *in, *out);
  }
  grpc::ServerUnaryReactor* DecryptBlock(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleDecryptBlock>("DecryptBlock"), *context, *in, *out);
  }

  const Entrance& entrance;
};

struct RandomService final
    : Raw<v1::RandomService::Service, v1::RandomService::WithRawCallbackMethod_Generate,
          v1::RandomService::WithRawCallbackMethod_Stream> {
  explicit RandomService(const Entrance& way_in) : entrance(way_in) {}

  grpc::ServerUnaryReactor* Generate(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleGenerate>("Generate"), *context, *in, *out);
  }
  WriteReactor* Stream(Context* context, const Bytes* in) override {
    return ServeStream(entrance, Route::To<HandleStream>("Stream"), *context, *in);
  }

  const Entrance& entrance;
};

struct PrfService final
    : Raw<v1::PrfService::Service, v1::PrfService::WithRawCallbackMethod_Evaluate,
          v1::PrfService::WithRawCallbackMethod_Keystream> {
  explicit PrfService(const Entrance& way_in) : entrance(way_in) {}

  grpc::ServerUnaryReactor* Evaluate(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleEvaluate>("Evaluate"), *context, *in, *out);
  }
  WriteReactor* Keystream(Context* context, const Bytes* in) override {
    return ServeStream(entrance, Route::To<HandleKeystream>("Keystream"), *context, *in);
  }

  const Entrance& entrance;
};

struct AdminService final
    : Raw<v1::AdminService::Service, v1::AdminService::WithRawCallbackMethod_GetCacheStats> {
  explicit AdminService(const Entrance& way_in) : entrance(way_in) {}

  grpc::ServerUnaryReactor* GetCacheStats(Context* context, const Bytes* in, Bytes* out) override {
    return ServeUnary(entrance, Route::To<HandleGetCacheStats>("GetCacheStats"), *context, *in,
                      *out);
  }

  const Entrance& entrance;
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
