// Reading a format from its spelling. docs/formats.md gives the grammar.
#pragma once

#include <fibril/format.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace fibril {

class FormatParser {
 public:
  static Format parse(std::string_view spelling);

 private:
  explicit FormatParser(std::string_view spelling) : rest_(spelling) {}

  Format spelling();
  Format attribute();
  Format levels_and_widths();
  std::optional<Format> name();
  Format blocks(int major_axis);
  Format kind_list();
  Format map();
  void kind(Level& level);
  Widths widths();

  std::string_view peek(int skip = 0) const;
  std::string_view take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  std::int64_t number();
  [[noreturn]] void fail(std::string_view expected) const;

  std::string_view rest_;
};

}  // namespace fibril
