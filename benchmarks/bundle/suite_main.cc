#include "restride/benchmarks/bundle/suite.h"

int main(int argc, char** argv) { return RestrideSuite(argc, argv); }
