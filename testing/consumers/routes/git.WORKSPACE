load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")

git_repository(
    name = "restride",
    commit = "<GIT_COMMIT>",
    remote = "<GIT_URL>",
    repo_mapping = {"@abseil-cpp": "@com_google_absl"},
)

load("@restride//third_party:workspace.bzl", "restride_workspace")

restride_workspace()
