// check and pin, which work on a configuration's files with no server.

#include <string>

#include "absl/strings/str_cat.h"
#include "client/cli/commands.h"
#include "core/base/status_macros.h"
#include "server/config/config_file.h"
#include "server/config/lock_file.h"

namespace riffle::cli {
namespace {

struct LockFlags {
  std::string config;
  std::string keyring;
};

absl::Status RunCheck(const LockFlags& flags) {
  RIFFLE_ASSIGN_OR_RETURN(const v1::Config config, server::ReadConfig(flags.config, flags.keyring));
  RIFFLE_ASSIGN_OR_RETURN(const server::Snapshot::Pointer snapshot, server::Snapshot::Load(config));
  std::string report = absl::StrCat(flags.config, " and its keyring are valid.\n");
  if (config.listeners().empty() || config.callers().empty()) {
    report += "It serves --config alone: riffled needs listeners and callers.\n";
  }
  if (config.lock_file().empty()) {
    return Print(report + "It sets no lock_file, so a restart could change tokens.\n");
  }
  RIFFLE_ASSIGN_OR_RETURN(const server::LockChanges changes,
                          server::CheckLock(config.lock_file(), *snapshot));
  if (changes.added.empty()) return Print(report + config.lock_file() + " lists everything.\n");
  return Print(absl::StrCat(report, config.lock_file(), " lacks ", changes.added.size(),
                            " entries; `riffle pin` adds them, as a read-only mount needs.\n"));
}

absl::Status RunPin(const LockFlags& flags) {
  RIFFLE_ASSIGN_OR_RETURN(const v1::Config config, server::ReadConfig(flags.config, flags.keyring));
  if (config.lock_file().empty()) {
    return absl::FailedPreconditionError(flags.config +
                                         " needs the setting lock_file: riffle.lock");
  }
  RIFFLE_ASSIGN_OR_RETURN(const server::Snapshot::Pointer snapshot,
                          server::Snapshot::Load(server::WithoutServing(config)));
  RIFFLE_ASSIGN_OR_RETURN(const server::LockChanges changes,
                          server::PinLock(config.lock_file(), *snapshot));
  std::string report;
  for (const std::string& entry : changes.added) absl::StrAppend(&report, "Added ", entry, ".\n");
  for (const std::string& entry : changes.replaced) {
    absl::StrAppend(&report, "REPLACED ", entry, ": its earlier tokens will not restore.\n");
  }
  return Print(report.empty() ? config.lock_file() + " lists everything.\n" : report);
}

}  // namespace

void AddLockCommands(CLI::App& app) {
  const auto check =
      AddCommand(app, "check", "Validate a configuration, its keyring and its lock", RunCheck);
  const auto pin =
      AddCommand(app, "pin", "Write the lock file, replacing entries that differ", RunPin);
  for (const auto& [command, flags] : {check, pin}) {
    command.add_option("--config", flags.config)->type_name("FILE")->required();
    command.add_option("--keyring", flags.keyring, "In place of the configuration's")
        ->type_name("FILE");
  }
}

}  // namespace riffle::cli
