#include <opsieve/gtest.h>

TEST(RowSum, AgreesWithItsGoldenOnRowsOfSeveralTiles) {
  EXPECT_TRUE(opsieve::check(SOURCE "/row_sum.py", DEVICE,
                             {"--where", "D>64", "--cases", "100", "--max-bytes", "256K"}));
}
