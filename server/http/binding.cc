#include "server/http/binding.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/ranges.h>
#include <utf8_validity.h>

#include <charconv>
#include <cmath>
#include <set>

#include "core/errors/error.h"
#include "hack/v1/images.pb.h"
#include "proto/wire/text.h"
#include "server/http/json.h"

namespace hack::http {
namespace {

using Field = google::protobuf::FieldDescriptor;

struct Parameter {
  std::string name;
  std::string value;
};

// A file's name need not be UTF-8, and a field must be.
std::string AsText(const std::string& bytes) {
  return utf8_range::IsStructurallyValid(bytes) ? bytes : ToWire(bytes);
}

std::string Decoded(std::string_view encoded, bool plus_is_space) {
  std::string bytes;
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    if (encoded[i] != '%') {
      bytes += encoded[i] == '+' && plus_is_space ? ' ' : encoded[i];
      continue;
    }
    const std::string_view digits = encoded.substr(i + 1, 2);
    std::uint8_t byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
      throw Error(ErrorCode::kInvalid, fmt::format("'{}' is not percent-encoded; write a '%' as %25",
                                                   AsText(std::string(encoded))));
    }
    bytes += static_cast<char>(byte);
    i += 2;
  }
  return AsText(bytes);
}

std::vector<Parameter> ParseQuery(std::string_view query) {
  std::vector<Parameter> parameters;
  for (const std::string_view pair : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> halves =
        absl::StrSplit(pair, absl::MaxSplits('=', 1));
    parameters.push_back({Decoded(halves.first, true), Decoded(halves.second, true)});
  }
  return parameters;
}

Error Unfit(const Field& field, std::string_view text, std::string_view form) {
  return {ErrorCode::kInvalid, fmt::format("{} takes {}, not '{}'", field.json_name(), form, text)};
}

template <typename Number>
Number NumberOf(const Field& field, std::string_view text) {
  Number number{};
  const auto [end, fault] = std::from_chars(text.begin(), text.end(), number);
  if (fault == std::errc() && end == text.end() && std::isfinite(number)) return number;
  using Range = std::numeric_limits<Number>;
  throw Unfit(field, text,
              Range::is_integer ? fmt::format("a whole number from {} to {}", Range::min(), Range::max())
                                : "a number");
}

bool TruthOf(const Field& field, std::string_view text) {
  if (absl::EqualsIgnoreCase(text, "true")) return true;
  if (absl::EqualsIgnoreCase(text, "false")) return false;
  throw Unfit(field, text, "true or false");
}

int EnumOf(const Field& field, std::string_view text) {
  const google::protobuf::EnumDescriptor& type = *field.enum_type();
  if (const auto* const value = type.FindValueByName(text)) return value->number();
  std::vector<std::string_view> names(type.value_count());
  for (int i = 0; i < type.value_count(); ++i) names[i] = type.value(i)->name();
  throw Unfit(field, text, fmt::format("one of {}", fmt::join(names, ", ")));
}

void SetField(Message& message, const Field& field, const std::string& text) {
  using google::protobuf::Reflection;
  const auto put = [&]<typename Value>(void (Reflection::*set)(Message*, const Field*, Value) const,
                                       void (Reflection::*add)(Message*, const Field*, Value) const,
                                       Value value) {
    (message.GetReflection()->*(field.is_repeated() ? add : set))(&message, &field, std::move(value));
  };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return put(&Reflection::SetInt32, &Reflection::AddInt32, NumberOf<std::int32_t>(field, text));
    case Field::CPPTYPE_INT64:
      return put(&Reflection::SetInt64, &Reflection::AddInt64, NumberOf<std::int64_t>(field, text));
    case Field::CPPTYPE_UINT64:
      return put(&Reflection::SetUInt64, &Reflection::AddUInt64, NumberOf<std::uint64_t>(field, text));
    case Field::CPPTYPE_DOUBLE:
      return put(&Reflection::SetDouble, &Reflection::AddDouble, NumberOf<double>(field, text));
    case Field::CPPTYPE_BOOL:
      return put(&Reflection::SetBool, &Reflection::AddBool, TruthOf(field, text));
    case Field::CPPTYPE_ENUM:
      return put(&Reflection::SetEnumValue, &Reflection::AddEnumValue, EnumOf(field, text));
    case Field::CPPTYPE_STRING:
      if (field.is_repeated()) return message.GetReflection()->AddString(&message, &field, text);
      return message.GetReflection()->SetString(&message, &field, text);
    default:
      throw std::logic_error(fmt::format("{} cannot be read from a query", field.full_name()));
  }
}

class Binder {
 public:
  Binder(const Route& route, Message& message)
      : route_(route),
        message_(message),
        reflection_(*message.GetReflection()),
        input_field_(InputField(route)) {}

  // A form's plain fields join the query's.
  void TakeBody(const Request& request, std::vector<Part> parts, std::vector<Parameter>& parameters) {
    const bool takes_images = route_.body == Body::kImages;
    if (request.is_form && !takes_images)
      throw Error(ErrorCode::kInvalid, "this call takes JSON, and no form");
    const bool has_named_file =
        std::ranges::any_of(parts, [](const Part& part) { return !part.header.filename.empty(); });
    for (Part& part : parts) {
      if (request.is_form && part.header.filename.empty() && (has_named_file || Find(part.header.name))) {
        parameters.push_back({AsText(part.header.name), AsText(part.bytes)});
      } else if (request.is_form) {
        AddFile(std::move(part));
      } else if (!part.bytes.empty()) {
        !takes_images || IsJson(request, part.bytes) ? ParseJson(part.bytes, message_)
                                                     : AddFile(std::move(part));
      }
    }
  }

  void TakeParameter(const Parameter& parameter) {
    const Field* const field = Find(parameter.name);
    if (field == nullptr) throw Unknown(parameter.name);
    if (!field->is_repeated() && !taken_.insert(field).second)
      throw Error(ErrorCode::kInvalid, fmt::format("{} is given twice", field->json_name()));
    const Field* const of_input = v1::Input::descriptor()->FindFieldByName(field->name());
    const std::vector<v1::Input*> inputs = of_input != nullptr ? Inputs() : std::vector<v1::Input*>();
    if (inputs.empty() && field->containing_type() == message_.GetDescriptor()) {
      RequireNoRival(*field);
      return SetField(message_, *field, parameter.value);
    }
    if (field->name() == "id" && inputs.size() > 1)
      throw Error(ErrorCode::kInvalid, "one id cannot name several images; a form's files go by their names");
    for (v1::Input* const input : inputs) SetField(*input, *of_input, parameter.value);
  }

  void TakePath(std::string_view path) {
    const Field* const field = route_.ResourceField();
    if (field == nullptr) return;
    std::string name;
    for (const std::string_view segment : ResourceSegments(route_, path)) {
      const std::string decoded = Decoded(segment, false);
      if (decoded.find('/') != std::string::npos)
        throw Error(ErrorCode::kInvalid, fmt::format("a name has no '/', and '{}' has", decoded));
      name += (name.empty() ? "" : "/") + decoded;
    }
    const std::string in_body = reflection_.GetString(message_, field);
    if (!in_body.empty() && in_body != name) {
      throw Error(ErrorCode::kInvalid, fmt::format("the path names '{}', and the body's {} is '{}'", name,
                                                   field->name(), in_body));
    }
    reflection_.SetString(&message_, field, name);
  }

 private:
  const Field* Find(std::string_view name) const {
    for (const Field* const field : ParametersOf(route_)) {
      if (field->name() == name || field->json_name() == name) return field;
    }
    return nullptr;
  }

  Error Unknown(std::string_view name) const {
    std::vector<std::string_view> known;
    for (const Field* const field : ParametersOf(route_)) known.push_back(field->json_name());
    return {ErrorCode::kInvalid,
            fmt::format("there is no parameter '{}'; this call has {}", name,
                        known.empty() ? "none" : fmt::to_string(fmt::join(known, ", ")))};
  }

  void RequireNoRival(const Field& field) const {
    const auto* const choice = field.real_containing_oneof();
    const Field* const chosen =
        choice != nullptr ? reflection_.GetOneofFieldDescriptor(message_, choice) : nullptr;
    if (chosen == nullptr || chosen == &field) return;
    throw Error(ErrorCode::kInvalid,
                fmt::format("give {} or {}, and not both", field.json_name(), chosen->json_name()));
  }

  void AddFile(Part part) {
    if (!input_field_->is_repeated() && !Inputs().empty())
      throw Error(ErrorCode::kInvalid,
                  "this call takes one image, and the form has more; :batchScore takes many");
    auto& input = *google::protobuf::DownCastMessage<v1::Input>(
        input_field_->is_repeated() ? reflection_.AddMessage(&message_, input_field_)
                                    : reflection_.MutableMessage(&message_, input_field_));
    input.set_id(AsText(part.header.filename));
    input.set_file(std::move(part.bytes));
  }

  std::vector<v1::Input*> Inputs() const {
    std::vector<v1::Input*> inputs;
    const auto add = [&](Message* input) {
      inputs.push_back(google::protobuf::DownCastMessage<v1::Input>(input));
    };
    if (input_field_ == nullptr) return inputs;
    if (input_field_->is_repeated()) {
      for (int i = 0; i < reflection_.FieldSize(message_, input_field_); ++i)
        add(reflection_.MutableRepeatedMessage(&message_, input_field_, i));
    } else if (reflection_.HasField(message_, input_field_)) {
      add(reflection_.MutableMessage(&message_, input_field_));
    }
    return inputs;
  }

  const Route& route_;
  Message& message_;
  const google::protobuf::Reflection& reflection_;
  const Field* const input_field_;
  std::set<const Field*> taken_;
};

}  // namespace

const Field* InputField(const Route& route) {
  const google::protobuf::Descriptor& type = *route.operation.request->GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    if (type.field(i)->message_type() == v1::Input::descriptor()) return type.field(i);
  }
  return nullptr;
}

std::vector<const Field*> ParametersOf(const Route& route) {
  const google::protobuf::Descriptor& type = *route.operation.request->GetDescriptor();
  const Field* const resource = route.ResourceField();
  std::vector<const Field*> fields;
  for (int i = 0; i < type.field_count(); ++i) {
    const Field* const field = type.field(i);
    if (field != resource && field->type() != Field::TYPE_MESSAGE && field->type() != Field::TYPE_BYTES)
      fields.push_back(field);
  }
  if (route.body != Body::kImages) return fields;
  for (const char* name : {"class_name", "id"}) {
    if (type.FindFieldByName(name) == nullptr)
      fields.push_back(v1::Input::descriptor()->FindFieldByName(name));
  }
  return fields;
}

void Bind(const Route& route, const Request& request, std::vector<Part> parts, Message& message) {
  Binder binder(route, message);
  std::vector<Parameter> parameters = ParseQuery(request.query);
  if (!parts.empty()) binder.TakeBody(request, std::move(parts), parameters);
  for (const Parameter& parameter : parameters) binder.TakeParameter(parameter);
  binder.TakePath(request.path);
}

}  // namespace hack::http
