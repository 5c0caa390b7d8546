#include "client/plugins/plugins.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

namespace hack {
namespace {

std::filesystem::path ModuleFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/hack";
}

// A module stays loaded, since its libraries keep threads.
template <typename Function>
Function* ModuleFunction(const char* module, const char* name) {
  void* const handle = dlopen((ModuleFolder() / module).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const function = handle == nullptr ? nullptr : dlsym(handle, name);
  if (function == nullptr)
    throw std::runtime_error(std::string("a part of hackctl is not installed: ") + dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace

std::unique_ptr<ParquetFile> OpenParquetFile(std::int64_t size, const ParquetFile::ReadAt& read) {
  static auto* const open =
      ModuleFunction<decltype(HackOpenParquet)>("libhack_parquet.so", "HackOpenParquet");
  return std::unique_ptr<ParquetFile>(open(size, read));
}

std::unique_ptr<Bucket> OpenBucket(const std::string& name) {
  static auto* const open = ModuleFunction<decltype(HackOpenBucket)>("libhack_s3.so", "HackOpenBucket");
  // libcurl looks for its authorities where it was first installed, so a tree that can be moved has a copy.
  const std::filesystem::path bundled = ModuleFolder() / "cacert.pem";
  std::string authorities = exists(bundled) ? bundled.string() : "";
  for (const char* const variable : {"SSL_CERT_FILE", "AWS_CA_BUNDLE"}) {
    if (const char* const file = std::getenv(variable)) authorities = file;
  }
  return std::unique_ptr<Bucket>(open(name.c_str(), authorities.c_str()));
}

}  // namespace hack
