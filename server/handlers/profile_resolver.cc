#include "server/handlers/profile_resolver.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/base/status_macros.h"
#include "core/format/sealed.h"
#include "server/handlers/fingerprints.h"

namespace riffle::server {
namespace {

// A sealed profile reads tokens even if its own version is disabled. This version stands
// in where no token names one, as in an empty batch.
uint32_t AnyReadableVersion(const Profile& profile) {
  const auto is_readable = [](const Profile::Version& version) {
    return version.key->CheckAllows(Direction::kInverse).ok();
  };
  if (is_readable(*profile.FindVersion(0).value())) return 0;
  const auto found = std::ranges::find_if(profile.versions(), is_readable);
  return found == profile.versions().end() ? 0 : found->key->number;
}

}  // namespace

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

absl::StatusOr<const ProfileResolver::Target*> ProfileResolver::ResolveItem(
    std::string_view name, uint32_t version, Direction direction, bool is_requests_own,
    std::string_view value) {
  // If the call names another version, the Tokenizer refuses the token.
  if (direction == Direction::kInverse && version == 0 && IsSealed(name)) {
    if (const std::optional<SealedToken> token = SealedToken::Parse(value)) {
      return Resolve(name, token->key_version, direction, false);
    }
  }
  return Resolve(name, version, direction, is_requests_own);
}

bool ProfileResolver::IsSealed(std::string_view name) {
  name = name.substr(0, kMaxNameBytes + 1);
  if (name != last_sealed_.first) {
    const Profile* profile = call_.snapshot().FindProfile(name);
    last_sealed_ = {name, profile != nullptr && profile->is_sealed()};
  }
  return last_sealed_.second;
}

absl::Status ProfileResolver::CheckMask(const Profile& profile) const {
  const Format& format = profile.format();
  std::string_view problem;
  if (profile.is_sealed()) {
    problem = "a mask would show a sealed value's length";
  } else if (format.ShiftDays() > 0) {
    problem = "with shift_days, part of one date gives away the others";
  } else if (options_.reveal_mask && !format.Mask(format.Describe().example).has_value()) {
    problem = "its format has no mask of its own; use reveal_last";
  }
  if (problem.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("profile ", profile.name(), " cannot be revealed through a mask: ", problem));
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
  } else if (!call_.caller().MayReveal(name, options_.reveal_last, options_.reveal_mask)) {
    return call_.Deny(Operation::kReveal, name);
  }
  const Profile* profile = call_.snapshot().FindProfile(name);
  if (profile == nullptr) {
    return failure(Reason::kUnknownProfile,
                   absl::NotFoundError("there is no such profile; `riffle explain` lists them"));
  }
  if (options_.operation == Operation::kReveal) RIFFLE_RETURN_IF_ERROR(CheckMask(*profile));
  if (direction == Direction::kInverse && version == 0 && profile->is_sealed())
    version = AnyReadableVersion(*profile);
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
