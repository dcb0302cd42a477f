/* The C interface of tepui, a fast SPIR-V optimizer.
 *
 * A pointer is null, or valid for what its function says. The library keeps none that it is given. */

#ifndef TEPUI_H
#define TEPUI_H

/* Generated from the sources of tepui-c: TEPUI_BLESS=1 cargo test -p tepui-c */

#include <stddef.h>
#include <stdint.h>

// How a call ended. Unless it went well, there has been a message.
typedef enum TepuiStatus {
  // It went well.
  TEPUI_STATUS_OK,
  // A pointer is null or misaligned.
  TEPUI_STATUS_BAD_ARGUMENT,
  // A flag is unknown, or its value is bad.
  TEPUI_STATUS_BAD_FLAG,
  // The module is no valid shader, or the flags ask for what it does not allow.
  TEPUI_STATUS_BAD_MODULE,
  // A fault in tepui. Its objects can still be used.
  TEPUI_STATUS_INTERNAL_ERROR,
} TepuiStatus;

// How grave a message is.
typedef enum TepuiSeverity {
  // The call fails.
  TEPUI_SEVERITY_ERROR,
  // The call goes on.
  TEPUI_SEVERITY_WARNING,
} TepuiSeverity;

// Passes and their options. It never changes, so any number of threads may use one at once.
typedef struct TepuiOptimizer TepuiOptimizer;

// Where the messages of a call go. Without one, or without its function, they are dropped.
typedef struct TepuiMessages {
  // Is called on the caller's thread, and must not throw or jump out. `word` is the offset into
  // the module that the message is about, or 0. `text` is UTF-8, and lasts until it returns.
  void (*report)(void *user, enum TepuiSeverity severity, size_t word, const char *text);
  // Is handed to it.
  void *user;
} TepuiMessages;

// A module that the library has made. `tepui_binary_free` frees it.
typedef struct TepuiBinary {
  // Its words; null if there is no module.
  uint32_t *words;
  // How many words it has.
  size_t count;
} TepuiBinary;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library, such as "0.1.0". The text is never freed.
const char *tepui_version(void);

// Makes an optimizer from `count` flags of `tepui opt` or of spirv-opt, such as "-O". Without a
// flag that chooses passes it runs none. `*optimizer` becomes null if this fails.
enum TepuiStatus tepui_optimizer_create(const char *const *flags,
                                        size_t count,
                                        const struct TepuiMessages *messages,
                                        struct TepuiOptimizer **optimizer);

// Optimizes the module of `count` words, which may have either byte order. `*result` becomes
// empty if this fails.
enum TepuiStatus tepui_optimizer_run(const struct TepuiOptimizer *optimizer,
                                     const uint32_t *words,
                                     size_t count,
                                     const struct TepuiMessages *messages,
                                     struct TepuiBinary *result);

// Frees an optimizer that no thread is using, unless it is null.
void tepui_optimizer_destroy(struct TepuiOptimizer *optimizer);

// Frees a module from `tepui_optimizer_run`, whose fields are unchanged, and leaves it empty.
void tepui_binary_free(struct TepuiBinary *binary);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TEPUI_H */
