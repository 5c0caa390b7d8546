#pragma once

#include <string_view>
#include <vector>

#include "client/sources/file_tree.h"
#include "client/sources/source.h"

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

// Images or class folders, to any depth.
std::unique_ptr<Source> OpenFolder(std::unique_ptr<FileTree> tree, const std::filesystem::path& folder,
                                   const std::string& split);

// The same tree in a zip or tar file. `head` is a file's first 512 bytes.
bool IsArchive(std::string_view head);
std::unique_ptr<Source> OpenArchive(const std::filesystem::path& archive, const SourceOptions& options);

// A CSV or TSV file of paths and labels.
std::unique_ptr<Source> OpenManifest(const std::filesystem::path& manifest, const SourceOptions& options);

// The format of MNIST and its relatives: one file of images, and one of labels beside it.
bool IsIdx(const std::filesystem::path& file);
std::unique_ptr<Source> OpenIdx(const std::filesystem::path& images);
std::unique_ptr<Source> TryIdxFolder(const std::filesystem::path& folder, const SourceOptions& options);

// The binary batches of CIFAR-10 or CIFAR-100, in order.
std::unique_ptr<Source> TryCifar(std::vector<std::filesystem::path> batches);
std::unique_ptr<Source> TryCifarFolder(const std::filesystem::path& folder, const SourceOptions& options);

// A .npy file of embeddings or of images.
std::unique_ptr<Source> OpenArray(const std::filesystem::path& array, const SourceOptions& options);

}  // namespace hack
