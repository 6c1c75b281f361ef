// The reader of floats that macOS uses must stop where std::from_chars does.
#include "platform/numbers.h"

#include <gtest/gtest.h>

#include <cmath>
#include <string_view>

namespace fibril::platform {
namespace {

#ifndef _WIN32
TEST(SlowFloats, AreReadAsTheStandardSays) {
  struct Reading {
    std::string_view text;
    int length;
    double value;  // It stays 7 unless a number is read.
    std::errc error{};
  };
  constexpr auto invalid = std::errc::invalid_argument;
  constexpr auto out_of_range = std::errc::result_out_of_range;
  for (const auto& [text, length, expected, error] :
       std::initializer_list<Reading>{{"-1.5e2 3", 6, -150},
                                      {std::string_view("0.1234", 3), 3, 0.1},
                                      {"1e+", 1, 1},
                                      {"1,5", 1, 1},
                                      {"0x10", 1, 0},
                                      {"5e-324", 6, 5e-324},
                                      {"-Infinity", 9, -HUGE_VAL},
                                      {"+1", 0, 7, invalid},
                                      {" 1", 0, 7, invalid},
                                      {"", 0, 7, invalid},
                                      {"1e999", 5, 7, out_of_range},
                                      {"1e-999", 6, 7, out_of_range}}) {
    double value = 7;
    const auto result = from_chars_slowly(text.data(), text.data() + text.size(), value);
    EXPECT_EQ(result.ptr - text.data(), length) << text;
    EXPECT_EQ(result.ec, error) << text;
    EXPECT_EQ(value, expected) << text;
  }
}
#endif

}  // namespace
}  // namespace fibril::platform
