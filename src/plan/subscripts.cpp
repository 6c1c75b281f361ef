#include "plan/subscripts.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/errors.h"
#include "core/shape.h"

namespace fibril {
namespace {

// An ASCII letter's label is its code. The axes of an ellipsis follow, counted from the right, and
// then any other characters.
constexpr int first_ellipsis_label = 128;
constexpr int first_foreign_label = first_ellipsis_label + max_rank;

bool is_foreign(char byte) { return static_cast<unsigned char>(byte) >= 128; }

/// The bytes of the first character, in UTF-8.
std::string_view first_character(std::string_view text) {
  const auto continues = [](char byte) { return static_cast<unsigned char>(byte) >> 6 == 2; };
  if (!is_foreign(text.front())) return text.substr(0, 1);
  return {text.begin(), std::find_if_not(text.begin() + 1, text.end(), continues)};
}

/// The characters beyond ASCII that some subscripts use. With them, any number of axes have labels.
class Alphabet {
 public:
  explicit Alphabet(std::string_view text) {
    while (!text.empty()) {
      const std::string_view character = first_character(text);
      if (is_foreign(character[0])) foreign_.push_back(character);
      text.remove_prefix(character.size());
    }
    std::ranges::sort(foreign_);
    foreign_.erase(std::ranges::unique(foreign_).begin(), foreign_.end());
  }

  int label_count() const { return first_foreign_label + static_cast<int>(foreign_.size()); }

  std::optional<int> label_of(std::string_view character) const {
    const char code = character[0];
    if ((code >= 'a' && code <= 'z') || (code >= 'A' && code <= 'Z')) return code;
    if (!is_foreign(code)) return std::nullopt;
    return first_foreign_label +
           static_cast<int>(std::ranges::lower_bound(foreign_, character) - foreign_.begin());
  }

  std::string name_of(int label) const {
    if (label >= first_foreign_label) return in_quotes(foreign_[label - first_foreign_label]);
    if (label >= first_ellipsis_label) return "an axis under '...'";
    return in_quotes(std::string(1, static_cast<char>(label)));
  }

 private:
  std::vector<std::string_view> foreign_;  // In the order of their codes.
};

Labels ellipsis_labels(int count) {
  Labels labels;
  while (count > 0) labels.push_back(first_ellipsis_label + --count);
  return labels;
}

/// The subscripts of one operand, or of the result.
struct Word {
  Labels letters;
  std::optional<std::ptrdiff_t> ellipsis_at;

  Word(std::string_view text, const Alphabet& alphabet) {
    for (std::string_view rest = text, symbol; !rest.empty(); rest.remove_prefix(symbol.size())) {
      symbol = first_character(rest);
      if (const std::optional<int> label = alphabet.label_of(symbol)) {
        letters.push_back(*label);
      } else if (rest.starts_with("...") && !ellipsis_at) {
        ellipsis_at = std::ssize(letters);
        symbol = "...";
      } else if (symbol != " ") {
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

Shape label_extents(const std::vector<Labels>& operands, std::span<const Shape> shapes,
                    const Alphabet& alphabet) {
  Shape extents(alphabet.label_count(), 1);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Labels& labels = operands[k];
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      const std::int64_t extent = shapes[k][axis];
      std::int64_t& known = extents[labels[axis]];
      if (known == 1) known = extent;
      const std::int64_t in_operand =
          shapes[k][std::ranges::find(labels, labels[axis]) - labels.begin()];
      if (extent != in_operand || (extent != known && extent != 1)) {
        throw InvalidArgument(alphabet.name_of(labels[axis]), " has extent ", extent,
                              " in operand ", k, " of shape ", shapes[k], ", but ",
                              extent != in_operand ? in_operand : known, " before that");
      }
    }
  }
  return extents;
}

/// Without "->": the ellipsis, and then the letters that occur once, in the order of their codes.
Labels implicit_result(const Labels& all, int ellipsis_axes) {
  Labels once = all;
  std::erase_if(once, [&](int letter) { return std::ranges::count(all, letter) > 1; });
  std::ranges::sort(once);
  return joined(ellipsis_labels(ellipsis_axes), once);
}

Labels explicit_result(const Word& word, const Labels& all, int ellipsis_axes,
                       const Alphabet& alphabet) {
  if (ellipsis_axes > 0 && !word.ellipsis_at) {
    throw InvalidArgument("the operands have axes under '...', so the result needs a '...' too");
  }
  for (const int letter : word.letters) {
    if (std::ranges::count(word.letters, letter) > 1 || std::ranges::count(all, letter) == 0) {
      throw InvalidArgument("the result's ", alphabet.name_of(letter),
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
  const Alphabet alphabet(text);
  Subscripts subscripts;
  Labels all;
  int ellipsis_axes = 0;
  for (const Shape& shape : shapes) {
    const std::string_view own = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(own.size() + 1, inputs.size()));
    const Word word(own, alphabet);
    const auto unnamed = std::ssize(shape) - std::ssize(word.letters);
    if (unnamed < 0 || (unnamed > 0 && !word.ellipsis_at)) {
      throw InvalidArgument("subscripts ", in_quotes(own), " must name each axis of shape ", shape);
    }
    ellipsis_axes = std::max(ellipsis_axes, static_cast<int>(unnamed));
    subscripts.operands.push_back(word.expanded(static_cast<int>(unnamed)));
    all = joined(all, word.letters);
  }
  subscripts.result =
      arrow == std::string_view::npos
          ? implicit_result(all, ellipsis_axes)
          : explicit_result(Word(text.substr(arrow + 2), alphabet), all, ellipsis_axes, alphabet);
  subscripts.extents = label_extents(subscripts.operands, shapes, alphabet);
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
  if (a.size() == 2 && b.size() == 2) return {{{0, 1}, {1, 2}}, {0, 2}, {a[0], a[1], b[1]}};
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

Subscripts chain_subscripts(std::span<const Shape> shapes) {
  const int count = static_cast<int>(shapes.size());
  const auto refusal = [&] {
    return InvalidArgument("shapes ", shapes, " do not form a chain of 2 to ", max_operands,
                           " matrices");
  };
  if (count < 2 || count > max_operands) throw refusal();
  Subscripts chain;
  const auto new_label = [&](std::int64_t extent) {
    chain.extents.push_back(extent);
    return static_cast<int>(chain.extents.size()) - 1;
  };
  for (int k = 0; k < count; ++k) {
    const Shape& shape = shapes[k];
    const bool may_be_vector = k == 0 || k == count - 1;
    if (shape.size() != 2 && (shape.size() != 1 || !may_be_vector)) throw refusal();
    if (k > 0 && shape[0] != chain.extents.back()) throw refusal();
    Labels labels{k == 0 ? new_label(shape[0]) : chain.operands.back().back()};
    if (shape.size() == 2) labels.push_back(new_label(shape[1]));
    chain.operands.push_back(labels);
  }
  if (shapes.front().size() == 2) chain.result.push_back(0);
  if (shapes.back().size() == 2) chain.result.push_back(chain.operands.back().back());
  return chain;
}

}  // namespace fibril
