// Collects voxels one at a time, then densifies them into the caller's memory.
#include <fibril/fibril.h>

#include <iostream>
#include <vector>

int main() {
  constexpr std::int64_t side = 250;
  constexpr std::int64_t slices = 60;
  fibril::Builder builder({side, side, slices}, fibril::Dtype::float32);
  for (std::int64_t z = 0; z < slices; ++z) {
    for (std::int64_t x = 0; x < 65; ++x) builder.append({x + z, 2 * z, z}, 1.0F);
  }
  const fibril::Tensor volume = builder.finish({.format = "csf"});

  std::vector<float> cells(side * side * slices);
  fibril::to_dense(volume, cells);
  float in_last_slice = 0;
  for (std::size_t i = slices - 1; i < cells.size(); i += slices) in_last_slice += cells[i];
  std::cout << volume.nnz() << " voxels, " << in_last_slice << " of them in the last slice\n";
}
