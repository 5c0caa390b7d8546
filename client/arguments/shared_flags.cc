#include "client/arguments/shared_flags.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>

#include "backbone_list.h"
#include "proto/wire/resource_name.h"

namespace hack {
namespace {

std::vector<std::string> EncoderNames() {
#define HACK_NAME(stem, name) name,
  return {"auto", "lenet", "resnet20", HACK_FOR_EACH_BACKBONE(HACK_NAME) "mlp", "hf:OWNER/NAME"};
#undef HACK_NAME
}

// A training flag whose one argument is numbers with commas between.
template <typename Number>
void AddListFlag(CLI::App& command, const char* flag, std::vector<Number>& numbers, const char* type,
                 const char* help, const char* expected, const auto& is_valid) {
  const auto parse = [=, &numbers](const std::string& text) {
    bool are_numbers = true;
    for (const std::string_view word : absl::StrSplit(text, ',')) {
      const auto [end, error] = std::from_chars(word.begin(), word.end(), numbers.emplace_back());
      are_numbers &= error == std::errc() && end == word.end();
    }
    if (!are_numbers || !is_valid(numbers))
      throw CLI::ValidationError(flag, std::string("expected ") + expected + ", not '" + text + "'");
  };
  command.add_option_function<std::string>(flag, parse, help)->group("Training")->type_name(type);
}

void AddDetailFlags(CLI::App& command, TrainingFlags& flags) {
  CLI::Option* const details =
      command
          .add_flag("--details", flags.details,
                    "Judge an image by its oddest small region too, to find flaws in parts")
          ->group("Training");
  command
      .add_option("--tiles", flags.tiles,
                  "The most tiles that --details cuts a long or large picture into [24]")
      ->group("Training")
      ->type_name("N")
      ->check(Between(1, 256, "1 to 256"))
      ->needs(details);
}

}  // namespace

void OneOf(CLI::Option* option, const std::vector<std::string>& words) {
  option->type_name(absl::StrJoin(words, "|"))->check(CLI::IsMember(words).description(""));
}

CLI::Validator ValidName() {
  return {[](const std::string& name) { return std::string(IsValidName(name) ? "" : kNameRule); }, ""};
}

CLI::Option* AddModelArgument(CLI::App& command, std::string& model) {
  return command.add_option("MODEL", model, "NAME for its newest version, NAME@VERSION or NAME@ALIAS")
      ->type_name("")
      ->required();
}

void AddFindingsFlag(CLI::App& command, const char* flag, std::vector<std::string>& findings,
                     const char* help) {
  OneOf(command.add_option(flag, findings, help)->delimiter(',')->allow_extra_args(false),
        {"any", "off-topic", "mislabelled", "copy", "blurry", "dark", "overexposed", "blank", "tiny",
         "defect", "rare-group"});
}

void AddSourceFlags(CLI::App& command, SourceOptions& flags) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->group("Source")->type_name(type);
  };
  add("--split", flags.split, "NAME", "Of a source with train and test parts, the one to use [train]");
  add("--labels", flags.labels, "FILE", "The classes of a .npy file's rows: .npy, or text with one a line");
  add("--path-column", flags.path_column, "NAME",
      "Of a table, or the images' column or array [path, file, image, ...]");
  add("--label-column", flags.label_column, "NAME",
      "Of a table, a .npz file or a WebDataset [label, class, ...]");
  add("--images", flags.images, "DIR", "The folder of a table's or a COCO file's images [found beside it]");
  OneOf(add("--layout", flags.layout, "",
            "plain takes the first level of folders, and labels as they are written [auto]"),
        {"auto", "plain"});
  add("--max-expansion", flags.max_expansion, "N",
      "How many times its size an archive may hold, once past 1 GiB [1000]")
      ->check(Between(1.0, 1e12, "a number from 1"));
}

void AddTrainingFlags(CLI::App& command, TrainingFlags& flags) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* help) {
    return command.add_option(flag, value, help)->group("Training")->type_name(type);
  };
  OneOf(add("--recipe", flags.recipe, "",
            "paper is the published method, which cannot flag outliers [anchored]"),
        {"anchored", "paper"});
  add("--encoder", flags.encoder, absl::StrJoin(EncoderNames(), "|").c_str(),
      "auto is lenet for small grey images, dinov2-small for others, and mlp for embeddings [auto]")
      ->check([members = CLI::IsMember(EncoderNames())](const std::string& name) {
        return name.starts_with("hf:") ? "" : members(name);
      });
  add("--epochs", flags.epochs, "N", "[30, and more for a small class; paper: 200]")
      ->check(Between(1, 1'000'000, "1 to 1000000"));
  add("--batch-size", flags.batch_size, "N", "[256; paper: 1024]")->check(Between(1, 8192, "1 to 8192"));
  add("--learning-rate", flags.learning_rate, "R", "[0.002; paper: 0.1]")
      ->check(Between(1e-12, 1000.0, "a number above 0, up to 1000"));
  add("--seed", flags.seed, "N", "One seed gives one result [0]")
      ->check(Between<std::uint64_t>(0, UINT64_MAX, "a whole number from 0"));
  add("--size", flags.size, "PIXELS",
      "The side that images are resized to [lenet: 28; resnet20: 32; pretrained: 224]")
      ->check(Between(16, 518, "16 to 518"));
  OneOf(add("--precision", flags.precision, "",
            "Of a pretrained encoder [float16 on a GPU; else int8 for dinov2-small, and float32 for others]"),
        {"float32", "float16", "bfloat16", "int8"});
  add("--class", flags.classes, "C", "Train only this class; repeatable. The others still serve as rivals")
      ->allow_extra_args(false);
  OneOf(add("--duplicates", flags.duplicates, "",
            "Which copies train as one image; the others are only reported [exact]"),
        {"exact", "near"});
  add("--false-alarm", flags.false_alarm, "RATE",
      "The share of good new images that the model may call outliers, such as 0.02")
      ->check(Between(1e-12, 0.5, "a share above 0, up to 0.5, such as 0.02"));
  AddDetailFlags(command, flags);
  AddListFlag(command, "--range", flags.range, "LOW,HIGH",
              "The values that are black and white in images of more than 8 bits [from the data]",
              "a lower and a higher number, such as 0,4095", [](const std::vector<double>& ends) {
                return ends.size() == 2 && ends[0] < ends[1] && std::isfinite(ends[1] - ends[0]);
              });
  AddListFlag(command, "--bands", flags.bands, "N|R,G,B",
              "The bands to look at, counted from 1 [the first three]",
              "one band or three, counted from 1, such as 4,3,2", [](const std::vector<int>& bands) {
                return (bands.size() == 1 || bands.size() == 3) && std::ranges::min(bands) >= 1;
              });
  command
      .add_flag("--unlabelled", flags.unlabelled,
                "Ignore the classes: one disk, with a sector for each kind of image")
      ->group("Training")
      ->excludes("--class")
      ->check([recipe = command.get_option("--recipe")](const std::string& /*given*/) -> std::string {
        return std::ranges::count(recipe->results(), "paper") > 0 ? "it needs the anchored recipe" : "";
      });
  command.add_flag("--strict", flags.strict, "Fail if any file would be skipped")->group("Training");
  command
      .add_flag("--use-decisions", flags.use_decisions,
                "Leave out what was dropped, move what was relabelled, and do not raise again what was kept")
      ->group("Training");
}

void AddThresholdFlag(CLI::App& command, RowFlags& flags) {
  command
      .add_option("--threshold", flags.threshold,
                  "Flag outliers past this norm, not past each class's own threshold")
      ->type_name("NORM")
      ->check(Between(0.0, 1e300, "a number from 0"));
}

CLI::Option* AddFormatFlag(CLI::App& command, RowFlags& flags) {
  CLI::Option* const format = command.add_option("--format", flags.format, "[table; jsonl with --json]");
  OneOf(format, {"table", "csv", "jsonl"});
  return format;
}

CLI::Option* AddRowFlags(CLI::App& command, RowFlags& flags, const char* class_help) {
  AddFormatFlag(command, flags);
  return command.add_option("--class", flags.class_name, class_help)->type_name("C");
}

void AddRouteFlags(CLI::App& app, Route& route) {
  const auto add = [&](const char* flag, auto& value, const char* type, const char* variable,
                       const char* help) {
    return app.add_option(flag, value, help)->group("Daemon")->type_name(type)->envname(variable);
  };
  add("--server", route.address, "ADDRESS", "HACK_SERVER",
      "HOST:PORT or unix:PATH [a private daemon, started on demand]");
  add("--token-file", route.token_file, "FILE", "HACK_TOKEN_FILE",
      "Holds the token; or put the token itself in HACK_TOKEN");
  add("--tls-ca", route.authorities, "FILE", "HACK_TLS_CA",
      "Use TLS, and trust this certificate, such as the daemon's cert.pem");
  app.add_flag("--tls", route.tls, "Use TLS, and trust the public authorities")
      ->group("Daemon")
      ->envname("HACK_TLS");
  CLI::Option* const own =
      add("--tls-cert", route.certificate, "FILE", "HACK_TLS_CERT", "Yours, if the daemon asks for one");
  own->needs(add("--tls-key", route.key, "FILE", "HACK_TLS_KEY", "Its private key")->needs(own));
  app.add_flag("--insecure", route.insecure, "Send a token to another machine without TLS")
      ->group("Daemon")
      ->envname("HACK_INSECURE");
  add("--retry-seconds", route.retry_seconds, "SECONDS", "HACK_RETRY_SECONDS",
      "How long to wait for a daemon that was lost or is busy [120]")
      ->check(Between(0.0, 1e9, "a number from 0"));
}

}  // namespace hack
