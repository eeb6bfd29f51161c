#include "server/keys/vault.h"

#include <curl/curl.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "google/protobuf/struct.pb.h"
#include "google/protobuf/util/json_util.h"
#include "server/config/settings.h"

namespace riffle::server {
namespace {

using ::google::protobuf::Struct;

constexpr size_t kMaxReplyBytes = 2 << 20;
constexpr long kTimeoutSeconds = 10;
constexpr char kServiceAccountToken[] = "/var/run/secrets/kubernetes.io/serviceaccount/token";
constexpr char kSystemAuthorities[] = "/etc/ssl/certs/ca-certificates.crt";

std::string_view Or(const std::string& value, std::string_view fallback) {
  return value.empty() ? fallback : value;
}

// Whether `text` can go into a header, a path or a JSON string as it is.
bool IsPlain(std::string_view text) {
  return std::ranges::all_of(text,
                             [](char c) { return c > ' ' && c < 127 && c != '"' && c != '\\'; });
}

absl::StatusOr<SecretText> ReadToken(const std::string& path) {
  RIFFLE_ASSIGN_OR_RETURN(std::string contents, ReadSmallFile(path, 64 << 10));
  absl::StripAsciiWhitespace(&contents);
  SecretText token(std::move(contents));
  if (token.Expose().empty() || !IsPlain(token.Expose())) {
    return absl::InvalidArgumentError(path + " does not hold a token");
  }
  return token;
}

absl::Status CheckConfig(const v1::VaultConfig& vault) {
  std::string_view rest = absl::StripSuffix(vault.address(), "/");
  const bool is_local = absl::ConsumePrefix(&rest, "http://") &&
                        Address::Parse(rest).value_or(Address()).IsLoopback();
  if (!is_local && !absl::StartsWith(vault.address(), "https://")) {
    return absl::InvalidArgumentError("address is https://HOST:PORT, or http:// on loopback");
  }
  if (vault.transit_key().empty() || vault.token_file().empty() != vault.has_kubernetes()) {
    return absl::InvalidArgumentError("set transit_key, and one of token_file and kubernetes");
  }
  if (!IsPlain(absl::StrCat(vault.transit_key(), vault.transit_mount(), vault.namespace_(),
                            vault.kubernetes().role(), vault.kubernetes().mount()))) {
    return absl::InvalidArgumentError("a name cannot hold spaces, quotes or backslashes");
  }
  return absl::OkStatus();
}

size_t AppendReply(const char* data, size_t /*one*/, size_t size, void* reply) {
  auto& text = *static_cast<std::string*>(reply);
  if (text.size() + size > kMaxReplyBytes) return 0;
  text.append(data, size);
  return size;
}

absl::Status HttpError(long code, const Struct& reply) {
  std::string why;
  const auto errors = reply.fields().find("errors");
  if (errors != reply.fields().end() && errors->second.list_value().values_size() > 0) {
    why = ": " + absl::CEscape(errors->second.list_value().values(0).string_value().substr(0, 200));
  }
  const bool is_passing = code >= 500 || code == 429 || code == 412;
  return {is_passing ? absl::StatusCode::kUnavailable : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("HTTP status ", code, why)};
}

// Returns the text at `section`.`field` of the reply.
absl::StatusOr<SecretText> Post(const v1::VaultConfig& vault, const std::string& path,
                                const SecretText& token, const SecretText& body,
                                const char* section, const char* field) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  curl_slist* list = curl_slist_append(nullptr, "Content-Type: application/json");
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(list, curl_slist_free_all);
  // libcurl leaves out a header with no value.
  curl_slist_append(list, SecretText("X-Vault-Token:" + token.Expose()).Expose().c_str());
  curl_slist_append(list, ("X-Vault-Namespace:" + vault.namespace_()).c_str());
  const std::string url = absl::StrCat(absl::StripSuffix(vault.address(), "/"), "/v1/", path);
  const std::string authorities(Or(vault.ca_file(), kSystemAuthorities));
  std::string text;
  // Growing would leave copies behind.
  text.reserve(body.Expose().size() + (64 << 10));
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, list);
  curl_easy_setopt(curl.get(), CURLOPT_POSTFIELDS, body.Expose().c_str());
  curl_easy_setopt(curl.get(), CURLOPT_CAINFO, authorities.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, kTimeoutSeconds);
  curl_easy_setopt(curl.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, AppendReply);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &text);
  if (absl::StartsWith(url, "http://")) curl_easy_setopt(curl.get(), CURLOPT_PROXY, "");
  const CURLcode result = curl_easy_perform(curl.get());
  const SecretText reply_text(std::move(text));
  if (result != CURLE_OK) return absl::UnavailableError(curl_easy_strerror(result));

  long code = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &code);
  Struct reply;
  google::protobuf::util::JsonStringToMessage(reply_text.Expose(), &reply).IgnoreError();
  if (code != 200) return HttpError(code, reply);
  Struct& data = *(*reply.mutable_fields())[section].mutable_struct_value();
  SecretText value(std::move(*(*data.mutable_fields())[field].mutable_string_value()));
  if (value.Expose().empty() || !IsPlain(value.Expose())) {
    return absl::FailedPreconditionError(absl::StrCat("the reply has no ", field));
  }
  return value;
}

absl::StatusOr<SecretText> LogIn(const v1::VaultConfig& vault) {
  if (!vault.has_kubernetes()) return ReadToken(vault.token_file());
  const v1::VaultKubernetesLogin& login = vault.kubernetes();
  RIFFLE_ASSIGN_OR_RETURN(const SecretText jwt,
                          ReadToken(std::string(Or(login.jwt_file(), kServiceAccountToken))));
  const SecretText body(
      absl::StrCat(R"({"role":")", login.role(), R"(","jwt":")", jwt.Expose(), R"("})"));
  return Post(vault, absl::StrCat("auth/", Or(login.mount(), "kubernetes"), "/login"), SecretText(),
              body, "auth", "client_token");
}

absl::StatusOr<SecretText> Transit(const v1::VaultConfig& vault, std::string_view action,
                                   const char* input_field, std::string_view input,
                                   const char* output_field) {
  RIFFLE_RETURN_IF_ERROR(WithContext("vault", CheckConfig(vault)));
  const absl::StatusOr<SecretText> token = LogIn(vault);
  RIFFLE_RETURN_IF_ERROR(WithContext("cannot log in to Vault", token.status()));
  absl::StatusOr<SecretText> output = Post(
      vault,
      absl::StrCat(Or(vault.transit_mount(), "transit"), "/", action, "/", vault.transit_key()),
      *token, SecretText(absl::StrCat("{\"", input_field, "\":\"", input, "\"}")), "data",
      output_field);
  RIFFLE_RETURN_IF_ERROR(
      WithContext(absl::StrCat("Vault did not ", action, " the keyring"), output.status()));
  return output;
}

class VaultWrapper final : public KeyWrapper {
 public:
  explicit VaultWrapper(v1::VaultConfig vault) : vault_(std::move(vault)) {}

  absl::StatusOr<std::string> Wrap(const SecretText& secret) const override {
    const SecretText base64(absl::Base64Escape(secret.Expose()));
    RIFFLE_ASSIGN_OR_RETURN(const SecretText wrapped,
                            Transit(vault_, "encrypt", "plaintext", base64.Expose(), "ciphertext"));
    return wrapped.Expose();
  }

  absl::StatusOr<SecretText> Unwrap(std::string_view wrapped) const override {
    if (!IsPlain(wrapped)) return absl::InvalidArgumentError("the wrapped keyring is damaged");
    RIFFLE_ASSIGN_OR_RETURN(const SecretText base64,
                            Transit(vault_, "decrypt", "ciphertext", wrapped, "plaintext"));
    std::string text;
    if (!absl::Base64Unescape(base64.Expose(), &text)) {
      return absl::FailedPreconditionError("Vault's reply is not base64");
    }
    return SecretText(std::move(text));
  }

 private:
  const v1::VaultConfig vault_;
};

}  // namespace

std::unique_ptr<KeyWrapper> NewVaultWrapper(const v1::VaultConfig& config) {
  return std::make_unique<VaultWrapper>(config);
}

}  // namespace riffle::server
