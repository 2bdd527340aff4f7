// The tests in the bundle's shared library.

#ifndef RESTRIDE_BENCHMARKS_BUNDLE_SUITE_H_
#define RESTRIDE_BENCHMARKS_BUNDLE_SUITE_H_

// GoogleTest's main, except that a skipped test is a failure, as is a filter
// that matches no test.
extern "C" int RestrideSuite(int argc, char** argv);

#endif  // RESTRIDE_BENCHMARKS_BUNDLE_SUITE_H_
