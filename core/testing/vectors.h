#ifndef RIFFLE_CORE_TESTING_VECTORS_H_
#define RIFFLE_CORE_TESTING_VECTORS_H_

#include <optional>
#include <string>

#include "yaml-cpp/yaml.h"

namespace riffle {

// LoadVectors parses a JSON file among the test's data, by its path in the tree.
YAML::Node LoadVectors(const std::string& path);

// LoadOutsideVectors parses a file from the folder in RIFFLE_OUTSIDE_VECTORS,
// which holds other projects' test sets. It returns nothing if there is no file.
std::optional<YAML::Node> LoadOutsideVectors(const std::string& name);

}  // namespace riffle

#endif  // RIFFLE_CORE_TESTING_VECTORS_H_
