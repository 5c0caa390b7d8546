// clang-format off: DCMTK's configuration must come first.
#include <dcmtk/config/osconfig.h>
// clang-format on

#include <dcmtk/dcmdata/dccodec.h>
#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcistrmb.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmimage/diregist.h>
#include <dcmtk/dcmimgle/dcmimage.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>
#include <dcmtk/oflog/oflog.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <mutex>
#include <opencv2/core.hpp>

#include "core/codecs/codecs.h"

namespace hack {
namespace {

void StartDcmtk() {
  static std::once_flag started;
  std::call_once(started, [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);
    // It looks for its dictionary where it was first installed. A tree that has been moved has a copy.
    if (!dcmDataDict.isDictionaryLoaded()) {
      const auto tree = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
      dcmDataDict.wrlock().loadDictionary((tree / "lib/hack/dicom.dic").c_str());
      dcmDataDict.wrunlock();
    }
    DcmRLEDecoderRegistration::registerCodecs();
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
  });
}

constexpr std::uint32_t kMostInflated = 1 << 30;

// DCMTK allocates as much as a value says that it has, unless it can put loading it off. This offers that,
// and never loads, so a value that is longer than its file could hold is found out by skipping it.
class NeverLoaded : public DcmInputStreamFactory {
 public:
  DcmInputStream* create() const override { return nullptr; }
  DcmInputStreamFactory* clone() const override { return new NeverLoaded; }
  DcmInputStreamFactoryType ident() const override { return DFT_DcmInputTempFileStreamFactory; }
};

// DCMTK recurses into nested sequences, and inflates, without a bound. This runs dry before either does harm.
class BoundedStream : public DcmInputBufferStream {
 public:
  explicit BoundedStream(std::string_view file) {
    setBuffer(file.data(), std::ssize(file));
    setEos();
  }

  DcmInputStreamFactory* newFactory() const override { return new NeverLoaded; }

  offile_off_t avail() override {
    constexpr std::ptrdiff_t kMostStack = 128 << 10;
    is_spent_ |= stack_start_ - static_cast<const char*>(__builtin_frame_address(0)) > kMostStack ||
                 tell() > kMostInflated;
    return is_spent_ ? 0 : DcmInputBufferStream::avail();
  }

 private:
  const char* stack_start_ = static_cast<const char*>(__builtin_frame_address(0));
  bool is_spent_ = false;
};

class DicomFile {
 public:
  // Reads up to `end`, or else all of it.
  explicit DicomFile(std::string_view file, const DcmTagKey& end = DCM_UndefinedTagKey) {
    StartDcmtk();
    BoundedStream stream(file);
    constexpr std::size_t kBestDeflation = 1032;
    const auto longest_value =
        static_cast<Uint32>(std::min<std::size_t>(kBestDeflation * file.size(), kMostInflated));
    file_.transferInit();
    const OFCondition status = file_.readUntilTag(stream, EXS_Unknown, EGL_noChange, longest_value, end);
    file_.transferEnd();
    if (status == EC_UnsupportedEncoding) throw Unsupported("DICOM", "a private transfer syntax");
    if (status.bad()) throw Undecodable("DICOM", status.text());
  }

  DcmDataset& data() { return *file_.getDataset(); }

  int Number(const DcmTagKey& tag) {
    Uint16 value = 0;
    data().findAndGetUint16(tag, value);
    return value;
  }

  double Real(const DcmTagKey& tag, double otherwise) {
    Float64 value = 0;
    return data().findAndGetFloat64(tag, value, 0, OFTrue).good() && std::isfinite(value) ? value : otherwise;
  }

 private:
  DcmFileFormat file_;
};

// DCMTK has no codec for JPEG 2000, so the first frame is put in place as plain samples.
void UnpackJpeg2000(DicomFile& dicom, const ImageHeader& header) {
  DcmDataset& data = dicom.data();
  DcmElement* element = nullptr;
  data.findAndGetElement(DCM_PixelData, element);
  auto* const pixels = dynamic_cast<DcmPixelData*>(element);
  DcmPixelSequence* fragments = nullptr;
  if (pixels == nullptr ||
      pixels->getEncapsulatedRepresentation(data.getOriginalXfer(), nullptr, fragments).bad())
    throw Undecodable("DICOM");
  std::string frame;
  DcmPixelItem* fragment = nullptr;
  for (std::uint32_t i = 1; fragments->getItem(fragment, i).good(); ++i) {  // the first is a table of offsets
    Uint8* bytes = nullptr;
    if (fragment->getUint8Array(bytes).bad() || bytes == nullptr) continue;
    const std::string_view part(reinterpret_cast<const char*>(bytes), fragment->getLength());
    if (!frame.empty() && (part.starts_with("\xFF\x4F\xFF\x51") || part.find("jP  ") == 4)) break;
    frame += part;
  }
  const ImageHeader inner = ReadJpeg2000(frame);
  if (inner.width != header.width || inner.height != header.height || inner.bands > 3)
    throw Undecodable("DICOM");
  const cv::Mat samples = DecodeJpeg2000({frame, inner, {}}).samples;
  const std::size_t count = samples.total() * samples.channels();
  if (samples.elemSize1() > 2) throw Unsupported("DICOM", "JPEG 2000 of more than 16 bits");
  const bool is_bytes = samples.elemSize1() == 1;
  is_bytes ? data.putAndInsertUint8Array(DCM_PixelData, samples.ptr(), count)
           : data.putAndInsertUint16Array(DCM_PixelData, samples.ptr<Uint16>(), count);
  data.putAndInsertUint16(DCM_BitsAllocated, is_bytes ? 8 : 16);
  data.putAndInsertUint16(DCM_PlanarConfiguration, 0);
  data.putAndInsertString(DCM_NumberOfFrames, "1");
  OFString meaning;
  data.findAndGetOFString(DCM_PhotometricInterpretation, meaning);
  if (meaning == "YBR_RCT" || meaning == "YBR_ICT")
    data.putAndInsertString(DCM_PhotometricInterpretation, "RGB");
}

// A grey picture's values, in the units that the file gives them, such as Hounsfield's.
Raster ValuesOf(const DicomImage& picture, double slope, double intercept) {
  constexpr std::array kDepths{CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32S};  // in EP_Representation's order
  const DiPixel* const values = picture.getInterData();
  const cv::Size size(static_cast<int>(picture.getWidth()), static_cast<int>(picture.getHeight()));
  if (values == nullptr || values->getData() == nullptr || std::cmp_less(values->getCount(), size.area()))
    throw Undecodable("DICOM");
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read
  const cv::Mat stored(size, kDepths.at(values->getRepresentation()), const_cast<void*>(values->getData()));
  Raster raster{.inverted = picture.getPhotometricInterpretation() == EPI_Monochrome1};
  stored.convertTo(raster.samples, slope == 1 && intercept == 0 ? stored.depth() : CV_32F, slope, intercept);
  return raster;
}

}  // namespace

ImageHeader ReadDicom(std::string_view file) {
  DicomFile dicom(file, DCM_PixelData);
  if (!dicom.data().tagExists(DCM_Rows))
    throw Error(ErrorCode::kInvalid,
                "not an image: it is a DICOM file with no picture, or is truncated before it");
  Sint32 frames = 1;
  dicom.data().findAndGetSint32(DCM_NumberOfFrames, frames);
  const bool is_grey = dicom.Number(DCM_SamplesPerPixel) <= 1;
  return {.width = static_cast<std::uint64_t>(dicom.Number(DCM_Columns)),
          .height = static_cast<std::uint64_t>(dicom.Number(DCM_Rows)),
          .bands = is_grey ? 1U : 3U,
          .sample_bytes = is_grey ? 4U : 1U,
          .has_more_pages = frames > 1};
}

Raster DecodeDicom(const Encoded& image) {
  DicomFile dicom(image.file);
  DcmDataset& data = dicom.data();
  if (data.tagExists(DCM_FloatPixelData) || data.tagExists(DCM_DoubleFloatPixelData))
    throw Unsupported("DICOM", "floating-point pixels");
  E_TransferSyntax syntax = data.getOriginalXfer();
  const DcmXfer transfer(syntax);
  const std::string_view codec = transfer.getXferName();
  if (codec.find("JPEG 2000") != std::string_view::npos) {
    UnpackJpeg2000(dicom, image.header);
    syntax = EXS_LittleEndianExplicit;
  } else if (transfer.usesEncapsulatedFormat() &&
             !DcmCodecList::canChangeCoding(syntax, EXS_LittleEndianExplicit)) {
    throw Unsupported("DICOM", std::format("the transfer syntax '{}'", codec));
  }

  const double slope = dicom.Real(DCM_RescaleSlope, 1);
  const double intercept = dicom.Real(DCM_RescaleIntercept, 0);
  const double centre = dicom.Real(DCM_WindowCenter, 0);
  const double width = image.request.ignores_window ? 0 : dicom.Real(DCM_WindowWidth, 0);
  const bool has_table = !image.request.ignores_window && data.tagExistsWithValue(DCM_VOILUTSequence);
  // DCMTK rescales to whole numbers, which would flatten small values.
  const bool rescales = has_table || data.tagExistsWithValue(DCM_ModalityLUTSequence);
  DicomImage picture(&data, syntax,
                     CIF_UsePartialAccessToPixelData | (rescales ? 0 : CIF_IgnoreModalityTransformation), 0,
                     1);
  if (picture.getStatus() == EIS_MemoryFailure) throw std::bad_alloc();
  if (picture.getStatus() == EIS_NotSupportedValue)
    throw Unsupported("DICOM", "this photometric interpretation or depth");
  if (picture.getStatus() != EIS_Normal)
    throw Undecodable("DICOM", DicomImage::getString(picture.getStatus()));

  if (picture.isMonochrome() != 0 && (!has_table || picture.setVoiLut(0) == 0)) {
    Raster raster = ValuesOf(picture, rescales ? 1 : slope, rescales ? 0 : intercept);
    if (width > 0) {
      const double span = width > 1 ? width - 1 : width;  // as the standard's linear function has it
      raster.samples.convertTo(raster.samples, CV_32F, 255 / span,
                               127.5 - 255 * (centre - (width > 1 ? 0.5 : 0)) / span);
      cv::Mat(cv::min(raster.samples, 255)).convertTo(raster.samples, CV_8U);
    }
    return raster;
  }
  picture.hideAllOverlays();
  Raster raster{.samples =
                    cv::Mat(static_cast<int>(picture.getHeight()), static_cast<int>(picture.getWidth()),
                            picture.isMonochrome() != 0 ? CV_8UC1 : CV_8UC3)};
  if (picture.getOutputData(raster.samples.data, raster.samples.total() * raster.samples.elemSize(), 8) == 0)
    throw Undecodable("DICOM");
  const Uint8* profile = nullptr;
  unsigned long size = 0;  // NOLINT(google-runtime-int): DCMTK's type
  if (data.findAndGetUint8Array(DCM_ICCProfile, profile, &size).good() && profile != nullptr)
    raster.profile.assign(profile, profile + size);
  return raster;
}

}  // namespace hack
