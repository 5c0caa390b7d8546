#include "server/similar/embeddings.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "server/store/compact_row.h"

namespace hack {
namespace {

// Version 1.0 of the format. The header is 118 bytes long, so that the values start at a multiple of 64.
std::string NpyHeader(std::int64_t rows, std::size_t width) {
  using namespace std::string_view_literals;
  return fmt::format(
      "{}{:<117}\n", "\x93NUMPY\x01\x00\x76\x00"sv,
      fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}", rows, width));
}

}  // namespace

void WriteEmbeddings(ModelStore& models, const ModelRecord& model,
                     const std::function<void(std::string_view)>& sink) {
  RequireKeptFeatures(model);
  const FeatureShape shape = model.settings.training.encoder.RowShape();
  sink(NpyHeader(model.image_count, shape.Values()));
  for (Page page{.size = RowsInABatch(shape)};;) {
    const std::vector<KeptRow> kept = models.KeptRows(model, "", page);
    if (kept.empty()) return;
    std::vector<float> values(kept.size() * shape.Values());
    auto next = values.begin();
    for (const KeptRow& compact : kept) {
      const std::vector<std::uint8_t> row = ExpandRow(shape, compact.features);
      next = shape.IsVector()
                 ? std::ranges::copy(FloatsOf(row), next).out
                 : std::ranges::transform(row, next, [](float pixel) { return pixel / 255; }).out;
    }
    sink({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
    page.after = kept.back().id;
  }
}

}  // namespace hack
