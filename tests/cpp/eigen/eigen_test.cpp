#include <fibril/eigen.h>
#include <fibril/fibril.h>
#include <gtest/gtest.h>

namespace fibril {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

template <class T = double>
Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> cells_of(const Tensor& matrix) {
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Rows::Map(to_dense(matrix).as<T>().data(), matrix.shape()[0], matrix.shape()[1]);
}

TEST(Eigen, GetsAndGivesMatricesOfAnyFormat) {
  for (const Format format : {"coo", "csr", "csc", "bsr(2,3)", "dense"}) {
    const Tensor matrix = random({7, 5}, 12, {.format = format});
    const auto columns = to_eigen(matrix);
    const auto rows = to_eigen<double, Eigen::RowMajor, std::int64_t>(matrix);
    EXPECT_EQ(columns.nonZeros(), matrix.nnz());
    EXPECT_EQ(columns.toDense(), cells_of(matrix));
    EXPECT_EQ(from_eigen(columns).format(), "csc");
    EXPECT_EQ(from_eigen(rows).format(), "csr");
    EXPECT_EQ(from_eigen(rows).nnz(), matrix.nnz());
    EXPECT_EQ(cells_of(from_eigen(rows)), cells_of(matrix));
    EXPECT_EQ(cells_of(from_eigen(columns.middleCols(2, 3))), cells_of(matrix).middleCols(2, 3));
  }
}

TEST(Eigen, ViewsAreOperandsAndResults) {
  const Tensor a = from_dense(std::vector{1.0, 0.0, 2.0, 0.0, 3.0, 0.0}, {2, 3}, {.format = "csr"});
  const MatrixXd x = VectorXd::LinSpaced(12, 1, 12).reshaped(3, 4);
  MatrixXd y(2, 4);
  matmul(a, view(x), view(y));
  EXPECT_EQ(y, cells_of(a) * x);

  matmul(a, view(x.col(3)), view(y.col(0)));
  EXPECT_EQ(y.col(0), y.col(3));
  EXPECT_THROW(view(x.topRows(2)), std::invalid_argument);
}

TEST(Eigen, GivesMatricesThatAreEmptyOrNotCompressed) {
  EXPECT_EQ(from_eigen(Eigen::SparseMatrix<double>()).shape(), (Shape{0, 0}));
  EXPECT_EQ(to_eigen(zeros({0, 4})).cols(), 4);
  Eigen::SparseMatrix<double> loose(3, 4);
  loose.insert(2, 3) = 5;
  loose.insert(0, 1) = 6;
  ASSERT_FALSE(loose.isCompressed());
  EXPECT_EQ(cells_of(from_eigen(loose)), loose.toDense());
}

TEST(Eigen, IsRefusedWhatItCannotHold) {
  EXPECT_THROW(to_eigen(zeros({2, 2, 2})), std::invalid_argument);
  EXPECT_THROW(to_eigen(eye(2, {Dtype::float32})), std::invalid_argument);
  EXPECT_THROW(to_eigen(eye(2) + 1), std::invalid_argument);
  EXPECT_THROW(to_eigen(zeros({1LL << 31, 1})), std::overflow_error);
  EXPECT_THROW(EigenOperator<double>(eye(2, {Dtype::float32})), std::invalid_argument);
  EXPECT_EQ(to_eigen(with_fill(eye(1), 3)).coeff(0, 0), 1);
}

TEST(Eigen, MultipliesAnOperatorByVectorsMatricesAndExpressions) {
  const Tensor matrix = random({6, 6}, 20, {.format = "csr"});
  const EigenOperator<> a(matrix);
  const MatrixXd dense = cells_of(matrix);
  const MatrixXd x = MatrixXd::Random(6, 6);
  MatrixXd y = a * x;
  EXPECT_TRUE(y.isApprox(dense * x));
  y.row(1).transpose().noalias() -= a * x.row(2).transpose();
  EXPECT_TRUE(y.row(1).isApprox((dense * x).row(1) - x.row(2) * dense.transpose()));
  VectorXd v = x.col(0);
  v = a * v;
  EXPECT_TRUE(v.isApprox(dense * x.col(0)));
  const VectorXd too_long = VectorXd::Ones(12);
  EXPECT_THROW(v = a * too_long, std::invalid_argument);
}

TEST(Eigen, PreconditionsByTheOperatorsDiagonal) {
  const std::vector<int> at{0, 1};
  const EigenOperator<> a(from_coords({at, at}, std::vector{2.0, 4.0}, {3, 3}));
  const Eigen::DiagonalPreconditioner<double> preconditioner(a);
  EXPECT_EQ(VectorXd(preconditioner.solve(VectorXd::Ones(3))), Eigen::Vector3d(0.5, 0.25, 1));
}

TEST(Eigen, SolvesWithAnOperator) {
  const Tensor square = random({30, 30}, 90) + (eye(30) * 5);
  const EigenOperator<> a(asformat(square, "bsr(3,3)"));
  const VectorXd x = VectorXd::Random(30);
  const VectorXd b = cells_of(square) * x;
  EXPECT_TRUE(x.isApprox(VectorXd(Eigen::BiCGSTAB<EigenOperator<>>(a).solve(b)), 1e-9));
}

TEST(Eigen, FitsLeastSquaresThroughTheAdjoint) {
  using Operator = EigenOperator<std::complex<double>>;
  const Tensor tall = random({20, 4}, 60, {.dtype = Dtype::complex128});
  const Operator a(tall);
  const Eigen::VectorXcd x = Eigen::VectorXcd::Random(4);
  const Eigen::VectorXcd b = a * x;
  const Eigen::LeastSquaresConjugateGradient<Operator, Eigen::IdentityPreconditioner> solver(a);
  EXPECT_TRUE(x.isApprox(Eigen::VectorXcd(solver.solve(b)), 1e-9));
}

}  // namespace
}  // namespace fibril
