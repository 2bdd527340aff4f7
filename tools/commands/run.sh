# Checks and times the workloads, on the GPU if there is one, else the CPU.
source tools/benchmarks.sh
drive run "$@"
