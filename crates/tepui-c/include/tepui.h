/* The C interface of tepui, a fast SPIR-V optimizer.
 *
 * A pointer is null, or valid for what its function says. The library keeps none that it is given. */

#ifndef TEPUI_H
#define TEPUI_H

/* Generated from the sources of tepui-c: TEPUI_BLESS=1 cargo test -p tepui-c */

#include <stddef.h>
#include <stdint.h>

// Stands for a number that there is none of, or that awaits specialization.
#define TEPUI_NONE 4294967295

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

// A kind of scalar.
typedef enum TepuiScalar {
  // None of the others: a struct or a device address, for example.
  TEPUI_SCALAR_OTHER,
  // A Boolean.
  TEPUI_SCALAR_BOOL,
  // A signed integer.
  TEPUI_SCALAR_INT,
  // An unsigned integer.
  TEPUI_SCALAR_UINT,
  // A floating-point number.
  TEPUI_SCALAR_FLOAT,
} TepuiScalar;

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

// A type, or that of the innermost elements of an array.
typedef struct TepuiShape {
  // What it is made of.
  enum TepuiScalar scalar;
  // The width of that.
  uint32_t bits;
  // The components of a vector or of a column; 1 for a scalar.
  uint32_t rows;
  // The columns of a matrix; otherwise 1.
  uint32_t columns;
} TepuiShape;

// An input or an output.
typedef struct TepuiVarying {
  // Its name.
  const char *name;
  // Its type, without an array that is indexed by vertex.
  struct TepuiShape shape;
  // Its first location, or `TEPUI_NONE`.
  uint32_t location;
  // Its first component there.
  uint32_t component;
  // How many locations it takes, or `TEPUI_NONE`.
  uint32_t location_count;
  // SPIR-V's number for the built-in that it is, or `TEPUI_NONE`.
  uint32_t built_in;
} TepuiVarying;

// A member of such a struct.
typedef struct TepuiMember {
  // Its name.
  const char *name;
  // Its type.
  struct TepuiShape shape;
  // How many bytes into the struct it starts.
  uint32_t offset;
  // How many it takes, or `TEPUI_NONE`.
  uint32_t size;
  // From one element to the next, or `TEPUI_NONE`.
  uint32_t array_stride;
  // From one column or row to the next, or `TEPUI_NONE`.
  uint32_t matrix_stride;
  // 1 if its matrices are stored row by row, and otherwise 0.
  uint32_t is_row_major;
  // The struct that it is or holds an array of, or null.
  const struct TepuiStruct *inner;
} TepuiMember;

// A struct in a buffer or in push constants.
typedef struct TepuiStruct {
  // Its name.
  const char *name;
  // Where its last member ends, or `TEPUI_NONE`. A runtime array counts as empty.
  uint32_t size;
  // Its members.
  const struct TepuiMember *members;
  // How many there are.
  size_t member_count;
} TepuiStruct;

// What the application binds at one place.
typedef struct TepuiDescriptor {
  // The name of its variable.
  const char *name;
  // Its set.
  uint32_t set;
  // Its binding.
  uint32_t binding;
  // Its `VkDescriptorType`.
  uint32_t descriptor_type;
  // How many are bound, or `TEPUI_NONE`.
  uint32_t count;
  // 1 if the code of the entry point mentions it, and otherwise 0.
  uint32_t is_used;
  // For a buffer, its block; otherwise null.
  const struct TepuiStruct *block;
} TepuiDescriptor;

// The interface of one entry point.
typedef struct TepuiEntryPoint {
  // The name that an application asks for.
  const char *name;
  // SPIR-V's execution model.
  uint32_t stage;
  // The size of its workgroups, or `TEPUI_NONE`.
  uint32_t workgroup_size[3];
  // Its inputs, by location and then by built-in. A block counts as its members.
  const struct TepuiVarying *inputs;
  // How many there are.
  size_t input_count;
  // Its outputs, in the same way.
  const struct TepuiVarying *outputs;
  // How many there are.
  size_t output_count;
  // What is bound, by set and binding.
  const struct TepuiDescriptor *descriptors;
  // How many there are.
  size_t descriptor_count;
  // The block of its push constants, or null.
  const struct TepuiStruct *push_constants;
} TepuiEntryPoint;

// A constant that the application may set.
typedef struct TepuiSpecConstant {
  // Its name.
  const char *name;
  // Its type.
  struct TepuiShape shape;
  // Its `SpecId`.
  uint32_t id;
  // The bits that it has unless it is set.
  uint64_t default_bits;
} TepuiSpecConstant;

// The interface of a module. All that it points to lasts until `tepui_reflection_free`. A name that
// the module does not give is empty.
typedef struct TepuiReflection {
  // Its entry points.
  const struct TepuiEntryPoint *entry_points;
  // How many there are.
  size_t entry_point_count;
  // Its specialization constants, by id.
  const struct TepuiSpecConstant *spec_constants;
  // How many there are.
  size_t spec_constant_count;
} TepuiReflection;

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

// Gives the interface of the module of `count` words. `*reflection` becomes null if this fails.
enum TepuiStatus tepui_reflect(const uint32_t *words,
                               size_t count,
                               const struct TepuiMessages *messages,
                               struct TepuiReflection **reflection);

// Frees a reflection, unless it is null.
void tepui_reflection_free(struct TepuiReflection *reflection);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TEPUI_H */
