// An email address whose local part is an RFC 5322 dot-atom, with the letters of
// RFC 6531. All that makes it valid is layout or size, which a token shares.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/characters.h"
#include "core/format/factories.h"
#include "core/format/letters.h"

namespace riffle {
namespace {

constexpr std::string_view kUnits = "letters and digits before the @";
constexpr std::u32string_view kLocalSeparators = U"!#$%&'*+-./=?^_`{|}~";
constexpr std::u32string_view kDomainSeparators = U"-.";
constexpr size_t kMaxAddressBytes = 254;
constexpr size_t kMaxLocalBytes = 64;
constexpr size_t kMaxLabelBytes = 63;
constexpr size_t kNone = std::string_view::npos;

ValueError Malformed(std::string_view problem) {
  return {Reason::kMalformedValue, std::string(problem)};
}

MaybeError CheckLocalPart(std::string_view local) {
  if (local.size() > kMaxLocalBytes) {
    return ValueError{Reason::kWrongLength, "the part before the @ is longer than 64 bytes"};
  }
  if (local.starts_with('.') || local.ends_with('.') || local.find("..") != kNone) {
    return Malformed("the part before the @ has a dot at one end, or two in a row");
  }
  return std::nullopt;
}

MaybeError CheckDomain(std::string_view domain) {
  for (size_t start = 0; start <= domain.size();) {
    const std::string_view label = domain.substr(start, domain.find('.', start) - start);
    if (label.empty() || label.size() > kMaxLabelBytes || label.starts_with('-') ||
        label.ends_with('-')) {
      return Malformed("each part of the domain has 1 to 63 bytes, and no hyphen at either end");
    }
    start += label.size() + 1;
  }
  return std::nullopt;
}

struct Address {
  Letters local;
  // The domain's hidden letters, and the rest of it.
  Letters domain;
  std::string_view kept_domain;
};

class EmailFormat final : public Format {
 public:
  EmailFormat(KeptEnds ends, bool keep_domain) : ends_(ends), keep_domain_(keep_domain) {}

  std::string_view name() const override { return "email"; }
  bool TakesAnyLength() const override { return true; }

  std::vector<std::string> Settings() const override {
    return ends_.Settings().Add("keep_domain", keep_domain_, true).Sorted();
  }

  FormatDescription Describe() const override {
    return {absl::StrCat(keep_domain_ ? "The domain" : "The last part of the domain",
                         ", the length, the punctuation, and each letter's case and class (such "
                         "as digit or plain Latin) stay in the clear.",
                         ends_.Sentence(kUnits)),
            "the addresses with the same class at each position",
            ends_.Lengthen("someone", 4) + "@example.com"};
  }

  MaybeError Split(Direction /*direction*/, std::string_view value, Ranked& out) const override {
    Address address;
    if (MaybeError error = Parse(value, address)) return error;
    AppendKept(address.local, ends_, out.domain.kept);
    out.domain.kept += '@';
    AppendKept(address.domain, {}, out.domain.kept);
    AppendLowercase(address.kept_domain, out.domain.kept);
    RankLetters(Hidden(address), out);
    return std::nullopt;
  }

  std::string Join(Direction /*direction*/, std::string_view value,
                   const Ranked& ranked) const override {
    Address address;
    Parse(value, address);
    return ReplaceLetters(value, Hidden(address), ranked.rank);
  }

 private:
  MaybeError Parse(std::string_view value, Address& out) const {
    const std::string_view core = TrimSpaces(value);
    const size_t at = core.find('@');
    const std::string_view local = core.substr(0, at);
    if (MaybeError error = ReadLetters(value, local, kLocalSeparators, out.local)) return error;
    if (at == kNone) return Malformed("the address has no @");
    const std::string_view domain = core.substr(at + 1);
    if (MaybeError error = ReadLetters(value, domain, kDomainSeparators, out.domain)) return error;
    if (core.size() > kMaxAddressBytes) {
      return ValueError{Reason::kWrongLength, "the address is longer than 254 bytes"};
    }
    if (MaybeError error = ends_.Check(out.local.size(), kUnits)) return error;
    if (MaybeError error = CheckLocalPart(local)) return error;
    if (MaybeError error = CheckDomain(domain)) return error;

    out.kept_domain = domain.substr(keep_domain_ ? 0 : std::min(domain.rfind('.'), domain.size()));
    while (!out.domain.empty() && out.domain.back().offset >= OffsetIn(value, out.kept_domain)) {
      out.domain.pop_back();
    }
    return std::nullopt;
  }

  Letters Hidden(const Address& address) const {
    const std::span<const Letter> local = ends_.Hidden(std::span(address.local));
    Letters hidden(local.begin(), local.end());
    hidden.insert(hidden.end(), address.domain.begin(), address.domain.end());
    return hidden;
  }

  KeptEnds ends_;
  bool keep_domain_;
};

}  // namespace

FormatOrError MakeEmailFormat(const FormatOptions& options) {
  RIFFLE_ASSIGN_OR_RETURN(const KeptEnds ends, KeptEnds::From(options, 32));
  return std::make_unique<EmailFormat>(ends, options.keep_domain.value_or(true));
}

}  // namespace riffle
