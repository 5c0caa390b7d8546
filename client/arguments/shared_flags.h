#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <string>
#include <vector>

#include "client/commands/commands.h"

// The checks and the groups of flags that several commands share.

namespace hack {

template <typename Number>
CLI::Validator Between(Number least, Number most, const std::string& expected) {
  const auto check = [=](const std::string& text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool valid =
        error == std::errc() && end == text.data() + text.size() && value >= least && value <= most;
    return valid ? std::string() : "expected " + expected + ", not '" + text + "'";
  };
  return {check, ""};
}

// Makes the option take one of these words, and lists them in its help.
void OneOf(CLI::Option* option, const std::vector<std::string>& words);

CLI::Validator ValidName();

// It is required.
CLI::Option* AddModelArgument(CLI::App& command, std::string& model);
// A flag that takes findings, repeated or with commas between.
void AddFindingsFlag(CLI::App& command, const char* flag, std::vector<std::string>& findings,
                     const char* help);

void AddRouteFlags(CLI::App& app, Route& route);
void AddSourceFlags(CLI::App& command, SourceOptions& flags);
void AddTrainingFlags(CLI::App& command, TrainingFlags& flags);
void AddThresholdFlag(CLI::App& command, RowFlags& flags);
CLI::Option* AddFormatFlag(CLI::App& command, RowFlags& flags);

// Returns --class.
CLI::Option* AddRowFlags(CLI::App& command, RowFlags& flags, const char* class_help);

}  // namespace hack
