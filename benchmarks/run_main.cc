#include "restride/benchmarks/run.h"

int main(int argc, char** argv) { return RestrideRun(argc, argv, nullptr); }
