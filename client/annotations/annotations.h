#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/tables/labelled_rows.h"
#include "client/volumes/volume.h"
#include "hack/v1/images.pb.h"
#include "proto/layout/layout.h"

namespace hack {

// Files in a tree that give its pictures their classes, in place of its folders. Its functions throw
// BrokenSource.
class Annotations {
 public:
  virtual ~Annotations() = default;

  // The second half of the line that says how the source was read.
  virtual std::string ClassesInWords() const = 0;
  // Whether they speak of that picture. Those that know only by reading a file for it may guess from its
  // folder.
  virtual bool Covers(const std::string& path) = 0;
  // Gives `input` the picture's class or its boxes, or the reason why it has neither. Returns whether the
  // annotations speak of it at all.
  virtual bool Annotate(const std::string& path, v1::Input& input) = 0;
  // After all pictures: each file that is annotated but was not there.
  virtual void ForEachMissing(
      const std::function<void(const std::string& path, const std::string& reason)>& visit) = 0;
};

// All three outlive the annotations.
struct AnnotatedTree {
  Volume& volume;
  const Layout& layout;
  const ColumnOptions& columns;
};

// Each gives null unless the tree has annotations of its kind.
std::unique_ptr<Annotations> FindLabelTable(
    const AnnotatedTree& tree);  // Hugging Face, Roboflow and Tiny ImageNet
std::unique_ptr<Annotations> FindCoco(const AnnotatedTree& tree);
std::unique_ptr<Annotations> FindYolo(const AnnotatedTree& tree);
std::unique_ptr<Annotations> FindVoc(const AnnotatedTree& tree);

// From a file that the user has named.
std::unique_ptr<Annotations> ReadCoco(const SharedFile& file);

void AddBox(v1::Box box, const std::string& class_name, v1::Input& input);
// One that gets a row with `reason`, and no score.
void AddFaultyBox(const std::string& reason, v1::Input& input);
// Names each box after its file and its place, as a media fragment: FILE#xywh=X,Y,W,H.
void NameBoxes(v1::Input& input);

}  // namespace hack
