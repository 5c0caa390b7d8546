#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "client/volumes/source_file.h"

namespace hack {

// A NumPy array on disk, read a few rows at a time. A row is one index of its first axis. Faults throw
// BrokenSource.
class NpyFile {
 public:
  explicit NpyFile(SharedFile file);

  // In C order, whichever the file has.
  std::vector<double> Numbers(std::size_t first_row, std::size_t count);
  // Of an array of strings or whole numbers, as UTF-8.
  std::vector<std::string> Texts(std::size_t first_row, std::size_t count);

  const std::vector<std::size_t>& shape() const { return shape_; }
  std::size_t row_size() const { return row_size_; }  // in elements
  bool IsByte() const { return type_ == 'u' && element_bytes_ == 1; }
  bool IsWord() const { return type_ == 'u' && element_bytes_ == 2; }

 private:
  void ParseHeader(const std::string& header);
  std::string Elements(std::size_t first_row, std::size_t count);
  std::string Read(std::size_t position, std::size_t size);
  std::uint64_t Bits(std::string_view bytes) const;
  double Number(std::string_view element) const;

  std::filesystem::path path_;
  SharedFile file_;
  std::size_t start_ = 0;
  char type_ = 0;  // NumPy's letter for it
  std::size_t element_bytes_ = 0;
  bool big_endian_ = false;
  bool fortran_order_ = false;
  std::vector<std::size_t> shape_;
  std::size_t row_size_ = 1;
};

}  // namespace hack
