// One reader for each calibration file format. A reader returns false if the document is not in its format. Otherwise
// it adds the document's contents to `builder` and returns true, or throws InvalidArgument.
#pragma once

#include "engine/camera/calibration/document.h"
#include "engine/camera/calibration/rig_builder.h"

namespace stereobp::camera {

// For a document from ParseKeyValueLines.
bool TryReadKitti(const Document& document, RigBuilder& builder);
bool TryReadMiddlebury(const Document& document, RigBuilder& builder);
bool TryReadRosOst(const Document& document, RigBuilder& builder);
bool TryReadZed(const Document& document, RigBuilder& builder);

// For a document from ParseYaml or ParseXml. OpenCV's keys are the least specific, so its reader must be tried last.
bool TryReadKalibr(const Document& document, RigBuilder& builder);
bool TryReadEuroc(const Document& document, RigBuilder& builder);
bool TryReadRos(const Document& document, RigBuilder& builder);
bool TryReadOpenCv(const Document& document, RigBuilder& builder);

}  // namespace stereobp::camera
