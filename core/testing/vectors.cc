#include "core/testing/vectors.h"

#include <cstdlib>
#include <filesystem>

namespace riffle {

// JSON is a subset of YAML.
YAML::Node LoadVectors(const std::string& path) { return YAML::LoadFile(path); }

std::optional<YAML::Node> LoadOutsideVectors(const std::string& name) {
  const char* folder = std::getenv("RIFFLE_OUTSIDE_VECTORS");
  if (folder == nullptr) return std::nullopt;
  const std::filesystem::path path = std::filesystem::path(folder) / name;
  if (!std::filesystem::exists(path)) return std::nullopt;
  return LoadVectors(path);
}

}  // namespace riffle
