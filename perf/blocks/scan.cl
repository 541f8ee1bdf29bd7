// As scan.tw.
kernel void scan(global int *restrict x, global int *restrict totals, int count) {
  local int sums[256];
  int i = get_global_id(0), t = get_local_id(0);
  sums[t] = i < count ? x[i] : 0;
  for (int gap = 1; gap < 256; gap *= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    int before = t >= gap ? sums[t - gap] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[t] += before;
  }
  if (i < count) x[i] = sums[t];
  if (t == 255) totals[get_group_id(0)] = sums[t];
}

kernel void carry(global int *restrict x, global const int *restrict totals, int count) {
  local int before;
  int i = get_global_id(0);
  if (get_group_id(0) > 0) {
    if (get_local_id(0) == 0) before = totals[get_group_id(0) - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < count) x[i] += before;
  }
}
