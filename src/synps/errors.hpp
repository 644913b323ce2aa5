#pragma once

// Every failure of `synps`. The numbers are public: add new ones, and never change an old one.

#include <mln/error.hpp>

#include "base/toml/errors.hpp"

namespace Synps {

using Mln::diagnostic;
using Mln::Diagnostic;
using Mln::Error;
using Mln::message;

// Resolution.
inline constexpr Error kNoManifest{101, "there is no `synps.toml` in `{}` or any folder above it"};
inline constexpr Error kDependencyCycle{102, "packages depend on each other in a cycle: {}"};
inline constexpr Error kNoProvider{103, "no package provides the capability `{}`"};
inline constexpr Error kNotAProvider{103, "`{}` does not provide the capability `{}`"};
inline constexpr Error kSeveralProviders{104, "several packages provide the capability `{}`: {}"};
inline constexpr Error kPackageNameTaken{105, "two packages are named `{}`: {} and {}"};
inline constexpr Error kNoStandardPackage{106, "there is no standard package `{}`"};
inline constexpr Error kNoStandardVersion{106, "the standard package `{}` has version {}, not {}"};
inline constexpr Error kDependenciesTooDeep{107, "dependencies are nested more than {} deep"};
inline constexpr Error kNoRevision{108, "`{}` has no revision `{}`"};
inline constexpr Error kNotCached{109, "`{}` at `{}` is not in the Git cache"};

// Toolchains.
inline constexpr Error kUnknownLanguage{121, "there is no toolchain for the language `{}`"};
inline constexpr Error kLanguageInDomain{121, "there is no Rust toolchain for {} facets"};
inline constexpr Error kUndeclaredToolchain{122, "toolchain `{}` is not declared for {} facets"};
inline constexpr Error kToolchainUnavailable{124, "the SDK lacks `{}`"};
inline constexpr Error kTargetUnavailable{124, "cannot build for `{}`: {}"};
inline constexpr Error kNoCompiler{125, "there is no clang {} or later on PATH"};
inline constexpr Error kNoProgram{125, "cannot find the program `{}`"};
inline constexpr Error kUnprepared{125, "cannot find what every build needs: {}"};
inline constexpr Error kToolchainTie{131, "toolchains `{}` and `{}` fit facet `{}` equally well"};
inline constexpr Error kWrongMachine{132, "`{}` builds for {}, and {} must run on {}"};

// Entrypoints.
inline constexpr Error kNoEntrypoint{141, "the project has no entrypoint"};
inline constexpr Error kNothingToEnter{141, "package `{}` has no facet that can be an entrypoint"};
inline constexpr Error kDuplicateEntrypoint{142, "two entrypoints are named `{}`"};
inline constexpr Error kOnlyLabelled{
    145, "package `{}` has only labelled facets, and those are no entrypoints"};
inline constexpr Error kNoForward{147, "{} exports no entrypoint"};
inline constexpr Error kUnknownEntryPackage{
    190, "`{}` is neither this package's name nor a direct dependency"};

// Hooks.
inline constexpr Error kHookReference{194, "`{}` does not have the form `package:name`"};
inline constexpr Error kHookWithoutFunction{195, "the hook has no `function`"};
inline constexpr Error kUnknownHook{195,
                                    "package `{}` has no graph export or orchestration facet `{}`"};
inline constexpr Error kUnknownHookFacet{196, "package `{}` builds no orchestration facet `{}`"};
inline constexpr Error kHookWithoutForward{196, "{} is a hook, but exports no `forward`"};
inline constexpr Error kUnknownPackage{197, "there is no package `{}` in this project"};
inline constexpr Error kUnknownRouteOwner{
    197, "`{}` is neither this package's name nor a direct dependency"};
inline constexpr Error kUnknownRoute{198, "package `{}` has no route `{}`"};
inline constexpr Error kRouteWithoutBuffer{198,
                                           "a hook cannot replace the first input of `{}`: {}"};

// Backends.
inline constexpr Error kUnknownDevice{310, "there is no device `{}`"};
inline constexpr Error kOnlyOrdinalZero{311, "`{}` accepts only ordinal 0"};
inline constexpr Error kNoSuchTarget{312, "the Compiler cannot build for the {} `{}`"};
inline constexpr Error kReservedFlag{313, "the backend flag `{}` is the build's to set"};
inline constexpr Error kUnknownTuning{314, "package `{}` has no `[tuning.{}]`"};
inline constexpr Error kDriverNameTaken{315, "{} and {} are both drivers of the device `{}`"};
inline constexpr Error kNoDriverAsset{316, "{} loads the asset `{}`, which is not packed"};

// Facets.
inline constexpr Error kAbsentPath{151, "`{}` does not exist"};
inline constexpr Error kWrongKindOfPath{152, "`{}` is not {}"};
inline constexpr Error kNoSources{153, "facet `{}` of `{}` has no sources"};
inline constexpr Error kExtendsSyntax{156, "`{}` does not have the form `alias:facet`"};
inline constexpr Error kExtendsPackage{157, "`{}` is not a direct dependency"};
inline constexpr Error kExtendsFacet{158, "package `{}` has no facet `{}`"};
inline constexpr Error kExtendsDomain{159, "`{}` is in the {} domain, and this facet in {}"};
inline constexpr Error kExtendsLanguage{159, "only one of `{}` and this facet is in Rust"};
inline constexpr Error kUsesCycle{203, "facets use each other in a cycle: {}"};

// The command line.
inline constexpr Error kUsage{168, "{}"};
inline constexpr Error kMissingValue{169, "`{}` needs a value"};
inline constexpr Error kUnknownOption{180, "`synps {}` has no option `{}`"};

// Test cases.
inline constexpr Error kNoCases{181, "there is no test case {}"};
inline constexpr Error kCasesFailed{182, "{} of {} test cases failed"};
inline constexpr Error kWrongOutcome{183, "{}"};

// Weights, models and assets.
inline constexpr Error kWeightsKeys{170, "`weights` needs exactly one of `path` and `paths`"};
inline constexpr Error kEmptyWeights{175, "`{}` is empty"};
inline constexpr Error kUnknownGraph{176, "no package exports a graph named `{}`"};
inline constexpr Error kNoModel{177, "{} has no model to take `{}` from"};
inline constexpr Error kDuplicateAsset{178, "two different assets are named `{}`"};
inline constexpr Error kCannotFetch{179, "cannot get `{}`: {}"};

// The Compiler.
inline constexpr Error kCompilerLoad{301, "cannot load the Compiler: {}"};
inline constexpr Error kCompilerSymbol{302, "`{}` lacks the function `{}`"};
inline constexpr Error kCompilerAbi{303, "`{}` has ABI version {}, and this `synps` needs {}"};
inline constexpr Error kWorkerFailed{304, "the process that {} {}"};

// Manifests.
using Mln::Toml::kInvalidToml;
using Mln::Toml::kInvalidValue;
using Mln::Toml::kMissingKey;
using Mln::Toml::kUnknownKey;
using Mln::Toml::kWrongType;
inline constexpr Error kManifestNotFound{414, "there is no manifest at `{}`"};
inline constexpr Error kNoDependencySource{415, "dependency `{}` needs `path`, `git` or `version`"};
inline constexpr Error kNeedsGit{415, "`{}` applies only to a Git dependency"};
inline constexpr Error kInvalidHubName{415, "`{}` does not have the form `{}`"};
inline constexpr Error kAmbiguousSource{416, "dependency `{}` has both `path` and `{}`"};
inline constexpr Error kUnknownDomain{417, "unknown domain `{}`"};
inline constexpr Error kEmptyDomain{418, "`{}` describes no facet"};
inline constexpr Error kDuplicateFacet{419, "two facets are named `{}`"};
inline constexpr Error kManifestTooDeep = Mln::Toml::kTooDeep;
inline constexpr Error kUnsetEnvironment{426, "the environment variable `{}` is not set"};
inline constexpr Error kUnknownToolchain{428, "unknown toolchain `{}`"};
inline constexpr Error kCannotEdit{429, "cannot edit `{}` in the form that it has here"};
inline constexpr Error kLeavesCheckout{448, "`{}` leads out of the Git repository"};

// Variables.
inline constexpr Error kUnknownVariable{433, "package `{}` has no variable `{}`"};
inline constexpr Error kVariableType{434, "variable `{}` must be {}, not {}"};
inline constexpr Error kRequiredVariable{435, "variable `{}` of package `{}` needs a value"};
inline constexpr Error kUnknownAlias{441, "`{}` is not a direct dependency"};
inline constexpr Error kNoVariables{442, "package `{}` declares no variables"};
inline constexpr Error kBelowMinimum{446, "variable `{}` is {}, below its minimum of {}"};
inline constexpr Error kAboveMaximum{447, "variable `{}` is {}, above its maximum of {}"};

// The lock.
inline constexpr Error kDamagedLock{501, "the lock is damaged: {}"};
inline constexpr Error kLockVersion{502, "the lock has version {}, and this `synps` reads {}"};
inline constexpr Error kLockOutdated{503, "`--locked` forbids changing the lock: {}"};
inline constexpr Error kContentChanged{504, "the files of `{}` do not have the hash in the lock"};

// Processes and files.
inline constexpr Error kCommandFailed{605, "cannot {}: `{}` {}"};
inline constexpr Error kCannotStart{605, "cannot start `{}`: {}"};
inline constexpr Error kNoOutput{607, "cannot write to standard output: {}"};
inline constexpr Error kFileSystem{609, "cannot use `{}`: {}"};
inline constexpr Error kAlreadyExists{610, "`{}` already exists"};
inline constexpr Error kUnexpected{699, "unexpected failure: {}"};

}  // namespace Synps
