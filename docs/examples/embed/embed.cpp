// embed IN OUT: optimizes a SPIR-V file as `tepui opt -O` does.

#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <tepui.hpp>
#include <vector>

namespace {

int Fail(const char* path, const char* cause) {
  std::fprintf(stderr, "error: %s: %s\n", path, cause);
  return 1;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::fputs("usage: embed IN OUT\n", stderr);
    return 2;
  }
  const char* in = arguments[1];
  const char* out = arguments[2];

  std::ostringstream contents;
  if (!(contents << std::ifstream(in, std::ios::binary).rdbuf()))
    return Fail(in, "it is empty, or cannot be read");
  const std::string bytes = contents.str();
  if (bytes.size() % sizeof(uint32_t) != 0) return Fail(in, "it is not made of whole words");
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), bytes.size());

  // An engine makes this once, and runs it on all its shaders.
  tepui::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.SetMessageConsumer(
      [in](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
        std::fprintf(stderr, "%s: %s: %s\n", level == SPV_MSG_WARNING ? "warning" : "error", in,
                     message);
      });
  optimizer.RegisterPerformancePasses();
  if (!optimizer.Run(words.data(), words.size(), &words)) return 1;

  std::ofstream file(out, std::ios::binary);
  file.write(reinterpret_cast<const char*>(words.data()),
             static_cast<std::streamsize>(words.size() * sizeof(uint32_t)));
  file.close();
  return file ? 0 : Fail(out, "it cannot be written");
}
