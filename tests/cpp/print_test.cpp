#include <fibril/fibril.h>
#include <gtest/gtest.h>

#include <sstream>

namespace fibril {
namespace {

TEST(Printing, DescribesEachPublicType) {
  std::ostringstream text;
  text << eye(3, {Dtype::int16, "csr"}) << ' ' << Format("bsr(2,3)") << ' ' << Dtype::float32 << ' '
       << Scalar(2.5);
  EXPECT_EQ(text.str(),
            "<fibril::Tensor shape=(3, 3) dtype=int16 nnz=3 format='csr' fill_value=0> "
            "bsr(2,3) float32 2.5");
}

TEST(Version, HasOneSpelling) {
  std::ostringstream text;
  text << FIBRIL_VERSION_MAJOR << '.' << FIBRIL_VERSION_MINOR << '.' << FIBRIL_VERSION_PATCH;
  EXPECT_EQ(text.str(), FIBRIL_VERSION_STRING);
}

}  // namespace
}  // namespace fibril
