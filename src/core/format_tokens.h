// The words and signs of a format's spelling. Words are matched in any case.
#pragma once

#include <cstdint>
#include <string_view>

namespace fibril {

class FormatTokens {
 public:
  explicit FormatTokens(std::string_view spelling) : rest_(spelling) {}

  /// The token after `skip` others, without consuming any. It is empty at the end of the text.
  std::string_view peek(int skip = 0) const;
  std::string_view take();

  /// Takes the next token if it is this one.
  bool accept(std::string_view token);
  void expect(std::string_view token);

  bool is_at_word() const;
  std::int64_t number();

  /// The characters up to a space, a comma, a colon or a closing bracket.
  std::string_view literal();

  /// What stands between double quotes.
  std::string_view quoted();

  /// Calls `item()` for each item of a list with commas, between these brackets.
  template <class Item>
  void list(std::string_view open, std::string_view close, Item item) {
    expect(open);
    for (bool first = true; !accept(close); first = false) {
      if (!first) expect(",");
      item();
    }
  }

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  std::string_view rest_;
};

}  // namespace fibril
