# The backbones, in the order that help and errors list them. Each is described by its own source in core/pretrained/,
# which has its name with underscores. The list is here since hackctl needs the names, and is built without core/.
set(HACK_BACKBONES dinov2-small resnet18)

block()
  foreach(name IN LISTS HACK_BACKBONES)
    string(MAKE_C_IDENTIFIER ${name} stem)
    string(APPEND calls " X(${stem}, \"${name}\")")
  endforeach()
  file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/backbones/backbone_list.h"
    CONTENT "#pragma once\n#define HACK_FOR_EACH_BACKBONE(X)@calls@\n" @ONLY)
endblock()

# hack_list_backbones(TARGET): lets TARGET's sources include "backbone_list.h", whose HACK_FOR_EACH_BACKBONE(X) is
# X(dinov2_small, "dinov2-small") and so on.
function(hack_list_backbones target)
  target_include_directories(${target} PRIVATE "${CMAKE_BINARY_DIR}/backbones")
endfunction()
