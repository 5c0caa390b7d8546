#pragma once

#include <string_view>
#include <vector>

#include "client/sources/shards.h"
#include "client/sources/source.h"
#include "client/tables/labelled_rows.h"
#include "client/volumes/volume.h"

// The formats of source, each in a file of its own. A Try function returns null for another format.

namespace hack {

// For those that hold raw pixels: 8-bit, interleaved.
inline void SetPixels(v1::Input& input, std::size_t width, std::size_t height, std::size_t channels,
                      std::string data) {
  v1::Pixels& pixels = *input.mutable_pixels();
  pixels.set_width(static_cast<int>(width));
  pixels.set_height(static_cast<int>(height));
  pixels.set_channels(static_cast<int>(channels));
  pixels.set_data(std::move(data));
}

inline VolumeOptions VolumeOptionsOf(const SourceOptions& options) {
  return {options.max_file_bytes, options.max_expansion, options.in_place, options.IsPlain()};
}

inline ColumnOptions ColumnOptionsOf(const SourceOptions& options) {
  return {options.path_column, options.label_column, options.IsPlain(), options.needs_labels};
}

// Whatever a folder, an archive or a prefix holds: class folders, annotated pictures, or shards. With `coco`,
// it is the pictures that this file lists.
std::unique_ptr<Source> OpenTree(std::unique_ptr<Volume> volume, const SourceOptions& options,
                                 const SharedFile& coco = nullptr);

// A table of labels and of paths in `images`.
std::unique_ptr<Source> OpenManifest(const SharedFile& table, std::unique_ptr<Volume> images,
                                     const SourceOptions& options);

// Whether it has a column of images, and not only of their paths.
bool HoldsItsInputs(const SharedFile& parquet, const SourceOptions& options, bool may_be_embeddings);
std::unique_ptr<Source> OpenParquet(Shards shards, const SourceOptions& options);

// By its first samples.
bool IsWebDataset(const SharedFile& file, const SourceOptions& options, bool must_have_labels);
std::unique_ptr<Source> OpenWebDataset(Shards shards, const SourceOptions& options);

// The format of MNIST and its relatives: one file of images, and one of labels beside it.
bool IsIdx(const std::filesystem::path& file);
std::unique_ptr<Source> OpenIdx(const std::filesystem::path& images);
std::unique_ptr<Source> TryIdxFolder(const std::filesystem::path& folder, const SourceOptions& options);

// The binary batches of CIFAR-10 or CIFAR-100, in order.
std::unique_ptr<Source> TryCifar(std::vector<std::filesystem::path> batches);
std::unique_ptr<Source> TryCifarFolder(const std::filesystem::path& folder, const SourceOptions& options);

// A .npy file of embeddings or of images. Without `labels`, they are in the file that the options name, if
// any.
std::unique_ptr<Source> OpenArray(const SharedFile& array, SharedFile labels, const SourceOptions& options);
// A .npz file.
std::unique_ptr<Source> OpenArrays(const SharedFile& file, const SourceOptions& options);

// A file here or in a bucket. Null if there is none.
SharedFile OpenNamedFile(const std::filesystem::path& path);

// For a folder that is read as one data set in a publisher's format, such as "IDX files": names what else
// it holds, which is left out.
void WarnOfOtherFiles(const std::filesystem::path& folder, std::string_view format,
                      bool (*belongs)(std::string_view name));
// ChooseSplit for such a folder. Throws BrokenSource if the split that is asked for is not there.
std::optional<SplitChoice> ChooseFileSplit(const std::set<std::string>& names, const SourceOptions& options,
                                           const std::filesystem::path& folder);

}  // namespace hack
