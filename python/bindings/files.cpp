// Files, and the parts of the readers and writers that the package's own containers share.

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>

#include "bindings.h"
#include "io/fib.h"
#include "io/file.h"
#include "io/io.h"
#include "io/quotes.h"
#include "io/symmetry.h"
#include "io/vocabulary.h"

namespace fibril::python {

void bind_files(nb::module_& module) {
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<std::optional<Format>, std::optional<Shape>, std::optional<Dtype>,
                    std::optional<int>, bool, std::optional<bool>, Progress, bool>(),
           "format"_a.none(), "shape"_a.none(), "dtype"_a.none(), "index_base"_a.none(),
           "pattern"_a, "header"_a.none(), "progress"_a.none(), "mmap"_a);
  module.def("read", &read, Unlocked());
  nb::class_<io::Part>(module, "Part")
      .def_ro("rows", &io::Part::rows)
      .def_ro("declared_rows", &io::Part::declared_rows)
      .def_ro("doubts", &io::Part::doubts)
      .def_ro("is_pattern", &io::Part::is_pattern);
  module.def(
      "read_part",
      [](const io::Path& path, const ReadOptions& options, std::int64_t begin, std::int64_t end) {
        io::Part part{.bytes = {begin, end}};
        const Tensor tensor = io::read_part(path, options, &part);
        return std::pair(tensor, part);
      },
      Unlocked());
  nb::class_<io::MtxStyle>(module, "MtxStyle").def(nb::init<>());
  module.def("mtx_style_of", &io::mtx_style_of, Unlocked());
  module.def("write", &io::write_styled, "path"_a, "tensor"_a, "progress"_a.none(), "style"_a,
             Unlocked());

  module.def("read_fib", [](const io::Path& path, bool mmap) {
    const io::FibContents contents = unlocked([&] { return io::read_fib(path, mmap); });
    return std::pair(contents.tensor, nb::bytes(contents.labels.data(), contents.labels.size()));
  });
  module.def("write_fib", &io::write_fib, "path"_a, "tensor"_a, "labels"_a, "progress"_a.none(),
             Unlocked());
  module.def("to_fib_pieces", &io::to_fib_pieces, Unlocked());

  module.def("settle_quotes", [](nb::bytearray text, std::size_t start, char separator) {
    const std::span bytes(static_cast<char*>(text.data()), text.size());
    return unlocked(
        [&] { return io::settle_quotes(bytes.subspan(std::min(start, bytes.size())), separator); });
  });
  nb::class_<io::Vocabulary>(module, "Vocabulary")
      .def(nb::init<>())
      .def(
          "add",
          [](io::Vocabulary& self, const View& offsets, const View& bytes) {
            return self.add(offsets, bytes);
          },
          Unlocked())
      .def("words", [](const io::Vocabulary& self) {
        const std::span offsets = self.offsets();
        return std::pair(nb::bytes(offsets.data(), offsets.size_bytes()),
                         nb::bytes(self.bytes().data(), self.bytes().size()));
      });

  nb::enum_<io::Symmetry>(module, "Symmetry")
      .value("symmetric", io::Symmetry::symmetric)
      .value("skew_symmetric", io::Symmetry::skew_symmetric)
      .value("hermitian", io::Symmetry::hermitian);
  module.def("mirror", &io::mirror, Unlocked());
  module.def("conform", &io::conform, Unlocked());
  nb::class_<io::OutputFile>(module, "OutputFile")
      .def(nb::init<io::Path>(), "path"_a, Unlocked())
      .def_prop_ro("draft", &io::OutputFile::draft)
      .def("commit", &io::OutputFile::commit, Unlocked())
      .def("discard", &io::OutputFile::discard);
}

}  // namespace fibril::python
