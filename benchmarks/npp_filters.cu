// Times NPP's filters on the square image in the file "texels", whose layout and side are the
// arguments. The file "weights" has 15 floats for a Gaussian and then 25 for a kernel.
//
// NPP has several ways to do each work. For each this prints the work, the way and its ms, and
// writes the picture's first rows to the file "WORK-WAY".

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include <npp.h>

#include "npp_stream.h"

constexpr int SAVED_ROWS = 256, MARGIN_ROWS = 8;
constexpr NppiBorderType EDGE = NPP_BORDER_REPLICATE;

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "npp_filters.cu: %s\n", cudaGetErrorName(error));
    exit(1);
}

// The functions that know no border read into the margins.
char *allocate(size_t bytes, size_t margin = 0) {
    char *device;
    check(cudaMalloc(&device, bytes + 2 * margin));
    check(cudaMemset(device, 0, bytes + 2 * margin));
    return device + margin;
}

char *load(const char *name, size_t bytes, size_t margin = 0) {
    std::vector<char> host(bytes);
    std::ifstream(name, std::ios::binary).read(host.data(), bytes);
    char *device = allocate(bytes, margin);
    check(cudaMemcpy(device, host.data(), bytes, cudaMemcpyHostToDevice));
    return device;
}

struct Scene {
    NppiSize size;
    int step;
    char *src, *between, *dst;
    const Npp32f *line, *kernel;
    Npp8u *mask;
    NppStreamContext context = default_stream();

    Scene(int side, int texel_bytes) : size{side, side}, step(side * texel_bytes) {
        const size_t bytes = (size_t)step * side, margin = (size_t)step * MARGIN_ROWS;
        src = load("texels", bytes, margin);
        between = allocate(bytes, margin), dst = allocate(bytes);
        line = (Npp32f *)load("weights", 40 * sizeof(float)), kernel = line + 15;
        mask = (Npp8u *)allocate(25);
        check(cudaMemset(mask, 1, 25));
    }

    // A way that NPP refuses is left out.
    template <typename Action> void report(std::string work, std::string way, Action action) const {
        check(cudaMemset(dst, 0, (size_t)step * SAVED_ROWS));
        cudaEvent_t start, end;
        cudaEventCreate(&start), cudaEventCreate(&end);
        std::vector<float> times(9);
        for (int run = -2; run < (int)times.size(); run++) {
            cudaEventRecord(start);
            if (action() < NPP_SUCCESS) return;
            cudaEventRecord(end);
            check(cudaEventSynchronize(end));
            cudaEventElapsedTime(&times[std::max(run, 0)], start, end);
        }
        std::sort(times.begin(), times.end());
        std::vector<char> host((size_t)step * SAVED_ROWS);
        check(cudaMemcpy(host.data(), dst, host.size(), cudaMemcpyDeviceToHost));
        std::ofstream(work + "-" + way, std::ios::binary).write(host.data(), host.size());
        printf("%s %s %f\n", work.c_str(), way.c_str(), times[times.size() / 2]);
    }
};

#define CALL(function, type, layout, from, to, ...) \
    nppi##function##_##type##_##layout##R_Ctx((Npp##type *)s.from, s.step, (Npp##type *)s.to, \
                                              s.step, s.size, __VA_ARGS__, s.context)
#define CALL_WITH_BORDER(function, type, layout, from, to, ...) \
    nppi##function##_##type##_##layout##R_Ctx((Npp##type *)s.from, s.step, s.size, {0, 0}, \
                                              (Npp##type *)s.to, s.step, s.size, __VA_ARGS__, \
                                              EDGE, s.context)
#define WAY(work, call, function, type, layout, ...) \
    s.report(work, #function "_" #type, \
             [&] { return call(function, type, layout, src, dst, __VA_ARGS__); })

// The functions that take float weights have `32f` in their names, unless the image is of floats.
#define KERNEL_WAYS(type, layout, f) \
    WAY("kernel", CALL, Filter##f, type, layout, s.kernel, {5, 5}, {2, 2}); \
    WAY("kernel", CALL_WITH_BORDER, FilterBorder##f, type, layout, s.kernel, {5, 5}, {2, 2})

#define GAUSSIAN_WAYS(type, layout, f) \
    WAY("gaussian", CALL, FilterGaussAdvanced, type, layout, 15, s.line); \
    WAY("gaussian", CALL_WITH_BORDER, FilterGaussAdvancedBorder, type, layout, 15, s.line); \
    WAY("gaussian", CALL, FilterGauss, type, layout, NPP_MASK_SIZE_15_X_15); \
    WAY("gaussian", CALL_WITH_BORDER, FilterGaussBorder, type, layout, NPP_MASK_SIZE_15_X_15); \
    s.report("gaussian", "FilterRow+FilterColumn_" #type, [&] { \
        const NppStatus first = CALL(FilterRow##f, type, layout, src, between, s.line, 15, 7); \
        return std::min(first, CALL(FilterColumn##f, type, layout, between, dst, s.line, 15, 7)); \
    })

#define RANK_WAYS(type, layout) \
    WAY("max", CALL, FilterMax, type, layout, {5, 5}, {2, 2}); \
    WAY("max", CALL_WITH_BORDER, FilterMaxBorder, type, layout, {5, 5}, {2, 2}); \
    WAY("max", CALL, Dilate, type, layout, s.mask, {5, 5}, {2, 2}); \
    WAY("max", CALL_WITH_BORDER, DilateBorder, type, layout, s.mask, {5, 5}, {2, 2}); \
    Npp32u bytes = 0; \
    nppiFilterMedianGetBufferSize_##type##_##layout##R_Ctx(s.size, {3, 3}, &bytes, s.context); \
    Npp8u *buffer = (Npp8u *)allocate(bytes + 1); \
    WAY("median", CALL, FilterMedian, type, layout, {3, 3}, {1, 1}, buffer)

#define LAYOUT(name, texel_bytes, kernel_type, type, layout, f) \
    if (arguments[1] == std::string(name)) { \
        const Scene s(atoi(arguments[2]), texel_bytes); \
        KERNEL_WAYS(kernel_type, layout, f); \
        GAUSSIAN_WAYS(type, layout, f); \
        RANK_WAYS(type, layout); \
    }

int main(int, char **arguments) {
    LAYOUT("R8", 1, 8u, 8u, C1, 32f)
    LAYOUT("R16", 2, 16u, 16u, C1, 32f)
    LAYOUT("R32F", 4, 32f, 32f, C1, )
    LAYOUT("RGBA8", 4, 8u, 8u, C4, 32f)
    // Of these works, NPP has only a kernel for half floats.
    LAYOUT("RGBA16F", 8, 16f, 16u, C4, 32f)
}
