#ifndef RIFFLE_CORE_DOCUMENT_JSON_SCANNER_H_
#define RIFFLE_CORE_DOCUMENT_JSON_SCANNER_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace riffle::document {

// ParseJsonPath returns the form of a path that JsonScanner takes: each key after a
// dot, in lower case. Two paths mean the same if these are equal.
absl::StatusOr<std::string> ParseJsonPath(std::string_view path);

bool IsJsonNumber(std::string_view text);

// Checks a line of JSON and finds the bytes of every value at some paths. General
// parsers either lose those bytes or skip the checks, and refuse long integers.
class JsonScanner {
 public:
  enum class Type {
    kNull,
    kBoolean,
    kNumber,
    kString,
    kObject,
    // A string with JSON in it, where the path needs an object.
    kEmbeddedJson,
  };

  struct Match {
    size_t path;
    Type type;
    // A string's quotes included.
    std::string_view source;
  };

  // No path may be another, or lead through it. `paths` must outlive the scanner.
  explicit JsonScanner(std::span<const std::string> paths) : paths_(paths), seen_(paths.size()) {}

  // Scan returns why `line` is not JSON that holds objects, or nothing.
  std::string Scan(std::string_view line);

  // The last line's values, in order. An array stands for each of its elements, and
  // a repeated key matches each time.
  std::span<const Match> matches() const { return matches_; }
  // Which paths have occurred in any line, even if as an empty array.
  const std::vector<bool>& seen() const { return seen_; }

 private:
  // How the keys around a value relate to the paths.
  struct Place {
    enum { kElsewhere, kOnTheWay, kAtPath } relation;
    size_t path = 0;
  };

  // These return false, with `problem_` set, at a mistake.
  bool ScanValue(Place place, int depth);
  bool ScanArray(Place place, int depth);
  bool ScanObject(Place place, int depth);
  bool ScanString();
  bool ScanWord(Type& type);
  bool Fail(std::string_view what);

  Place Enter(std::string_view key_spelling);
  // Peek skips white space, and returns the next byte or 0.
  char Peek();
  bool Take(char c);

  std::span<const std::string> paths_;
  std::vector<bool> seen_;
  std::vector<Match> matches_;
  std::string_view line_;
  size_t at_ = 0;
  std::string keys_;  // In the form of a path.
  std::string problem_;
};

}  // namespace riffle::document

#endif  // RIFFLE_CORE_DOCUMENT_JSON_SCANNER_H_
