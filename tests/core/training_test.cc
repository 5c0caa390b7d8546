#include <numbers>
#include <set>

#include "core/analysis/threshold.h"
#include "core/scoring/bank.h"
#include "core/scoring/scorer.h"
#include "core/training/fit.h"
#include "tests/core/devices.h"
#include "tests/core/pictures.h"
#include "tests/core/throws.h"

namespace hack {
namespace {

constexpr double kLevel = 0;
constexpr double kUpright = std::numbers::pi / 2;

// These tests are of the encoder alone, which is what gives the norm in the first edition.
EncoderSpec OfClouds() { return {.architecture = Architecture::kMlp, .size = 32, .edition = 1}; }

// Far out along `axis`.
Features Cloud(int axis, int count, int first_number) {
  Generator generator(first_number, "cloud");
  Features rows(OfClouds().RowShape());
  for (int i = 0; i < count; ++i) {
    std::vector<float> row(OfClouds().size);
    std::ranges::generate(row, [&] { return generator.Normal(); });
    row[axis] += 30;
    rows.Append(NumberedHash(first_number + i), BytesOf(row));
  }
  return rows;
}

// When they are filed under the first class.
std::set<std::string> SuggestedFor(const Scorer& scorer, const Features& images) {
  std::set<std::string> found;
  for (const Verdict& verdict :
       scorer.Judge(images, std::vector<std::optional<std::size_t>>(images.size(), 0))) {
    if (verdict.results.suggestion_margin) found.insert(verdict.results.suggested_class);
  }
  return found;
}

class Fitting : public OnEachDevice {
 protected:
  // Level bars, against upright ones.
  static FitProblem Problem(int count, Recipe recipe = Recipe::kAnchored,
                            const Architecture& architecture = Architecture::kLeNet) {
    const EncoderSpec spec{.recipe = recipe, .architecture = architecture, .size = 16, .edition = 1};
    const FeatureShape shape = spec.RowShape();
    return {.options = {.encoder = spec, .schedule = ScheduleFor(recipe, {})},
            .class_name = "level",
            .members = Bars(shape, kLevel, count, 0),
            .rivals = {Bars(shape, kUpright, 60, 1000)},
            .particles = Pack(count)};
  }

  static FittedClass Fit(const FitProblem& problem) {
    return FitClass(problem, device(), [](double) {});
  }

  static SavedClass Saved(const FitProblem& problem, const FittedClass& fitted, std::size_t rival) {
    return {fitted.weights, SaveBank(problem.members.Head(kBankSize)), problem.members.Mean(), {rival}};
  }

  static Scorer ScorerOf(const FitProblem& problem, const FittedClass& fitted) {
    Scorer scorer(problem.options.encoder, device());
    scorer.Add("level", Saved(problem, fitted, 1));
    scorer.Add("upright", {.bank = SaveBank(problem.rivals[0])});
    return scorer;
  }

  // Each class has all the others as rivals, the next one first.
  static Scorer ScorerOf(FitProblem problem, const std::vector<Features>& classes) {
    Scorer scorer(problem.options.encoder, device());
    problem.options.schedule = ScheduleFor(Recipe::kAnchored, {.epochs = 10});
    for (std::size_t index = 0; index < classes.size(); ++index) {
      std::vector<std::size_t> rivals;
      problem.rivals.clear();
      for (std::size_t step = 1; step < classes.size(); ++step) {
        rivals.push_back((index + step) % classes.size());
        problem.rivals.push_back(classes[rivals.back()]);
      }
      problem.members = classes[index];
      problem.particles = Pack(problem.members.size());
      scorer.Add(std::to_string(index),
                 {Fit(problem).weights, SaveBank(problem.members), problem.members.Mean(), rivals});
    }
    return scorer;
  }

  static std::vector<Verdict> Judge(const Scorer& scorer, const Features& images) {
    return scorer.Judge(images, std::vector<std::optional<std::size_t>>(images.size()));
  }
};
HACK_ON_EACH_DEVICE(Fitting);

TEST_P(Fitting, PutsWhatDoesNotBelongPastTheThreshold) {
  FitProblem problem = Problem(150);
  const FeatureShape shape = problem.members.shape();
  problem.members.Append(Bars(shape, kUpright, 1, 500), 0);
  problem.particles = Pack(151);
  const FittedClass fitted = Fit(problem);
  const double threshold = fitted.outlier_threshold.value_or(NAN);
  EXPECT_GT(fitted.results.back().norm, threshold);

  const Scorer scorer = ScorerOf(problem, fitted);
  const auto flagged = [&](const Features& images) {
    return std::ranges::count_if(Judge(scorer, images),
                                 [&](const Verdict& verdict) { return verdict.results.norm > threshold; });
  };
  EXPECT_LE(flagged(Bars(shape, kLevel, 100, 2000)), 8);
  EXPECT_EQ(flagged(Bars(shape, kUpright, 100, 3000)), 100);
  EXPECT_EQ(flagged(Bars(shape, kUpright / 2, 100, 4000)), 100);
  EXPECT_EQ(flagged(NoiseRows(shape, 100, 5000)), 100);
}

TEST_P(Fitting, AnImageHasOneNormInTheRankingAloneAndInABatch) {
  for (const Architecture& architecture : {Architecture::kLeNet, Architecture::kResNet20}) {
    FitProblem problem = Problem(530, Recipe::kAnchored, architecture);  // more than the bank holds
    problem.options.schedule = ScheduleFor(Recipe::kAnchored, {.epochs = 1});
    const FittedClass fitted = Fit(problem);
    const Scorer scorer = ScorerOf(problem, fitted);
    const std::vector<Verdict> together = Judge(scorer, problem.members);
    for (std::size_t i = 0; i < problem.members.size(); i += 23) {
      Features alone(problem.members.shape());
      alone.Append(problem.members, i);
      EXPECT_NEAR(together[i].results.norm, fitted.results[i].norm, 1e-5);
      EXPECT_NEAR(Judge(scorer, alone)[0].results.norm, fitted.results[i].norm, 1e-5);
    }
  }
}

TEST_P(Fitting, TheSeedAndTheNameDecideTheResult) {
  FitProblem problem = Problem(40);
  problem.options.schedule = ScheduleFor(Recipe::kAnchored, {.epochs = 6});
  const std::string first = Fit(problem).weights;
  FitProblem reseeded = problem;
  reseeded.options.seed = 1;
  FitProblem renamed = problem;
  renamed.class_name = "flat";
  EXPECT_NE(Fit(reseeded).weights, first);
  EXPECT_NE(Fit(renamed).weights, first);
  EXPECT_EQ(Fit(problem).weights, first);
}

TEST_P(Fitting, GoingOnFromACheckpointGivesTheSameResult) {
  for (FitProblem problem : {Problem(40), Problem(40, Recipe::kPaper, Architecture::kResNet20)}) {
    problem.options.schedule = ScheduleFor(problem.options.encoder.recipe, {.epochs = 4, .batch_size = 16});
    std::vector<std::string> checkpoints;
    const std::string whole = FitClass(
                                  problem, device(), [](double) {},
                                  [&](const auto& checkpoint) { checkpoints.push_back(checkpoint()); })
                                  .weights;
    ASSERT_EQ(checkpoints.size(), 12);
    for (const int done : {1, 9, 10, 12}) {  // the third epoch ends with a reassignment
      problem.checkpoint = checkpoints[done - 1];
      int steps = 0;
      EXPECT_TRUE(FitClass(problem, device(), [&](double) { ++steps; }).weights == whole) << done;
      EXPECT_EQ(steps, 12 - done);
    }
    FitProblem other = Problem(41);
    other.checkpoint = checkpoints[0];
    EXPECT_THAT([&] { Fit(other); }, ThrowsError("does not fit the class"));
  }
}

TEST_P(Fitting, TinyClassesWithNoRivalsGetFiniteNorms) {
  for (const Recipe recipe : {Recipe::kAnchored, Recipe::kPaper}) {
    for (const int count : {1, 2, 3}) {
      FitProblem problem = Problem(count, recipe);
      problem.rivals.clear();
      const FittedClass fitted = Fit(problem);
      ASSERT_EQ(fitted.results.size(), count);
      for (const Results& image : fitted.results) EXPECT_LT(image.norm, 2.6);
    }
  }
}

TEST_P(Fitting, ThePaperRecipeSpreadsImagesOverTheParticles) {
  FitProblem problem = Problem(64, Recipe::kPaper);
  problem.options.schedule =
      ScheduleFor(Recipe::kPaper, {.epochs = 150, .batch_size = 32, .learning_rate = 0.5});
  const FittedClass fitted = Fit(problem);
  EXPECT_FALSE(fitted.outlier_threshold);
  double gaps = 0;
  for (const Point particle : problem.particles) {
    double nearest = INFINITY;
    for (const Results& placed : fitted.results)
      nearest = std::min(nearest, Distance(particle, placed.point()));
    gaps += nearest;
  }
  EXPECT_LT(gaps / 64, 0.9);  // 1.5 if all stayed at the centre
}

TEST_P(Fitting, TheBestClassIsTheOneThatAnImageBelongsTo) {
  const FitProblem level = Problem(60);
  FitProblem upright = level;
  std::swap(upright.members, upright.rivals[0]);
  Scorer scorer(level.options.encoder, device());
  scorer.Add("level", Saved(level, Fit(level), 1));
  scorer.Add("upright", Saved(upright, Fit(upright), 0));
  const Features images = Bars(level.members.shape(), kUpright, 20, 2000);
  const std::vector<Verdict> best = Judge(scorer, images);
  const std::vector<Verdict> misfiled = scorer.Judge(images, std::vector<std::optional<std::size_t>>(20, 0));
  for (std::size_t i = 0; i < images.size(); ++i) {
    EXPECT_EQ(best[i].class_index, 1);
    EXPECT_EQ(misfiled[i].class_index, 0);
    EXPECT_EQ(misfiled[i].results.suggested_class == "upright", best[i].results.norm <= kRimNorm);
  }
  EXPECT_GT(std::ranges::count_if(
                misfiled, [](const Verdict& each) { return each.results.suggestion_margin.has_value(); }),
            15);
}

TEST_P(Fitting, ASuggestionIsWhatAFullSearchOfEveryCandidateGives) {
  constexpr std::size_t kClasses = 6;
  const FitProblem problem = Problem(1);
  std::vector<Features> classes;
  classes.reserve(kClasses);
  for (int i = 0; i < static_cast<int>(kClasses); ++i)  // they overlap, and some cannot fill a neighbourhood
    classes.push_back(Bars(problem.members.shape(), 0.3 * i, i % 2 == 0 ? 40 : 2, 100 * i));
  const Scorer scorer = ScorerOf(problem, classes);
  Features images(problem.members.shape());
  for (int i = 0; i < 1500; ++i) images.Append(Bars(images.shape(), i / 1000.0, 1, 1000 + i), 0);

  const std::vector<Verdict> best = Judge(scorer, images);
  std::array<int, 2> counts{};  // of suspects with no suggestion, and with one
  for (std::size_t index = 0; index < kClasses; ++index) {
    const std::vector<Verdict> filed =
        scorer.Judge(images, std::vector<std::optional<std::size_t>>(images.size(), index));
    for (std::size_t i = 0; i < images.size(); ++i) {
      const double margin = filed[i].results.norm - best[i].results.norm;
      if (filed[i].results.norm <= Scorer::kSuspectNorm || std::abs(margin - 1) < 1e-3) continue;
      if (best[i].results.norm > kRimNorm - 1e-3) continue;
      if (classes[best[i].class_index].size() <= kNeighbours) continue;  // those have a rule of their own
      ++counts.at(margin > 1 ? 1 : 0);
      ASSERT_NEAR(filed[i].results.suggestion_margin.value_or(0), margin > 1 ? margin : 0, 1e-3);
    }
  }
  EXPECT_THAT(counts, testing::Each(testing::Gt(20)));
}

TEST_P(Fitting, ATinyClassIsSuggestedOnlyForImagesThatAreNearerToItThanToItsRivals) {
  std::vector<Features> classes{Cloud(0, 60, 0), Cloud(1, 60, 100), Cloud(2, 2, 200), Cloud(3, 5, 300)};
  classes[2].Append(Cloud(1, 1, 400), 0);  // mislabelled
  const Scorer scorer = ScorerOf({.options = {.encoder = OfClouds()}}, classes);
  EXPECT_THAT(SuggestedFor(scorer, Cloud(1, 50, 1000)), testing::ElementsAre("1"));
  EXPECT_THAT(SuggestedFor(scorer, Cloud(3, 50, 1000)), testing::ElementsAre("3"));
}

TEST_P(Fitting, NoClassIsSuggestedForAnImageThatFitsNone) {
  const Scorer scorer = ScorerOf({.options = {.encoder = OfClouds()}},
                                 {Cloud(0, 60, 0), Cloud(1, 60, 100), Cloud(2, 60, 200), Cloud(3, 60, 300)});
  EXPECT_THAT(SuggestedFor(scorer, Cloud(5, 50, 1000)), testing::IsEmpty());
}

TEST_P(Fitting, DivergenceIsAnError) {
  FitProblem problem = Problem(40, Recipe::kPaper);
  problem.options.schedule.learning_rate = 1e30;
  EXPECT_THAT([&] { Fit(problem); }, ThrowsError("diverged"));
}

TEST(Schedule, SmallClassesGetMoreEpochsUnlessTheyAreChosen) {
  EXPECT_EQ(ScheduleFor(Recipe::kAnchored, {}).EpochsFor(6000), 30);
  EXPECT_EQ(ScheduleFor(Recipe::kAnchored, {}).EpochsFor(300), 60);
  EXPECT_EQ(ScheduleFor(Recipe::kAnchored, {.epochs = 2}).EpochsFor(300), 2);
  EXPECT_THAT([] { ScheduleFor(Recipe::kPaper, {.learning_rate = NAN}); }, ThrowsError("learning rate"));
}

TEST(Device, UnknownAndAbsentOnesAreRefused) {
  EXPECT_EQ(ChooseDevice("cpu").Name(), "cpu");
  EXPECT_THAT([] { ChooseDevice("cuda:x"); }, ThrowsError("unknown device"));
  EXPECT_THAT([] { ChooseDevice("cuda:99"); }, ThrowsError("cannot use --device cuda:99"));
}

}  // namespace
}  // namespace hack
