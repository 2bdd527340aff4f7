workspace(name = "restride")

load("//third_party/device:toolkits.bzl", "restride_toolkits")
load("//third_party/toolchain:prefix.bzl", "prefix_repositories")

prefix_repositories()

restride_toolkits()
