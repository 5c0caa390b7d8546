// Random bytes would never pass a checksum. So an input that starts with '{' is a list of records, one a
// line, which is framed and signed here, with short names in place of the long values.

#include "server/transfer/model_file.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>

#include "core/scoring/bank.h"
#include "core/screening/screened_fit.h"
#include "server/inputs/preprocessing.h"
#include "tests/fuzz/parsers.h"
#include "tests/scratch.h"

namespace hack {
namespace {

EncoderSpec Encoder() { return {.architecture = Architecture::kMlp, .size = 2}; }
// Its ranking has a row of each format.
constexpr std::string_view kRecords =
    R"({"kind":"class","name":"a","threshold":2,"norms":[0.5],"mean":[1,2],"rivals":[1],"weights":"$W","bank":"$B"}
{"kind":"images","rows":[["a.png",1,0.5,0.5,0.1,0.2,"",false,"",0,"",0]]}
{"kind":"images","rows":[{"path":"c.png","results":{"rank":2,"norm":1,"duplicate_of":"a.png","duplicate_kind":"near"},"thumbnail":""}]}
{"kind":"class","name":"b","threshold":null,"norms":[],"mean":[2,1],"rivals":[],"weights":"","bank":"$B"}
{"kind":"opinion","weights":"$O"}
{"kind":"skips","rows":[["b.png","empty"]]}
{"kind":"end"})";

ModelSettings Settings() {
  return {.training = {Encoder(), ScheduleFor(Encoder().recipe, {.epochs = 1})},
          .preprocessing = PreprocessingName(Encoder())};
}

std::map<std::string, std::string> LongValues() {
  Witness witness{.bank = Features(Encoder().RowShape())};
  witness.bank.Append({1}, std::vector<std::uint8_t>(8, '?'));
  const ScreenedProblem problem{.options = Settings().training,
                                .members = witness.bank,
                                .around = {.witness = [&](std::size_t) -> const Witness& { return witness; }},
                                .pack = Pack};
  const std::vector<LabelledSample> samples{{0, 1, true, witness.bank}, {1, 1, false, witness.bank}};
  return {{"$W", absl::Base64Escape(FitScreened(problem, {}, [](double) {}).weights)},
          {"$B", absl::Base64Escape(SaveBank(witness.bank))},
          {"$O", absl::Base64Escape(Opinion::Fit(samples))}};
}

std::string Framed(const std::string& records) {
  static const std::map<std::string, std::string> long_values = LongValues();
  std::string file;
  RecordWriter writer([&](std::string_view bytes) { file += bytes; });
  for (const std::string_view line : absl::StrSplit(records, '\n')) {
    const auto record = nlohmann::json::parse(absl::StrReplaceAll(line, long_values), nullptr, false);
    if (!record.is_discarded()) writer.Write(record);
  }
  return file;
}

}  // namespace

std::vector<std::string> ModelFileExamples() {
  const std::string records = R"({"kind":"model","name":"m","dataset":"d","dataset_version":1,"settings":)" +
                              ToJson(Settings()) + "}\n" + std::string(kRecords);
  return {records, Framed(records)};
}

bool ParseModelFile(const std::string& bytes) {
  static const Scratch folder;
  static Store store(folder.path());
  std::optional<std::string> file = bytes.starts_with('{') ? Framed(bytes) : bytes;
  ModelRecord model;
  try {
    model = ImportModel(store, {}, {"p"}, [&] { return std::exchange(file, std::nullopt); });
  } catch (const Error& error) {
    Promise(error.code() != ErrorCode::kCorrupt, "a bad file is not blamed on the store");
    Promise(store.models().List("p", {}).empty(), "a refused file adds nothing");
    return false;
  }
  ExportModel(store, model, [](std::string_view) {});
  store.models().Delete(model.name, false);
  return true;
}

}  // namespace hack
