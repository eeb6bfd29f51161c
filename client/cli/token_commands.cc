// tokenize, detokenize and retokenize, of values and of files.

#include <algorithm>
#include <atomic>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "client/cli/connect.h"
#include "client/table/table.h"
#include "server/cache/system_limits.h"

namespace riffle::cli {
namespace {

using Items = google::protobuf::RepeatedPtrField<v1::TokenItem>;
using Results = google::protobuf::RepeatedPtrField<v1::TokenResult>;
// One thread's way to the server.
using Sender = std::function<absl::StatusOr<Results>(Items items)>;

enum class TokenAction { kTokenize, kDetokenize, kRetokenize };

struct FileFlags {
  bool operator==(const FileFlags&) const = default;

  std::string csv;
  std::string jsonl;
  std::vector<std::string> columns;
  std::string tweak_column;
  std::string version_column;
  std::string output;
  std::string on_error = "stop";
  std::string delimiter;
  std::string encoding;
  uint32_t title_rows = 0;
  bool trust_quotes = false;
  uint32_t threads = 0;
};

struct TokenFlags : ConnectionFlags {
  TokenAction action;
  std::vector<std::string> values;
  std::string profile;
  std::string tweak;
  uint32_t key_version = 0;
  bool constant_time = false;
  std::vector<std::string> fingerprints;
  bool all_versions = false;
  std::optional<uint32_t> reveal_last;
  bool reveal_mask = false;
  std::string to_profile;
  std::optional<std::string> to_tweak;
  uint32_t to_key_version = 0;
  FileFlags file;
};

// Fails a run whose answers change partway, as after a restart or from a replica
// with other keys. The output would mix two kinds of token. Thread-safe.
class KeyWatch {
 public:
  absl::Status Check(const google::protobuf::RepeatedPtrField<v1::ProfileUse>& uses) {
    const std::lock_guard lock(mutex_);
    for (const v1::ProfileUse& use : uses) {
      const auto [seen, is_new] =
          fingerprints_.try_emplace({use.profile(), use.key_version()}, use.fingerprint());
      if (is_new ? !are_versions_fixed_ || use.is_sealed() : seen->second == use.fingerprint())
        continue;
      seen->second.clear();
      return absl::FailedPreconditionError(absl::StrCat("the key or settings of profile ",
                                                        use.profile(), " changed during the run"));
    }
    return absl::OkStatus();
  }

  // From now on, a version that has not been seen is a change too, unless tokens name it.
  void FixVersions() { are_versions_fixed_ = true; }

 private:
  std::mutex mutex_;
  std::map<std::pair<std::string, uint32_t>, std::string> fingerprints_;
  std::atomic<bool> are_versions_fixed_ = false;
};

// What a run's threads share.
struct Run {
  client::Client client;
  KeyWatch watch;
};

template <typename Request, typename Send>
Sender SenderOf(Request request, const TokenFlags& flags, KeyWatch& watch, const Send& send) {
  request.set_profile(flags.profile);
  request.set_tweak(flags.tweak);
  request.set_key_version(flags.key_version);
  request.set_constant_time(flags.constant_time);
  request.mutable_expected_fingerprints()->Add(flags.fingerprints.begin(),
                                               flags.fingerprints.end());
  return [request, &watch, send](Items items) -> absl::StatusOr<Results> {
    Request batch = request;
    *batch.mutable_items() = std::move(items);
    RIFFLE_ASSIGN_OR_RETURN(auto response, send(std::move(batch)));
    RIFFLE_RETURN_IF_ERROR(watch.Check(response.profiles()));
    return std::move(*response.mutable_results());
  };
}

Sender MakeSender(Run& run, const TokenFlags& flags) {
  auto& [client, watch] = run;
  const auto through = [](auto stream) {
    return [shared = std::shared_ptr(std::move(stream))](auto request) {
      return shared->Send(std::move(request));
    };
  };
  if (flags.action == TokenAction::kTokenize) {
    v1::TokenizeRequest request;
    request.set_all_versions(flags.all_versions);
    return SenderOf(request, flags, watch, through(client.TokenizeStream()));
  }
  if (flags.action == TokenAction::kDetokenize) {
    v1::DetokenizeRequest request;
    if (flags.reveal_last || flags.reveal_mask)
      request.set_reveal_last(flags.reveal_last.value_or(0));
    request.set_reveal_mask(flags.reveal_mask);
    return SenderOf(request, flags, watch, through(client.DetokenizeStream()));
  }
  v1::RetokenizeRequest request;
  request.set_to_profile(flags.to_profile);
  request.set_to_key_version(flags.to_key_version);
  if (flags.to_tweak.has_value()) request.set_to_tweak(*flags.to_tweak);
  return SenderOf(request, flags, watch, std::bind_front(&client::Client::Retokenize, client));
}

absl::StatusOr<std::string> AnswerFrom(const v1::TokenResult& result, bool all_versions) {
  if (!result.has_value()) return absl::InvalidArgumentError(result.error().message());
  if (!all_versions) return result.value();
  std::string line = absl::StrCat(result.key_version(), ":", result.value());
  for (const v1::VersionedToken& other : result.other_versions()) {
    absl::StrAppend(&line, "\t", other.key_version(), ":", other.value());
  }
  return line;
}

absl::Status RunOnValues(Run& run, const TokenFlags& flags) {
  const Sender send = MakeSender(run, flags);
  RIFFLE_RETURN_IF_ERROR(send({}).status());
  if (!flags.all_versions) run.watch.FixVersions();
  return AnswerEach(flags.values,
                    [&](const std::vector<std::string>& values) -> absl::StatusOr<Answers> {
                      Items items;
                      for (const std::string& value : values) items.Add()->set_value(value);
                      RIFFLE_ASSIGN_OR_RETURN(const Results results, send(std::move(items)));
                      Answers answers;
                      for (const v1::TokenResult& result : results) {
                        answers.push_back(AnswerFrom(result, flags.all_versions));
                      }
                      return answers;
                    });
}

bool IsFaultOfValue(v1::ErrorReason reason) {
  return reason == v1::ERROR_REASON_INVALID_CHARACTER || reason == v1::ERROR_REASON_WRONG_LENGTH ||
         reason == v1::ERROR_REASON_MALFORMED_VALUE || reason == v1::ERROR_REASON_WRONG_SPELLING;
}

class CellSender final : public table::Transformer {
 public:
  CellSender(Sender send, const std::vector<table::Column>& columns, bool has_shared_tweak)
      : send_(std::move(send)), columns_(columns), has_shared_tweak_(has_shared_tweak) {}

  absl::Status Transform(std::span<const table::Cell> cells,
                         std::vector<table::Outcome>& outcomes) override {
    Items items;
    items.Reserve(static_cast<int>(cells.size()));
    for (const table::Cell& cell : cells) {
      const table::Column& column = columns_[cell.column];
      v1::TokenItem& item = *items.Add();
      item.set_value(cell.value);
      item.set_profile(column.profile);
      item.set_key_version(cell.key_version);
      if (cell.tweak.has_value() || (has_shared_tweak_ && !column.takes_tweak)) {
        item.set_tweak(cell.tweak.value_or(""));
      }
    }
    RIFFLE_ASSIGN_OR_RETURN(Results results, send_(std::move(items)));
    outcomes.reserve(cells.size());
    for (v1::TokenResult& result : results) {
      outcomes.push_back(result.has_value()
                             ? table::Outcome{true, std::move(*result.mutable_value())}
                             : table::Outcome{false, result.error().message(),
                                              IsFaultOfValue(result.error().reason())});
    }
    return absl::OkStatus();
  }

 private:
  const Sender send_;
  const std::vector<table::Column>& columns_;
  const bool has_shared_tweak_;
};

absl::StatusOr<const v1::ProfileInfo*> FindProfile(const v1::ListProfilesResponse& list,
                                                   const std::string& name) {
  const auto found = std::ranges::find(list.profiles(), name, &v1::ProfileInfo::name);
  if (found != list.profiles().end()) return &*found;
  return absl::NotFoundError(absl::StrCat("there is no profile ", absl::CHexEscape(name),
                                          " for this caller; `riffle explain` lists them"));
}

absl::StatusOr<table::Column> ColumnFrom(std::string_view spec, const TokenFlags& flags,
                                         const v1::ListProfilesResponse& list) {
  const size_t equals = spec.rfind('=');
  table::Column column = {std::string(spec.substr(0, equals)),
                          std::string(spec.substr(equals + 1))};
  RIFFLE_ASSIGN_OR_RETURN(const v1::ProfileInfo* from, FindProfile(list, column.profile));
  RIFFLE_ASSIGN_OR_RETURN(const v1::ProfileInfo* to,
                          flags.to_profile.empty() ? from : FindProfile(list, flags.to_profile));
  column.takes_tweak = from->takes_tweak();
  const v1::TokenShape& a = from->shape();
  const v1::TokenShape& b = to->shape();
  const bool is_masked = flags.reveal_last.has_value() || flags.reveal_mask;
  column.traits = {a.keeps_json_number() && b.keeps_json_number() && !is_masked,
                   a.keeps_windows_1252() && b.keeps_windows_1252(),
                   a.may_start_formula() || b.may_start_formula(),
                   absl::StrCat(a.new_punctuation(), b.new_punctuation(), is_masked ? "*" : "")};
  if (column.takes_tweak && flags.tweak.empty() && flags.file.tweak_column.empty()) {
    return UsageError(absl::StrCat("profile ", from->name(), " needs --tweak or --tweak-column"));
  }
  const bool has_new_tweak = flags.to_tweak.has_value() ? !flags.to_tweak->empty()
                                                        : column.takes_tweak && to->takes_tweak();
  if (has_new_tweak != to->takes_tweak()) {
    return UsageError(absl::StrCat("profile ", to->name(),
                                   has_new_tweak ? " takes no --to-tweak" : " needs --to-tweak"));
  }
  return column;
}

// The spare thread keeps a core busy while another waits for its turn to write.
size_t DefaultThreads() {
  const size_t cpus = server::SystemLimits().Cpus();
  return cpus == 1 ? 1 : cpus + 1;
}

absl::StatusOr<table::Options> TableOptions(const TokenFlags& flags) {
  const FileFlags& file = flags.file;
  table::Options options = {
      .kind = file.csv.empty() ? table::Kind::kJsonLines : table::Kind::kCsv,
      .input = file.csv + file.jsonl,
      .output = file.output,
      .output_is_plaintext = flags.action == TokenAction::kDetokenize,
      .tweak_column = file.tweak_column,
      .version_column = file.version_column,
      .on_error = file.on_error == "blank" ? table::OnError::kBlank : table::OnError::kStop,
      .on_blanked =
          [](std::string_view message) { std::cerr << absl::StrCat("riffle: ", message, "\n"); },
      .title_rows = file.title_rows,
      .trust_quotes = file.trust_quotes,
      .threads = file.threads > 0 ? file.threads : DefaultThreads(),
      .show_progress = true};
  if (flags.action == TokenAction::kRetokenize && !file.version_column.empty()) {
    if (flags.to_key_version == 0) {
      return UsageError("with --version-column, give --to-key-version");
    }
    options.new_key_version = flags.to_key_version;
  }
  if (!file.delimiter.empty()) {
    const absl::StatusOr<char> delimiter = table::ParseDelimiter(file.delimiter);
    if (!delimiter.ok()) return UsageError(delimiter.status().message());
    options.delimiter = *delimiter;
  }
  if (!file.encoding.empty()) {
    const absl::StatusOr<table::Encoding> encoding = table::ParseEncoding(file.encoding);
    if (!encoding.ok()) return UsageError(encoding.status().message());
    options.encoding = *encoding;
  }
  return options;
}

absl::Status RunOnFile(Run& run, const TokenFlags& flags) {
  RIFFLE_ASSIGN_OR_RETURN(table::Options options, TableOptions(flags));
  RIFFLE_ASSIGN_OR_RETURN(const v1::ListProfilesResponse list, run.client.ListProfiles());
  for (const std::string& spec : flags.file.columns) {
    RIFFLE_ASSIGN_OR_RETURN(options.columns.emplace_back(), ColumnFrom(spec, flags, list));
    // An empty batch finds a missing right or key version before any row is blanked.
    TokenFlags probe = flags;
    probe.profile = options.columns.back().profile;
    if (flags.file.version_column.empty()) {
      RIFFLE_RETURN_IF_ERROR(MakeSender(run, probe)({}).status());
    }
  }
  if (flags.file.version_column.empty()) run.watch.FixVersions();
  if (!(flags.tweak + options.tweak_column).empty() &&
      std::ranges::none_of(options.columns, &table::Column::takes_tweak)) {
    return UsageError("there is a tweak, but no column's own profile takes one; see takes_tweak");
  }
  const auto new_sender = [&] {
    return std::make_unique<CellSender>(MakeSender(run, flags), options.columns,
                                        !flags.tweak.empty());
  };
  RIFFLE_ASSIGN_OR_RETURN(const table::Summary summary, table::TransformTable(options, new_sender));
  if (summary.failures == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat(summary.failures, " of ",
                                                 summary.failures + summary.values,
                                                 " values failed, and were left blank"));
}

absl::Status CheckUsage(const TokenFlags& flags, bool is_file) {
  if (flags.action == TokenAction::kRetokenize && flags.to_profile.empty() &&
      flags.to_key_version == 0 && !flags.to_tweak.has_value()) {
    return UsageError("give --to-key-version, --to-profile or --to-tweak");
  }
  if (!is_file) {
    if (flags.file != FileFlags()) return UsageError("the options for files need --csv or --jsonl");
    return flags.profile.empty() ? UsageError("give --profile, --csv or --jsonl")
                                 : absl::OkStatus();
  }
  if (!flags.profile.empty() || !flags.values.empty() || flags.all_versions) {
    return UsageError("a file takes no --profile, --all-versions or values");
  }
  const auto is_pair = [](const std::string& spec) {
    const size_t equals = spec.rfind('=');
    return equals != std::string::npos && equals > 0 && equals + 1 < spec.size();
  };
  if (flags.file.columns.empty() || !std::ranges::all_of(flags.file.columns, is_pair)) {
    return UsageError("a file needs --column HEADER=PROFILE or --field PATH=PROFILE");
  }
  return absl::OkStatus();
}

absl::Status RunTokens(const TokenFlags& flags) {
  const bool is_file = !(flags.file.csv + flags.file.jsonl).empty();
  RIFFLE_RETURN_IF_ERROR(CheckUsage(flags, is_file));
  RIFFLE_ASSIGN_OR_RETURN(client::Client client, Connect(flags));
  Run run = {std::move(client)};
  return is_file ? RunOnFile(run, flags) : RunOnValues(run, flags);
}

void AddFileOptions(CLI::App& command, FileFlags& file) {
  const std::vector<CLI::Option*> options = {
      command.add_option("--csv", file.csv, "A CSV or TSV file, or - for standard input")
          ->type_name("FILE"),
      command.add_option("--jsonl", file.jsonl, "A JSON Lines file, or -")
          ->excludes("--csv")
          ->type_name("FILE"),
      command
          .add_option("--column,--field", file.columns, "A header or JSON path, and its profile")
          ->allow_extra_args(false)
          ->type_name("NAME=PROFILE"),
      command
          .add_option("--tweak-column,--tweak-field", file.tweak_column, "Holds each row's tweak")
          ->excludes("--tweak"),
      command.add_option("--version-column,--version-field", file.version_column,
                         "Holds each row's key version"),
      command.add_option("--output", file.output, "Written whole or not at all")->type_name("FILE"),
      AddChoice(command, "--on-error", file.on_error, "What a bad value does [stop]",
                {"stop", "blank"}),
      command.add_option("--delimiter", file.delimiter, "If it cannot be told from the header"),
      command.add_option("--encoding", file.encoding, "utf-8, utf-16le, utf-16be or windows-1252"),
      AddNumber<uint32_t>(command, "--title-rows", file.title_rows,
                          "Rows at the top to copy unchecked"),
      command.add_flag("--trust-quotes", file.trust_quotes,
                       "Let quoted cells hold what look like rows"),
      AddNumber<uint32_t>(command, "--threads", file.threads, "[one more than the usable CPUs]",
                          1)};
  for (CLI::Option* option : options) option->group("Files");
}

void AddTokenCommand(CLI::App& app, const std::string& name, const std::string& help,
                     TokenAction action) {
  auto [command, flags] = AddCall(app, name, help, RunTokens);
  flags.action = action;
  command.add_option("--profile", flags.profile, "`riffle explain` lists them")->type_name("NAME");
  AddTweak(command, flags.tweak);
  AddKeyVersion(command, flags.key_version);
  AddConstantTime(command, flags.constant_time);
  command
      .add_option("--fingerprint", flags.fingerprints, "Fail unless each profile has one of these")
      ->allow_extra_args(false)
      ->type_name("HEX");
  AddValues(command, "VALUE", flags.values);
  AddFileOptions(command, flags.file);
  if (action == TokenAction::kTokenize) {
    command.add_flag("--all-versions", flags.all_versions,
                     "Print VERSION:TOKEN for each live version");
  } else if (action == TokenAction::kDetokenize) {
    AddNumber<uint32_t>(command, "--reveal-last", flags.reveal_last,
                        "Mask all but this many characters");
    command
        .add_flag("--reveal-mask", flags.reveal_mask, "Show the format's mask, such as initials")
        ->excludes("--reveal-last");
  } else {
    AddNumber<uint32_t>(command, "--to-key-version", flags.to_key_version, "", 1);
    command.add_option("--to-profile", flags.to_profile)->type_name("NAME");
    AddOptionalText(command, "--to-tweak", flags.to_tweak, "");
  }
}

}  // namespace

void AddTokenCommands(CLI::App& app) {
  AddTokenCommand(app, "tokenize", "Turn values, or a file's columns, into tokens",
                  TokenAction::kTokenize);
  AddTokenCommand(app, "detokenize", "Turn tokens back", TokenAction::kDetokenize);
  AddTokenCommand(app, "retokenize", "Move tokens to another key version, profile or tweak",
                  TokenAction::kRetokenize);
}

}  // namespace riffle::cli
