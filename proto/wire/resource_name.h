#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hack {

inline constexpr std::string_view kDatasets = "datasets";
inline constexpr std::string_view kJobs = "jobs";
inline constexpr std::string_view kModels = "models";
inline constexpr std::string_view kUploads = "uploads";

// projects/PROJECT/COLLECTION/ID[@VERSION]
struct ResourceName {
  std::string project;
  std::string id;
  std::optional<std::int64_t> version;
  std::string alias;  // of a model, in place of the version

  std::string In(std::string_view collection) const;
  std::string Short() const;  // ID[@VERSION]
};

// Whether a project, data set or model may have this name. kNameRule says so to users.
bool IsValidName(std::string_view name);
inline constexpr std::string_view kNameRule = "a name is not empty, and has no '/', '@' or control character";

bool IsValidAlias(std::string_view alias);
inline constexpr std::string_view kAliasRule =
    "an alias is a letter, and then up to 62 letters, digits, '-', '_' or '.'";

std::string ProjectName(std::string_view project);

// These return nothing for text of another form.
std::optional<std::string> ParseProjectName(std::string_view name);
std::optional<ResourceName> ParseResourceName(std::string_view name, std::string_view collection);
std::optional<std::int64_t> ParsePositive(std::string_view digits);

// The last part of a resource's name, as users type it.
std::string_view ShortName(std::string_view name);

}  // namespace hack
