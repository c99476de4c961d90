// The 4×4 texels of a block, row by row. A CPU keeps each channel in vectors, and a GPU in registers.

typedef struct {
    float16 r, g, b, a;
} Block;
