#include "runtime/files/block_copier.hpp"

#include <complex>
#include <cstring>

#include "runtime/streaming/slice_mover.hpp"

namespace wefft {
namespace {

// A GPU copies rows of this length to and from the host at about the rate of its link.
constexpr Index kLongRowBytes = 1024;
// Shorter rows cross the link more slowly than a file is read. Within the GPU they are copied 10 to 50 times as fast.
constexpr Index kShortRowBytes = 64;

// The largest box that starts at the range's first element and lies within the range.
Box first_box_of(ElementRange range, const WholeArray& whole, const Extents& strides) {
  Box box{Extents(whole.shape.size()), whole.shape};
  for (int dim : whole.order) {
    box.lower[dim] = range.begin / strides[dim] % whole.shape[dim];
    if (range.begin % strides[dim] == 0 && range.length() >= strides[dim]) {
      box.extent[dim] = std::min(whole.shape[dim] - box.lower[dim], range.length() / strides[dim]);
      break;
    }
    box.extent[dim] = 1;
  }
  return box;
}

Piece dense_piece(const Box& box, const Order& order) {
  return {.box = box, .strides = dense_strides(box.extent, order)};
}

StridedCopy reversed_if(bool is_reversed, StridedCopy copy) {
  if (!is_reversed) return copy;
  for (StridedCopy::Loop& loop : copy.loops) std::swap(loop.from_stride, loop.to_stride);
  return {const_cast<std::byte*>(copy.from), copy.to, copy.run_bytes, std::move(copy.loops)};
}

template <class Real>
void conjugate(std::byte* element) {
  auto& value = *reinterpret_cast<std::complex<Real>*>(element);
  value = std::conj(value);
}

}  // namespace

BlockCopier::BlockCopier(const WholeArray& whole, const RankBlock& block, std::byte* scratch)
    : whole_(whole), block_(block), scratch_(scratch), link_(make_link(block.gpu)) {
  if (block.places.empty() || volume(block.points.box) == 0) return;
  modes_ = link_->staging(volume(block.points.box) * whole.element_bytes);
  mode_points_ = dense_piece(block.points.box, order_by(block.points.strides));
  mode_runs_.emplace(whole, mode_points_, block.places);
}

void BlockCopier::begin_downloads() {
  if (modes_ == nullptr) return;
  const Piece& points = block_.points;
  link_->copy(StridedCopy::between(modes_, mode_points_, block_.memory, points, whole_.element_bytes, points));
  link_->finish();
  conjugate_negated_modes();
}

void BlockCopier::finish_uploads() {
  if (modes_ == nullptr) return;
  conjugate_negated_modes();
  const Piece& points = block_.points;
  link_->copy(StridedCopy::between(block_.memory, points, modes_, mode_points_, whole_.element_bytes, points));
  link_->finish();
}

void BlockCopier::conjugate_negated_modes() const {
  const auto conjugate_at = whole_.element_bytes == sizeof(std::complex<float>) ? conjugate<float> : conjugate<double>;
  for (Index member = 0; member < mode_points_.box.extent[0]; ++member) {
    for (Index mode = 0; mode < std::ssize(block_.places); ++mode) {
      const Index element = member * mode_points_.strides[0] + mode * mode_points_.strides[1];
      if (block_.places[mode].is_negated) conjugate_at(modes_ + element * whole_.element_bytes);
    }
  }
}

void BlockCopier::copy(const HostPart& part, bool uploads) {
  if (modes_ != nullptr) return copy_modes(part, uploads);
  const Extents strides = dense_strides(whole_.shape, whole_.order);
  Index packed = 0;
  for (ElementRange rest = part.range; rest.length() > 0;) {
    const Piece stretch{
        .box = first_box_of(rest, whole_, strides), .offset = rest.begin - part.range.begin, .strides = strides};
    rest.begin += volume(stretch.box);
    const Box own = intersect(stretch.box, block_.points.box);
    if (volume(own) == 0) continue;
    Piece on_host = part.is_packed ? dense_piece(own, whole_.order) : stretch.part(own);
    on_host.offset += part.is_packed ? packed : 0;
    packed += volume(own);
    copy_box(part.memory, on_host, uploads);
  }
  link_->finish();
}

void BlockCopier::copy_box(std::byte* host, const Piece& on_host, bool uploads) {
  const Index bytes = whole_.element_bytes;
  const Piece on_device = block_.points.part(on_host.box);
  const Piece dense = dense_piece(on_host.box, order_by(on_device.strides));
  StridedCopy packing = StridedCopy::between(scratch_, dense, block_.memory, on_device, bytes, on_device);
  const bool has_short_rows = packing.run_bytes < kShortRowBytes && packing.runs() > 1;
  std::byte* packed = has_short_rows ? link_->device_staging(packing.bytes()) : nullptr;
  if (packed == nullptr) return cross_link(host, on_host, block_.memory, on_device, uploads);
  packing.to = packed;
  if (!uploads) link_->copy(packing);
  cross_link(host, on_host, packed, dense, uploads);
  if (uploads) link_->copy(reversed_if(true, packing));
}

void BlockCopier::cross_link(std::byte* host, const Piece& on_host, const std::byte* device, const Piece& on_device,
                             bool uploads) {
  const Index bytes = whole_.element_bytes;
  const Piece in_scratch = dense_piece(on_host.box, order_by(on_device.strides));
  const StridedCopy direct = StridedCopy::between(host, on_host, device, on_device, bytes, on_device);
  const StridedCopy staged = StridedCopy::between(scratch_, in_scratch, device, on_device, bytes, on_device);
  if (direct.run_bytes >= std::min(kLongRowBytes, staged.run_bytes)) return link_->copy(reversed_if(uploads, direct));

  // The device's copies are slow where rows are short, so the host reorders the points. Its inner loop should be long.
  const auto led_by = [&](const Piece& leader) {
    return reversed_if(uploads, StridedCopy::between(host, on_host, scratch_, in_scratch, bytes, leader));
  };
  const StridedCopy reordering = std::max(led_by(on_host), led_by(in_scratch), [](const auto& a, const auto& b) {
    return a.loops.back().count < b.loops.back().count;
  });
  if (uploads) reordering.run_on_host();
  link_->copy(reversed_if(uploads, staged));
  link_->finish();
  if (!uploads) reordering.run_on_host();
}

void BlockCopier::copy_modes(const HostPart& part, bool uploads) const {
  const Index bytes = whole_.element_bytes;
  Index packed = 0;
  mode_runs_.value().for_each(part.range, [&](const Run& run) {
    std::byte* host = part.memory + (part.is_packed ? packed : run.in_file - part.range.begin) * bytes;
    for (Index step = 0; step < run.length; ++step, host += bytes) {
      std::byte* mode = modes_ + (run.in_block + step * run.stride) * bytes;
      std::memcpy(uploads ? mode : host, uploads ? host : mode, bytes);
    }
    packed += run.length;
  });
}

}  // namespace wefft
