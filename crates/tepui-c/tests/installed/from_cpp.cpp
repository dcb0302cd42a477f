// The C++ header, used as SPIRV-Tools' is. The argument is docs/examples/squares.spv.

#include <cassert>
#include <fstream>
#include <stdexcept>
#include <tepui.hpp>
#include <thread>

namespace spvtools = tepui;

namespace {

using Words = std::vector<uint32_t>;

Words Optimized(const spvtools::Optimizer& optimizer, Words words,
                const spvtools::OptimizerOptions& options = {}) {
  const bool is_done = optimizer.Run(words.data(), words.size(), &words, options);
  return is_done ? words : Words();
}

Words WithFlags(const std::vector<std::string>& flags, const Words& words) {
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  const bool are_good = optimizer.RegisterPassesFromFlags(flags);
  return are_good ? Optimized(optimizer, words) : Words();
}

void PassesAreTheirFlags(const Words& words) {
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  assert(Optimized(optimizer, words) == WithFlags({"-O0"}, words));
  const std::unordered_map<uint32_t, Words> defaults = {{0, {7}}};
  optimizer.RegisterPass(spvtools::CreateSetSpecConstantDefaultValuePass(defaults))
      .RegisterLegalizationPasses()
      .RegisterSizePasses();
  optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
  const Words expected = WithFlags(
      {"--set-spec-const-default-value=0:7", "--legalize-hlsl", "-Os", "--strip-debug"}, words);
  assert(!expected.empty() && Optimized(optimizer, words) == expected);
  assert(expected != WithFlags({"--legalize-hlsl", "-Os", "--strip-debug"}, words));
}

void OptionsAndMessagesArrive(const Words& words) {
  std::string said;
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_3);
  optimizer.SetMessageConsumer(
      [&](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
        said = std::string(level == SPV_MSG_ERROR ? "error: " : "") + text;
      });
  const bool is_taken = optimizer.RegisterPassFromFlag("--fast");
  assert(!is_taken && said.find("error: `--fast`") == 0);

  spvtools::OptimizerOptions options;
  options.set_max_id_bound(5);
  assert(Optimized(optimizer, words, options).empty() &&
         said.find("id bound") != std::string::npos);

  Words newer = words;
  Words result;
  newer[1] = 0x10300;
  optimizer.SetTargetEnv(SPV_ENV_VULKAN_1_0);
  assert(Optimized(optimizer, newer).empty() && said.find("vulkan1.0") != std::string::npos);
  assert(optimizer.Run(newer.data(), newer.size(), &result, spvtools::ValidatorOptions(), true));

  optimizer.SetMessageConsumer([](spv_message_level_t, const char*, const spv_position_t&,
                                  const char* text) { throw std::runtime_error(text); });
  try {
    Optimized(optimizer, {1, 2, 3});
  } catch (const std::runtime_error& error) {
    said = error.what();
  }
  assert(said.find("magic number") != std::string::npos);
}

void ThreadsShareAnOptimizer(const Words& words) {
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.RegisterPerformancePasses();
  std::vector<Words> results(4);
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Words& result : results) threads.emplace_back([&] { result = Optimized(optimizer, words); });
  for (std::thread& thread : threads) thread.join();
  assert(!results[0].empty() && results == std::vector<Words>(4, WithFlags({"-O"}, words)));
}

}  // namespace

int main(int count, char** arguments) {
  assert(count == 2);
  std::ifstream file(arguments[1], std::ios::binary);
  Words words;
  for (uint32_t word = 0; file.read(reinterpret_cast<char*>(&word), sizeof word);)
    words.push_back(word);
  PassesAreTheirFlags(words);
  OptionsAndMessagesArrive(words);
  ThreadsShareAnOptimizer(words);
}
