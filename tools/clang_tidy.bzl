"""An aspect that runs clang-tidy on each C++ source, so that Bazel caches the verdicts."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":compile_flags.bzl", "preprocessor_flags")

def _clang_tidy_impl(target, ctx):
    if CcInfo not in target or target.label.workspace_name:
        return []
    deps = [target] + getattr(ctx.rule.attr, "implementation_deps", [])
    contexts = [dep[CcInfo].compilation_context for dep in deps]

    # One SIMD target is enough: the others are the same source.
    flags = ["-xc++", "-std=c++17", "-DHWY_COMPILE_ONLY_STATIC"] + getattr(ctx.rule.attr, "copts", [])
    for context in contexts:
        flags += preprocessor_flags(context)

    verdicts = []
    for source in getattr(ctx.rule.files, "srcs", []):
        if source.extension != "cc":
            continue
        verdict = ctx.actions.declare_file("%s.tidy/%s.ok" % (target.label.name, source.short_path))
        ctx.actions.run_shell(
            command = 'log=$1; shift; "$@" >"$log" 2>&1 || { cat "$log"; exit 1; }',
            arguments = [verdict.path, ctx.file._clang_tidy.path, "--quiet", "--config-file=" + ctx.file._config.path, source.path, "--"] + flags,
            inputs = depset([source, ctx.file._config, ctx.file._clang_tidy], transitive = [c.headers for c in contexts]),
            outputs = [verdict],
            mnemonic = "ClangTidy",
            progress_message = "Linting " + source.short_path,
        )
        verdicts.append(verdict)
    return [OutputGroupInfo(clang_tidy = depset(verdicts))]

clang_tidy = aspect(
    implementation = _clang_tidy_impl,
    attrs = {
        "_clang_tidy": attr.label(default = "@restride_tools//:clang-tidy", allow_single_file = True),
        "_config": attr.label(default = "//:.clang-tidy", allow_single_file = True),
    },
)
