// tepui for C++11 and later, in the shape of SPIRV-Tools' spirv-tools/optimizer.hpp:
//
//   #include <tepui.hpp>
//   namespace spvtools = tepui;
//
// A file that also uses SPIRV-Tools includes that first, and says tepui::Optimizer.

#ifndef TEPUI_HPP
#define TEPUI_HPP

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "tepui.h"

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_
// These have the names and the numbers that SPIRV-Tools gives them.
enum spv_target_env {
  SPV_ENV_UNIVERSAL_1_0,
  SPV_ENV_VULKAN_1_0,
  SPV_ENV_UNIVERSAL_1_1,
  SPV_ENV_OPENCL_2_1,
  SPV_ENV_OPENCL_2_2,
  SPV_ENV_OPENGL_4_0,
  SPV_ENV_OPENGL_4_1,
  SPV_ENV_OPENGL_4_2,
  SPV_ENV_OPENGL_4_3,
  SPV_ENV_OPENGL_4_5,
  SPV_ENV_UNIVERSAL_1_2,
  SPV_ENV_OPENCL_1_2,
  SPV_ENV_OPENCL_EMBEDDED_1_2,
  SPV_ENV_OPENCL_2_0,
  SPV_ENV_OPENCL_EMBEDDED_2_0,
  SPV_ENV_OPENCL_EMBEDDED_2_1,
  SPV_ENV_OPENCL_EMBEDDED_2_2,
  SPV_ENV_UNIVERSAL_1_3,
  SPV_ENV_VULKAN_1_1,
  SPV_ENV_WEBGPU_0,
  SPV_ENV_UNIVERSAL_1_4,
  SPV_ENV_VULKAN_1_1_SPIRV_1_4,
  SPV_ENV_UNIVERSAL_1_5,
  SPV_ENV_VULKAN_1_2,
  SPV_ENV_UNIVERSAL_1_6,
  SPV_ENV_VULKAN_1_3,
  SPV_ENV_VULKAN_1_4,
  SPV_ENV_MAX
};

enum spv_message_level_t {
  SPV_MSG_FATAL,
  SPV_MSG_INTERNAL_ERROR,
  SPV_MSG_ERROR,
  SPV_MSG_WARNING,
  SPV_MSG_INFO,
  SPV_MSG_DEBUG
};

struct spv_position_t {
  size_t line;
  size_t column;
  size_t index;
};
#endif

namespace tepui {

// A message has no source, line or column. Its index is the offset of a word, or 0.
using MessageConsumer = std::function<void(spv_message_level_t level, const char* source,
                                           const spv_position_t& position, const char* message)>;

// tepui holds every module to its own rules, and checks no layouts.
class ValidatorOptions {
 public:
  // With either, the module may be one that is yet to be legalized.
  void SetBeforeHlslLegalization(bool value) { before_legalization_ = value; }
  void SetRelaxLogicalPointer(bool value) { relax_pointers_ = value; }

  void SetAllowLocalSizeId(bool) {}
  void SetAllowOffsetTextureOperand(bool) {}
  void SetFriendlyNames(bool) {}
  void SetRelaxBlockLayout(bool) {}
  void SetRelaxStructStore(bool) {}
  void SetScalarBlockLayout(bool) {}
  void SetSkipBlockLayout(bool) {}
  void SetUniformBufferStandardLayout(bool) {}
  void SetWorkgroupScalarBlockLayout(bool) {}

 private:
  friend class OptimizerOptions;
  bool before_legalization_ = false;
  bool relax_pointers_ = false;
};

class OptimizerOptions {
 public:
  // Without it, a module may be too new for the environment, or yet to be legalized.
  void set_run_validator(bool run) { run_validator_ = run; }
  void set_validator_options(const ValidatorOptions& options) { validator_ = options; }
  void set_max_id_bound(uint32_t bound) { max_id_bound_ = bound; }
  void set_preserve_bindings(bool preserve) { preserve_bindings_ = preserve; }
  void set_preserve_spec_constants(bool preserve) { preserve_spec_constants_ = preserve; }

 private:
  friend class Optimizer;

  void AddFlags(std::vector<std::string>& flags) const {
    flags.push_back("--max-id-bound=" + std::to_string(max_id_bound_));
    if (!run_validator_) flags.emplace_back("--skip-validation");
    if (validator_.before_legalization_ || validator_.relax_pointers_)
      flags.emplace_back("--before-hlsl-legalization");
    if (preserve_bindings_) flags.emplace_back("--preserve-bindings");
    if (preserve_spec_constants_) flags.emplace_back("--preserve-spec-constants");
  }

  ValidatorOptions validator_;
  uint32_t max_id_bound_ = 0x3FFFFF;
  bool run_validator_ = true;
  bool preserve_bindings_ = false;
  bool preserve_spec_constants_ = false;
};

// Once its passes are registered, any number of threads may call Run at once. The consumer is
// called on the thread of each.
class Optimizer {
 public:
  // The flags that stand for a pass.
  struct PassToken {
    std::vector<std::string> flags;
  };

  explicit Optimizer(spv_target_env env) : env_(env) {}

  void SetTargetEnv(spv_target_env env) { env_ = env; }
  void SetMessageConsumer(MessageConsumer consumer) { consumer_ = std::move(consumer); }
  const MessageConsumer& consumer() const { return consumer_; }

  Optimizer& RegisterPass(const PassToken& pass) {
    flags_.insert(flags_.end(), pass.flags.begin(), pass.flags.end());
    return *this;
  }

  // If any pass is to preserve the interface, all do.
  Optimizer& RegisterPerformancePasses(bool preserve_interface = false) {
    return Register({"-O"}, preserve_interface);
  }
  Optimizer& RegisterSizePasses(bool preserve_interface = false) {
    return Register({"-Os"}, preserve_interface);
  }
  Optimizer& RegisterLegalizationPasses(bool preserve_interface = false) {
    return Register({"--legalize-hlsl"}, preserve_interface);
  }

  // Takes the flags of spirv-opt and of `tepui opt`. If one is bad, it registers none.
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags,
                               bool preserve_interface = false) {
    const bool are_good = Create(flags) != nullptr;
    if (are_good) Register(flags, preserve_interface);
    return are_good;
  }

  bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface = false) {
    return RegisterPassesFromFlags({flag}, preserve_interface);
  }

  // `words` may point into `*optimized`, which stays as it is if this fails.
  bool Run(const uint32_t* words, size_t count, std::vector<uint32_t>* optimized,
           const OptimizerOptions& options = OptimizerOptions()) const {
    const Handle optimizer = Prepare(options);
    if (!optimizer) return false;
    TepuiBinary binary = {nullptr, 0};
    const std::unique_ptr<TepuiBinary, void (*)(TepuiBinary*)> owner(&binary, tepui_binary_free);
    const bool is_done = Call([&](const TepuiMessages* messages) {
      return tepui_optimizer_run(optimizer.get(), words, count, messages,
                                 optimized != nullptr ? &binary : nullptr);
    });
    if (is_done && optimized != nullptr)
      optimized->assign(binary.words, binary.words + binary.count);
    return is_done;
  }

  bool Run(const uint32_t* words, size_t count, std::vector<uint32_t>* optimized,
           const ValidatorOptions& validator, bool skip_validation) const {
    OptimizerOptions options;
    options.set_run_validator(!skip_validation);
    options.set_validator_options(validator);
    return Run(words, count, optimized, options);
  }

 private:
  using Handle = std::shared_ptr<TepuiOptimizer>;

  struct Message {
    TepuiSeverity severity;
    size_t word;
    std::string text;
  };

  Optimizer& Register(std::vector<std::string> flags, bool preserve_interface) {
    if (preserve_interface) flags.emplace_back("--preserve-interface");
    return RegisterPass({std::move(flags)});
  }

  static void Collect(void* list, TepuiSeverity severity, size_t word, const char* text) noexcept {
    static_cast<std::vector<Message>*>(list)->push_back({severity, word, text});
  }

  // The consumer hears of messages once the library has returned, so that it may throw.
  template <typename Function>
  bool Call(const Function& function) const {
    std::vector<Message> list;
    const TepuiMessages messages = {Collect, &list};
    const TepuiStatus status = function(&messages);
    const spv_message_level_t error =
        status == TEPUI_STATUS_INTERNAL_ERROR ? SPV_MSG_INTERNAL_ERROR : SPV_MSG_ERROR;
    for (const Message& message : list) {
      const spv_message_level_t level =
          message.severity == TEPUI_SEVERITY_ERROR ? error : SPV_MSG_WARNING;
      if (consumer_) consumer_(level, "", {0, 0, message.word}, message.text.c_str());
    }
    return status == TEPUI_STATUS_OK;
  }

  Handle Create(const std::vector<std::string>& flags) const {
    std::vector<const char*> words;
    words.reserve(flags.size());
    for (const std::string& flag : flags) words.push_back(flag.c_str());
    Handle handle;
    Call([&](const TepuiMessages* messages) {
      TepuiOptimizer* made = nullptr;
      const TepuiStatus status =
          tepui_optimizer_create(words.data(), words.size(), messages, &made);
      handle.reset(made, tepui_optimizer_destroy);
      return status;
    });
    return handle;
  }

  // The library's optimizer is kept for as long as the passes and the options stay the same.
  Handle Prepare(const OptimizerOptions& options) const {
    static const std::array<const char*, 27> names = {{"spv1.0",
                                                       "vulkan1.0",
                                                       "spv1.1",
                                                       "opencl2.1",
                                                       "opencl2.2",
                                                       "opengl4.0",
                                                       "opengl4.1",
                                                       "opengl4.2",
                                                       "opengl4.3",
                                                       "opengl4.5",
                                                       "spv1.2",
                                                       "opencl1.2",
                                                       "opencl1.2embedded",
                                                       "opencl2.0",
                                                       "opencl2.0embedded",
                                                       "opencl2.1embedded",
                                                       "opencl2.2embedded",
                                                       "spv1.3",
                                                       "vulkan1.1",
                                                       "webgpu0",
                                                       "spv1.4",
                                                       "vulkan1.1spv1.4",
                                                       "spv1.5",
                                                       "vulkan1.2",
                                                       "spv1.6",
                                                       "vulkan1.3",
                                                       "vulkan1.4"}};
    const auto env = static_cast<size_t>(env_);
    std::vector<std::string> flags = {"--target-env", env < names.size() ? names[env] : "unknown"};
    options.AddFlags(flags);
    flags.insert(flags.end(), flags_.begin(), flags_.end());
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      if (flags == prepared_flags_) return prepared_;
    }
    Handle made = Create(flags);
    if (made) {
      const std::lock_guard<std::mutex> lock(mutex_);
      prepared_flags_ = std::move(flags);
      prepared_ = made;
    }
    return made;
  }

  spv_target_env env_;
  MessageConsumer consumer_;
  std::vector<std::string> flags_;
  mutable std::mutex mutex_;
  mutable std::vector<std::string> prepared_flags_;
  mutable Handle prepared_;
};

// Each pass is the flag of spirv-opt that stands for it.
#define TEPUI_PASS(name, flag) \
  inline Optimizer::PassToken name() { return {{flag}}; }
TEPUI_PASS(CreateAmdExtToKhrPass, "--amd-ext-to-khr")
TEPUI_PASS(CreateBlockMergePass, "--merge-blocks")
TEPUI_PASS(CreateCCPPass, "--ccp")
TEPUI_PASS(CreateCFGCleanupPass, "--cfg-cleanup")
TEPUI_PASS(CreateCanonicalizeIdsPass, "--canonicalize-ids")
TEPUI_PASS(CreateCodeSinkingPass, "--code-sink")
TEPUI_PASS(CreateCombineAccessChainsPass, "--combine-access-chains")
TEPUI_PASS(CreateCompactIdsPass, "--compact-ids")
TEPUI_PASS(CreateConvertRelaxedToHalfPass, "--convert-relaxed-to-half")
TEPUI_PASS(CreateCopyPropagateArraysPass, "--copy-propagate-arrays")
TEPUI_PASS(CreateDeadBranchElimPass, "--eliminate-dead-branches")
TEPUI_PASS(CreateDeadInsertElimPass, "--eliminate-dead-inserts")
TEPUI_PASS(CreateDeadVariableEliminationPass, "--eliminate-dead-variables")
TEPUI_PASS(CreateDescriptorArrayScalarReplacementPass, "--descriptor-array-scalar-replacement")
TEPUI_PASS(CreateDescriptorCompositeScalarReplacementPass,
           "--descriptor-composite-scalar-replacement")
TEPUI_PASS(CreateDescriptorScalarReplacementPass, "--descriptor-scalar-replacement")
TEPUI_PASS(CreateEliminateDeadConstantPass, "--eliminate-dead-const")
TEPUI_PASS(CreateEliminateDeadFunctionsPass, "--eliminate-dead-functions")
TEPUI_PASS(CreateEliminateDeadInputComponentsSafePass, "--eliminate-dead-input-components")
TEPUI_PASS(CreateEliminateDeadMembersPass, "--eliminate-dead-members")
TEPUI_PASS(CreateFixFuncCallArgumentsPass, "--fix-func-call-param")
TEPUI_PASS(CreateFixStorageClassPass, "--fix-storage-class")
TEPUI_PASS(CreateFlattenDecorationPass, "--flatten-decorations")
TEPUI_PASS(CreateFoldSpecConstantOpAndCompositePass, "--fold-spec-const-op-composite")
TEPUI_PASS(CreateFreezeSpecConstantValuePass, "--freeze-spec-const")
TEPUI_PASS(CreateGraphicsRobustAccessPass, "--graphics-robust-access")
TEPUI_PASS(CreateIfConversionPass, "--if-conversion")
TEPUI_PASS(CreateInlineExhaustivePass, "--inline-entry-points-exhaustive")
TEPUI_PASS(CreateInlineOpaquePass, "--inline-entry-points-opaque")
TEPUI_PASS(CreateInsertExtractElimPass, "--eliminate-insert-extract")
TEPUI_PASS(CreateInterpolateFixupPass, "--interpolate-fixup")
TEPUI_PASS(CreateLegalizeMultidimArrayPass, "--legalize-multidim-array")
TEPUI_PASS(CreateLocalAccessChainConvertPass, "--convert-local-access-chains")
TEPUI_PASS(CreateLocalMultiStoreElimPass, "--eliminate-local-multi-store")
TEPUI_PASS(CreateLocalRedundancyEliminationPass, "--local-redundancy-elimination")
TEPUI_PASS(CreateLocalSingleBlockLoadStoreElimPass, "--eliminate-local-single-block")
TEPUI_PASS(CreateLocalSingleStoreElimPass, "--eliminate-local-single-store")
TEPUI_PASS(CreateLoopInvariantCodeMotionPass, "--loop-invariant-code-motion")
TEPUI_PASS(CreateLoopPeelingPass, "--loop-peeling")
TEPUI_PASS(CreateLoopUnswitchPass, "--loop-unswitch")
TEPUI_PASS(CreateMergeReturnPass, "--merge-return")
TEPUI_PASS(CreateOpExtInstWithForwardReferenceFixupPass, "--fix-opextinst-opcodes")
TEPUI_PASS(CreatePrivateToLocalPass, "--private-to-local")
TEPUI_PASS(CreateRedundancyEliminationPass, "--redundancy-elimination")
TEPUI_PASS(CreateRelaxFloatOpsPass, "--relax-float-ops")
TEPUI_PASS(CreateRemoveDontInlinePass, "--remove-dont-inline")
TEPUI_PASS(CreateRemoveDuplicatesPass, "--remove-duplicates")
TEPUI_PASS(CreateRemoveUnusedInterfaceVariablesPass, "--remove-unused-interface-variables")
TEPUI_PASS(CreateReplaceDescArrayAccessUsingVarIndexPass,
           "--replace-desc-array-access-using-var-index")
TEPUI_PASS(CreateReplaceInvalidOpcodePass, "--replace-invalid-opcode")
TEPUI_PASS(CreateResolveBindingConflictsPass, "--resolve-binding-conflicts")
TEPUI_PASS(CreateSSARewritePass, "--ssa-rewrite")
TEPUI_PASS(CreateSimplificationPass, "--simplify-instructions")
TEPUI_PASS(CreateSplitCombinedImageSamplerPass, "--split-combined-image-sampler")
TEPUI_PASS(CreateSpreadVolatileSemanticsPass, "--spread-volatile-semantics")
TEPUI_PASS(CreateStrengthReductionPass, "--strength-reduction")
TEPUI_PASS(CreateStripDebugInfoPass, "--strip-debug")
TEPUI_PASS(CreateStripNonSemanticInfoPass, "--strip-nonsemantic")
TEPUI_PASS(CreateStripReflectInfoPass, "--strip-reflect")
TEPUI_PASS(CreateTrimCapabilitiesPass, "--trim-capabilities")
TEPUI_PASS(CreateUnifyConstantPass, "--unify-const")
TEPUI_PASS(CreateUpgradeMemoryModelPass, "--upgrade-memory-model")
TEPUI_PASS(CreateVectorDCEPass, "--vector-dce")
TEPUI_PASS(CreateWrapOpKillPass, "--wrap-opkill")
#undef TEPUI_PASS

inline Optimizer::PassToken CreateNullPass() { return {}; }
inline Optimizer::PassToken CreateScalarReplacementPass(uint32_t = 0) {
  return {{"--scalar-replacement"}};
}
inline Optimizer::PassToken CreateReduceLoadSizePass(double = 0) {
  return {{"--reduce-load-size"}};
}
inline Optimizer::PassToken CreateLoopFissionPass(size_t) { return {}; }
inline Optimizer::PassToken CreateLoopFusionPass(size_t) { return {}; }

inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface = false) {
  Optimizer::PassToken pass = {{"--eliminate-dead-code-aggressive"}};
  if (preserve_interface) pass.flags.emplace_back("--preserve-interface");
  return pass;
}

inline Optimizer::PassToken CreateLoopUnrollPass(bool fully_unroll, int factor = 0) {
  return {{fully_unroll ? "--loop-unroll" : "--loop-unroll-partial=" + std::to_string(factor)}};
}

inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values) {
  std::string flag = "--set-spec-const-default-value=";
  for (const auto& value : values) flag += std::to_string(value.first) + ":" + value.second + " ";
  return {{flag}};
}

// Each value is the bits of the constant, the low word first.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& values) {
  std::unordered_map<uint32_t, std::string> texts;
  for (const auto& value : values) {
    uint64_t bits = 0;
    for (auto word = value.second.rbegin(); word != value.second.rend(); ++word)
      bits = bits << 32U | *word;
    texts[value.first] = "bits=" + std::to_string(bits);
  }
  return CreateSetSpecConstantDefaultValuePass(texts);
}

inline Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
  return {{"--switch-descriptorset=" + std::to_string(from) + ":" + std::to_string(to)}};
}

inline Optimizer::PassToken CreateStructPackingPass(const char* name, const char* rule) {
  return {{std::string("--struct-packing=") + name + ":" + rule}};
}

inline Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return {{std::string("--modify-maximal-reconvergence=") + (add ? "add" : "remove")}};
}

}  // namespace tepui

#endif  // TEPUI_HPP
