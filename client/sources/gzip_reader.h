#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <string>

namespace hack {

// A file from start to end, gzipped or not.
class GzipReader {
 public:
  explicit GzipReader(const std::filesystem::path& path) : file_(gzopen(path.c_str(), "rbe"), gzclose) {}

  // Fewer bytes than asked for if the file ends, is damaged or cannot be opened.
  std::string Read(std::size_t count) {
    std::string bytes(count, '\0');
    bytes.resize(file_ ? gzfread(bytes.data(), 1, count, file_.get()) : 0);
    return bytes;
  }

  // Reads on to the checksum, and tells whether it holds.
  bool EndsWhole() {
    while (!Read(1 << 16).empty()) {
    }
    int error = Z_OK;
    gzerror(file_.get(), &error);
    return error == Z_OK;
  }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

}  // namespace hack
