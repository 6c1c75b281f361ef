#include "plan/subscripts.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

// A letter's label is its ASCII code. The axes of an ellipsis follow, counted from the right.
constexpr int first_ellipsis_label = 128;

std::string label_name(int label) {
  if (label >= first_ellipsis_label) return "an axis under '...'";
  return cat("'", std::string(1, static_cast<char>(label)), "'");
}

Labels ellipsis_labels(int count) {
  Labels labels;
  while (count > 0) labels.push_back(first_ellipsis_label + --count);
  return labels;
}

/// The subscripts of one operand, or of the result.
struct Word {
  Labels letters;
  std::optional<std::ptrdiff_t> ellipsis_at;

  explicit Word(std::string_view text) {
    for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(1)) {
      const char symbol = rest.front();
      if ((symbol >= 'a' && symbol <= 'z') || (symbol >= 'A' && symbol <= 'Z')) {
        letters.push_back(symbol);
      } else if (rest.starts_with("...") && !ellipsis_at) {
        ellipsis_at = std::ssize(letters);
        rest.remove_prefix(2);
      } else if (symbol != ' ') {
        throw InvalidArgument("subscripts ", in_quotes(text),
                              " may hold only letters, spaces and one '...'");
      }
    }
  }

  Labels expanded(int ellipsis_axes) const {
    Labels labels = letters;
    const Labels more = ellipsis_labels(ellipsis_axes);
    labels.insert(labels.begin() + ellipsis_at.value_or(0), more.begin(), more.end());
    return labels;
  }
};

Shape label_extents(const std::vector<Labels>& operands, std::span<const Shape> shapes) {
  Shape extents(first_ellipsis_label + max_rank, 1);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Labels& labels = operands[k];
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const std::int64_t extent = shapes[k][axis];
      std::int64_t& known = extents[labels[axis]];
      if (known == 1) known = extent;
      const std::int64_t in_operand =
          shapes[k][std::ranges::find(labels, labels[axis]) - labels.begin()];
      if (extent != in_operand || (extent != known && extent != 1)) {
        throw InvalidArgument(label_name(labels[axis]), " has extent ", extent, " in operand ", k,
                              " of shape ", shapes[k], ", but ",
                              extent != in_operand ? in_operand : known, " before that");
      }
    }
  }
  return extents;
}

/// Without "->": the ellipsis, and then the letters that occur once, in the order of their codes.
Labels implicit_result(const Labels& all, int ellipsis_axes) {
  Labels result = ellipsis_labels(ellipsis_axes);
  for (int letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(all, letter) == 1) result.push_back(letter);
  }
  return result;
}

Labels explicit_result(const Word& word, const Labels& all, int ellipsis_axes) {
  if (ellipsis_axes > 0 && !word.ellipsis_at) {
    throw InvalidArgument("the operands have axes under '...', so the result needs a '...' too");
  }
  for (const int letter : word.letters) {
    if (std::ranges::count(word.letters, letter) > 1 || std::ranges::count(all, letter) == 0) {
      throw InvalidArgument("the result's ", label_name(letter),
                            " must occur there once, and in some operand");
    }
  }
  return word.expanded(ellipsis_axes);
}

}  // namespace

Subscripts parse_einsum(std::string_view text, std::span<const Shape> shapes) {
  const std::size_t arrow = text.find("->");
  std::string_view inputs = text.substr(0, arrow);
  const auto named = std::ranges::count(inputs, ',') + 1;
  if (named != std::ssize(shapes) || named > max_operands) {
    throw InvalidArgument("subscripts ", in_quotes(text), " name ", named,
                          " operands, and there are ", shapes.size(),
                          "; the two must agree, and be at most ", max_operands);
  }
  Subscripts subscripts;
  Labels all;
  int ellipsis_axes = 0;
  for (const Shape& shape : shapes) {
    const std::string_view own = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(own.size() + 1, inputs.size()));
    const Word word(own);
    const auto unnamed = std::ssize(shape) - std::ssize(word.letters);
    if (unnamed < 0 || (unnamed > 0 && !word.ellipsis_at)) {
      throw InvalidArgument("subscripts ", in_quotes(own), " must name each axis of shape ", shape);
    }
    ellipsis_axes = std::max(ellipsis_axes, static_cast<int>(unnamed));
    subscripts.operands.push_back(word.expanded(static_cast<int>(unnamed)));
    all = joined(all, word.letters);
  }
  subscripts.result = arrow == std::string_view::npos
                          ? implicit_result(all, ellipsis_axes)
                          : explicit_result(Word(text.substr(arrow + 2)), all, ellipsis_axes);
  subscripts.extents = label_extents(subscripts.operands, shapes);
  return subscripts;
}

Subscripts matmul_subscripts(const Shape& a, const Shape& b) {
  if (a.empty() || b.empty()) {
    throw InvalidArgument("an operand has no axes; multiply scales by a single number");
  }
  const bool has_rows = a.size() > 1;
  const bool has_columns = b.size() > 1;
  if (a.back() != b[b.size() - (has_columns ? 2 : 1)]) {
    throw InvalidArgument("the last axis of shape ", a, " must be as long as the ",
                          has_columns ? "second to last" : "only one", " of shape ", b);
  }
  const std::string text = cat(has_rows ? "...ik," : "k,", has_columns ? "...kj" : "k", "->...",
                               has_rows ? "i" : "", has_columns ? "j" : "");
  return parse_einsum(text, std::array{a, b});
}

Subscripts tensordot_subscripts(const Shape& a, const Shape& b, Axes a_axes, Axes b_axes) {
  const int a_rank = static_cast<int>(a.size());
  const int b_rank = static_cast<int>(b.size());
  a_axes = normalize_axes(a_axes, a_rank);
  b_axes = normalize_axes(b_axes, b_rank);
  if (items_at(a, a_axes) != items_at(b, b_axes)) {
    throw InvalidArgument("axes ", a_axes, " of shape ", a, " must have the extents of axes ",
                          b_axes, " of shape ", b);
  }
  Labels result = other_axes(a_axes, a_rank);
  Labels b_labels(b.size());
  for (std::size_t k = 0; k < b_axes.size(); ++k) b_labels[b_axes[k]] = a_axes[k];
  for (const int axis : other_axes(b_axes, b_rank)) {
    result.push_back(b_labels[axis] = a_rank + axis);
  }
  return {{all_axes(a_rank), b_labels}, result, joined(a, b)};
}

}  // namespace fibril
