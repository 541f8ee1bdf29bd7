// As alignment.tw.
#define GAP 3
#define SCORE(y, x) score[(y) * (N + 1) + (x)]
#define FILL(y, x) tile[y + 1][x + 1] = max(max(tile[y][x] + gains[y][x], tile[y + 1][x] - GAP), tile[y][x + 1] - GAP)

kernel void align(global int *restrict score, global const int *restrict match, int diagonal, int first, int tiles) {
  local int tile[17][17], gains[16][16];
  int t = get_local_id(0), left = (first + get_group_id(0)) * 16, top = diagonal * 16 - left;
  for (int y = 0; y < 16; y++) gains[y][t] = match[(top + y) * N + left + t];
  if (t == 0) tile[0][0] = SCORE(top, left);
  tile[0][t + 1] = SCORE(top, left + t + 1);
  tile[t + 1][0] = SCORE(top + t + 1, left);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int m = 0; m < 16; m++) {
    if (t <= m) FILL(m - t, t);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int m = 1; m < 16; m++) {
    if (t >= m) FILL(15 + m - t, t);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int y = 0; y < 16; y++) SCORE(top + y + 1, left + t + 1) = tile[y + 1][t + 1];
}
