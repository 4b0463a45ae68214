#include "core/expression.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/util/error.h"

namespace opsieve {
namespace {

using Kind = Expression::Kind;

int64_t extent_of(const Expression& expression) {
  return expression.extent([](const Expression& symbol) -> std::optional<Value> {
    return symbol.kind() == Kind::sum ? 10 : 4;
  });
}

TEST(Expression, FollowsPrecedence) {
  EXPECT_EQ(extent_of("n*n + 2*(n-1) - sum(repeats)/5"), 20);
  EXPECT_EQ(extent_of("10-n-3"), 3);
  EXPECT_EQ(extent_of("-7//2"), -4);
  // An f64 would lose the 1.
  EXPECT_EQ(extent_of("9007199254740993-9007199254740992"), 1);
}

TEST(Expression, SaysWhyItIsNoExtent) {
  for (const auto& row : Named<std::string>{{"", "lacks a number or a name"},
                                            {"2*", "lacks a number or a name"},
                                            {"2n", "needs *"},
                                            {"(n", "lacks a closing bracket"},
                                            {"n n", "no part of a size"},
                                            {"n%2", "no part of a size"},
                                            {"n/0", "not positive"},
                                            {"n//(2-n)", "not positive"},
                                            {"7/2*2", "\"7/2\" leaves a remainder"},
                                            {"9223372036854775807+n-n", "too large"},
                                            {std::string(100000, '('), "longer than"}}) {
    EXPECT_THAT([&] { extent_of(Expression::parse(row.first)); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(row.second)));
  }
}

TEST(Expression, KeepsTheTextThatItWasGiven) {
  for (const char* text : {"2 * H", "2*(L)", "-1", "2*n+(A-2)*n*n", " sum( repeats )"})
    EXPECT_EQ(Expression::parse(text).text(), text);
}

TEST(Expression, PrintsOnlyTheBracketsThatItNeeds) {
  EXPECT_EQ(Expression::of(Kind::multiply, {"a+b", "c"}).text(), "(a+b)*c");
  EXPECT_EQ(Expression::of(Kind::subtract, {"a-b", "c-d"}).text(), "a-b-(c-d)");
  EXPECT_EQ(Expression::of(Kind::add, {"a*b", "c//d"}).text(), "a*b+c//d");
  EXPECT_EQ(Expression::product({"R1", "R2", "sum(r)"}).text(), "R1*R2*sum(r)");
}

TEST(Expression, FindsAndReplacesWholeSymbols) {
  const Expression expression = "T1*T12+T1+max(lens)";
  EXPECT_THAT(expression.names(), testing::ElementsAre("T1", "T12", "max(lens)"));
  EXPECT_TRUE(expression.mentions("lens"));
  EXPECT_FALSE(expression.mentions("T"));
  const auto widen = [](const Expression& part) { return part.is_name("T12") ? "T+1" : part; };
  EXPECT_EQ(expression.rewritten(widen).text(), "T1*(T+1)+T1+max(lens)");
}

TEST(Expression, DecidesAConditionOnlyByWhatIsKnown) {
  const Named<Value> facts = {{"D", int64_t{48}}, {"mode", "half"}};
  const Expression aligned =
      Expression::of(Kind::equal, {Expression::of(Kind::remainder, {"D", "32"}), "0"});
  const Expression unknown = Expression::of(Kind::less, {"H", "8"});
  EXPECT_TRUE(aligned.fails(facts));
  EXPECT_FALSE(unknown.holds(facts) || unknown.fails(facts));
  EXPECT_TRUE(Expression::of(Kind::all, {unknown, aligned}).fails(facts));
  EXPECT_EQ(Expression::of(Kind::any, {unknown, aligned}).evaluate(facts), std::nullopt);
  const Expression options = Expression::of(Kind::list, {"H", Expression::constant("half")});
  EXPECT_TRUE(Expression::of(Kind::in, {"mode", options}).holds(facts));
  EXPECT_EQ(Expression::of(Kind::in, {"D", options}).evaluate(facts), std::nullopt);
  EXPECT_EQ(Expression("D/32").number(facts), 1.5);
}

}  // namespace
}  // namespace opsieve
