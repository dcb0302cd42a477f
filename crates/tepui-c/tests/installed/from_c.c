// The C interface, with good, null and damaged input. The argument is docs/examples/blur.spv.

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <tepui.h>

static uint32_t words[4096];
static size_t count;
static char said[512];

static void keep(void* calls, TepuiSeverity severity, size_t word, const char* text) {
  ++*(int*)calls;
  snprintf(said, sizeof said, "%s at %zu: %s",
           severity == TEPUI_SEVERITY_ERROR ? "error" : "warning", word, text);
}

static int calls;
static const TepuiMessages messages = {keep, &calls};

static void bad_flags_are_named(void) {
  const char* flags[] = {"-O", "--no-such-flag", NULL};
  TepuiOptimizer* optimizer = (TepuiOptimizer*)words;
  assert(tepui_optimizer_create(flags, 2, &messages, &optimizer) == TEPUI_STATUS_BAD_FLAG);
  assert(optimizer == NULL && strstr(said, "--no-such-flag") != NULL);
  assert(tepui_optimizer_create(flags, 3, NULL, &optimizer) == TEPUI_STATUS_BAD_ARGUMENT);
  assert(tepui_optimizer_create(NULL, 1, NULL, &optimizer) == TEPUI_STATUS_BAD_ARGUMENT);
  assert(tepui_optimizer_create(flags, 1, NULL, NULL) == TEPUI_STATUS_BAD_ARGUMENT);
}

static void null_gets_an_error(const TepuiOptimizer* optimizer) {
  TepuiBinary binary;
  assert(tepui_optimizer_run(NULL, words, count, NULL, &binary) == TEPUI_STATUS_BAD_ARGUMENT);
  assert(tepui_optimizer_run(optimizer, NULL, count, NULL, &binary) == TEPUI_STATUS_BAD_ARGUMENT);
  assert(tepui_optimizer_run(optimizer, words, count, NULL, NULL) == TEPUI_STATUS_BAD_ARGUMENT);
  assert(tepui_optimizer_run(optimizer, NULL, 0, NULL, &binary) == TEPUI_STATUS_BAD_MODULE);
  tepui_binary_free(&binary);
  tepui_binary_free(NULL);
  tepui_optimizer_destroy(NULL);
}

static void damage_gets_an_error_or_a_result(const TepuiOptimizer* optimizer) {
  TepuiBinary binary;
  assert(tepui_optimizer_run(optimizer, words, 6, &messages, &binary) == TEPUI_STATUS_BAD_MODULE);
  assert(strstr(said, "error at 5: the module is cut off") != NULL);
  for (size_t at = 0; at < count; at += 7) {
    words[at] ^= 0x10005U;
    const int before = calls;
    const TepuiStatus status = tepui_optimizer_run(optimizer, words, count, &messages, &binary);
    assert(status == TEPUI_STATUS_OK
               ? binary.count > 0
               : status == TEPUI_STATUS_BAD_MODULE && calls == before + 1 && binary.words == NULL);
    tepui_binary_free(&binary);
    words[at] ^= 0x10005U;
  }
}

static void the_interface_is_reflected(void) {
  TepuiReflection* reflection;
  assert(tepui_reflect(words, 9, NULL, &reflection) == TEPUI_STATUS_BAD_MODULE &&
         reflection == NULL);
  assert(tepui_reflect(words, count, NULL, NULL) == TEPUI_STATUS_BAD_ARGUMENT);
  assert(tepui_reflect(words, count, NULL, &reflection) == TEPUI_STATUS_OK);
  const TepuiEntryPoint* entry = reflection->entry_points;
  assert(reflection->entry_point_count == 1 && strcmp(entry->name, "main") == 0 &&
         entry->stage == 4);
  assert(entry->input_count == 1 && entry->inputs->location == 0 && entry->inputs->shape.rows == 2);
  assert(entry->output_count == 1 && entry->outputs->shape.scalar == TEPUI_SCALAR_FLOAT);
  assert(entry->descriptor_count == 1 && entry->descriptors->descriptor_type == 1);
  const TepuiStruct* settings = entry->push_constants;
  assert(settings->size == 12 && settings->member_count == 2 && settings->members[1].offset == 8);
  tepui_reflection_free(reflection);
  tepui_reflection_free(NULL);
}

int main(int argument_count, char** arguments) {
  FILE* file = argument_count == 2 ? fopen(arguments[1], "rb") : NULL;
  assert(file != NULL);
  count = fread(words, sizeof *words, sizeof words / sizeof *words, file);
  fclose(file);

  const char* flags[] = {"-O", "--target-env", "vulkan1.1"};
  TepuiOptimizer* optimizer;
  assert(tepui_optimizer_create(flags, 3, &messages, &optimizer) == TEPUI_STATUS_OK);
  bad_flags_are_named();
  the_interface_is_reflected();
  null_gets_an_error(optimizer);
  damage_gets_an_error_or_a_result(optimizer);

  TepuiBinary binary;
  assert(tepui_optimizer_run(optimizer, words, count, NULL, &binary) == TEPUI_STATUS_OK);
  assert(binary.words[0] == words[0] && binary.count < count);
  tepui_binary_free(&binary);
  tepui_binary_free(&binary);
  tepui_optimizer_destroy(optimizer);
  assert(strchr(tepui_version(), '.') != NULL);
  return 0;
}
