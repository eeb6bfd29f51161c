#include "server/handlers/profile_resolver.h"

#include <algorithm>

#include "core/base/status_macros.h"
#include "server/handlers/fingerprints.h"

namespace riffle::server {

absl::StatusOr<const ProfileResolver::Target*> ProfileResolver::Resolve(std::string_view name,
                                                                        uint32_t version,
                                                                        Direction direction,
                                                                        bool is_requests_own) {
  // No profile has so long a name, and it would be compared for each item.
  name = name.substr(0, kMaxNameBytes + 1);
  const Key key(name, version, direction);
  if (last_ == nullptr || last_->first != key) {
    auto found = targets_.find(key);
    if (found == targets_.end()) {
      RIFFLE_ASSIGN_OR_RETURN(Target target, LookUp(name, version, direction));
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
                                                                uint32_t version,
                                                                Direction direction) {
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
  const absl::Status usable = found.ok() ? (*found)->key->CheckAllows(direction) : found.status();
  if (!usable.ok()) return failure(Reason::kUnknownKeyVersion, usable);
  RIFFLE_RETURN_IF_ERROR(Note(*profile, **found));
  return Target{profile, (*found)->key};
}

absl::Status ProfileResolver::Note(const Profile& profile, const Profile::Version& version) {
  if (std::ranges::find(uses_, &version, &Use::version) != uses_.end()) return absl::OkStatus();
  RIFFLE_RETURN_IF_ERROR(CheckFingerprint(options_.expected_fingerprints, version.fingerprint,
                                          "profile", profile.name(), version.key->number));
  uses_.push_back({&profile, &version});
  return absl::OkStatus();
}

}  // namespace riffle::server
