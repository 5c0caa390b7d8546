#pragma once

#include <string>
#include <vector>

#include "client/output/rows.h"

namespace hack {

// A command's result on standard output: one JSON document with --json, and otherwise text for a person.
class Printer {
 public:
  explicit Printer(bool json) : json_(json) {}

  // As "key: value" lines, then a table for each member that is a list of objects.
  void Object(const Json& object) const;
  // As a table of `columns`. If it is empty, `when_empty` goes to standard error.
  void List(const Json& objects, std::vector<std::string> columns, const std::string& when_empty) const;
  // As `sentence`, which is wire text.
  void Outcome(const Json& object, const std::string& sentence) const;

  bool json() const { return json_; }

 private:
  bool json_;
};

}  // namespace hack
