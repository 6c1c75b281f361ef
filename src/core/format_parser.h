// Reading a format from its spelling. docs/formats.md gives the grammar.
#pragma once

#include <fibril/format.h>

#include <optional>
#include <string_view>
#include <vector>

#include "core/format_tokens.h"
#include "core/level_parser.h"
#include "core/value_pins.h"

namespace fibril {

class FormatParser {
 public:
  static Format parse(std::string_view spelling);

 private:
  explicit FormatParser(std::string_view spelling) : tokens_(spelling) {}

  Format spelling();
  void attribute();
  void fields();
  void field();
  Format levels();
  std::optional<Format> name();
  Format blocks(int major_axis);
  int width();
  Format described() const;

  FormatTokens tokens_;

  // The fields, which may come in any order.
  std::optional<Format> levels_;
  std::optional<std::vector<Level>> level_types_;
  std::optional<AffineMap> ordering_;
  std::optional<AffineMap> higher_ordering_;
  Widths widths_;
  ValuePins values_;
};

}  // namespace fibril
