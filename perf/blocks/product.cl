// As product.tw.
kernel void multiply(global float *restrict c, global const float *restrict a, global const float *restrict b) {
  local float left[16][16], right[16][16];
  int i = get_global_id(1), j = get_global_id(0), ty = get_local_id(1), tx = get_local_id(0);
  float total = 0;
  for (int pair = 0; pair < N / 16; pair++) {
    left[ty][tx] = a[i * N + 16 * pair + tx];
    right[ty][tx] = b[(16 * pair + ty) * N + j];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++) total += left[ty][k] * right[k][tx];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[i * N + j] = total;
}
