#ifndef RIFFLE_CORE_DOCUMENT_JSON_SCANNER_H_
#define RIFFLE_CORE_DOCUMENT_JSON_SCANNER_H_

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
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
  enum class Type { kNull, kBoolean, kNumber, kString, kObject };

  struct Match {
    size_t path;
    Type type;
    // A string's quotes included.
    std::string_view source;
    // If so, it is a string or number that stands where the path needs an object.
    bool is_in_the_way = false;
  };
  using Visitor = absl::FunctionRef<void(const Match&)>;

  // The furthest that the lines have gone along a path. Reaches merge by std::max.
  struct Reach {
    auto operator<=>(const Reach&) const = default;

    // How much of the path has matched: SIZE_MAX for all of it.
    size_t bytes = 0;
    // Whether other keys stood there, as they do if the path is mistyped.
    bool has_other_keys = false;
  };

  // No path may be another, or lead through it. `paths` must outlive the scanner.
  explicit JsonScanner(std::span<const std::string> paths)
      : paths_(paths), reaches_(paths.size()) {}

  // Scan returns why `line` is not JSON that holds objects, or nothing. It visits the values
  // in order as it goes. An array stands for each of its elements, and a repeated key
  // matches each time.
  std::string Scan(std::string_view line, Visitor visit);

  const std::vector<Reach>& reaches() const { return reaches_; }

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
  // Arrive records that `keys_` was reached, and returns how it relates to the paths.
  Place Arrive(bool has_keys);
  // Peek skips white space, and returns the next byte or 0.
  char Peek();
  bool Take(char c);

  std::span<const std::string> paths_;
  std::vector<Reach> reaches_;
  const Visitor* visit_ = nullptr;
  std::string_view line_;
  size_t at_ = 0;
  std::string keys_;  // In the form of a path.
  std::string problem_;
};

}  // namespace riffle::document

#endif  // RIFFLE_CORE_DOCUMENT_JSON_SCANNER_H_
