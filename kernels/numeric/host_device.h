#ifndef RESTRIDE_KERNELS_NUMERIC_HOST_DEVICE_H_
#define RESTRIDE_KERNELS_NUMERIC_HOST_DEVICE_H_

// Marks an inline function that both host code and GPU kernels call.
#if defined(__CUDACC__) || defined(__HIP__)
#define RESTRIDE_HOST_DEVICE __attribute__((host, device, always_inline)) inline
#else
#define RESTRIDE_HOST_DEVICE inline
#endif

#endif  // RESTRIDE_KERNELS_NUMERIC_HOST_DEVICE_H_
