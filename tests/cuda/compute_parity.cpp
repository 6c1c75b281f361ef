// Element-wise operations, reductions, indexing, joins and products.
#include <cmath>

#include "backend/arrays.h"
#include "core/shape.h"
#include "ops/apply.h"
#include "ops/fill.h"
#include "ops/softmax.h"
#include "parity.h"

namespace fibril::parity {
namespace {

using T = const Tensor&;

/// One random tensor, and every operation on it.
class Trial {
 public:
  Trial(Parity& parity, const Shape& shape, std::int64_t count)
      : parity_(parity),
        shape_(shape),
        rank_(static_cast<int>(shape.size())),
        count_(count),
        dtype_(parity.draw(2) == 0 ? parity.one_of<Dtype>({Dtype::float64, Dtype::float32})
                                   : parity.any_of(Dtype::complex128)),
        tensor_(skewed(shape, dtype_, parity.draw(4) == 0 ? 1 : 0)) {
    parity.context = cat(shape, " as ", tensor_.format(), ", ", tensor_.nnz(), " entries of ",
                         dtype_, ", fill ", tensor_.fill_value(), ", chunk ", tuning.chunk);
  }

  void check_all() {
    check_functions();
    check_reductions();
    if (rank_ == 0) return;
    check_indexing();
    check_joins();
    check_scaling();
    if (is_small(shape_)) check_products();
  }

 private:
  /// A third of the entries share their first coordinate, so that one fiber is long.
  Tensor skewed(const Shape& shape, Dtype dtype, const Scalar& fill) {
    std::vector<Array> coords = parity_.coordinates(shape, count_);
    if (!coords.empty()) std::memset(writable(coords[0]).data(), 0, coords[0].nbytes() / 24 * 8);
    return from_coords({coords.begin(), coords.end()}, parity_.numbers(dtype, count_), shape,
                       {parity_.format_for(shape), dtype, Duplicates::last, fill});
  }

  Tensor dense(const Shape& shape, Dtype dtype) {
    return dense_tensor(parity_.numbers(dtype, *cell_count(shape)), shape, zero_of(dtype),
                        parity_.draw(4) == 0 ? Order::column_major : Order::row_major);
  }

  int any_axis() { return static_cast<int>(parity_.draw(rank_)); }
  Dtype other_dtype() { return parity_.draw(3) > 0 ? dtype_ : parity_.any_of(Dtype::complex128); }

  Axes some_axes() {
    Axes axes = all_axes(rank_);
    std::erase_if(axes, [&](int) { return parity_.draw(2) == 0; });
    return axes;
  }

  template <class Call, class... Others>
  void check(std::string_view name, const Call& call, const Others&... others) {
    parity_.check(name, call, tensor_, others...);
  }

  template <class Call>
  void check_rounded(std::string_view name, const Call& call) {
    parity_.check_rounded(name, call, tensor_);
  }

  void check_functions() {
    const Tensor other = skewed(shape_, other_dtype(), parity_.draw(4) == 0 ? 1 : 0);
    Shape narrow = shape_;
    for (const int axis : some_axes()) narrow[axis] = 1;
    const bool are_complex = is_complex(dtype_) || is_complex(other.dtype());
    for (int code = 0; code <= static_cast<int>(Binary::less_equal); ++code) {
      const auto function = static_cast<Binary>(code);
      const auto apply = [=](T a, T b) { return apply_function(function, a, b); };
      parity_.may_refuse = are_complex && function == Binary::divide;
      check(cat("function ", code), apply, other);
      if (parity_.draw(3) > 0) continue;
      check(cat("function ", code, " of a number"),
            [=](T a) { return apply_function(function, Scalar(2), a); });
      if (!is_small(shape_) || count_ > 2000) continue;
      check(cat("broadcast function ", code), apply, skewed(narrow, other.dtype(), 0));
      check(
          cat("function ", code, " of an array"),
          [=](T a, T b) { return apply_function(function, a, DenseView{b}); },
          dense(narrow, other.dtype()));
    }
    parity_.may_refuse = false;
    check("negative", [](T a) { return -a; });
    check("astype", [to = other_dtype()](T a) { return astype(a, to); });
    check("with_values", [](T a) { return with_values(a, astype(a, Dtype::int16).data()); });
    check("pattern", [](T a) { return pattern(a); });
    check("where", [](T a, T b) { return where(less(a, b), a, b); }, other);
    if (is_complex(dtype_)) return;
    check("abs and sqrt", [](T a) { return sqrt(abs(a)); });
    if (!is_small(shape_) || count_ > 2000 || are_complex) return;
    check_rounded("scaling", [axes = some_axes()](T a) { return a / sum(a, {axes, true}); });
    Shape across = shape_;
    for (int axis = 1; axis < rank_; ++axis) across[axis] = narrow[axis] == 1 ? shape_[axis] : 1;
    parity_.check(
        "two broadcast operands", [](T a, T b) { return a * b; }, skewed(narrow, dtype_, 0),
        skewed(across, dtype_, 0));
  }

  void check_reductions() {
    const Axes axes = some_axes();
    const bool skips = parity_.draw(4) == 0;
    const ReduceOptions options{axes, parity_.draw(2) == 0, {}, skips};
    const AxisOptions along{rank_ > 0 && parity_.draw(4) > 0 ? std::optional(any_axis())
                                                             : std::nullopt};
    const bool is_plain = backend::is_zero(tensor_.fill_value());
    const bool is_vast = !cell_count(shape_);
    parity_.may_refuse = is_vast || (is_complex(dtype_) && (skips || !is_plain));
    for (const Axes& some : {axes, other_axes(axes, rank_)}) {
      check_rounded(cat("sum over ", some), [&](T a) { return sum(a, {some, false, {}, skips}); });
    }
    check_rounded("mean", [&](T a) { return mean(a, options); });
    check("count_nonzero", [&](T a) { return count_nonzero(a, {axes}); });
    check("any", [&](T a) { return any(a, {axes}); });
    check("all", [&](T a) { return all(a, {axes}); });
    parity_.may_refuse = is_complex(dtype_);
    check_rounded("prod", [&](T a) { return prod(a, options); });
    check("min", [&](T a) { return min(a, options); });
    check("max", [&](T a) { return max(a, options); });
    check_rounded(cat("var over ", axes), [&](T a) { return var(a, {axes, false, {}, skips, 1}); });
    check_rounded("std", [&](T a) { return stddev(a, {axes}); });
    if (!is_complex(dtype_)) check_rounded("norm", [&](T a) { return norm(a, {axes}); });
    parity_.may_refuse = is_vast || is_complex(dtype_);
    check("argmin", [&](T a) { return argmin(a, along); });
    check("argmax", [&](T a) { return argmax(a, along); });
    parity_.may_refuse = false;
  }

  /// Half of them find an entry.
  Array some_indices(int axis, std::int64_t count) {
    const Array stored = backend::as_dtype(tensor_.coords()[axis], Dtype::int64);
    std::vector<std::int64_t> indices(count);
    for (std::int64_t k = 0; k < count; ++k) {
      const bool hits = stored.size() > 0 && k % 2 == 0;
      indices[k] =
          hits ? stored.as<std::int64_t>()[k * k % stored.size()] : -1 - parity_.draw(shape_[axis]);
    }
    return backend::cast_array(indices, Dtype::int64);
  }

  void check_indexing() {
    for (const bool is_grid : {false, true}) {
      std::vector<Array> arrays;
      std::vector<Index> indices;
      for (int axis = 0; axis < rank_; ++axis) {
        const std::int64_t extent = shape_[axis];
        arrays.push_back(some_indices(axis, 9));
        const Slice slice{
            parity_.draw(extent) / 2, {}, parity_.one_of<std::int64_t>({1, 1, 3, -1, -2})};
        indices.push_back(
            parity_.one_of<Index>({Slice{}, slice, slice, ArrayView(arrays.back()),
                                   ArrayView(arrays.back()), arrays.back().as<std::int64_t>()[0]}));
      }
      check("index", [&](T a) { return (is_grid ? index_grid : index)(a, indices, {}); });
    }
    const int axis = any_axis();
    const Array picks = some_indices(axis, 40);
    check("take", [&](T a) { return take(a, on(a.device(), picks), axis); });
    const Array strays = backend::cast_array(std::vector{0L, shape_[axis]}, Dtype::uint64);
    check("a stray index", [&](T a) { return take(a, on(a.device(), strays), axis); });
    check("flip", [&](T a) { return flip(a, Axes{axis}); });
    Shape cell;
    for (int k = 0; k < rank_; ++k) cell.push_back(some_indices(k, 1).as<std::int64_t>()[0]);
    check("at", [&](T a) { return to_device(full({}, at(a, cell)), a.device()); });
    if (rank_ < 2) return;
    check("diagonal", [offset = parity_.draw(5) - 2](T a) { return diagonal(a, {offset}); });
    check("tril", [](T a) { return tril(with_fill(a, 0), 1); });
  }

  void check_joins() {
    const int axis = any_axis();
    const Tensor other = skewed(shape_, other_dtype(), is_small(shape_) ? 0 : 1);
    const Tensor alike = with_fill(other, backend::is_zero(tensor_.fill_value()) ? 0 : 1);
    check(
        "concatenate", [&](T a, T b) { return concatenate({a, b, a}, axis); },
        count_ < 2000 && is_small(shape_) ? other : alike);
    check("stack", [&](T a, T b) { return stack({a, b}, axis); }, alike);
    check("roll", [&](T a) { return roll(a, 5, axis); });
    check("broadcast_to", [&](T a) { return broadcast_to(a, joined({2, 1}, shape_)); });
    check("nonzero", [](T a) { return nonzero(with_fill(a, 0)).back(); });
  }

  void check_scaling() {
    const int axis = any_axis();
    check_rounded("softmax", [&](T a) { return softmax(a, axis); });
    if (is_complex(dtype_)) return;
    check_rounded("fiber totals", [&](T a) {
      const Array totals = backend::filled_beside(a, 0.0F, a.nnz());
      fiber_totals_into(a, axis, astype(a, Dtype::float32).data(), writable(totals));
      return dense_tensor(totals, {a.nnz()}, 0.0F);
    });
    const auto order = parity_.one_of<double>({1, 2, 2, INFINITY});
    check_rounded("normalize", [&](T a) { return normalize(with_fill(a, 0), axis, order); });
  }

  void check_product(const std::string& subscripts, bool is_masked = false) {
    const auto width = parity_.one_of<std::int64_t>({1, 2, 4, 5, 8, 9, 13, 32, 45});
    const Dtype dtype = other_dtype();
    std::vector<Tensor> operands{with_fill(tensor_, 0)};
    const std::string terms = subscripts.substr(0, subscripts.find('-')) + ',';
    for (auto begin = terms.find(',') + 1; begin < terms.size();
         begin = terms.find(',', begin) + 1) {
      Shape shape;
      for (const char label : terms.substr(begin, terms.find(',', begin) - begin)) {
        shape.push_back(label == 'r' ? width : label == 's' ? 3 : shape_[label - 'i']);
      }
      operands.push_back(dense(shape, dtype));
    }
    const bool keeps_pattern = subscripts.ends_with(">" + terms.substr(0, rank_));
    const auto format =
        parity_.draw(4) > 0 && !keeps_pattern ? std::optional<Format>("dense") : std::nullopt;
    parity_.compare(cat(subscripts, " with r = ", width, " of ", dtype), [&](Device device) {
      std::vector<Tensor> moved = operands;
      for (Tensor& operand : moved) operand = to_device(operand, device);
      if (!is_masked) return einsum(subscripts, moved, {format});
      return einsum(subscripts.substr(rank_ + 1), {moved.begin() + 1, moved.end()},
                    {.mask = moved[0]});
    });
  }

  void check_products() {
    // A tensor of dense levels is a dense operand, and so is in none of these roles.
    if (layout_of(tensor_).is_dense()) return;
    parity_.may_refuse = layout_of(tensor_).is_blocked();
    if (rank_ == 2) {
      for (const char* subscripts :
           {"ij,j->i", "ij,i->j", "ij,jr->ir", "ij,ir->jr", "ij,rj->ri", "ij,jrs->irs",
            "ij,ir,jr->ij", "ij,ir,jr->i", "ij->j", "ij,i,j->"}) {
        check_product(subscripts);
      }
      check_product("ij,ir,rj->ij", true);
      check_product("ij,irs,jrs,j->ij", true);
      check_multiplying_into();
    } else if (rank_ == 3) {
      for (const char* subscripts :
           {"ijk,jr,kr->ir", "ijk,ir,kr->jr", "ijk,ir,jr->kr", "ijk,kr->ijr", "ijk,jr->irk",
            "ijk,jr,ks->irs", "ijk,ijr->kr", "ijk,k->ij"}) {
        check_product(subscripts);
      }
      check_product("ijk,ir,jr,kr->ijk", true);
    }
    parity_.may_refuse = false;
  }

  void check_multiplying_into() {
    const std::int64_t width = 1 + parity_.draw(3);
    const Array x = parity_.numbers(dtype_, shape_[1] * width);
    const Array y = parity_.numbers(dtype_, shape_[0] * width);
    const bool scales = dtype_ != Dtype::bool_ && parity_.draw(2) == 0;
    check("multiply_into", [&](T a) {
      const Array out = backend::cast_array(on(a.device(), y), dtype_);
      multiply_into(with_fill(a, 0), on(a.device(), x), writable(out),
                    {scales ? 3 : 1, scales ? 2 : 0});
      return out;
    });
  }

  Parity& parity_;
  Shape shape_;
  int rank_;
  std::int64_t count_;
  Dtype dtype_;
  Tensor tensor_;
};

/// A row of every length meets each threshold of the products, from both sides.
void check_row_lengths(Parity& parity) {
  parity.context = "rows of every length";
  constexpr std::int64_t longest = 70;
  const auto dense = [&](std::int64_t width) {
    return dense_tensor(parity.numbers(Dtype::float64, longest * width), {longest, width}, 0.0);
  };
  const Tensor ladder = asformat(tril(dense(longest)), "csr");
  for (const int rounds : {1, 5, Tuning{}.staged_rounds}) {
    tuning = {.chunk = 40, .staged_rounds = rounds};
    for (const std::int64_t width : {1, 8, 9}) {
      parity.check("SpMM", [](T a, T x) { return matmul(a, x, {"dense"}); }, ladder, dense(width));
    }
  }
  for (const std::int64_t rounds : {1, 2}) {
    tuning = {.warp_piece_rounds = rounds};
    parity.check_rounded("row sums", [](T a) { return sum(a, 1); }, ladder);
    parity.check("row positions", [](T a) { return argmin(abs(a), {1}); }, ladder);
  }
  tuning = {};
}

/// These need not give the CPU's bits, but must come close.
void check_inexact(Parity& parity) {
  parity.context = "inexact results";
  const auto check = [&](std::string_view name, const Tensor& given, double tolerance, auto call) {
    const Tensor wanted = call(given);
    const Tensor found = to_device(call(to_device(given, Device::cuda)), Device::cpu);
    const Tensor error = astype(max(abs(found - wanted)) / max(abs(wanted)), Dtype::float64);
    parity.record(found.dtype() == wanted.dtype() && at(error, {}).as<double>() < tolerance, name);
  };
  const Tensor doubles = random({60, 50}, 900, {.format = "csr"}) + 0.5;
  const Tensor floats = with_fill(astype(doubles, Dtype::float32), 0);
  for (int code = static_cast<int>(Unary::exp); code <= static_cast<int>(Unary::tanh); ++code) {
    const auto call = [=](T a) { return apply_function(static_cast<Unary>(code), a); };
    check(cat("function ", code), doubles, 1e-14, call);
    check(cat("function ", code), astype(doubles, Dtype::float32), 1e-5, call);
  }
  check("complex abs", doubles * std::complex(3.0, 4.0), 1e-14, [](T a) { return abs(a); });
  const Tensor rows = dense_tensor(parity.numbers(Dtype::float32, 50L * 37), {50, 37}, 0.0F);
  check("fast products", floats, 1e-5, [&](T a) {
    const Tensor right = to_device(rows, a.device());
    const Tensor left = matmul(a, right, {"dense", Precision::fast});
    return einsum("ir,jr->ij", {left, right}, {{}, Precision::fast, a});
  });
}

}  // namespace

void check_computing(Parity& parity, bool brief) {
  const std::vector<Shape> shapes{{},         {700},        {40, 300}, {301, 12},
                                  {9, 1, 77}, {21, 13, 10}, {3, 9000}, {1L << 40, 5, 1L << 39}};
  for (const std::int64_t count : {0, 1, 60, 700, 5000, 30'000}) {
    const bool is_typical = count == 60 || count == 700;
    for (int round = 0; round < (is_typical ? 3 : 1) * (brief ? 1 : 4); ++round) {
      for (const Shape& shape : shapes) {
        if (count > 5000 && (brief || round > 0) && shape != Shape{3, 9000}) continue;
        // Shrunken sizes let a few entries be cut in every way.
        tuning = {};
        if (count < 5000 || parity.draw(2) == 0) {
          tuning.chunk = parity.one_of<std::int64_t>({20, 70, 150});
          tuning.tile = parity.one_of<std::int64_t>({16, tuning.chunk});
          tuning.grain = 40;
          tuning.staged_rounds = parity.one_of<int>({3, 20, 1 << 12});
          tuning.warp_piece_rounds = parity.one_of<std::int64_t>({1, 3, 20});
          tuning.grid_blocks = 5;
          tuning.background_tile = 256;
        }
        Trial(parity, shape, count).check_all();
      }
    }
  }
  check_row_lengths(parity);
  check_inexact(parity);
}

}  // namespace fibril::parity
