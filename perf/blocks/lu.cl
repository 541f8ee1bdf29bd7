// As lu.tw.
#define A(y, x) a[(y) * N + (x)]

kernel void corner(global float *a, int at) {
  local float tile[16][16];
  int t = get_local_id(0);
  for (int y = 0; y < 16; y++) tile[y][t] = A(at + y, at + t);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 15; k++) {
    if (t > k) tile[t][k] /= tile[k][k];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t > k)
      for (int y = k + 1; y < 16; y++) tile[y][t] -= tile[y][k] * tile[k][t];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int y = 0; y < 16; y++) A(at + y, at + t) = tile[y][t];
}

kernel void edges(global float *a, int at) {
  local float pivots[16][16], right[16][16], below[16][16];
  int t = get_local_id(0) % 16, side = get_local_id(0) / 16, far = at + 16 + get_group_id(0) * 16;
  for (int y = 0; y < 8; y++) pivots[8 * side + y][t] = A(at + 8 * side + y, at + t);
  if (side == 0)
    for (int y = 0; y < 16; y++) right[y][t] = A(at + y, far + t);
  else
    for (int y = 0; y < 16; y++) below[y][t] = A(far + y, at + t);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 16; k++) {
    if (side == 0) {
      float own = right[k][t];
      for (int j = 0; j < k; j++) own -= pivots[k][j] * right[j][t];
      right[k][t] = own;
    } else {
      float own = below[t][k];
      for (int j = 0; j < k; j++) own -= below[t][j] * pivots[j][k];
      below[t][k] = own / pivots[k][k];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (side == 0)
    for (int y = 0; y < 16; y++) A(at + y, far + t) = right[y][t];
  else
    for (int y = 0; y < 16; y++) A(far + y, at + t) = below[y][t];
}

kernel void rest(global float *a, int at) {
  local float upper[16][16], lower[16][16];
  int i = get_global_id(1), j = get_global_id(0), ty = get_local_id(1), tx = get_local_id(0);
  upper[ty][tx] = A(at + ty, at + 16 + j);
  lower[ty][tx] = A(at + 16 + i, at + tx);
  barrier(CLK_LOCAL_MEM_FENCE);
  float total = 0;
  for (int k = 0; k < 16; k++) total += lower[ty][k] * upper[k][tx];
  A(at + 16 + i, at + 16 + j) -= total;
}
