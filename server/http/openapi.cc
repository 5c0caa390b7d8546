#include "server/http/openapi.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/descriptor.h>

#include <nlohmann/json.hpp>

#include "server/http/binding.h"
#include "server/http/json.h"

namespace hack::http {
namespace {

using Document = nlohmann::ordered_json;
using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// What the routes and the protos cannot say.
constexpr std::string_view kFrame =
#include "openapi_frame.json.inc"
    ;

// Protobuf's JSON reads more forms of a value than it writes.
enum class Use : std::uint8_t { kQuery, kRequest, kResponse };

Document Reference(std::string_view kind, std::string_view name) {
  return {{"$ref", "#/components/" + std::string(kind) + "/" + std::string(name)}};
}

Document FileSchema() { return {{"type", "string"}, {"format", "binary"}}; }

Document NumberSchema(const FieldDescriptor& field, Use use) {
  const bool is_whole =
      field.type() != FieldDescriptor::TYPE_DOUBLE && field.type() != FieldDescriptor::TYPE_FLOAT;
  const bool is_long = is_whole && field.type() != FieldDescriptor::TYPE_INT32;
  Document schema{{"type", is_whole ? "integer" : "number"}, {"format", field.type_name()}};
  if (use == Use::kResponse && is_long) schema["type"] = "string";
  if (use != Use::kRequest) return schema;
  schema["type"] = Document::array({schema["type"], "string"});
  return schema;
}

Document EnumSchema(const google::protobuf::EnumDescriptor& type, Use use) {
  Document names = Document::array();
  for (int i = 0; i < type.value_count(); ++i) names.push_back(type.value(i)->name());
  Document by_name{{"type", "string"}, {"enum", names}};
  if (use != Use::kRequest) return by_name;
  return {{"anyOf", Document::array({by_name, {{"type", Document::array({"integer", "null"})}}})}};
}

class Describer {
 public:
  Describer() : document_(Document::parse(kFrame)) {
    // Requests come first, so that a message which goes both ways gets the wider schema.
    for (const Route& route : Routes()) {
      if (route.builtin == Builtin::kNone) DescribeRequest(route);
    }
    for (const Route& route : Routes()) {
      if (route.builtin == Builtin::kNone) DescribeResponse(route);
      Document& entry = EntryOf(route);
      entry["summary"] = route.summary;
      entry["responses"]["default"] = Reference("responses", "Error");
    }
  }

  const Document& document() const { return document_; }

 private:
  Document& EntryOf(const Route& route) {
    return document_["paths"][route.path][absl::AsciiStrToLower(route.method)];
  }

  Document ValueSchema(const FieldDescriptor& field, Use use) {
    switch (field.type()) {
      case FieldDescriptor::TYPE_STRING:
        return {{"type", "string"}};
      case FieldDescriptor::TYPE_BYTES:
        return {{"type", "string"}, {"format", "byte"}};
      case FieldDescriptor::TYPE_BOOL:
        return {{"type", "boolean"}};
      case FieldDescriptor::TYPE_ENUM:
        return EnumSchema(*field.enum_type(), use);
      case FieldDescriptor::TYPE_MESSAGE:
        if (field.message_type()->well_known_type() == Descriptor::WELLKNOWNTYPE_TIMESTAMP)
          return {{"type", "string"}, {"format", "date-time"}};
        return MessageSchema(*field.message_type(), use);
      default:
        return NumberSchema(field, use);
    }
  }

  Document FieldSchema(const FieldDescriptor& field, Use use) {
    Document schema = ValueSchema(field, use);
    if (field.is_repeated()) schema = {{"type", "array"}, {"items", schema}};
    if (use != Use::kRequest || schema.contains("anyOf")) return schema;
    // In a request, null leaves a field unset.
    if (schema.contains("$ref")) return {{"anyOf", Document::array({schema, {{"type", "null"}}})}};
    if (!schema["type"].is_array()) schema["type"] = Document::array({schema["type"]});
    schema["type"].push_back("null");
    return schema;
  }

  // Adds it to the components, and returns a reference to it.
  Document MessageSchema(const Descriptor& type, Use use, const FieldDescriptor* left_out = nullptr) {
    const std::string name(type.name());
    if (!document_["components"]["schemas"].contains(name)) {
      Document properties = Document::object();
      for (int i = 0; i < type.field_count(); ++i) {
        const FieldDescriptor& field = *type.field(i);
        if (&field != left_out) properties[field.json_name()] = FieldSchema(field, use);
      }
      document_["components"]["schemas"][name] = {{"type", "object"}, {"properties", properties}};
    }
    return Reference("schemas", name);
  }

  Document Parameters(const Route& route) {
    Document parameters = Document::array();
    for (const std::string_view segment : absl::StrSplit(route.path, '/')) {
      if (segment.starts_with('{'))
        parameters.push_back(Reference("parameters", segment.substr(1, segment.find('}') - 1)));
    }
    if (route.method == "POST" && route.body == Body::kJson) return parameters;
    for (const FieldDescriptor* const field : ParametersOf(route))
      parameters.push_back(
          {{"name", field->json_name()}, {"in", "query"}, {"schema", FieldSchema(*field, Use::kQuery)}});
    return parameters;
  }

  Document BodyContent(const Route& route) {
    Document content;
    if (route.body != Body::kFile) {
      content[kJsonType]["schema"] =
          MessageSchema(*route.operation.request->GetDescriptor(), Use::kRequest, route.ResourceField());
    }
    if (route.body != Body::kJson) content["application/octet-stream"]["schema"] = FileSchema();
    if (route.body == Body::kImages) {
      const Document several{{"type", "array"}, {"items", FileSchema()}};
      const Document files = InputField(route)->is_repeated()
                                 ? Document{{"anyOf", Document::array({several, FileSchema()})}}
                                 : FileSchema();
      content["multipart/form-data"]["schema"] = {{"type", "object"}, {"properties", {{"file", files}}}};
    }
    return content;
  }

  void DescribeRequest(const Route& route) {
    const google::protobuf::FileDescriptor& file = *route.operation.request->GetDescriptor()->file();
    Document entry{{"operationId", route.Name()},
                   {"tags", Document::array({file.service(0)->name()})},
                   {"parameters", Parameters(route)}};
    if (route.method == "POST") entry["requestBody"]["content"] = BodyContent(route);
    EntryOf(route) = entry;
  }

  void DescribeResponse(const Route& route) {
    Document success;
    if (route.FileField() != nullptr) {
      success["description"] = "The file.";
      success["content"]["application/octet-stream"]["schema"] = FileSchema();
    } else {
      const bool is_stream = route.operation.has_many_responses;
      success["description"] = is_stream ? "One such message on each line." : "The answer.";
      success["content"][is_stream ? kJsonLinesType : kJsonType]["schema"] =
          MessageSchema(*route.operation.response->GetDescriptor(), Use::kResponse);
    }
    EntryOf(route)["responses"]["200"] = success;
  }

  Document document_;
};

}  // namespace

const std::string& OpenApiText() {
  static const std::string text = Describer().document().dump(1) + '\n';
  return text;
}

}  // namespace hack::http
