// Times NPP on a square image of random bytes. Prints a line for each work: its name, and ms.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <npp.h>

template <typename Action> void report(const char *work, Action action) {
    cudaEvent_t start, end;
    cudaEventCreate(&start), cudaEventCreate(&end);
    std::vector<float> times(15);
    for (int run = -3; run < (int)times.size(); run++) {
        cudaEventRecord(start);
        if (action() < NPP_SUCCESS) exit(1);
        cudaEventRecord(end);
        if (cudaEventSynchronize(end) != cudaSuccess) exit(1);
        cudaEventElapsedTime(&times[std::max(run, 0)], start, end);
    }
    std::sort(times.begin(), times.end());
    printf("%s %f\n", work, times[times.size() / 2]);
}

NppStreamContext default_stream() {
    cudaDeviceProp device;
    cudaGetDeviceProperties(&device, 0);
    NppStreamContext context = {};
    context.nMultiProcessorCount = device.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    return context;
}

int main(int, char **arguments) {
    const int side = atoi(arguments[1]);
    const size_t bytes = (size_t)4 * side * side;
    std::vector<uint64_t> random(bytes / 8);
    std::generate(random.begin(), random.end(), std::mt19937_64());
    Npp8u *src, *dst;
    cudaMalloc(&src, bytes), cudaMalloc(&dst, bytes);
    cudaMemcpy(src, random.data(), bytes, cudaMemcpyHostToDevice);
    const NppStreamContext context = default_stream();

    const auto scale = [&](const char *work, int size, int filter) {
        report(work, [&] {
            return nppiResize_8u_C4R_Ctx(src, 4 * side, {side, side}, {0, 0, side, side}, dst,
                                         4 * size, {size, size}, {0, 0, size, size}, filter,
                                         context);
        });
    };
    scale("linear", side * 3 / 4, NPPI_INTER_LINEAR);
    scale("lanczos3", side * 3 / 4, NPPI_INTER_LANCZOS);
    scale("half", side / 2, NPPI_INTER_SUPER);
    scale("eighth", side / 8, NPPI_INTER_SUPER);
    const Npp8u *planes[] = {src, src + bytes / 4};
    report("nv12", [&] {
        return nppiNV12ToRGB_8u_P2C3R_Ctx(planes, side, dst, 3 * side, {side, side}, context);
    });
}
