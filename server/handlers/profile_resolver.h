#ifndef RIFFLE_SERVER_HANDLERS_PROFILE_RESOLVER_H_
#define RIFFLE_SERVER_HANDLERS_PROFILE_RESOLVER_H_

#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "core/token/profile.h"
#include "server/pipeline/call.h"

namespace riffle::server {

// Turns the names in one request into profiles and key versions that the caller
// may use. Each distinct pair is looked up, authorized and noted once.
class ProfileResolver {
 public:
  struct Options {
    Operation operation;
    // For kReveal.
    uint32_t reveal_last = 0;
    bool reveal_mask = false;
    // If there are any, each profile and version must have one of them.
    std::vector<std::string_view> expected_fingerprints;
  };

  struct Target {
    // Null if there is an error.
    const Profile* profile = nullptr;
    const KeyVersion* key = nullptr;
    MaybeError error;
    // What the error is as the failure of a whole call.
    absl::StatusCode code = absl::StatusCode::kOk;
  };

  struct Use {
    const Profile* profile;
    const Profile::Version* version;
  };

  // Both must outlive the resolver.
  ProfileResolver(Call& call, const Options& options) : call_(call), options_(options) {}
  ProfileResolver(const ProfileResolver&) = delete;
  ProfileResolver& operator=(const ProfileResolver&) = delete;

  // Resolve fails the call if a right is lacking or a fingerprint is unexpected.
  // An unknown name or unusable version does so only if `is_requests_own`, and is
  // otherwise in the target, which lives as long as the resolver.
  absl::StatusOr<const Target*> Resolve(std::string_view name, uint32_t version,
                                        Direction direction, bool is_requests_own);

  // ResolveItem is Resolve for one value or token. A sealed token names its own version.
  absl::StatusOr<const Target*> ResolveItem(std::string_view name, uint32_t version,
                                            Direction direction, bool is_requests_own,
                                            std::string_view value);

  // Note does the same checks for another version of a resolved profile.
  absl::Status Note(const Profile& profile, const Profile::Version& version);

  std::span<const Use> uses() const { return uses_; }

 private:
  using Key = std::tuple<std::string_view, uint32_t, Direction>;

  absl::StatusOr<Target> LookUp(std::string_view name, uint32_t version, Direction direction);
  absl::Status CheckMask(const Profile& profile) const;
  bool IsSealed(std::string_view name);

  Call& call_;
  const Options& options_;
  // Most requests have one, for which a tree allocates less than a hash table.
  std::map<Key, Target> targets_;
  const std::pair<const Key, Target>* last_ = nullptr;
  // What IsSealed last found.
  std::pair<std::string_view, bool> last_sealed_;
  absl::InlinedVector<Use, 2> uses_;
};

}  // namespace riffle::server

#endif  // RIFFLE_SERVER_HANDLERS_PROFILE_RESOLVER_H_
