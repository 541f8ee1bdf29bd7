// As pathfinder.tw.
#define DEPTH 16
#define INNER (256 - 2 * DEPTH)

kernel void descend(global int *restrict next, global const int *restrict now, global const int *restrict wall, int first, int rows) {
  local int above[256], below[256];
  int t = get_local_id(0), x = get_group_id(0) * INNER - DEPTH + t;
  bool is_on_wall = 0 <= x && x < N;
  if (is_on_wall) above[t] = now[x];
  barrier(CLK_LOCAL_MEM_FENCE);
  int left = x > 0 ? t - 1 : t, right = x < N - 1 ? t + 1 : t;
  for (int row = 0; row < rows; row++) {
    bool is_computed = is_on_wall && row < t && t < 255 - row;
    if (is_computed) below[t] = min(min(above[left], above[t]), above[right]) + wall[(first + row) * N + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (row == rows - 1) break;
    if (is_computed) above[t] = below[t];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (is_on_wall && DEPTH <= t && t < 256 - DEPTH) next[x] = below[t];
}
