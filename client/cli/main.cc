// The subcommands of `riffle`, and their flags.

#include <csignal>
#include <functional>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "CLI/CLI.hpp"
#include "client/cli/arguments.h"
#include "client/cli/bitperm/bitperm.h"
#include "client/cli/commands.h"
#include "client/cli/console.h"
#include "core/base/version.h"
#include "server/process.h"

namespace riffle::cli {
namespace {

using CLI::App;
using CLI::Option;

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", std::string("riffle ") + kVersion);
    app_.require_subcommand(1);
    app_.footer("Exit status: 0 for success, 1 if any value or call failed, 2 for wrong usage.");
    Command(app_, "init", "Write a configuration and a new key", RunInit)
        .add_option("DIR", flags_.folder)
        ->required();
    AddTokenCommands();
    AddCipherCommands();
    AddPrfCommands();
    AddRandom();
    App& explain = Call("explain", "Describe a profile, or list them all", RunExplain);
    explain.add_option("--profile", flags_.profile)->type_name("NAME");
    AddKeyVersion(explain);
    Call("caches", "List a server's caches", RunCaches);
    AddKeyCommands();
    AddBitperm();
    UnmarkLiterals(app_);
  }

  int Run(int argc, char** argv) {
    try {
      app_.parse(MarkLiterals(argc, argv));
    } catch (const CLI::ExtrasError&) {
      return Report(UsageError(DescribeExtras(app_)));
    } catch (const CLI::ParseError& error) {
      return error.get_exit_code() == 0 ? app_.exit(error) : Report(UsageError(error.what()));
    }
    return Report(run_(flags_));
  }

 private:
  using Runner = std::function<absl::Status(const Flags&)>;

  static int Report(const absl::Status& status) {
    if (status.ok()) return 0;
    const bool is_usage = status.GetPayload(kUsagePayload).has_value();
    if (!status.message().empty()) {
      std::cerr << "riffle: " << status.message() << (is_usage ? "; see --help\n" : "\n");
    }
    return is_usage ? 2 : 1;
  }

  App& Command(App& parent, const std::string& name, const std::string& help, Runner run) {
    return *parent.add_subcommand(name, help)->callback([this, run = std::move(run)] {
      run_ = run;
    });
  }

  // A command that calls the services.
  App& Call(const std::string& name, const std::string& help, Runner run) {
    App& command = Command(app_, name, help, std::move(run));
    ConnectionFlags& flags = flags_.connection;
    const std::vector<Option*> options = {
        command.add_option("--server", flags.server, "unix:PATH or HOST:PORT")->type_name("ADDR"),
        command.add_option("--config", flags.config, "Work without a server")->type_name("FILE"),
        command.add_option("--token-file", flags.token_file, "A bearer token")->type_name("FILE"),
        command.add_flag("--tls", flags.tls, "Use TLS with the system's authorities"),
        command.add_option("--ca", flags.ca, "Use TLS with these authorities")->type_name("FILE"),
        command.add_option("--cert", flags.cert, "A client certificate")->type_name("FILE"),
        command.add_option("--cert-key", flags.cert_key, "Its private key")->type_name("FILE"),
        command.add_option("--server-name", flags.server_name,
                           "The name in the server's certificate"),
        AddNumber<uint32_t>(command, "--timeout", flags.timeout_seconds,
                            "Seconds for a batch [300]", 1)};
    for (Option* option : options) option->group("Connection");
    return command;
  }

  Option* AddKeyVersion(App& command) {
    return AddNumber<uint32_t>(command, "--key-version", flags_.key_version, "The key's version",
                               1);
  }
  void AddKey(App& command) {
    command.add_option("--key", flags_.key, "[default]")->type_name("NAME");
    AddKeyVersion(command);
  }
  void AddTweak(App& command) {
    command.add_option("--tweak", flags_.tweak, "Selects another permutation, such as a tenant's");
  }
  void AddConstantTime(App& command) {
    command.add_flag("--constant-time", flags_.constant_time, "Take no branch on a secret");
  }
  void AddValues(App& command, const std::string& name) {
    command.add_option(name, flags_.values, "If none, one a line on standard input");
  }

  App& TokenCommand(const std::string& name, const std::string& help, TokenAction action) {
    App& command = Call(name, help, std::bind_front(RunTokens, action));
    command.add_option("--profile", flags_.profile, "`riffle explain` lists them")
        ->type_name("NAME");
    AddTweak(command);
    AddKeyVersion(command);
    AddConstantTime(command);
    command
        .add_option("--fingerprint", flags_.fingerprints,
                    "Fail unless each profile has one of these")
        ->allow_extra_args(false)
        ->type_name("HEX");
    AddValues(command, "VALUE");
    AddFileOptions(command);
    return command;
  }

  void AddFileOptions(App& command) {
    FileFlags& file = flags_.file;
    Option* csv =
        command.add_option("--csv", file.csv, "A CSV or TSV file, or - for standard input");
    const std::vector<Option*> options = {
        csv->type_name("FILE"),
        command.add_option("--jsonl", file.jsonl, "A JSON Lines file, or -")
            ->excludes(csv)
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
        command.add_option("--output", file.output, "Written whole or not at all")
            ->type_name("FILE"),
        AddChoice(command, "--on-error", file.on_error, "What a bad value does [stop]",
                  {"stop", "blank"}),
        command.add_option("--delimiter", file.delimiter, "If it cannot be told from the header"),
        command.add_option("--encoding", file.encoding,
                           "utf-8, utf-16le, utf-16be or windows-1252"),
        AddNumber<uint32_t>(command, "--title-rows", file.title_rows,
                            "Rows at the top to copy unchecked"),
        command.add_flag("--trust-quotes", file.trust_quotes,
                         "Let quoted cells hold what look like rows"),
        AddNumber<uint32_t>(command, "--threads", file.threads, "[one more than the usable CPUs]",
                            1)};
    for (Option* option : options) option->group("Files");
  }

  void AddTokenCommands() {
    TokenCommand("tokenize", "Turn values, or a file's columns, into tokens",
                 TokenAction::kTokenize)
        .add_flag("--all-versions", flags_.all_versions,
                  "Print VERSION:TOKEN for each live version");
    AddNumber<uint32_t>(TokenCommand("detokenize", "Turn tokens back", TokenAction::kDetokenize),
                        "--reveal-last", flags_.reveal_last, "Mask all but this many characters");
    App& retokenize =
        TokenCommand("retokenize", "Move tokens to another key version, profile or tweak",
                     TokenAction::kRetokenize);
    AddNumber<uint32_t>(retokenize, "--to-key-version", flags_.to_key_version, "", 1);
    retokenize.add_option("--to-profile", flags_.to_profile)->type_name("NAME");
    AddOptionalText(retokenize, "--to-tweak", flags_.to_tweak, "");
  }

  void AddCipherCommands() {
    for (const Direction direction : {Direction::kForward, Direction::kInverse}) {
      const std::string name = direction == Direction::kForward ? "encrypt" : "decrypt";
      const std::string verb = direction == Direction::kForward ? "Encrypt" : "Decrypt";
      App& integers =
          Call(name, verb + " integers below N", std::bind_front(RunIntegers, direction));
      AddNumber<uint64_t>(integers, "--domain", flags_.domain, "How many integers there are", 1)
          ->required();
      AddChoice(integers, "--engine", flags_.engine, "[fastprp]", {"fastprp", "ff1"});
      AddConstantTime(integers);
      AddValues(integers, "INTEGER");
      App& blocks = Call(name + "-block", verb + " blocks of 16 bytes to 64 KiB",
                         std::bind_front(RunBlocks, direction));
      AddValues(blocks, "HEX");
      for (App* command : {&integers, &blocks}) {
        AddKey(*command);
        AddTweak(*command);
      }
    }
  }

  void AddPrfCommands() {
    App& prf = Call("prf", "Evaluate SPRING on inputs of 8 or 16 bytes", RunPrf);
    prf.add_flag("--message", flags_.as_messages, "Take inputs of any length");
    AddValues(prf, "HEX");
    App& keystream = Call("keystream", "Write SPRING's counter-mode keystream", RunKeystream);
    AddNumber<uint64_t>(keystream, "COUNT", flags_.count, "Bytes")->required();
    keystream.add_option("--nonce", flags_.nonce, "12 bytes")->required()->type_name("HEX");
    AddNumber<uint64_t>(keystream, "--offset", flags_.offset, "The first byte [0]");
    keystream.add_flag("--hex", flags_.hex, "Write hex, not raw bytes");
    for (App* command : {&prf, &keystream}) {
      AddChoice(*command, "--variant", flags_.variant, "", {"bch", "crt"})->required();
      AddKey(*command);
    }
  }

  void AddRandom() {
    App& random = Call("random", "Draw random values with Randen", RunRandom);
    AddChoice(random, "KIND", flags_.draw, "",
              {"bytes", "integers", "doubles", "shuffle", "sample"})
        ->required();
    AddNumber<uint64_t>(random, "COUNT", flags_.count, "If left out, a stream has no end");
    AddNumber<int64_t>(random, "--min", flags_.min, "The least integer");
    AddNumber<int64_t>(random, "--max", flags_.max, "The greatest integer");
    Option* seed =
        AddOptionalText(random, "--seed", flags_.seed, "1 to 32 bytes; the same values for ever")
            ->type_name("HEX");
    AddNumber<uint64_t>(random, "--substream", flags_.substream,
                        "An independent stream of the seed")
        ->needs(seed);
    AddNumber<uint64_t>(random, "--position", flags_.position, "Bytes of the stream to skip")
        ->needs(seed);
    random.add_flag("--hex", flags_.hex, "Write bytes as hex, not raw");
  }

  void AddKeyCommands() {
    App& key = *app_.add_subcommand("key", "Edit or list a keyring")->require_subcommand(1);
    const auto command = [&](const std::string& name, const std::string& help, Runner run) -> App& {
      App& added = Command(key, name, help, std::move(run));
      added.add_option("--config", flags_.connection.config, "Names the keyring")
          ->type_name("FILE");
      added.add_option("--keyring", flags_.keyring, "The keyring itself")->type_name("FILE");
      return added;
    };
    App& add = command("add", "Add a new random key", RunKeyAdd);
    App& rotate = command("rotate", "Add a version to a key; no default moves", RunKeyRotate);
    App& set_state = command("set-state", "Enable, restrict or disable a version", RunKeySetState);
    App& imported =
        command("import", "Add a secret, in hex or base64 on standard input", RunKeyImport);
    command("wrap", "Wrap the keyring with the configuration's Vault", RunKeyWrap);
    command("list", "List keys and versions, but no secret", RunKeyList);
    for (App* edit : {&add, &rotate, &set_state, &imported}) AddKey(*edit);
    for (App* edit : {&add, &imported}) {
      AddChoice(*edit, "--type", flags_.key_type, "[master]", {"master", "raw-ff1"});
    }
    set_state.get_option("--key-version")->required();
    AddChoice(set_state, "STATE", flags_.key_state, "", {"enabled", "decrypt-only", "disabled"})
        ->required();
  }

  void AddBitperm() {
    App& command = Command(app_, "bitperm", "Compile a permutation of bits", [this](const Flags&) {
      const absl::StatusOr<std::string> text = RunBitperm(bitperm_);
      return text.ok() ? Print(*text) : text.status();
    });
    command
        .add_option("LIST", bitperm_.list,
                    "P0,P1,...: each result bit's source, from 0 at the left")
        ->required();
    AddChoice(command, "--method", bitperm_.method, "[the quickest on this CPU]",
              {"pperm", "grp", "cross", "omflip"});
    AddChoice(command, "--emit", bitperm_.emit, "[program]", {"program", "c"});
    command.add_option("--name", bitperm_.name, "The C function's name [permute]");
    command.add_flag("--inverse", bitperm_.inverse, "Compile the permutation that undoes the list");
    AddNumber<int>(command, "--subword-bits", bitperm_.subword_bits, "What each entry moves [1]",
                   1);
    AddNumber<int>(command, "--inputs", bitperm_.inputs, "For a list that repeats or omits some",
                   1);
  }

  App app_{"Format-preserving tokens, random streams and a PRF, from a server or offline.",
           "riffle"};
  Flags flags_;
  BitpermOptions bitperm_;
  Runner run_;
};

}  // namespace
}  // namespace riffle::cli

int main(int argc, char** argv) {
  riffle::server::PrepareProcess(absl::LogSeverityAtLeast::kFatal);
  // A reader that has had enough, such as head, ends the program quietly.
  std::signal(SIGPIPE, SIG_DFL);
  return riffle::cli::CommandLine().Run(argc, argv);
}
