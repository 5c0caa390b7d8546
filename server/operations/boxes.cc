#include "server/operations/boxes.h"

#include <optional>

#include "core/imaging/crop.h"
#include "server/operations/requests.h"
#include "server/serving/busy.h"

namespace hack {
namespace {

constexpr std::size_t kCropBytesAtOnce = 64 << 20;

OrError<std::string> CutBox(const Cropper& cropper, const v1::Box& box) {
  if (!box.unreadable().empty()) return Error(ErrorCode::kInvalid, box.unreadable());
  try {
    return cropper.Cut({box.left(), box.top(), box.width(), box.height(), box.relative(), box.frame_width(),
                        box.frame_height()});
  } catch (const Error& error) {
    return error;
  }
}

// From the box `first` on, until they fill their share of memory. It holds no claim once it returns, since
// the caller may need one to score them.
std::vector<OrError<std::string>> CutSome(const Backend& backend, const Call& call, const v1::Input& input,
                                          int first) {
  std::vector<OrError<std::string>> files;
  try {
    const std::string file = FileOf(input, call.roots(), backend.limits);
    const InputHeader header = backend.limits.CheckFile(file);
    if (header.embedding_width > 0) throw Error(ErrorCode::kInvalid, "an embedding has no boxes");
    const DecodingRoom::Claim claim(backend.serving.decoding(), header.image);
    const Cropper cropper(file, header.image);
    std::size_t bytes = 0;
    for (int i = first; i < input.boxes_size() && bytes < kCropBytesAtOnce; ++i) {
      if (const auto* const cut =
              std::get_if<std::string>(&files.emplace_back(CutBox(cropper, input.boxes(i)))))
        bytes += cut->size();
    }
  } catch (const Busy&) {
    throw;
  } catch (const Error& error) {
    files.assign(input.boxes_size() - first, error);
  }
  return files;
}

}  // namespace

void CutBoxes(const Backend& backend, const Call& call, const v1::Input& input,
              const std::function<void(const v1::Box& box, OrError<std::string> file)>& visit) {
  for (int done = 0; done < input.boxes_size();) {
    for (OrError<std::string>& file : CutSome(backend, call, input, done))
      visit(input.boxes(done++), std::move(file));
  }
}

}  // namespace hack
