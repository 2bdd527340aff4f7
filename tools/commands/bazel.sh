# Runs the pinned Bazel with the given arguments.
bazel "${@:-help}"
