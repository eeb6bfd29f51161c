#include "server/config/lock_file.h"

#include <unistd.h>

#include <filesystem>
#include <map>
#include <string_view>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/file.h"
#include "core/base/status_macros.h"
#include "server/keys/edited_file.h"
#include "server/keys/key_fingerprint.h"

namespace riffle::server {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = 16 << 20;
constexpr std::string_view kHeader =
    "# What decides tokens. It holds no secret. To change it, run `riffle pin`.\nformat 1\n";

struct Subject {
  auto operator<=>(const Subject&) const = default;

  std::string Describe() const {
    if (version == 0) return absl::StrCat("the key_version of profile ", name);
    return absl::StrCat(kind, " ", name, " at key version ", version);
  }

  std::string kind;
  std::string name;
  // 0 is written "default", and its value is the profile's own version.
  uint32_t version = 0;
};
using Entries = std::map<Subject, std::string>;

Entries EntriesOf(const Snapshot& snapshot) {
  Entries entries;
  for (const KeyVersion& key : snapshot.keyring.versions()) {
    // An imported FF1 key serves only profiles, whose fingerprints cover it.
    if (key.type == KeyType::kMaster) entries[{"key", key.name, key.number}] = KeyFingerprint(key);
  }
  for (const Profile& profile : snapshot.profiles) {
    entries[{"profile", profile.name()}] = absl::StrCat(profile.settings().key_version);
    for (const Profile::Version& version : profile.versions()) {
      entries[{"profile", profile.name(), version.key->number}] = version.fingerprint;
    }
  }
  return entries;
}

bool AddEntry(const std::vector<std::string>& words, Entries& entries) {
  if (words.size() != 4 || (words[0] != "key" && words[0] != "profile")) return false;
  Subject subject = {words[0], words[1]};
  const bool has_version = absl::SimpleAtoi(words[2], &subject.version) && subject.version > 0;
  return (has_version || words[2] == "default") && CheckName(subject.name).ok() &&
         entries.try_emplace(subject, words[3]).first->second == words[3];
}

absl::StatusOr<Entries> Parse(std::string_view text) {
  Entries entries;
  bool has_format = false;
  int number = 0;
  for (const std::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    const std::vector<std::string> words =
        absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    if (words.empty() || words[0].starts_with('#')) continue;
    if (!std::exchange(has_format, true)) {
      if (absl::StrJoin(words, " ") == "format 1") continue;
      return absl::InvalidArgumentError(
          absl::StrCat("line ", number,
                       ": expected `format 1`; this is not a lock file, or is a later release's"));
    }
    if (!AddEntry(words, entries)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "line ", number, ": the entry is damaged, or contradicts another; restore the file"));
    }
  }
  if (has_format) return entries;
  return absl::InvalidArgumentError("it is empty; restore it, or remove it and run `riffle pin`");
}

bool Exists(const std::string& path) {
  std::error_code error;
  return fs::symlink_status(path, error).type() != fs::file_type::not_found;
}

absl::StatusOr<Entries> Read(const std::string& path) {
  if (!Exists(path)) return Entries();
  RIFFLE_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path, kMaxFileBytes));
  absl::StatusOr<Entries> entries = Parse(text);
  RIFFLE_RETURN_IF_ERROR(WithContext(path, entries.status()));
  return entries;
}

// A file with no write bit is read-only to root too: that is what its owner meant.
bool CanWrite(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return !error && access(real.parent_path().c_str(), W_OK) == 0 &&
         access(real.c_str(), W_OK) == 0 &&
         (fs::status(real, error).permissions() & fs::perms{0222}) != fs::perms::none;
}

// Entries that `wanted` lacks stay, so that a profile cannot go and come back changed.
LockChanges Merge(const Entries& wanted, Entries& locked) {
  LockChanges changes;
  for (const auto& [subject, value] : wanted) {
    const auto [entry, is_new] = locked.try_emplace(subject, value);
    if (is_new) changes.added.push_back(subject.Describe());
    if (std::exchange(entry->second, value) != value)
      changes.replaced.push_back(subject.Describe());
  }
  return changes;
}

std::string Summary(const std::vector<std::string>& subjects) {
  return subjects.front() +
         (subjects.size() > 1 ? absl::StrCat(" (and ", subjects.size() - 1, " more)") : "");
}

absl::Status CheckUnchanged(const std::string& path, const LockChanges& changes) {
  if (changes.replaced.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      Summary(changes.replaced), " differs from its entry in ", path,
      ", so tokens would change. Restore the keyring or the profile, or add another profile. "
      "Only if no stored token depends on it, run `riffle pin` to replace the entry"));
}

absl::StatusOr<LockChanges> Update(const std::string& path, const Snapshot& snapshot,
                                   bool may_replace) {
  RIFFLE_ASSIGN_OR_RETURN(const File exclusion, LockFolderOf(path));
  RIFFLE_ASSIGN_OR_RETURN(Entries entries, Read(path));
  const LockChanges changes = Merge(EntriesOf(snapshot), entries);
  if (!may_replace) RIFFLE_RETURN_IF_ERROR(CheckUnchanged(path, changes));
  if (changes.added.empty() && changes.replaced.empty()) return changes;
  std::string text(kHeader);
  for (const auto& [subject, value] : entries) {
    absl::StrAppend(&text, subject.kind, " ", subject.name, " ",
                    subject.version == 0 ? "default" : absl::StrCat(subject.version), " ", value,
                    "\n");
  }
  if (text.size() > kMaxFileBytes) {
    return absl::FailedPreconditionError(path + " would be over the limit of 16 MiB");
  }
  std::error_code is_new;
  const fs::perms mode = fs::status(path, is_new).permissions();
  RIFFLE_RETURN_IF_ERROR(ReplaceKeepingOwner(path, text, is_new ? 0644 : static_cast<mode_t>(mode),
                                             AtomicFile::IfExists::kReplace));
  return changes;
}

}  // namespace

absl::StatusOr<LockChanges> CheckLock(const std::string& path, const Snapshot& snapshot) {
  RIFFLE_ASSIGN_OR_RETURN(Entries entries, Read(path));
  const LockChanges changes = Merge(EntriesOf(snapshot), entries);
  RIFFLE_RETURN_IF_ERROR(CheckUnchanged(path, changes));
  if (changes.added.empty() || !Exists(path) || CanWrite(path)) return changes;
  return absl::FailedPreconditionError(
      absl::StrCat(path, " does not list ", Summary(changes.added),
                   ", and cannot be written; run `riffle pin` where it can be"));
}

absl::StatusOr<bool> EnforceLock(const std::string& path, const Snapshot& snapshot) {
  if (path.empty()) return false;
  RIFFLE_ASSIGN_OR_RETURN(const LockChanges changes, CheckLock(path, snapshot));
  if (changes.added.empty()) return true;
  const absl::Status status = Update(path, snapshot, /*may_replace=*/false).status();
  if (status.ok() || !Exists(path)) return status.ok();
  return WithContext(absl::StrCat(Summary(changes.added), " is not in the lock; see `riffle pin`"),
                     status);
}

absl::StatusOr<LockChanges> PinLock(const std::string& path, const Snapshot& snapshot) {
  return Update(path, snapshot, /*may_replace=*/true);
}

}  // namespace riffle::server
