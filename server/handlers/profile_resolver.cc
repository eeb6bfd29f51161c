#include "server/handlers/profile_resolver.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"

namespace riffle::server {

absl::StatusOr<const ProfileResolver::Target*> ProfileResolver::Resolve(std::string_view name,
                                                                        uint32_t version,
                                                                        bool is_requests_own) {
  // No profile has so long a name, and it would be compared for each item.
  name = name.substr(0, kMaxNameBytes + 1);
  const Key key(name, version);
  if (last_ == nullptr || last_->first != key) {
    auto found = targets_.find(key);
    if (found == targets_.end()) {
      RIFFLE_ASSIGN_OR_RETURN(Target target, LookUp(name, version));
      found = targets_.emplace(key, std::move(target)).first;
    }
    last_ = &*found;
  }
  const Target& target = last_->second;
  if (is_requests_own && target.error.has_value()) {
    return absl::Status(target.code, target.error->message);
  }
  return &target;
}

absl::StatusOr<ProfileResolver::Target> ProfileResolver::LookUp(std::string_view name,
                                                                uint32_t version) {
  const auto failure = [](Reason reason, const absl::Status& status) {
    return Target{.error = {{reason, std::string(status.message())}}, .code = status.code()};
  };
  if (name.empty()) {
    return failure(Reason::kUnknownProfile, absl::InvalidArgumentError("no profile is named"));
  }
  if (options_.operation != Operation::kReveal) {
    RIFFLE_RETURN_IF_ERROR(call_.Authorize(options_.operation, name));
  } else if (!call_.caller().MayReveal(name, options_.reveal_last)) {
    return call_.Deny(Operation::kReveal, name);
  }
  const Profile* profile = call_.snapshot().FindProfile(name);
  if (profile == nullptr) {
    return failure(Reason::kUnknownProfile,
                   absl::NotFoundError("there is no such profile; `riffle explain` lists them"));
  }
  const absl::StatusOr<const Profile::Version*> found = profile->FindVersion(version);
  const absl::Status usable =
      found.ok() ? (*found)->key->CheckAllows(options_.direction) : found.status();
  if (!usable.ok()) return failure(Reason::kUnknownKeyVersion, usable);
  RIFFLE_RETURN_IF_ERROR(Note(*profile, **found));
  return Target{profile, (*found)->key};
}

absl::Status ProfileResolver::Note(const Profile& profile, const Profile::Version& version) {
  const uint32_t number = version.key->number;
  if (std::ranges::any_of(options_.uses, [&](const v1::ProfileUse& use) {
        return use.key_version() == number && use.profile() == profile.name();
      })) {
    return absl::OkStatus();
  }
  const auto& expected = options_.expected_fingerprints;
  if (!expected.empty() && std::ranges::none_of(expected, [&](const std::string& fingerprint) {
        return absl::EqualsIgnoreCase(fingerprint, version.fingerprint);
      })) {
    return absl::FailedPreconditionError(absl::StrCat(
        "profile ", profile.name(), " at key version ", number, " has the fingerprint ",
        version.fingerprint, ", which the request does not expect: its key or settings differ"));
  }
  v1::ProfileUse& use = *options_.uses.Add();
  use.set_profile(profile.name());
  use.set_key_version(number);
  use.set_fingerprint(version.fingerprint);
  use.set_constant_time(options_.constant_time || profile.settings().constant_time);
  return absl::OkStatus();
}

}  // namespace riffle::server
