load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")

http_archive(
    name = "restride",
    integrity = "<ARCHIVE_INTEGRITY>",
    # Only if your Abseil has this name.
    repo_mapping = {"@abseil-cpp": "@com_google_absl"},
    strip_prefix = "restride-0.1.0",
    urls = ["<ARCHIVE_URL>"],
)

load("@restride//third_party:workspace.bzl", "restride_workspace")

restride_workspace()
