#include "proto/layout/words.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

namespace hack {
namespace {

// `words` has a space before and after each.
bool IsAmong(std::string_view word, std::string_view words) {
  return !word.empty() && absl::StrContains(words, " " + std::string(word) + " ");
}

// Runs of letters, in lower case: "TrainImages_2017" has "train" and "images".
std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words(1);
  for (std::size_t i = 0; i < name.size(); ++i) {
    const bool is_letter = absl::ascii_isalpha(name[i]) || !absl::ascii_isascii(name[i]);
    const bool is_hump =
        i > 0 && absl::ascii_isupper(name[i]) &&
        (absl::ascii_islower(name[i - 1]) || (i + 1 < name.size() && absl::ascii_islower(name[i + 1])));
    if (!is_letter || is_hump) words.emplace_back();
    if (is_letter) words.back() += absl::ascii_tolower(name[i]);
  }
  std::erase(words, "");
  return words;
}

bool IsGenericWord(std::string_view word) {
  return IsAmong(word,
                 " image images img imgs picture pictures pics photo photos jpeg jpg png rgb data dataset "
                 "set split files ");
}

bool IsAnnotationsWord(std::string_view word) {
  return IsAmong(word,
                 " annotation annotations label labels mask masks segmentation segmentations truth "
                 "groundtruth gt xmls ");
}

SplitRole RoleOf(std::string_view word) {
  if (IsAmong(word, " train training trainset trainval ")) return SplitRole::kTrain;
  if (IsAmong(word, " val valid validation validate valset eval evaluation ")) return SplitRole::kValidation;
  return IsAmong(word, " test testing testset ") ? SplitRole::kTest : SplitRole::kNone;
}

}  // namespace

bool IsLitter(std::string_view path) {
  const std::vector<std::string_view> names = absl::StrSplit(path, '/');
  return std::ranges::any_of(names, [](std::string_view name) {
    return name == ".DS_Store" || name.starts_with("._") || name == "__MACOSX" ||
           name == ".ipynb_checkpoints" || name == ".git" || name == ".thumbnails" || name == "@eaDir" ||
           absl::EqualsIgnoreCase(name, "Thumbs.db");
  });
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view FolderOf(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

std::string_view WithoutExtension(std::string_view path) {
  const std::size_t dot = BaseName(path).rfind('.');
  return dot == std::string_view::npos ? path : path.substr(0, FolderOf(path).size() + dot);
}

std::string ExtensionOf(std::string_view path) {
  return absl::AsciiStrToLower(path.substr(std::min(path.size(), WithoutExtension(path).size() + 1)));
}

bool IsPictureName(std::string_view path) {
  return IsAmong(ExtensionOf(path),
                 " jpg jpeg jpe jfif png tif tiff webp avif heic heif hif jxl jp2 j2k j2c jpf jpx dcm dicom "
                 "gif bmp dib ppm pgm pbm pnm ");
}

bool IsCompanionName(std::string_view path) {
  return IsAmong(ExtensionOf(path),
                 " txt md rst pdf html json jsonl csv tsv xml yaml yml names cache cls mat npy npz parquet "
                 "py ipynb sh zip tar gz tgz gitattributes gitignore ") ||
         IsAmong(absl::AsciiStrToLower(BaseName(path)), " readme license licence copying dicomdir ");
}

bool IsShardName(std::string_view path) {
  return ExtensionOf(path) == "tar" || ExtensionOf(path) == "tgz" ||
         ExtensionOf(WithoutExtension(path)) == "tar";
}

SplitName ParseSplitName(std::string_view name) {
  if (absl::EqualsIgnoreCase(name, "t10k")) return {.role = SplitRole::kTest, .is_bare = true};
  SplitName parsed;
  for (const std::string& word : WordsOf(name)) {
    const SplitRole role = RoleOf(word);
    if (parsed.role == SplitRole::kNone && role != SplitRole::kNone) {
      parsed.role = role;
      parsed.is_bare = word.size() == name.size();
    } else if (!IsGenericWord(word)) {
      parsed.rest += word;
    }
  }
  return parsed;
}

SplitRole RoleIn(std::string_view path) {
  for (const std::string_view part : absl::StrSplit(path, '/')) {
    if (const SplitRole role = ParseSplitName(part).role; role != SplitRole::kNone) return role;
  }
  return SplitRole::kNone;
}

bool IsGenericName(std::string_view name) {
  const std::vector<std::string> words = WordsOf(name);
  return !words.empty() && std::ranges::all_of(words, IsGenericWord);
}

bool IsAnnotationsName(std::string_view name) {
  return std::ranges::any_of(WordsOf(name), IsAnnotationsWord);
}

bool IsMasksName(std::string_view name) {
  return IsAnnotationsName(name) && std::ranges::all_of(WordsOf(name), [](const std::string& word) {
           return IsAnnotationsWord(word) || IsGenericWord(word) ||
                  IsAmong(word, " ground class object semantic instance binary ");
         });
}

std::string_view MaskedStem(std::string_view path) {
  const std::string_view stem = WithoutExtension(path);
  const std::size_t last = stem.find_last_not_of("0123456789_-");
  const std::size_t mark = stem.find_last_of("_-./", last);
  if (mark == std::string_view::npos || mark < FolderOf(path).size() || !IsPictureName(path)) return "";
  const std::string word = absl::AsciiStrToLower(stem.substr(mark + 1, last - mark));
  return IsAmong(word, " mask segmentation seg gt ") ? stem.substr(0, mark) : "";
}

bool IsIllustrationsName(std::string_view name) {
  return name.starts_with('.') ||
         IsAmong(absl::AsciiStrToLower(name),
                 " assets doc docs figures figs media preview previews sample samples example examples ");
}

}  // namespace hack
