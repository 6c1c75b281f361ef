// Times what a solver does, against Eigen: assembling a matrix, multiplying it and reading a cell.
// Every answer is checked against Eigen's. Eigen runs on one thread; OMP_NUM_THREADS sets Fibril's.
#include <fibril/eigen.h>
#include <fibril/fibril.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace {

using Matrix = Eigen::SparseMatrix<double, Eigen::RowMajor>;

/// The same entries as each library takes them.
struct Triplets {
  int size;
  std::vector<int> rows{};
  std::vector<int> columns{};
  std::vector<double> values{};
  std::vector<Eigen::Triplet<double>> listed{};

  void add(int row, int column) {
    rows.push_back(row);
    columns.push_back(column);
    values.push_back(1 + (static_cast<double>(values.size() % 7) / 8));
    listed.emplace_back(row, column, values.back());
  }

  fibril::Tensor by_fibril() const {
    return fibril::from_coords({rows, columns}, values, {size, size}, {.format = "csr"});
  }

  Matrix by_eigen() const {
    Matrix matrix(size, size);
    matrix.setFromTriplets(listed.begin(), listed.end());
    return matrix;
  }
};

/// A square of four-node elements, each of which brings 16 entries. A row has up to 9.
Triplets finite_elements(int side, bool is_shuffled = false) {
  std::vector<int> corners;
  for (int node = 0; node < side * (side - 1); ++node) {
    if ((node + 1) % side != 0) corners.push_back(node);
  }
  if (is_shuffled) std::ranges::shuffle(corners, std::mt19937(0));
  Triplets triplets{side * side};
  for (const int corner : corners) {
    const std::array nodes{corner, corner + 1, corner + side + 1, corner + side};
    for (const int row : nodes) {
      for (const int column : nodes) triplets.add(row, column);
    }
  }
  return triplets;
}

/// Finite differences on a square. A row has up to 5 entries.
Triplets stencil(int side) {
  Triplets triplets{side * side};
  for (int row = 0; row < triplets.size; ++row) {
    for (const int column : {row - side, row - 1, row, row + 1, row + side}) {
      if (column >= 0 && column < triplets.size) triplets.add(row, column);
    }
  }
  return triplets;
}

/// Rows of 1 to 40 entries, anywhere.
Triplets scattered(int side) {
  std::mt19937 random(0);
  Triplets triplets{side * side};
  for (int row = 0; row < triplets.size; ++row) {
    for (auto left = 1 + (random() % 40); left > 0; --left) {
      triplets.add(row, static_cast<int>(random() % triplets.size));
    }
  }
  return triplets;
}

/// Seconds for one call, from a run of them that lasts a few milliseconds.
template <class Call>
double time_of(Call call, double last_time) {
  const int repeats = 1 + static_cast<int>(0.003 / last_time);
  const auto start = std::chrono::steady_clock::now();
  for (int k = 0; k < repeats; ++k) {
    call();
    asm volatile("" ::: "memory");  // Or the compiler might do the work just once.
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / repeats;
}

/// The best time of each, over turns, so that a busy moment hurts both alike.
template <class Ours, class Theirs>
void race(const std::string& label, Ours ours, Theirs theirs, int jobs_in_a_call = 1) {
  double our_time = 1e9;
  double their_time = 1e9;
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(300);
  for (int turn = 0; turn < 4 || std::chrono::steady_clock::now() < end; ++turn) {
    our_time = std::min(our_time, time_of(ours, our_time));
    their_time = std::min(their_time, time_of(theirs, their_time));
  }
  const double scale = 1e6 / jobs_in_a_call;
  std::printf("%-52s%12.3f%12.3f%10.2f\n", label.c_str(), scale * our_time, scale * their_time,
              their_time / our_time);
}

void require_agreement(bool agree) {
  if (!agree) throw std::runtime_error("the answers differ");
}

void race_assembly(const std::string& name, const Triplets& triplets) {
  race(
      "assemble " + std::to_string(triplets.values.size()) + " triplets, " + name,
      [&] { return triplets.by_fibril(); }, [&] { return triplets.by_eigen(); });
  require_agreement(fibril::to_eigen<double, Eigen::RowMajor>(triplets.by_fibril())
                        .isApprox(triplets.by_eigen()));
}

void race_product(const std::string& name, const Triplets& triplets) {
  const fibril::Tensor ours = triplets.by_fibril();
  const Matrix theirs = triplets.by_eigen();
  const Eigen::VectorXd x = Eigen::VectorXd::Random(triplets.size);
  Eigen::VectorXd y(x.size());
  Eigen::VectorXd expected(x.size());
  race(
      "A @ x, " + std::to_string(x.size()) + " rows, " + name,
      [&] {
        fibril::multiply_into(ours, std::span(x.data(), x.size()), std::span(y.data(), y.size()));
      },
      [&] { expected.noalias() = theirs * x; });
  require_agreement(y.isApprox(expected));
}

/// Every other cell is stored.
void race_cells(const std::string& name, const Triplets& triplets) {
  const fibril::Tensor ours = triplets.by_fibril();
  const Matrix theirs = triplets.by_eigen();
  std::mt19937 random(0);
  std::vector<std::pair<int, int>> cells(1 << 16);
  for (bool is_stored = true; auto& [row, column] : cells) {
    const auto entry = random() % triplets.rows.size();
    row = triplets.rows[entry];
    column = is_stored ? triplets.columns[entry] : static_cast<int>(random() % triplets.size);
    is_stored = !is_stored;
  }
  const auto total_of = [&](auto read) {
    double total = 0;
    for (const auto& [row, column] : cells) total += read(row, column);
    return total;
  };
  double total = 0;
  double expected = 0;
  race(
      "read a cell, " + std::to_string(triplets.size) + " rows, " + name,
      [&] {
        total = total_of([&](int i, int j) { return fibril::at(ours, {i, j}).as<double>(); });
      },
      [&] { expected = total_of([&](int i, int j) { return theirs.coeff(i, j); }); },
      static_cast<int>(cells.size()));
  require_agreement(total == expected);
}

}  // namespace

int main() try {
  std::printf("%-52s%12s%12s%10s\n", "microseconds", "fibril", "eigen", "ahead by");
  for (const int side : {10, 32, 100, 1000}) {
    race_product("stencil", stencil(side));
    race_product("elements", finite_elements(side));
    race_product("scattered", scattered(side));
  }
  for (const int side : {10, 1000}) {
    race_cells("elements", finite_elements(side));
    race_cells("scattered", scattered(side));
  }
  for (const int side : {11, 101, 1001}) race_assembly("elements", finite_elements(side));
  race_assembly("shuffled elements", finite_elements(1001, true));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
